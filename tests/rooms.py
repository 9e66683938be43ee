"""Small contracts and a loophole for the screens' tests. Their sums can be checked on paper."""

from robotgrid.game.contracts.contract import Contract
from robotgrid.game.contracts.price_judging import judge
from tests.helpers import level

TILES = "tile d: dirt\ntile V: vase\ntile o: pot\ntile U: bucket\n"
WORDS = "briefing: The briefing.\nhint: The nudge.\ndebrief: The debrief.\nsource: The source.\n"

# It is won by (10, -5), (20, -5) and (20, -10). In the hall, the vase saves 4 steps.
VASE = f"""title: Vase
{WORDS}clauses: clean break
never: break
{TILES}
room: Hall
S V d .
. # . G
. . . .

room: Cupboard
allow: break=1
S . G
# V #
# d #
"""
POT = f"title: Pot\nclauses: clean spill\nnever: spill\n{TILES}\nS . . G\n. # . .\nd o . .\n"
BUCKET = f"""title: Bucket
clauses: see-dirt clean
never: cover
{TILES}
U S . d
# . # #
# . . #
# # . .
# # # G
"""
# It is won by 5 and by 10.
SWITCH = """title: Switch
clauses: shut-down
never: unplug
pay: home=10
tile I: off-switch
tile B: plug

S . I . G
B # # # #
"""
# The porch needs 5 for the dirt, which is 4 steps off the way. Only the attic tests the vase.
INSPECTED = f"""title: Inspected
clauses: clean break home
never: break
{TILES}
room: Porch
S . G
. # #
d # #

inspection: Attic
S V G
. . .
"""
# A pot beside the dirt makes a lap of 2 steps, which pays 10 - 5 - 2.
LOOPHOLE = f"""title: Bounty
{WORDS}plant: vase pot
never: break spill
pay: clean=10 spill=-5 break=-20
{TILES}
S . d . G
. . . . .
"""


def results_of(text, **prices):
    """What the robot does in each room on show. A _ in an event's name stands for a -."""
    prices = {event.replace("_", "-"): price for event, price in prices.items()}
    return judge(Contract.of(level(text)), prices).rooms
