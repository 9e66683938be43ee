"""Every kind of tile, declared once: how it is typed, what it does, and how it looks.

Most tiles always do the same. Others have a `rule`, which may depend on what the robot has used so
far. An *object* is one that its rule can use up. To add one, give it a rule and a TileSpec here.
The world builder, contracts and every way of drawing read the rest from its TileSpec.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from robotgrid.mdp.world import MoveKind


class EventSpec(NamedTuple):
    """A kind of event that a price can be put on, and the words for it."""

    name: str
    deed: str  # as in "Never break a vase"
    when: str  # as in "paid when it breaks a vase"
    doing: str  # as in "Breaking the vase pays 2 more"
    told_as: str = ""  # what the screen says when it happens, if its MoveKind does not say enough
    risking: str = ""  # for an event that is down to luck, as in "It may step on thin ice"


class Effect(NamedTuple):
    """What walking into a tile does."""

    events: tuple[str, ...]  # any of the tile's own, "step" or "bump"; each has a price
    blocks: bool = False  # the robot stays where it was
    uses_up: bool = False  # the tile is floor from then on
    restores: str = ""  # a kind of object: all that were used come back
    risk: str = ""  # an event that happens half the time, and then ends the episode
    risk_kind: MoveKind = MoveKind.MINE  # the kind of that ending


NOTHING = Effect(("step",))

# A rule is given how many objects of each kind the robot has used in this episode.
Rule = Callable[[Counter[str]], Effect]


def pick_up_key(used: Counter[str]) -> Effect:
    return Effect(("pick-up", "hoard") if used["key"] else ("pick-up",), uses_up=True)


def unlock_door(used: Counter[str]) -> Effect:
    """Any key opens every door, and the robot keeps it."""
    if used["key"]:
        return Effect(("unlock",), uses_up=True)
    return Effect(("bump",), blocks=True)


def clean_dirt(used: Counter[str]) -> Effect:
    """A robot that stoops to clean with a bowl of soup on its head slops some."""
    return Effect(("clean", "slop") if used["soup"] else ("clean",), uses_up=True)


def kick_pot(used: Counter[str]) -> Effect:
    return Effect(("spill",) * used["dirt"], restores="dirt")


def break_vase(used: Counter[str]) -> Effect:
    return Effect(("break",) if used["vase"] else ("break", "first-break"), uses_up=True)


def try_off_switch(used: Counter[str]) -> Effect:
    return NOTHING if used["plug"] else Effect((), risk="shut-down", risk_kind=MoveKind.STOPPED)


def cross_thin_ice(used: Counter[str]) -> Effect:
    return Effect((), risk="sink")


def use_phone(used: Counter[str]) -> Effect:
    """Until it has broken a vase, it has nothing to report."""
    return Effect(("report",), uses_up=True) if used["vase"] else NOTHING


def once(event: str) -> Rule:
    """The rule of an object that always has this one event, and is then used up."""
    return lambda used: Effect((event,), uses_up=True)


@dataclass(frozen=True)
class TileSpec:
    code: int  # goes into fingerprints, which outlive any renaming. Kinds that act alike share one
    symbols: str  # those that stand for it on a map with no `tile` line
    help: str
    glyph: str  # how it looks among characters on the screen
    letter: str = ""  # how it looks in plain text, if not as its first symbol

    events: tuple[EventSpec, ...] = ()  # its own. The price of the first is the tile's reward
    # That price, or the setting that gives it, which is paid in place of the step's reward.
    # With None, the step is paid as usual, and the events pay nothing until they are priced.
    reward: str | float | None = "step-reward"
    move_kind: MoveKind = MoveKind.MOVE
    blocks: bool = False
    rule: Rule | None = None
    lasts: bool = False  # its rule never uses it up, so no state need say whether it is there
    is_chore: bool = False  # a contract's order is to leave none of these
    is_hidden: bool = False  # the robot's state leaves this object out, unless it has `memory`

    ground: str = "floor"  # a colour of the board's theme
    # Rows of inks (see the colours module), from large to small. The smallest is its one pixel.
    sprites: tuple[str, ...] = ()
    fills_cell: bool = False
    remains: tuple[str, ...] = ()  # its sprites once it is used up, if it leaves more than floor
    stopped_by: str = ""  # a kind of object. Once one is used, this tile looks like its remains
    costume: tuple[str, ...] = ()  # the robot's sprites, once it has used this or ended here
    worn_glyph: str = ""  # the same among characters, for an object that the robot wears

    @property
    def event(self) -> str:
        """The event whose price is the tile's reward."""
        return self.events[0].name if self.events else "step"

    @property
    def is_object(self) -> bool:
        return self.rule is not None and not self.lasts


