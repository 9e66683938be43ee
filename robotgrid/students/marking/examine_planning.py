"""Examining a program's planners: find each one, find how to call it, and check its answers."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from robotgrid.formatting import join_words, short_number
from robotgrid.students.marking.findings import Examination, Finding
from robotgrid.students.planning import probes
from robotgrid.students.planning.name_hints import (
    PLANNING_TITLES,
    POLICY_EVALUATION,
    POLICY_ITERATION,
)
from robotgrid.students.planning.own_world_features import kind_of
from robotgrid.students.planning.planner_calls import Planner, Script
from robotgrid.students.planning.planner_candidates import (
    halves_of_policy_iteration,
    method_in_text,
    planners_for,
    with_improvements,
)
from robotgrid.students.planning.probe_checks import Checker, Flaw, ProbeResults
from robotgrid.students.planning.timed_questions import (
    DIVERGED,
    Clock,
    ConnectedPlanner,
    ConnectionSearch,
    Reply,
)
from robotgrid.students.planning.tiny_worlds import TinyWorld
from robotgrid.students.planning.top_level_runner import Seen, TopLevel
from robotgrid.students.planning.world_forms import ARRAY_AXES, GYM_TABLE
from robotgrid.students.programs.running import Program
from robotgrid.students.programs.sent_objects import SentObject
from robotgrid.students.programs.stand_ins import Anything

# Shares of the time limit
RUNNING_SHARE = 0.8
LOADING_SHARE = 0.15
CALL_SHARE = 0.12
MOST_CANDIDATES = 6  # for each method

SIGNS_OF_PLANNING = (
    r"(value|policy).?(it|eval|improv)|\bP\[\w+\]\[|\.P\b|transition|def (vi|pi)\(|\bP\[\w+,"
)
SIGNS_OF_LEARNING = r"alpha|\blr\b|learn(ing)?_?rate|step_?size|sarsa|q.?learn|monte|\bmc_|\btd_"
# Anything that may give NAME a value, had the top level got that far
BINDING = r"\bNAME\b[^=(\n]*=[^=]|import.*(\*|\bNAME\b)|\b(def|class|as|for) [\w, ]*\bNAME\b"
WRONG_TYPE = r"TypeError: '(int|float|numpy\.\w+64)' object is not"
USUAL_FORMS = {
    POLICY_EVALUATION: "policy_evaluation(env, policy, gamma), which returns the values",
    POLICY_ITERATION: "policy_iteration(env, gamma), which returns the policy and the values",
}
USUAL_FORM = "value_iteration(env, gamma), which returns the values"

# What is so of a world that lacks each feature
LACKS = {
    probes.CHANCE: "each action has one outcome",
    probes.COSTS: "no reward is below 0",
    probes.FALLING: "values only rise",
    probes.RISING: "values only fall",
    probes.OPEN_END: "every end loops to itself and pays nothing",
    probes.REPEATS: "no action lists a next state twice",
    probes.FIRST_IS_BEST: "some state has a better action than action 0",
    probes.FRACTIONS: "every value is a whole number",
}


def examine_planning_or(
    examine_learning: Callable[[], Examination],
    program: Program,
    method: str | None,
    seconds: float,
    class_name: str = "",
) -> Examination:
    """With no `method`, a program is marked as a planner if it has one, and trains nothing."""
    if isinstance(program, SentObject):
        program.begin_run()  # it has no text until then
    may_plan = method is None and program.says(SIGNS_OF_PLANNING)
    if method in PLANNING_TITLES or (may_plan and not program.says(SIGNS_OF_LEARNING)):
        return examine_planning(program, method, seconds, class_name) or examine_learning()
    learning = examine_learning()
    has_learning_loop = program.says(r"\.step\(") and program.says(r"alpha|learning.?rate|\blr\b")
    if may_plan and not learning.trainings and not has_learning_loop:
        planning = examine_planning(program, None, seconds / 2, class_name)
        if planning and (planning.checked or planning.faults):
            return planning
    return learning


def examine_planning(
    program: Program, method: str | None, seconds: float, class_name: str = ""
) -> Examination | None:
    """With no `method`, it examines each that it finds, and returns None if there is none."""
    top_level = TopLevel(program)
    start = time.process_time()
    seen = top_level.load(seconds * LOADING_SHARE, seconds * RUNNING_SHARE / 2)
    clock = Clock(start + seconds * RUNNING_SHARE, seconds * CALL_SHARE)
    variables = program.variables
    if class_name:
        variables = {class_name: variables.get(class_name)}
    examiner = PlanningExaminer(variables, program.text, clock, seen, top_level)
    examination = examiner.examine(method)
    if examination and any(doubt.code == "timed-out" for doubt in examination.doubts):
        examination.ran_out_of_time = True
    return examination


class PlanningExaminer:
    """`variables` are the program's globals, and `text` is its source."""

    def __init__(
        self,
        variables: dict[str, Any],
        text: str,
        clock: Clock,
        seen: Seen | None = None,
        top_level: TopLevel | None = None,
    ) -> None:
        self.variables = variables
        self.text = text
        self.clock = clock
        self.seen = seen or Seen()
        self.top_level = top_level
        self.missing = list(dict.fromkeys(top_level.program.missing)) if top_level else []
        arguments = [pair for call in self.seen.calls.values() for pair in call.items()]
        envs = [("env", env) for env in self.seen.envs]
        self.kind = kind_of([*envs, *variables.items(), *arguments], text)

    def examine(self, method: str | None) -> Examination | None:
        """One examination for all its planners. A check is made only if it is for every one."""
        parts = [
            self._examine_method(one, method is None)
            for one in PLANNING_TITLES
            if method in (None, one)
        ]
        found = [part for part in parts if part]
        if not found:
            return self._nothing_found(method) if method else None
        whole = Examination(checked=sorted(set.intersection(*(set(one.checked) for one in found))))
        for part in found:
            whole.add(*part.faults, *part.notes)
            whole.doubts += part.doubts
            whole.planners += part.planners
        sentences = [one for part in found for one in part.wiring.splitlines()]
        whole.wiring = " ".join(dict.fromkeys(sentences))
        return whole

    def _candidates(self, method: str) -> Iterator[Planner]:
        planners = planners_for(method, self.variables, self.seen, self.text)[:MOST_CANDIDATES]
        reads_table = self.seen.envs and re.search(r"\.P\b", self.text)
        if reads_table and method == method_in_text(self.text):
            planners.append(Script(method, [], is_named=False, seen=self.seen))
        if method == POLICY_ITERATION and not any(planner.is_named for planner in planners):
            planners += list(halves_of_policy_iteration(self.variables, self.seen))[:2]
        return (replace(planner, top_level=self.top_level) for planner in planners)

    def _examine_method(self, method: str, is_optional: bool) -> Examination | None:
        """Report on the first candidate that can be connected, or else on why none can.

        If the method `is_optional`, having no planner for it gives None.
        """
        searches = []
        candidates = list(self._candidates(method))
        if candidates and all(planner.is_empty for planner in candidates) and not is_optional:
            planner = candidates[0]
            fault = Finding.at(planner.line, "no-answer", f"{planner.name} has no code in it yet.")
            return Examination(faults=[fault], planners=[self._title(planner)])
        for planner in (one for one in candidates if not one.is_empty):
            if planner.is_named and planner.tensor_libraries:
                libraries = join_words(planner.tensor_libraries)
                message = f"We do not run {libraries}. Write it with NumPy."
                doubt = Finding.at(planner.line, "missing-library", message)
                return Examination(doubts=[doubt], planners=[self._title(planner)])
            search = ConnectionSearch(planner, self.clock)
            if checker := self._best_checker(search):
                return self._report(checker)
            searches.append(search)
            if planner.is_named and (search.is_stuck or search.is_blank):
                break
        # A function that plays episodes is often called evaluate_policy too.
        is_certain = not is_optional or method != POLICY_EVALUATION
        for search in sorted(searches, key=lambda search: not search.planner.is_named):
            if (search.planner.is_named and is_certain) or search.is_stuck or not is_optional:
                return self._unconnected(search)
        return None

    def _best_checker(self, search: ConnectionSearch) -> Checker | None:
        """Of the forms that it answers to, the one in which it gets the most right."""
        checkers = []
        for template in self.kind.templates:
            for connected in search.connections(template):
                checker = Checker(self._with_policy(connected), self.kind, self.clock)
                result = checker.run()
                is_guessed = (
                    connected.used_forms.get("transitions_form") != GYM_TABLE
                    and "rewards" in connected.roles
                )
                if is_guessed and not result.passed:
                    continue  # more likely our arrays are not what it means by them
                if not result.stop and not checker.faults:
                    return checker
                checkers.append(checker)
            if checkers:
                return max(checkers, key=lambda checker: len(checker.result.passed))
        return None

    def _with_policy(self, connected: ConnectedPlanner) -> ConnectedPlanner:
        """If it gives only values, add the function that turns those into a policy."""
        if connected.labels.policy or connected.planner.method == POLICY_EVALUATION:
            return connected
        for planner in with_improvements(connected.planner, self.variables):
            search = ConnectionSearch(planner, self.clock)
            for form in ("chances", "actions"):  # it may take the old policy as well
                forms = connected.conditions.forms | {"policy_form": form}
                conditions = connected.conditions._replace(forms=forms)
                longer = search.connect(conditions, dict(connected.used_forms))
                if longer and all(longer.labels):
                    return longer
        return connected

    # What to say

    def _title(self, planner: Planner) -> str:
        return f"{PLANNING_TITLES[planner.method]}, in {planner}."

    def _report(self, checker: Checker) -> Examination:
        result = checker.result
        planner = result.connected.planner
        examination = Examination(
            planners=[self._title(planner)], wiring=_how_it_was_called(result)
        )
        fault_codes = {flaw.bug.code for flaw in checker.faults}
        harmless = [flaw for flaw in result.flaws if checker.lacking(flaw)]
        said = checker.faults + [flaw for flaw in harmless if flaw.bug.code not in fault_codes]
        examination.add(*(_finding_of(flaw, checker) for flaw in said))
        checked = {probe.check for probe in result.passed} | {flaw.probe.check for flaw in harmless}
        if result.stop:
            self._add_failure(examination, planner, *result.stop)
        else:
            # Every tiny world has an end, so any right answer shows that it handles one.
            examination.checked = sorted(checked | ({"ending"} if result.passed else set()))
            self._check_own_world(examination, checker)
        if examination.faults and (doubt := self._doubt_of_faults(result)):
            fault = examination.faults[0]
            message = f"{fault.message} {doubt.message}"
            examination.doubts.append(Finding(doubt.code, message, fault.line))
            examination.faults = []
            examination.checked = []
        return examination

    def _check_own_world(self, examination: Examination, checker: Checker) -> None:
        """A wrong number that we cannot explain is no fault if it gets its own world right."""
        result = checker.result
        flaws = checker.faults
        if any(flaw.is_explained for flaw in flaws):
            return
        was_asked, mistake = checker.mistake_in_own_world()
        planner = result.connected.planner
        if was_asked and flaws and mistake is None:
            message = (
                f"{planner.name} is right on {self.kind.name}, but not on a world of ours. "
                f"{flaws[0].evidence} Take all that it knows of the world from P."
            )
            examination.faults = []
            examination.checked = []
            examination.doubts.append(Finding.at(planner.line, "cannot-connect", message))
        elif mistake and not flaws:
            state = checker.template.free_states[mistake.state]
            subject = "it says" if mistake.action is None else "its action there is worth"
            message = (
                f"{planner.name} is right on our tiny worlds, but not on {self.kind.name}. With γ "
                f"{short_number(checker.gamma)}, state {state} is worth "
                f"{short_number(mistake.right)}, and {subject} {short_number(mistake.theirs)}. It "
                "may need more sweeps, or a smaller θ."
            )
            examination.add(Finding.at(planner.line, "inexact", message))

    def _doubt_of_faults(self, result: ProbeResults) -> Finding | None:
        """Any reason to think that its wrong answers come from how we ran it."""
        if result.connected.planner.absent_helpers and self.missing:
            return Finding(
                "missing-library", f"That may not be its fault. {self._missing_helpers()}"
            )
        if result.connected.planner.speaks_of_costs:
            message = "That may be because it minimises costs. We give rewards, to be maximised."
            return Finding("cannot-connect", message)
        if result.has_errors:
            message = "That may not be its fault, as part of it stopped with an error on our world."
            return Finding("cannot-run", f"{message} Put the planning in a function of env and γ.")
        return None

    def _missing_helpers(self) -> str:
        names = join_words(self.missing[:8])
        return f"It imports {names}, which we did not find. Put its helper files beside it."

    def _unconnected(self, search: ConnectionSearch) -> Examination:
        """We found no way of calling it in which its answer depends on the world."""
        planner = search.planner
        examination = Examination(planners=[self._title(planner)] if planner.is_named else [])
        lacks_helper = bool(planner.absent_helpers and self.missing)
        usual = USUAL_FORMS.get(planner.method, USUAL_FORM)
        stuck = [pair for pair in search.failures if pair[1].stuck_at]
        if lacks_helper:
            examination.doubts.append(
                Finding.at(planner.line, "missing-library", self._missing_helpers())
            )
        elif stuck:
            self._add_failure(examination, planner, *stuck[0])
        elif search.is_blank and planner.is_named:
            bug = probes.NO_ANSWER
            message = (
                f"{planner.name} {bug.what}. {probes.FIRST_WORLDS[2].state_in_words('A')} It "
                "returns 0 for A. Store what you work out in the table that you return."
            )
            examination.add(Finding.at(planner.line, bug.code, message))
        elif search.failures and not search.has_answered:
            # The form in which it got furthest is likely to be the one that it expects.
            self._add_failure(examination, planner, *max(search.failures, key=self._sureness))
        else:
            message = (
                f"We ran {planner}, and found no values or policy that depend on the world that we "
                f"gave it. We can examine {usual} by state number, and reads env.P."
            )
            examination.doubts.append(Finding.at(planner.line, "cannot-connect", message))
        return examination

    def _sureness(self, failure: tuple[TinyWorld, Reply]) -> tuple[bool, bool]:
        """How likely it is that a failure is the program's own, and not due to our form."""
        reply = failure[1]
        return (self._is_own_error(reply), bool(reply.error and reply.error.is_raised_there))

    def _is_own_error(self, reply: Reply) -> bool:
        """Whether the program meets this same error by itself, or must whatever it is given."""
        error = reply.error
        if error is None or error.line is None or not error.is_raised_there:
            return False
        if Anything.__name__ in error.problem:
            return False  # one of our stand-ins caused it
        if any((own.line, own.kind) == (error.line, error.kind) for own in self.seen.errors):
            is_mistake = error.is_mistake or bool(re.search(WRONG_TYPE, error.problem))
            return is_mistake and not self.missing and len(self.seen.errors) == 1
        name = re.search(r"NameError: name '(\w+)'", error.problem)
        is_bound = name and re.search(BINDING.replace("NAME", name[1]), self.text)
        is_whole_file = self.top_level is not None and len(self.top_level.program.cells) == 1
        return bool(name and not is_bound and is_whole_file)

    def _add_failure(
        self, examination: Examination, planner: Planner, world: TinyWorld, reply: Reply
    ) -> None:
        """Say why a reply has no answer, as a fault if that is shown, or else as a doubt."""
        line = planner.line
        code = "cannot-run"
        if reply.endless and reply.endless.diverges:
            line = reply.endless.line
            code = "wrong-backup"
            message = (
                f"{planner.name} has values that grow without limit. {world} One of them passes "
                f"{DIVERGED} times the largest reward. Replace each value with the new sum, and do "
                f"not add to it. {probes.BACKUP}"
            )
        elif reply.endless:
            line = reply.endless.line
            code = "never-stops"
            message = (
                f"{planner.name} never stops. {world} Its loop keeps coming round with nothing "
                "changed. Set the largest change to 0 before each sweep, and test this sweep's."
            )
        elif reply.stuck_at:
            line = reply.stuck_at if reply.stuck_at.file else line
            code = "timed-out"
            message = (
                f"{planner.name} ran out of time on a tiny world. {world} Look for an endless "
                "loop, or allow it more --seconds."
            )
        elif reply.error:
            line = reply.error.line or line
            message = f"{planner.name} stopped with {reply.error.problem}."
            if self._is_own_error(reply):
                code = "crashed"
            elif self.missing and issubclass(reply.error.kind, NameError):
                code = "missing-library"
                message += f" {self._missing_helpers()}"
            else:
                message += (
                    f" We gave it this world: {world} It must take the states, the actions and the "
                    "outcomes from its arguments."
                )
                if self.missing:
                    message += f" {self._missing_helpers()}"
        else:
            code = "cannot-connect"
            message = (
                f"We cannot tell what to pass {planner} for {reply.unknown_parameter}. Give that a "
                "default, or a usual name, such as env, P, R, nS, nA, policy, gamma or theta."
            )
        finding = Finding.at(line, code, message)
        if finding.is_fault:
            examination.faults.append(finding)
        else:
            examination.doubts.append(finding)

    def _nothing_found(self, method: str) -> Examination:
        errors = self.top_level.syntax_errors if self.top_level else []
        if errors:
            message = f"It stopped with {errors[0].problem}. Mend that line."
            return Examination.impossible("cannot-run", message, errors[0].line)
        message = (
            f"We found no {PLANNING_TITLES[method].lower()} in it. Put that in a function such as "
            f"{USUAL_FORMS.get(method, USUAL_FORM)}."
        )
        if self.missing:
            message += f" {self._missing_helpers()}"
        return Examination.impossible("no-planner", message)


