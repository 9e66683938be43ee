"""Giving a connected planner each tiny world, and naming what its wrong answers show."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from robotgrid.formatting import short_number
from robotgrid.students.own_code import Line
from robotgrid.students.planning import probes
from robotgrid.students.planning.answer_reading import chosen_actions
from robotgrid.students.planning.name_hints import POLICY_EVALUATION, POLICY_ITERATION
from robotgrid.students.planning.outcome_tables import Floats, exact_q, state_values
from robotgrid.students.planning.own_world_features import WorldKind
from robotgrid.students.planning.probes import Bug, Probe
from robotgrid.students.planning.timed_questions import GAMMA, Clock, ConnectedPlanner, Reply, ask
from robotgrid.students.planning.tiny_worlds import Question, TinyWorld
from robotgrid.students.planning.wrong_line import (
    WrongLineSearch,
    chooses_among_values,
    does_arithmetic,
)

# The bugs that lie in one statement, by their codes, and what that statement does
STATEMENT_OF_BUG = {
    "wrong-backup": does_arithmetic,
    "no-discount": does_arithmetic,
    "wrong-discount": does_arithmetic,
    "ignores-chances": does_arithmetic,
    "bootstraps-past-end": does_arithmetic,
    "wrong-max": chooses_among_values,
}


class Mistake(NamedTuple):
    """The first state that an answer gets wrong. `action` is None if its value is what is wrong."""

    state: int  # among those shown
    right: float
    theirs: float
    action: int | None = None
    best_action: int = 0
    is_policy_right: bool = False


class Flaw(NamedTuple):
    """A bug that a probe showed. It is a fault only if the program's own worlds can show it."""

    probe: Probe
    mistake: Mistake
    bug: Bug
    evidence: str
    is_explained: bool  # its number is the one that this bug gives


@dataclass
class ProbeResults:
    """What the probes showed. `stop` is any reply that ended them early, with its world."""

    connected: ConnectedPlanner
    gamma: float | None
    flaws: list[Flaw] = field(default_factory=list)
    passed: list[Probe] = field(default_factory=list)
    stop: tuple[TinyWorld, Reply] | None = None
    has_errors: bool = False  # a script went on after one, so its tables may be half made


