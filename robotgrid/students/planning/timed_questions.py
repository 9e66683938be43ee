"""Putting questions to a planner within a time limit, and finding a form that it understands."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from robotgrid.students.own_code import Line
from robotgrid.students.planning.answer_reading import (
    RETURNED,
    AnswerLabels,
    Parts,
    find_answer_labels,
    is_near,
    is_policy,
)
from robotgrid.students.planning.endless_loops import EndlessLoop, endless_loop
from robotgrid.students.planning.name_hints import POLICY_EVALUATION
from robotgrid.students.planning.outcome_tables import Floats, exact_q, state_values
from robotgrid.students.planning.planner_calls import Planner, PlannerCall, UnknownParameterError
from robotgrid.students.planning.probes import FIRST_WORLDS
from robotgrid.students.planning.tiny_worlds import Question, TinyWorld, WorldTemplate
from robotgrid.students.planning.top_level_runner import run_within
from robotgrid.students.planning.world_forms import (
    ARRAY_AXES,
    CannotAsk,
    Conditions,
    Forms,
    PlannerArguments,
    Stepped,
    all_forms,
)
from robotgrid.students.planning.wrong_line import WrongLineSearch
from robotgrid.students.programs.program_error import ProgramError
from robotgrid.students.programs.world_calls import NEW_FORM

GAMMA = 0.9
DIVERGED = 50  # times the largest reward. No tiny world pays more than twice that reward in all


class Clock(NamedTuple):
    """The time that is left for one program's planners."""

    deadline: float  # in CPU time
    seconds_per_call: float

    @property
    def allowance(self) -> float:
        """The seconds that the next call may take."""
        return min(self.seconds_per_call, self.deadline - time.process_time())


@dataclass
class Reply:
    """What came of one question. It has an answer unless one of the other fields says why not."""

    call: PlannerCall
    cannot_ask: bool = False
    unknown_parameter: str = ""
    error: ProgramError | None = None
    stuck_at: Line | None = None
    endless: EndlessLoop | None = None  # why it was stuck, if that could be shown

    @property
    def has_answer(self) -> bool:
        return not (self.cannot_ask or self.unknown_parameter or self.error or self.stuck_at)


def ask(
    planner: Planner,
    question: Question,
    conditions: Conditions,
    clock: Clock,
    cuts_loops: bool = True,
) -> Reply:
    """Run the planner on one question. If it gets stuck, run it again to find out why."""
    reply = Reply(PlannerCall(PlannerArguments(question, conditions), cuts_loops))

    def work() -> None:
        try:
            planner.run(reply.call)
        except CannotAsk:
            reply.cannot_ask = True
        except UnknownParameterError as error:
            reply.unknown_parameter = str(error)
        except (Exception, SystemExit, Stepped) as error:
            reply.error = ProgramError.of(error)

    reply.stuck_at = run_within(clock.allowance, work) if clock.allowance > 0 else Line("", 0)
    if reply.stuck_at and cuts_loops and clock.allowance > 0:
        rows = [row for actions in question.table for rows in actions for row in rows]
        # Arrays that we laid out wrongly could make right code diverge.
        is_guessed = reply.call.arguments.used_forms.get("transitions_form") in ARRAY_AXES
        most = np.inf if is_guessed else DIVERGED * max(abs(row.reward) for row in rows)

        def watch() -> None:
            call = PlannerCall(PlannerArguments(question, conditions))
            with suppress(Exception, SystemExit, Stepped):
                reply.endless = endless_loop(
                    lambda: planner.run(call), conditions.template.states, most
                )

        run_within(clock.allowance, watch)
    return reply