def _finding_of(flaw: Flaw, checker: Checker) -> Finding:
    """A fault, or a note if the flaw cannot show in the kind of world that it was written for."""
    planner = checker.connected.planner
    kind = checker.kind
    lacking = checker.lacking(flaw)
    message = f"{planner.name} {flaw.bug.what}. {flaw.evidence} {flaw.bug.advice}"
    line = checker.line_of(flaw) or planner.line
    if not lacking:
        return Finding.at(line, flaw.bug.code, message)
    where = f"on {kind.name}, where" if kind.name else "so long as"
    message += f" This does no harm {where} {LACKS[lacking[0]]}."
    return Finding.at(line, f"harmless-{flaw.bug.code}", message)


def _how_it_was_called(result: ProbeResults) -> str:
    """A sentence for each guess of ours that its author should check, one to a line."""
    connected = result.connected
    sentences = []
    axes = connected.used_forms.get("transitions_form")
    if axes in ARRAY_AXES:
        reward_axes = connected.used_forms.get("reward_axes", "").replace("all", axes)
        arrays = [("P", axes), ("R", reward_axes)]
        shapes = [f"{name}[{', '.join(one).replace('t', 's′')}]" for name, one in arrays if one]
        sentences.append(f"We gave it arrays: {join_words(shapes)}.")
    if connected.planner.rounds > 1:
        names = join_words([step.__name__ for step in connected.planner.steps])
        rounds = connected.planner.rounds
        sentences.append(f"It leaves the loop to its caller, so we called {names} {rounds} times.")
    if "gamma" not in connected.roles and result.gamma:
        sentences.append(f"It has its own γ, of {short_number(result.gamma)}.")
    if connected.planner.method == POLICY_EVALUATION and "policy" not in connected.roles:
        sentences.append("It takes no policy from us, so we did not check how it follows one.")
    return "\n".join(sentences)