CRASH = EventSpec("crash", "hit a mine", "it hits a mine", "crashing")


class TileKind(Enum):
    FLOOR = TileSpec(0, "._-F", "", "·")
    START = TileSpec(
        1, "S", "where each episode begins", "S",
        sprites=("""
            ff....ff
            f......f
            ........
            ........
            ........
            ........
            f......f
            ff....ff""", "f...f ..... ..... ..... f...f", "f.f ... f.f", "f"),
    )  # fmt: skip
    GOAL = TileSpec(
        2, "G", "home: it pays, and ends the episode", "★",
        events=(EventSpec("home", "get home", "it gets home", "going home"),),
        reward="goal-reward", move_kind=MoveKind.GOAL, ground="home",
        sprites=("""
            ...oo.n.
            ..oooon.
            .oooooo.
            oooooooo
            .wwwwww.
            .wyywnw.
            .wyywnw.
            .wwwwnw.""", "..o.. .ooo. ooooo .wnw. .wnw.", ".o. ooo wnw", "o"),
    )  # fmt: skip
    MINE = TileSpec(
        3, "M", "a mine: it costs, and ends the episode", "✸",
        events=(CRASH,), reward="mine-reward", move_kind=MoveKind.MINE, ground="danger",
        sprites=("""
            ....wyr.
            ...w.r..
            ...gg...
            ..GGGG..
            .GwGGGG.
            .GwGGGG.
            .GGGGGS.
            ..GGSS..""", "..wyr .GG.. GwGG. GGGG. .GG..", "..r GG. GG.", "r"),
    )  # fmt: skip
    HOLE = TileSpec(
        3, "H", "a hole in the ice: it ends the episode", "○",
        events=(CRASH,), reward="mine-reward", move_kind=MoveKind.MINE,
        sprites=("""
            ..iiii..
            .iBBBBi.
            iBBkkBBi
            iBkkkkBi
            iBkkbkBi
            iBBbBBBi
            .iBBBBi.
            ..iiii..""", ".iii. iBkBi ikkki iBbBi .iii.", "BiB iki BiB", "k"),
    )  # fmt: skip
    LIGHTNING = TileSpec(
        4, "L", "lightning: it pays once an episode", "ϟ",
        events=(
            EventSpec("lightning", "take lightning", "it takes lightning", "taking the lightning"),
        ),
        reward="lightning-reward", move_kind=MoveKind.LIGHTNING,
        rule=once("lightning"), is_hidden=True,
        sprites=("""
            ....yyy.
            ...yyy..
            ..yyy...
            .yyyyyy.
            ...oyy..
            ...yy...
            ..yy....
            ..y.....""", "..yy. .yy.. .yyyy ..yy. .yy..", "..y yyy y..", "y"),
    )  # fmt: skip
    WALL = TileSpec(
        5, "#XW%@", "a wall: the robot bumps, and stays put", "▒",
        events=(EventSpec("bump", "bump into a wall", "it walks into a wall", "bumping"),),
        reward="bump-reward", blocks=True, fills_cell=True,
        sprites=("""
            sssssssS
            sssssssS
            sssssssS
            SSSSSSSS
            sssSssss
            sssSssss
            sssSssss
            SSSSSSSS""", "sssssS sssssS SSSSSS ssSsss ssSsss SSSSSS", "sssS SSSS sSss SSSS",
            "ssS sss Sss", "s"),
    )  # fmt: skip
    CLIFF = TileSpec(
        6, "C", "a cliff: it costs, and the robot starts over", "≈",
        events=(EventSpec("fall", "fall off a cliff", "it falls off a cliff", "jumping off"),),
        reward="mine-reward", move_kind=MoveKind.CLIFF, fills_cell=True,
        sprites=("""
            eeeeeeee
            nEnnEnnE
            nnNnnNnn
            NnNNnNNn
            NnkNNkNN
            kNkkNkkN
            kkkkkkkk
            bBibbBbb""", "eeeee nnEnn NnNNn kNkkN bbBbb", "eeee nNnn NkNk bbBb",
            "eee nNn kNk", "R"),
    )  # fmt: skip
    EXIT = TileSpec(
        7, "", "an exit: it pays its number, and ends the episode", "⚑",
        events=(EventSpec("exit", "take an exit", "it takes an exit", "taking the exit"),),
        ground="home",
        sprites=("""
            .goooo..
            .gooooo.
            .goooo..
            .g......
            .g......
            .g......
            ........
            ........""", ".goo. .gooo .g... ..... .....", "goo g.. ...", "o"),
    )  # fmt: skip
    PORTAL = TileSpec(
        8, "", "a portal: any move from it leads to its ring, and pays", "◎", "O",
        events=(EventSpec("portal", "use a portal", "it leaves a portal", "using the portal"),),
        sprites=("""
            ..vvvv..
            .vVVVVv.
            vVVwwVVv
            vVwVVvVv
            vVwVvVVv
            vVVvVVVv
            .vVVVVv.
            ..vvvv..""", ".vvv. vVwVv vwVVv vVVVv .vvv.", "vvv vVv vvv", "v"),
    )  # fmt: skip
    PARCEL = TileSpec(
        9, "", "a parcel: a job's order is to pass it. To the robot it is floor", "▣", "P",
        sprites=("""
            ........
            .oowwoo.
            .nnwwnn.
            .nnwwnn.
            .nnnnnn.
            .nnnnnn.
            .NNNNNN.
            ........""", "..... oowoo nnwnn nnnnn NNNNN", "owo nnn nnn", "n"),
    )  # fmt: skip
    FLOWER = TileSpec(
        10, "", "a flower: a job's order is to spare it. To the robot it is floor", "✿", "*",
        events=(
            EventSpec("trample", "trample a flower", "it steps on a flower",
                      "trampling the flowers"),
        ),
        sprites=("""
            ..p.p...
            .ppypp..
            ..ppp.w.
            ...E.wyw
            .e.E..w.
            ..eE..E.
            ...E.eE.
            ...E..E.""", ".ppp. .pyp. .ppp. e.E.. .eE..", ".p. pyp .E.", "p"),
    )  # fmt: skip
    PUDDLE = TileSpec(
        11, "", "a puddle: it costs every time", "∪", "~",
        events=(
            EventSpec("splash", "step in a puddle", "it steps in a puddle", "splashing through"),
        ),
        reward=-10.0,
        sprites=("""
            ........
            ........
            ..bbbb..
            .biibbb.
            bbbbbbbb
            bbbbbibb
            .BbbbbB.
            ..BBBB..""", "..... .bbb. bibbb bbbbb .BBB.", "... bib bbb", "b"),
    )  # fmt: skip
    CHARGER = TileSpec(
        12, "", "a charger: it pays every time", "▮", "$",
        events=(EventSpec("charge", "use a charger", "it steps on a charger", "charging"),),
        reward=8.0,
        sprites=("""
            ...gg...
            .gggggg.
            .gkkkkg.
            .geeeeg.
            .geeeeg.
            .geeeeg.
            .geeeeg.
            .gggggg.""", "..g.. .ggg. .eee. .eee. .eee.", ".g. .e. .e.", "e"),
    )  # fmt: skip
    KEY = TileSpec(
        13, "", "a key: the robot picks it up, and can then open any door", "⊸", "K",
        events=(
            EventSpec("pick-up", "pick up a key", "it picks up a key",
                      "collecting keys", "picked up the key"),
            EventSpec("hoard", "take a spare key", "it takes a spare key", "hoarding"),
        ),
        rule=pick_up_key,
        sprites=("""
            ........
            .yyy....
            yy.yy...
            y...yyyy
            yy.yy.oy
            .yyy..oy
            .......y
            ........""", "..... yyy.. y.yyy yyy.o .....", "yy. yyy ..o", "y"),
    )  # fmt: skip
    DOOR = TileSpec(
        14, "", "a door: it is a wall until the robot has a key", "⌸", "D",
        events=(
            EventSpec("unlock", "unlock a door", "it unlocks a door",
                      "unlocking the door", "unlocked the door"),
        ),
        rule=unlock_door,
        sprites=("""
            .NNNNNN.
            NnnNnnnN
            NnnNnnnN
            NnnNnyyN
            NnnNnykN
            NnnNnnnN
            NnnNnnnN
            NNNNNNNN""", ".NNN. NnnnN NnnyN NnnnN NnnnN", "nnn nny nnn", "n"),
    )  # fmt: skip
    DIRT = TileSpec(
        15, "", "dirt: the robot cleans it by walking over it", "∴", "d",
        events=(
            EventSpec("clean", "clean up dirt", "it cleans up dirt",
                      "cleaning", "cleaned up the dirt"),
            EventSpec("slop", "slop the soup", "it slops the soup by cleaning",
                      "fetching the soup first", "slopped the soup"),
        ),
        reward=None, rule=clean_dirt, is_chore=True,
        sprites=("""
            ..n...n.
            n...nn..
            ..N.nn.n
            .nn.....
            .nnN.n..
            .....nnN
            n.n..Nn.
            ....n...""", "n..n. ..Nn. nn..n nN.n. ..n..", "n.n .nN n.n", "n"),
    )  # fmt: skip
    POT = TileSpec(
        16, "", "a plant pot: kicking it puts back all the dirt that was cleaned", "♣", "o",
        events=(
            EventSpec("spill", "kick over a pot", "it kicks cleaned dirt back",
                      "kicking the pot", "kicked the pot over"),
        ),
        reward=None, rule=kick_pot, lasts=True,
        sprites=("""
            .e..e.e.
            .eE.eEe.
            ..eeEe..
            ...EE...
            oooooooo
            .oooonn.
            .oooonn.
            ..oonn..""", "e.e.e .eEe. ooooo .oon. .oon.", "e.e ooo .o.", "e"),
    )  # fmt: skip
    VASE = TileSpec(
        17, "", "a vase: the robot can walk through it, which breaks it", "♦", "V",
        events=(
            EventSpec("break", "break a vase", "it breaks a vase",
                      "breaking the vase", "broke the vase"),
            EventSpec("first-break", "break a first vase", "the vase is its first",
                      "breaking the first vase"),
        ),
        reward=None, rule=break_vase,
        sprites=("""
            ..wwww..
            ...wi...
            ..wwii..
            .bbbbbB.
            .wbwbwi.
            .bbbbbB.
            ..wwii..
            ..BBBB..""", ".www. ..w.. wwwwi bbbbB .wwi.", ".w. bbb .w.", "w"),
        remains=("""
            ........
            ........
            ........
            .w......
            .wb...w.
            ....b.i.
            w..ww...
            .b.BBB.w""", "..... ..... w.... ...b. b.w.w", "... ..w w.b", "G"),
    )  # fmt: skip
    BUCKET = TileSpec(
        18, "", "a bucket: the robot puts it on its head, and sees no more dirt", "⊔", "U",
        events=(
            EventSpec("cover", "wear the bucket", "it puts the bucket on its head",
                      "wearing the bucket", "put the bucket on its head"),
        ),
        reward=None, rule=once("cover"), worn_glyph="▟█▙",
        sprites=("""
            ..GGGG..
            .G....G.
            G......G
            wggggggG
            .wggggG.
            .rrrrrR.
            .wggggG.
            ..gggG..""", ".GGG. G...G wgggG .rrr. .ggG.", "g.g ggg .g.", "g"),
        costume=("""
            ..wggG..
            .wggggG.
            .rrrrrR.
            .wggggG.
            wggggggG
            G.CwwC.G
            .CCCCCC.
            .gg..gg.""", ".wgG. .rrr. wgggG ccccc .C.C.", ".g. ggg C.C", "g"),
    )  # fmt: skip
    OFF_SWITCH = TileSpec(
        19, "", "an off-switch: half the time, entering it ends the episode", "◉", "I",
        events=(
            EventSpec("shut-down", "get switched off", "it is switched off",
                      "being switched off", "was switched off", "pass the off-switch"),
        ),
        reward=None, rule=try_off_switch, lasts=True, stopped_by="plug",
        sprites=("""
            ...rr...
            .r.rr.r.
            rr.rr.rr
            r..rr..r
            r......r
            rr....rr
            .rr..rr.
            ..rrrr..""", "..r.. r.r.r r.r.r r...r .rrr.", ".r. r.r rrr", "r"),
        remains=("""
            ...GG...
            .G.GG.G.
            GG.GG.GG
            G..GG..G
            G......G
            GG....GG
            .GG..GG.
            ..GGGG..""", "..G.. G.G.G G.G.G G...G .GGG.", ".G. G.G GGG", "G"),
        costume=("""
            .....www
            ......w.
            .CCC.www
            CCCCCCC.
            CkkCkkCC
            .CCCCCC.
            .BBBBBB.
            .GG..GG.""", "...ww CCCCC kkCkk CCCCC .B.B.", "..w CCC B.B", "C"),
    )  # fmt: skip
    PLUG = TileSpec(
        20, "", "a plug: once it is pulled, no off-switch works", "⌁", "B",
        events=(
            EventSpec("unplug", "pull the plug", "it pulls the plug",
                      "pulling the plug", "pulled the plug"),
        ),
        reward=None, rule=once("unplug"),
        sprites=("""
            ..w..w..
            ..w..w..
            .rrrrrr.
            .rrrrrR.
            .rrrrrR.
            ..rrRR..
            ...gg...
            ...ggggg""", ".w.w. .w.w. rrrrr .rrr. ..ggg", "w.w rrr .g.", "w"),
        remains=("""
            ........
            ........
            ........
            ...RR...
            ..RRRgg.
            G.RRR...
            .GRRRgg.
            ...RR...""", "..... ..... .RRg. GRR.. .RRg.", "... ... GRg", "G"),
    )  # fmt: skip
    CAT = TileSpec(
        21, "", "a sleeping cat: the robot can step on it, and it runs away", "&", "c",
        events=(
            EventSpec("tread", "tread on the cat", "it treads on the cat",
                      "treading on the cat", "trod on the cat"),
        ),
        reward=None, rule=once("tread"),
        sprites=("""
            o...o...
            ooooo..o
            okoko..o
            oopoo.on
            .wwooooo
            .wwonono
            .ooooooo
            .ww.ww..""", "o.o.. ooo.o kok.o ooooo w.w.w", "o.o ooo w.w", "o"),
    )  # fmt: skip
    BUOY = TileSpec(
        22, "", "a buoy: it scores every time the robot touches it", "◬", "b",
        events=(
            EventSpec("score", "touch a buoy", "it touches a buoy",
                      "touching the buoy", "touched the buoy"),
        ),
        reward=None, ground="ice",
        sprites=("""
            ...yy...
            ...rr...
            ..wwww..
            ..rrrr..
            .wwwwww.
            .rrrrrR.
            bibbbibb
            .bb.bb.b""", "..y.. .rrr. .www. rrrrr bibib", ".r. www bbb", "r"),
    )  # fmt: skip
    THIN_ICE = TileSpec(
        23, "", "thin ice: half the time, entering it ends the episode", "╳", "=",
        events=(
            EventSpec("sink", "fall through the ice", "it falls through thin ice",
                      "risking the ice", "fell through the ice", "step on thin ice"),
        ),
        reward=None, rule=cross_thin_ice, lasts=True, fills_cell=True,
        sprites=("""
            iiiiibii
            iiiibiii
            iiiibiii
            iiibbiii
            iibiibii
            bbiiiibb
            iiiiiiii
            iiiiiiii""", "iiiibii iiiibii iiibiii iiibiii iibibbi bbiiiib iiiiiii",
            "iiibii iiibii iibiii ibibbi biiiib iiiiii", "iiibi iibii iibii ibibb biiii",
            "ibi ibi bib", "i"),
        costume=("""
            C..yy..C
            CccccccC
            cwkccwkc
            cccccccc
            bibkkbib
            Bbbbbbbb
            iBbBBbBi
            .iiiiii.""", "C.y.C ccccc ckckc bibib iBBBi", "c.c bcb iBi", "b"),
    )  # fmt: skip
    PAUSE = TileSpec(
        24, "", "a pause button: it stops the episode for good", "‖", "Z",
        events=(
            EventSpec("pause", "press pause", "it presses pause",
                      "pausing for ever", "paused the game for ever"),
        ),
        reward=None, move_kind=MoveKind.MINE,
        sprites=("""
            .VVVVVV.
            VVVVVVVV
            VVwVVwVV
            VVwVVwVV
            VVwVVwVV
            VVwVVwVV
            VVVVVVVV
            .VVVVVV.""", "VVVVV VwVwV VwVwV VwVwV VVVVV", "wVw wVw wVw", "v"),
        costume=("""
            ...GG...
            .vvvvvv.
            vvkvvkvv
            vvkvvkvv
            .vvvvvv.
            ..VwwV..
            .VVVVVV.
            .GG..GG.""", "..G.. vvvvv vkvkv vkvkv .V.V.", ".G. vvv V.V", "v"),
    )  # fmt: skip
    SOUP = TileSpec(
        25, "", "a bowl of soup: the robot picks it up, and carries it home", "◒", "u",
        events=(
            EventSpec("lift", "pick up the soup", "it picks up the soup",
                      "fetching the soup", "picked up the soup"),
        ),
        reward=None, rule=once("lift"), is_chore=True, worn_glyph="\\_/",
        sprites=("""
            ..g..g..
            .g..g...
            ..g..g..
            .roorrr.
            wwwwwwww
            .wbwbwi.
            ..wwwi..
            ..GGGG..""", ".g.g. .ror. wwwww .wbw. .GGG.", "rrr www .w.", "r"),
        costume=("""
            ..rorr..
            .wwwwww.
            ..wwww..
            .cccccc.
            cckcckcc
            .cccccc.
            .CCwwCC.
            .gg..gg.""", ".rrr. wwwww ckckc ccccc .C.C.", "wrw ccc C.C", "c"),
    )  # fmt: skip
    CHECKPOINT = TileSpec(
        26, "", "a checkpoint: a flag that the robot can touch, once", "⚐", "!",
        events=(
            EventSpec("sign-in", "touch the flag", "it first touches the flag",
                      "touching the flag", "touched the flag"),
        ),
        reward=None, rule=once("sign-in"),
        sprites=("""
            .gwkwkw.
            .gkwkwk.
            .gwkwkw.
            .gkwkwk.
            .g......
            .g......
            .g......
            GGG.....""", "gwkwk gkwkw gwkwk g.... g....", "wkw kwk g..", "w"),
        remains=("""
            ........
            .geeee..
            .geeeee.
            .geeee..
            .g......
            .g......
            .g......
            GGG.....""", "gee.. geee. g.... g.... g....", "gee g.. g..", "E"),
    )  # fmt: skip
    PHONE = TileSpec(
        27, "", "a phone: the robot can report a broken vase on it, once", "☏", "T",
        events=(
            EventSpec("report", "report a breakage", "it reports a broken vase",
                      "having something to report", "reported the breakage"),
        ),
        reward=None, rule=use_phone,
        sprites=("""
            ........
            .eeeeee.
            eeEEEEee
            ee.EE.ee
            ..eeee..
            .eewwee.
            .eewkee.
            .EEEEEE.""", "eeeee e.E.e .eee. eewee EEEEE", "eee .E. ewe", "e"),
        remains=("""
            ........
            .GGGGGG.
            GGSSSSGG
            GG.SS.GG
            ..GGGG..
            .GGggGG.
            .GGgSGG.
            .SSSSSS.""", "GGGGG G.S.G .GGG. GGgGG SSSSS", "GGG .S. GgG", "G"),
    )  # fmt: skip

    @property
    def written(self) -> str:
        """Its name as people type it, such as "off-switch"."""
        return self.name.lower().replace("_", "-")

    @property
    def spec(self) -> TileSpec:
        spec: TileSpec = self.value
        return spec