@dataclass
class ConnectedPlanner:
    """A planner, with a form of question that changes its answers, and where to read those."""

    planner: Planner
    conditions: Conditions
    labels: AnswerLabels
    roles: set[str]  # of what it took from us
    used_forms: Forms
    starts_well: bool  # its values were about right in the first worlds

    def policy_to_follow(self, question: Question) -> Floats | None:
        return question.policy if self.planner.method == POLICY_EVALUATION else None

    def values_in(self, parts: Parts, question: Question) -> Floats | None:
        """The value of each state shown, even if the planner answers with a Q-table."""
        rows = parts.get(self.labels.values)
        if rows is None or rows.ndim == 1:
            return rows
        policy = self.policy_to_follow(question)
        return state_values(rows, None if policy is None else policy[question.shown])

    def line_found_by(
        self, search: WrongLineSearch, question: Question, clock: Clock
    ) -> Line | None:
        """Ask a question again, while `search` watches."""
        call = PlannerCall(PlannerArguments(question, self.conditions))

        def watch() -> None:
            with suppress(Exception, SystemExit, Stepped, CannotAsk):
                search.watch(lambda: self.planner.run(call))

        if clock.allowance > 0:
            run_within(clock.allowance, watch)
        return search.found


@dataclass
class ConnectionSearch:
    """Tries each form of question on one planner.

    Attributes:
        failures: the replies that had no answer, each with its world.
        is_blank: it read Gymnasium's table or took our world, and returned only constant tables.
    """

    planner: Planner
    clock: Clock
    failures: list[tuple[TinyWorld, Reply]] = field(default_factory=list)
    is_blank: bool = False
    has_answered: bool = False

    @property
    def is_stuck(self) -> bool:
        return any(reply.stuck_at for _, reply in self.failures)

    def connections(self, template: WorldTemplate) -> Iterator[ConnectedPlanner]:
        """Those that start well come first, as the others are seldom needed."""
        others = []
        for connected in self._connections(template):
            if connected.starts_well:
                yield connected
            else:
                others.append(connected)
        yield from others

    def _connections(self, template: WorldTemplate) -> Iterator[ConnectedPlanner]:
        top_level = self.planner.top_level
        tried: list[Forms] = []
        for forms in all_forms():
            if self.is_stuck or not all(world.fits(template) for world in FIRST_WORLDS):
                return
            if any(earlier.items() <= forms.items() for earlier in tried):
                continue  # it differs from an earlier one only in what the planner never used
            used_forms: Forms = {}
            conditions = Conditions(
                template, forms, GAMMA, top_level.step_form if top_level else NEW_FORM
            )
            connected = self.connect(conditions, used_forms)
            tried.append(used_forms)
            if connected:
                yield connected

    def connect(self, conditions: Conditions, used_forms: Forms) -> ConnectedPlanner | None:
        """Try the first worlds. None unless some part of its answer changes from one to the next.

        The forms that the planner used are added to `used_forms`, even if it fails.
        """
        calls = []
        right_values = []
        for world in FIRST_WORLDS:
            question = world.on(conditions.template)
            reply = ask(self.planner, question, conditions, self.clock)
            used_forms |= reply.call.arguments.used_forms
            if reply.cannot_ask:
                continue
            if not reply.has_answer:
                self.failures.append((world, reply))
                return None
            policy = question.policy if self.planner.method == POLICY_EVALUATION else None
            q = exact_q(question.table, GAMMA, policy)
            right_values.append(state_values(q, policy)[question.shown])
            calls.append(reply.call)
        if not calls:
            return None
        self.has_answered = True
        answers = [call.parts for call in calls]
        labels = find_answer_labels(answers, right_values, conditions.template.actions)
        if self.planner.method == POLICY_EVALUATION:
            labels = AnswerLabels(labels.values)
        roles = set().union(*(call.arguments.roles for call in calls))
        if any(labels):
            starts_well = not labels.values or is_near(answers, labels.values, right_values)
            return ConnectedPlanner(
                self.planner, conditions, labels, roles, used_forms, starts_well
            )
        takes_world = bool(roles & {"env", "transitions"})
        if takes_world and all(map(_is_blank, calls)) and not self.planner.sets_globals:
            self.is_blank = True
        return None


def _is_blank(call: PlannerCall) -> bool:
    """Whether it returned its values still all 0, as untouched starter code does."""
    returned = [rows for label, rows in call.parts.items() if label.startswith(RETURNED)]
    actions = call.arguments.template.actions
    has_zeros = any(rows.ndim == 1 and not rows.any() for rows in returned)
    is_flat = all(np.ptp(rows) == 0 or is_policy(rows, actions) for rows in returned)
    return has_zeros and is_flat and not call.arguments.has_stepped
