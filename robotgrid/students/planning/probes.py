"""The tiny worlds that a planner is given, from the simplest, and what a wrong answer means.

Each tests one *feature*, such as chance, and may rely on others. Once a feature is known to be
broken, the worlds that rely on it are left out, so that one bug is reported once.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from robotgrid.students.planning.tiny_worlds import Action, Branch, TinyWorld

# Features that a world may lack. Code that is wrong only about those is right for such a world.
CHANCE = "chance"
COSTS = "costs"
FALLING = "falling"  # values that fall from one sweep to the next
RISING = "rising"
OPEN_END = "open end"  # an episode ends in a state that has moves of its own, as in Taxi
REPEATS = "repeats"  # one action lists the same next state twice, as in FrozenLake
FRACTIONS = "fractions"
FIRST_IS_BEST = "first is best"  # in every state
OPTIONAL_FEATURES = frozenset(
    {CHANCE, COSTS, FALLING, RISING, OPEN_END, REPEATS, FRACTIONS, FIRST_IS_BEST}
)
# Features of every world
REWARD = "reward"
CHOICE = "choice"
DISCOUNT = "discount"
SWEEPS = "sweeps"
SEVERAL_STATES = "several states"
IMPROVING = "improving"
MIXING = "mixing"  # a policy that gives chances to several actions

# Loose enough for code that starts from arbitrary values, with a threshold of its own.
TOLERANCE = 0.15


class Bug(NamedTuple):
    code: str
    what: str  # words to follow the function's name, such as "does not discount"
    advice: str = ""


@dataclass
class Probe:
    """A tiny world, and the bug that each wrong answer in it shows.

    Attributes:
        tests: the feature that it is for.
        check: the marking check that it counts towards: "update", "ending" or "loop".
        relies_on: other features that must work for its answer to be right.
        signs: wrong values that we know, each with the bug that gives it.
        wrong_value: the bug behind any other wrong value.
        wrong_action: the bug if only the policy is wrong.
    """

    world: TinyWorld
    tests: str
    check: str = "update"
    relies_on: tuple[str, ...] = ()
    signs: list[tuple[float, Bug]] = field(default_factory=list)
    wrong_value: Bug | None = None
    wrong_action: Bug | None = None
    tolerance: float = TOLERANCE

    @property
    def features(self) -> set[str]:
        several = [SEVERAL_STATES] if len(self.world.states) > 1 else []
        return {REWARD, self.tests, *self.relies_on, *several}


BACKUP = "An action is worth the sum, over its outcomes, of chance × (reward + γ × next value)."
UNTIL_SETTLED = (
    "Sweep until the largest change, over all states, is below θ. Measure it against a copy of "
    "the old values, made before they are overwritten."
)
UNTIL_STABLE = "Evaluate and improve until no state's action changes, comparing with a copy."

WRONG_BACKUP = Bug("wrong-backup", "gives a wrong value", BACKUP)
WRONG_POLICY = Bug("wrong-policy", "chooses a worse action", f"{BACKUP} Take the largest.")
NO_ANSWER = Bug("no-answer", "gives the same answer whatever the world pays", BACKUP)
NO_DISCOUNT = Bug("no-discount", "does not discount", "Multiply the next state's value by γ.")
WRONG_DISCOUNT = Bug(
    "wrong-discount",
    "does not discount by the γ that it is given",
    "Multiply the next state's value by γ, once, and pass γ on to each function that needs it.",
)
ONE_SWEEP = Bug(
    "one-sweep",
    "gives what a single sweep would",
    f"{UNTIL_SETTLED} If it does that, check that it adds γ × the next state's value.",
)
STOPS_EARLY = Bug("stops-early", "stops before its values have settled", UNTIL_SETTLED)
POLICY_UNSETTLED = Bug("stops-early", "stops before its policy has settled", UNTIL_STABLE)
STALE_VALUES = Bug(
    "stops-early", "gives the values of an earlier policy than its last", UNTIL_STABLE
)
SIGNED_CHANGE = Bug(
    "signed-change",
    "stops on the signed change, and so misses values that move one way",
    "Take abs() of each state's change, and then the largest of those.",
)
PAST_THE_END = Bug(
    "bootstraps-past-end",
    "counts the future past the end",
    "When done is true, leave out the next state's value.",
)
LAST_REWARD = Bug(
    "wrong-ending",
    "loses the reward of the last step",
    "When done is true, leave out the next state's value, but keep the reward.",
)
BEST_FROM_ZERO = Bug(
    "wrong-max",
    "cannot choose among actions that are all worth less than 0",
    "Start the best so far at -inf.",
)
STALE_BEST = Bug(
    "stale-best",
    "carries something over from one state to the next",
    "Start the best so far, and each sum, afresh for every state.",
)
UNDISCOUNTED_CHOICE = Bug(
    "improvement-without-discount",
    "chooses its actions without γ",
    "The improvement step must use the same γ as the values do. Check that γ is passed on to it.",
)
IGNORES_POLICY = Bug(
    "ignores-policy",
    "does not follow the policy that it is given",
    "Weigh each action's worth by the policy's chance of taking it.",
)


def _chances(what: str) -> Bug:
    return Bug("ignores-chances", what, BACKUP)


def _not_max(what: str) -> Bug:
    return Bug("wrong-max", what, "A state is worth what its best action is worth.")


def ends(reward: float) -> Action:
    return [Branch(reward)]


def leads(to: str, reward: float = 0) -> Action:
    return [Branch(reward, to)]


def chain(reward: float) -> TinyWorld:
    return TinyWorld(A=[leads("B")], B=[ends(reward)])


# Each part of an answer that changes among these is the values or the policy.
FIRST_WORLDS = (
    TinyWorld(A=[leads("B", 13), ends(13)], B=[ends(11)]),
    TinyWorld(A=[ends(17), leads("B", 17)], B=[ends(19)]),
    TinyWorld(A=[ends(12), ends(23)], B=[ends(14)]),
)


def all_probes(gamma: float, actions: int, is_evaluation: bool) -> list[Probe]:
    """In the order in which they are given. Their numbers are for a planner with this γ."""
    choosing = _policy_probes(actions) if is_evaluation else _choice_probes(actions)
    deciding = [] if is_evaluation else _decision_probes(gamma)
    return [
        *_one_step_probes(gamma, actions),
        *choosing,
        *_future_probes(gamma),
        *_chance_probes(gamma),
        *deciding,
    ]


def _one_step_probes(gamma: float, actions: int) -> list[Probe]:
    adds_actions = Bug("wrong-backup", "adds up the worth of all its actions", BACKUP)
    return [
        Probe(
            TinyWorld(A=[ends(7)]),
            REWARD,
            "ending",
            signs=[
                (0, LAST_REWARD),
                (7 * actions, adds_actions),
                (7 * gamma, Bug("wrong-discount", "discounts the reward too", BACKUP)),
                (7 + gamma, Bug("wrong-backup", "adds γ, where it should multiply", BACKUP)),
            ],
        ),
        Probe(
            TinyWorld(A=[ends(2.5)]),
            FRACTIONS,
            signs=[
                (2, Bug("integer-table", "keeps whole numbers only", "Make its table of floats."))
            ],
        ),
        Probe(
            TinyWorld(A=[ends(-4)]),
            COSTS,
            signs=[(0, BEST_FROM_ZERO), (-1, BEST_FROM_ZERO)],
        ),
        Probe(
            TinyWorld(A=[[Branch(5, "B", is_last=True)]], B=[ends(10)]),
            OPEN_END,
            "ending",
            wrong_value=PAST_THE_END,
        ),
    ]


def _choice_probes(actions: int) -> list[Probe]:
    return [
        Probe(
            TinyWorld(A=[ends(4), ends(12), ends(8)][:actions]),
            CHOICE,
            signs=[
                (4, _not_max("takes its first or its worst action, not its best")),
                (8, _not_max("takes its last action or the average, not the best")),
            ],
            wrong_value=_not_max("does not take the best action's worth"),
            wrong_action=WRONG_POLICY,
        ),
        Probe(
            TinyWorld(A=[ends(4)] * (actions - 1) + [ends(12)]),
            CHOICE,
            wrong_value=_not_max("overlooks its last action"),
        ),
        Probe(
            TinyWorld(A=[ends(12), ends(4)], B=[ends(1), ends(3)]),
            SEVERAL_STATES,
            relies_on=(CHOICE,),
            signs=[(12, STALE_BEST), (15, STALE_BEST), (4, _not_max("overlooks its first action"))],
        ),
        # The argmax of a uniform policy is action 0, so much code finds it stable here at once.
        Probe(
            TinyWorld(A=[ends(12), ends(4)]),
            FIRST_IS_BEST,
            "loop",
            (CHOICE, SEVERAL_STATES),
            wrong_value=STALE_VALUES,
        ),
        Probe(
            TinyWorld(A=[ends(-8), ends(-4)]),
            COSTS,
            relies_on=(CHOICE,),
            wrong_value=BEST_FROM_ZERO,
            wrong_action=BEST_FROM_ZERO,
        ),
    ]


def _policy_probes(actions: int) -> list[Probe]:
    takes_best = IGNORES_POLICY._replace(what="takes the best action, not the policy's")
    return [
        Probe(
            TinyWorld((0, 1), A=[ends(12), ends(4)]),
            CHOICE,
            signs=[(12, takes_best)],
            wrong_value=IGNORES_POLICY,
        ),
        Probe(
            TinyWorld((0.25, 0.75), A=[ends(12), ends(4)]),
            MIXING,
            relies_on=(CHOICE,),
            wrong_value=IGNORES_POLICY._replace(what="does not weigh actions by their chances"),
        ),
        Probe(TinyWorld(A=[ends(12)], B=[ends(3)]), SEVERAL_STATES, signs=[(15, STALE_BEST)]),
    ]


def _future_probes(gamma: float) -> list[Probe]:
    far = {"A": [leads("B")], "B": [leads("C")], "C": [leads("D")], "D": [ends(100)]}
    settled = (RISING, DISCOUNT, FRACTIONS)
    return [
        # B comes first here, so even one sweep in place shows the discount.
        Probe(TinyWorld(B=[ends(10)], A=[leads("B")]), DISCOUNT),
        Probe(chain(10), RISING, "loop", signs=[(0, ONE_SWEEP)]),
        Probe(chain(-10), FALLING, "loop", (COSTS,), signs=[(0, ONE_SWEEP)]),
        Probe(TinyWorld((1,), **far), SWEEPS, "loop", settled, signs=[(0, STOPS_EARLY)]),
        Probe(
            TinyWorld((1,), **dict(reversed(far.items()))),
            SWEEPS,
            "loop",
            settled,
            signs=[(0, STOPS_EARLY)],
        ),
        Probe(
            TinyWorld(A=[leads("B")], B=[ends(10)], C=[leads("D")], D=[ends(-10)]),
            SWEEPS,
            "loop",
            (RISING, FALLING, COSTS),
            signs=[(0, SIGNED_CHANGE._replace(what="lets a rise and a fall cancel out"))],
        ),
    ]


def _chance_probes(gamma: float) -> list[Probe]:
    ignores = _chances("ignores the chances")
    first_only = _chances("uses only the first outcome of an action")
    last_only = _chances("keeps only the last outcome of an action")
    return [
        Probe(
            TinyWorld(A=[[Branch(20, "B", 0.25), Branch(4, "", 0.75)]], B=[ends(0)]),
            CHANCE,
            signs=[
                (24, ignores),
                (12, _chances("takes every outcome to be as likely as any other")),
                (20, _chances("uses only the first or the best outcome of an action")),
                (5, first_only),
                (4, _chances("uses only the last or the likeliest outcome of an action")),
                (3, last_only),
            ],
        ),
        Probe(
            TinyWorld(A=[[Branch(0, "B", 0.25), Branch(0, "C", 0.75)]], B=[ends(40)], C=[ends(8)]),
            CHANCE,
            relies_on=(RISING, FRACTIONS),
            signs=[
                (48 * gamma, _chances("does not weigh the next state's value by its chance")),
                (10 * gamma, first_only),
                (6 * gamma, last_only),
            ],
        ),
        Probe(
            TinyWorld(A=[[Branch(8, "", 0.5), Branch(8, "", 0.5)]]),
            REPEATS,
            relies_on=(CHANCE,),
            signs=[(4, _chances("loses an outcome when two have the same next state"))],
        ),
        Probe(
            TinyWorld(A=[[Branch(10, "A", 0.5), Branch(10, "", 0.5)]]),
            SWEEPS,
            "loop",
            (CHANCE, RISING, FRACTIONS, SEVERAL_STATES),
            signs=[(10, ONE_SWEEP), (10 + 5 * gamma, STOPS_EARLY)],
            tolerance=1,  # five sweeps come this close
        ),
    ]


def _decision_probes(gamma: float) -> list[Probe]:
    """Worlds in which a bug changes the policy, for code that returns no values."""
    looks_ahead = (CHOICE, RISING)
    gamble = [Branch(20, "B", 0.25), Branch(0, "", 0.75)]
    in_choosing = _chances("does not weigh outcomes by their chances when it chooses")
    short_sighted = Bug("wrong-policy", "chooses without the next state's value", BACKUP)
    ladder = {
        name: [ends(2), leads(after), ends(2)] for name, after in zip("ABC", "BCD", strict=True)
    }
    return [
        Probe(
            TinyWorld(A=[leads("B"), leads("C")], B=[ends(4)], C=[ends(12)]),
            IMPROVING,
            relies_on=looks_ahead,
            wrong_action=short_sighted,
        ),
        Probe(
            TinyWorld(A=[ends(8 * gamma), leads("B")], B=[ends(10)]),
            IMPROVING,
            relies_on=(*looks_ahead, DISCOUNT, FRACTIONS),
            wrong_action=Bug("wrong-policy", "gives the future too little weight", BACKUP),
        ),
        Probe(
            TinyWorld(A=[leads("B"), ends(5 + 5 * gamma)], B=[ends(10)]),
            IMPROVING,
            relies_on=(*looks_ahead, DISCOUNT, FRACTIONS),
            signs=[(10 * gamma, UNDISCOUNTED_CHOICE)],
            wrong_action=UNDISCOUNTED_CHOICE,
            tolerance=min(TOLERANCE, 2.5 * (1 - gamma)) or TOLERANCE,
        ),
        *[
            Probe(
                TinyWorld(A=[outcomes, ends(7)], B=[ends(0)]),
                CHANCE,
                relies_on=(CHOICE,),
                signs=[(5, in_choosing)],
                wrong_action=in_choosing,
            )
            for outcomes in (gamble, gamble[::-1])
        ],
        Probe(
            TinyWorld(A=[ends(3), gamble[::-1]], B=[ends(0)]),
            CHANCE,
            relies_on=(CHOICE,),
            signs=[(3, in_choosing)],
            wrong_action=in_choosing,
        ),
        Probe(
            TinyWorld(A=[[Branch(5, "B", is_last=True)], ends(6)], B=[ends(10)]),
            OPEN_END,
            "ending",
            (CHOICE,),
            wrong_value=PAST_THE_END,
            wrong_action=PAST_THE_END,
        ),
        Probe(
            TinyWorld((1,), **ladder, D=[ends(2), ends(10), ends(2)]),
            SWEEPS,
            "loop",
            (*looks_ahead, IMPROVING, FRACTIONS),
            wrong_value=POLICY_UNSETTLED,
            wrong_action=POLICY_UNSETTLED,
        ),
        Probe(
            TinyWorld(A=[leads("B"), ends(-1)], B=[leads("C")], C=[ends(-40)]),
            FALLING,
            "loop",
            (*looks_ahead, IMPROVING, SWEEPS, COSTS),
            wrong_value=SIGNED_CHANGE,
            wrong_action=SIGNED_CHANGE,
        ),
    ]
