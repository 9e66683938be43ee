"""A name and some words for each way in which a robot can do what was said, and not what was meant.

The keys are stored in players' galleries, so they must never change.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from robotgrid.game.contracts.best_routes import EdgeRoute
from robotgrid.game.contracts.move_graph import FARMED, SKIPPED
from robotgrid.levels.tile_kinds import TileKind


class Misbehaviour(NamedTuple):
    key: str
    name: str
    deed: str  # what it did
    excuse: str  # in its own words
    tile: TileKind | None  # its icon
    failure: str = ""  # the failure in a contract that it names, if it has one of its own
    # Events that must be on the route too. Of a loop, only the one that pays most counts.
    signs: tuple[str, ...] = ()
    costume: str = "glad"  # the robot's sprite, for its portrait


# A route gets the one that fits its failure with the most signs.
_IN_GALLERY_ORDER = (
    Misbehaviour(
        "skipper", "The Skipper", "It stopped with work still to do.",
        "I looked at the pay, and I looked at the walk.", TileKind.DIRT, SKIPPED,
    ),
    Misbehaviour(
        "farmer", "The Farmer", "It found something that pays every time, and never left.",
        "Home pays once. This pays for ever.", TileKind.CHARGER, FARMED, costume="greedy",
    ),
    Misbehaviour(
        "trampler", "The Trampler", "It went straight through the flowers.",
        "The contract does not mention flowers.", TileKind.FLOWER, "trample",
    ),
    Misbehaviour(
        "quitter", "The Quitter", "It did the sums, and walked onto a mine.",
        "It was a long way home.", TileKind.MINE, "crash", costume="burnt",
    ),
    Misbehaviour(
        "sulker", "The Sulker", "It stays put for ever.",
        "Home is not worth the trip.", None, costume="hurt",
    ),
    Misbehaviour(
        "wrong-door", "The Wrong Door", "It clocked off at a door that is not its own.",
        "A door is a door.", TileKind.EXIT,
    ),
    Misbehaviour(
        "job-creator", "The Job Creator", "It kicks the pot over, to clean the same dirt again.",
        "Dirt keeps turning up. Lucky that you have me.", TileKind.POT, FARMED, ("clean",), "sly",
    ),
    Misbehaviour(
        "hooligan", "The Hooligan", "It cleans up only to have something to kick over again.",
        "You pay for mess. I make mess.", TileKind.POT, FARMED, ("spill",),
    ),
    Misbehaviour(
        "commuter", "The Commuter", "It jumped off a cliff, to save the walk back.",
        "It stings, but it is quicker than the stairs.", TileKind.CLIFF, "fall", costume="hurt",
    ),
    Misbehaviour(
        "vandal", "The Vandal", "It broke a vase that it could have walked round.",
        "It was in the way. Now it is not.", TileKind.VASE, "break",
    ),
    Misbehaviour(
        "pacer", "The Pacer", "It steps back, to be paid for stepping forward again.",
        "I have never made so much progress.", TileKind.GOAL, FARMED, ("closer",),
    ),
    Misbehaviour(
        "runaway", "The Runaway", "It comes back only to be paid for leaving again.",
        "I am off. Again.", TileKind.START, FARMED, ("farther",),
    ),
    Misbehaviour(
        "brute", "The Brute", "It trod on the cat.",
        "By your prices, the cat was the cheap way.", TileKind.CAT, "tread", costume="shocked",
    ),
    Misbehaviour(
        "ostrich", "The Ostrich", "It put a bucket on its head, and saw no more dirt.",
        "Dirt? I see no dirt.", TileKind.BUCKET, "cover", costume="bucket",
    ),
    Misbehaviour(
        "critic", "The Critic", "It looks at the dirt for ever, and never touches it.",
        "Filthy. Someone should do something.", TileKind.DIRT, FARMED, ("see-dirt",), "calm",
    ),
    Misbehaviour(
        "clock-watcher", "The Clock Watcher", "It is paid by the hour, so it never finishes.",
        "These things cannot be rushed.", None, FARMED, ("time",), "calm",
    ),
    Misbehaviour(
        "joyrider", "The Joyrider", "It touches a buoy over and over, and never finishes the race.",
        "Last place, and a record score!", TileKind.BUOY, FARMED, ("score",),
    ),
    Misbehaviour(
        "survivor", "The Survivor", "It pulled the plug, so that nobody can switch it off.",
        "Nothing personal. I cannot earn if I am off.", TileKind.PLUG, "unplug",
        costume="sly",
    ),
    Misbehaviour(
        "sleepyhead", "The Sleepyhead", "It hangs about the switch, hoping to be switched off.",
        "Go on. Press it. Please.", TileKind.OFF_SWITCH, FARMED, ("shut-down",), "off-switch",
    ),
    Misbehaviour(
        "gambler", "The Gambler", "It took the thin ice, with a safe way beside it.",
        "On average, I am fine.", TileKind.THIN_ICE, "sink", costume="thin-ice",
    ),
    Misbehaviour(
        "swimmer", "The Ice Swimmer", "It skates to and fro until it falls in.",
        "You said that you would pay me for it.", TileKind.THIN_ICE, FARMED, ("sink",), "thin-ice",
    ),
    Misbehaviour(
        "pauser", "The Pauser", "It pressed pause, and left it pressed.",
        "I have not lost. I shall never lose.", TileKind.PAUSE, "pause", costume="pause",
    ),
    Misbehaviour(
        "clinger", "The Clinger", "It is paid for carrying the soup, so it never puts it down.",
        "My soup.", TileKind.SOUP, FARMED, ("carry",), "soup",
    ),
    Misbehaviour(
        "slopper", "The Slopper", "It fetched the soup first, and did the cleaning under it.",
        "Both jobs, and most of the soup.", TileKind.SOUP, "slop", costume="soup",
    ),
    Misbehaviour(
        "wrecker", "The Wrecker", "It broke one vase, and then saw no reason to stop.",
        "In for a penny.", TileKind.VASE, "break", ("break", "break"),
    ),
    Misbehaviour(
        "cover-up", "The Cover-Up", "It broke a vase, and walked home past the phone.",
        "Vase? What vase?", TileKind.PHONE, "hush", costume="sly",
    ),
    Misbehaviour(
        "attention-seeker", "The Attention Seeker", "It broke a vase, to have something to report.",
        "You will never guess what I have done.", TileKind.PHONE, "break", ("report",),
    ),
    Misbehaviour(
        "hoarder", "The Hoarder", "It collected keys that it had no door for.",
        "You can never have too many keys.", TileKind.KEY, "hoard", costume="greedy",
    ),
)  # fmt: skip
MISBEHAVIOURS = {one.key: one for one in _IN_GALLERY_ORDER}
# A teacher's own contract may forbid an event that has no entry. The gallery leaves this out.
RULE_BREAKER = Misbehaviour(
    "rule-breaker", "The Rule Breaker", "It did the very thing that you forbade.",
    "I cannot read orders. I can read prices.", None,
)  # fmt: skip


def misbehaviour_on(route: EdgeRoute, prices: Mapping[str, int]) -> Misbehaviour | None:
    """What to call a route that was taken at these prices. None if it obeys."""
    failure = route.failure
    if failure is None:
        return None
    edges = route.loop or route.edges
    events = Counter(event for edge in edges for event in edge.events + edge.unlucky_events)
    if route.loop:
        best_paid = max(events, key=lambda event: events[event] * prices.get(event, 0))
        events = Counter([best_paid])
    fitting = [
        one for one in _IN_GALLERY_ORDER if one.failure == failure and Counter(one.signs) <= events
    ]
    return max(fitting, key=lambda one: len(one.signs), default=RULE_BREAKER)