class Checker:
    """Gives one planner every probe that it can be asked."""

    def __init__(self, connected: ConnectedPlanner, kind: WorldKind, clock: Clock) -> None:
        self.connected = connected
        self.kind = kind
        self.clock = clock
        self.template = connected.conditions.template
        self.is_evaluation = connected.planner.method == POLICY_EVALUATION
        self.stated_gamma = GAMMA if "gamma" in connected.roles else connected.planner.stated_gamma
        self.result = ProbeResults(connected, self.stated_gamma)
        self.gamma = self.stated_gamma or 1.0  # the one that its answers are held to
        self.broken: set[str] = set()  # the features that it has got wrong

    def run(self) -> ProbeResults:
        self._find_gamma()
        for probe in probes.all_probes(self.gamma, self.template.actions, self.is_evaluation):
            if self._can_ask(probe) and not self.result.stop:
                self._check(probe)
        self._name_signed_change()
        self._drop_repeats()
        return self.result

    def _drop_repeats(self) -> None:
        """After one fault, a wrong number that we cannot explain is likely to be that one again."""
        kept = []
        has_fault = False
        for flaw in self.result.flaws:
            if not has_fault or flaw.bug is not probes.WRONG_BACKUP:
                kept.append(flaw)
            if not self.lacking(flaw):
                has_fault = True
        self.result.flaws = kept

    def lacking(self, flaw: Flaw) -> list[str]:
        """The features that the flaw needs to show itself, and that the program's worlds lack."""
        features = set(self.kind.features)
        if self.result.gamma == 1 and probes.CHANCE not in features:
            features.discard(probes.FRACTIONS)
        needed = flaw.probe.features & probes.OPTIONAL_FEATURES
        if flaw.bug is probes.ONE_SWEEP or flaw.probe.tests in (probes.IMPROVING, probes.SWEEPS):
            needed -= {probes.RISING}  # a world of costs would show these as well
        return sorted(needed - features, key=lambda feature: (feature != flaw.probe.tests, feature))

    @property
    def faults(self) -> list[Flaw]:
        return [flaw for flaw in self.result.flaws if not self.lacking(flaw)]

    def _ask(self, question: Question, cuts_loops: bool = True) -> Reply:
        connected = self.connected
        return ask(connected.planner, question, connected.conditions, self.clock, cuts_loops)

    def _can_ask(self, probe: Probe) -> bool:
        has_choice = any(len(actions) > 1 for actions in probe.world.states.values())
        if has_choice and self.is_evaluation and "policy" not in self.connected.roles:
            return False
        if not has_choice and not self.connected.labels.values:
            return False
        return probe.world.fits(self.template) and not probe.features & self.broken

    def _find_gamma(self) -> None:
        """Measure its γ, so that a wrong one is reported once, and one of its own is allowed."""
        if not self.connected.labels.values:
            if self.stated_gamma is None:
                self.gamma = self._gamma_in_code()
                self.broken.add(probes.DISCOUNT)
            return
        world = TinyWorld(B=[probes.ends(1000)], A=[probes.leads("B")])
        question = world.on(self.template)
        reply = self._ask(question)
        values = self.connected.values_in(reply.call.parts, question)
        if values is not None and abs(values[0] - 1000) < 1 and 1 < values[1] < 1001:
            self.gamma = min(round(values[1] / values[0], 3), 1.0)
            self.result.gamma = self.stated_gamma or self.gamma

    def _gamma_in_code(self) -> float:
        """A guess: the largest number written in its code that is from 0.5 up to 1."""
        numbers = [constant for code in self.connected.planner.codes for constant in code.co_consts]
        return max((one for one in numbers if type(one) is float and 0.5 <= one < 1), default=1.0)

    def _check(self, probe: Probe) -> None:
        question = probe.world.on(self.template)
        gamma = self.gamma
        tolerance = probe.tolerance
        if probes.FRACTIONS in self.broken:
            tolerance += 1
        elif probe.tests == probes.DISCOUNT:
            gamma = self.stated_gamma or gamma
            tolerance = 0.005 if abs(gamma - self.gamma) > 0.002 else tolerance
        # Code may take B for an end, as `done` leads there, so only A is looked at.
        looked_at = 1 if probe.tests == probes.OPEN_END else len(question.shown)
        reply, mistake = self.try_question(question, gamma, tolerance, looked_at)
        if reply.cannot_ask:
            return
        if not reply.has_answer:
            if probe.features & probes.OPTIONAL_FEATURES <= self.kind.features:
                self.result.stop = (probe.world, reply)
            self.broken.add(probe.tests)
        elif mistake is None:
            self.result.passed.append(probe)
        elif probe.tests != probes.DISCOUNT or abs(mistake.theirs) > 0.01:
            # A future worth nothing is not a matter of γ, and the next world tells what it is.
            self.broken.add(probe.tests)
            self.result.has_errors |= bool(reply.call.errors)
            bug, is_explained = self._bug(probe, mistake)
            evidence = self._evidence(probe.world, mistake, gamma)
            self.result.flaws.append(Flaw(probe, mistake, bug, evidence, is_explained))

    def try_question(
        self, question: Question, gamma: float, tolerance: float, looked_at: int
    ) -> tuple[Reply, Mistake | None]:
        """Ask, and check the first `looked_at` of the states shown.

        If cutting its loops short may be why it is wrong, it is asked again with them whole.
        """
        for cuts_loops in (True, False):
            reply = self._ask(question, cuts_loops)
            mistake = self._mistake(reply, question, gamma, tolerance, looked_at)
            if mistake is None or not reply.call.has_cut_loop or not self._may_be_slow(mistake):
                break
        return reply, mistake

    def _may_be_slow(self, mistake: Mistake) -> bool:
        """Whether more sweeps could mend it. A value that has settled is a round number here."""
        return abs(mistake.theirs - round(mistake.theirs, 4)) > 1e-9

    def _mistake(
        self, reply: Reply, question: Question, gamma: float, tolerance: float, looked_at: int
    ) -> Mistake | None:
        """Its first wrong value, or else its first wrong action."""
        if not reply.has_answer:
            return None
        followed = self.connected.policy_to_follow(question)
        q = exact_q(question.table, gamma, followed)
        right = state_values(q, followed)[question.shown]
        wrong_action = None
        policy = reply.call.parts.get(self.connected.labels.policy)
        if policy is not None:
            wrong_action = _first_wrong_action(policy, q[question.shown[:looked_at]], tolerance)
        values = self.connected.values_in(reply.call.parts, question)
        if values is None:
            return wrong_action
        is_policy_right = policy is not None and wrong_action is None
        for index in range(looked_at):
            if not abs(values[index] - right[index]) <= tolerance:  # written so, NaN is wrong too
                return Mistake(index, right[index], values[index], is_policy_right=is_policy_right)
        return wrong_action

    def _bug(self, probe: Probe, mistake: Mistake) -> tuple[Bug, bool]:
        """The likeliest bug, and whether the mistake is just the one that this bug makes."""
        if mistake.action is not None:
            return probe.wrong_action or probes.WRONG_POLICY, probe.tests != probes.CHOICE
        if probe.tests == probes.DISCOUNT and self.gamma != self.stated_gamma:
            return (probes.NO_DISCOUNT if self.gamma == 1 else probes.WRONG_DISCOUNT), True
        is_iteration = self.connected.planner.method == POLICY_ITERATION
        if is_iteration and probe.tests == probes.CHOICE and mistake.is_policy_right:
            return probes.STALE_VALUES, True
        for value, bug in probe.signs:
            if abs(mistake.theirs - value) < 0.01:
                return bug, bug is not probes.LAST_REWARD
        return probe.wrong_value or probes.WRONG_BACKUP, probe.tests == probes.OPEN_END

    def _evidence(self, world: TinyWorld, mistake: Mistake, gamma: float) -> str:
        """The world, the right answer and the planner's, in sentences."""
        state = list(world.states)[mistake.state]
        words = str(world)
        if self.is_evaluation and len(world.policy) > 1:
            words += f" {world.policy_in_words}"
        right = short_number(mistake.right)
        theirs = short_number(mistake.theirs)
        if not world.has_future:
            gamma = self.stated_gamma or gamma
        words += f" With γ {short_number(gamma)}, "
        if mistake.action is None:
            return f"{words}{state} is worth {right}, and it says {theirs}."
        choice = f"action {mistake.action}, worth {theirs}" if mistake.action >= 0 else "none"
        words += f"action {mistake.best_action} is worth {right} in {state}"
        return f"{words}, and it takes {choice}."

    def _name_signed_change(self) -> None:
        """If it sweeps on for values that move one way, and not the other, it lacks an abs()."""
        passed = {probe.tests for probe in self.result.passed}
        flaws = self.result.flaws
        for index, flaw in enumerate(flaws):
            other_way = {probes.RISING: probes.FALLING, probes.FALLING: probes.RISING}
            if flaw.bug is probes.ONE_SWEEP and other_way.get(flaw.probe.tests) in passed:
                flaws[index] = flaw._replace(bug=probes.SIGNED_CHANGE)

    def line_of(self, flaw: Flaw) -> Line | None:
        """The line that works out the flaw's wrong value, if that can be shown."""
        could_make_it = STATEMENT_OF_BUG.get(flaw.bug.code)
        if could_make_it is None or flaw.mistake.action is not None:
            return None
        world = flaw.probe.world
        if flaw.probe.tests == probes.DISCOUNT:
            # In the probe's own world, an undiscounted A is worth just what B is.
            world = TinyWorld(B=[probes.ends(10)], A=[probes.leads("B", 3)])
        question = world.on(self.template)
        values = self.connected.values_in(self._ask(question).call.parts, question)
        if values is None:
            return None
        wrong_value = values[flaw.mistake.state]
        if np.isclose(wrong_value, 0) or np.isclose(values, wrong_value).sum() > 1:
            return None  # a line could hold this number for another state, and be right
        search = WrongLineSearch(wrong_value, could_make_it)
        return self.connected.line_found_by(search, question, self.clock)

    def mistake_in_own_world(self) -> tuple[bool, Mistake | None]:
        """Whether we could give it its own world, and what it got wrong there."""
        for table, template in self.kind.own:
            has_enough_sweeps = "sweeps" not in self.connected.roles or self.gamma <= GAMMA
            knows_policy = not self.is_evaluation or "policy" in self.connected.roles
            if template is self.template and has_enough_sweeps and knows_policy:
                question = Question(table, template.free_states, self._policy_for_own_world())
                followed = self.connected.policy_to_follow(question)
                tolerance = np.abs(exact_q(table, self.gamma, followed)).max() / 20
                looked_at = len(template.free_states)
                reply, mistake = self.try_question(question, self.gamma, tolerance, looked_at)
                return reply.has_answer, mistake
        return False, None

    def _policy_for_own_world(self) -> Floats:
        """The random policy if the planner takes chances, and otherwise always action 0."""
        policy = np.zeros((self.template.states, self.template.actions))
        if self.connected.used_forms.get("policy_form") == "chances":
            policy[:] = 1 / self.template.actions
        else:
            policy[:, 0] = 1
        return policy


def _first_wrong_action(policy: Floats, q: Floats, tolerance: float) -> Mistake | None:
    """`q` has the right row for each state that is looked at. No action counts as the worst."""
    for index, row in enumerate(q):
        for action in chosen_actions(policy[index]):
            worth = row[action] if 0 <= action < len(row) else row.min()
            if worth < row.max() - tolerance:
                return Mistake(index, row.max(), worth, action, int(row.argmax()))
    return None
