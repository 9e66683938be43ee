"""Examining a bare class: we supply the loop and the world, and watch it as we would a script."""

import random
import sys
import time
from collections import deque
from contextlib import suppress
from typing import Any, NoReturn

import numpy as np

from robotgrid.formatting import join_words
from robotgrid.settings import Settings
from robotgrid.students.agents.adapter import AgentAdapter
from robotgrid.students.agents.agent_run import checked_choice
from robotgrid.students.agents.random_state import own_random_state, seeded_random_state
from robotgrid.students.agents.wiring_search import CannotConnectError
from robotgrid.students.marking.findings import PASS, Examination, Finding
from robotgrid.students.marking.table_study import find_q_table
from robotgrid.students.marking.training_check import TrainingCheck
from robotgrid.students.marking.update_check import Intent
from robotgrid.students.name_roles import has_default, parameters_of
from robotgrid.students.observing.observer import Observer, Plan
from robotgrid.students.observing.records import Training
from robotgrid.students.observing.variables import Variables
from robotgrid.students.programs.program_error import ProgramError
from robotgrid.students.programs.world_calls import Draw, ProgramWorld, StepOutcome
from robotgrid.training.agent_errors import AgentError, user_methods

STATES = 16
END = STATES - 1  # It is arrived at and never left, so its values stay as they began.
ACTIONS = 4
OTHER_ACTIONS = 6  # for finding a count of actions that is written into the code
TIED_STATES = (
    3  # From each of these, every action ends the episode for nothing, so their values tie.
)
ENDING_CHANCE = 0.1
TIME_LIMIT = 12  # steps
REAL_STEPS = 10_100  # about 3,000 episodes, by when any ε has decayed
FEW_REAL_STEPS = 3100
FEWEST_STEPS = 150  # of any run, however slow the agent is
RIGGED_REWARD_SCALES = (1, 100)  # a table of integers may not move at all for small rewards
FAULTS_OF_RATES = (
    "wrong-update",
    "wrong-rate",
    "no-discount",
    "wrong-exploration",
    "ignores-table",
)
DIAGNOSIS_SECONDS = 2  # Nobody asked for those checks, so nobody should wait for them.


class _SeenEnoughError(BaseException):
    pass


class ExampleWorld:
    """Each entry has a reward of its own, and leads to a random state."""

    def __init__(self, actions: int) -> None:
        self.dice = random.Random("example world")
        self.rewards = [self.dice.sample(range(-6, 7, 2), actions) for _ in range(STATES)]

    def start(self) -> int:
        return self.dice.randrange(TIED_STATES, END)

    def step(self, state: int, action: int, steps_taken: int) -> StepOutcome:
        if state < TIED_STATES:
            return StepOutcome(END, 0.0, True)
        ends = self.dice.random() < ENDING_CHANCE
        next_state = END if ends else self.dice.randrange(END)
        is_cut = not ends and steps_taken >= TIME_LIMIT
        return StepOutcome(next_state, float(self.rewards[state][action]), ends, is_cut)


def examine_class(
    agent_class: Any,
    intent: Intent,
    seconds: float = float("inf"),
    is_thorough: bool = True,
    draws: deque[Draw] | None = None,
) -> Examination:
    """An exception in the student's code becomes a finding, and is not raised.

    `draws` is where its random draws are put, if its code was rewritten to report them.
    """
    examination = Examination()
    examiner = _ClassExaminer(agent_class, intent, examination, seconds, draws)
    try:
        examiner.examine(is_thorough)
    except CannotConnectError as error:
        examination.doubts.append(Finding("cannot-connect", f"{error}."))
    except AgentError as error:  # it answered with something that is no action
        # It may have actions of its own, such as "hit" and "stand", unless it was told of ours.
        if examiner.takes_action_count:
            examination.add(Finding("crashed", f"{error}."))
        else:
            message = f"{error}. Add the loop that trains it, and we will watch that instead."
            examination.doubts.append(Finding("cannot-connect", message))
    except (Exception, SystemExit) as error:
        stop = ProgramError.of(error)
        message = (
            f"In a loop of ours, on a world of {STATES} numbered states, it raised {stop.problem}."
        )
        if stop.kind is NotImplementedError:
            examination.add(Finding.at(stop.line, "unwritten", "This part is not written yet."))
        elif stop.is_mistake and issubclass(stop.kind, NameError):  # any other may be our doing
            examination.add(Finding.at(stop.line, "crashed", message))
        else:
            message += " Add the loop that trains it, and we will watch that instead."
            examination.doubts.append(Finding.at(stop.line, "cannot-connect", message))
    return examination


def sure_faults(agent_class: Any) -> list[Finding]:
    """For diagnosing a run: the faults of an agent that may follow any method."""
    faults = examine_class(agent_class, Intent(), DIAGNOSIS_SECONDS, is_thorough=False).faults
    return [fault for fault in faults if fault.code != "crashed"]  # it may only suit its own world


class _ClassExaminer:
    def __init__(
        self,
        agent_class: Any,
        intent: Intent,
        examination: Examination,
        seconds: float,
        draws: deque[Draw] | None,
    ):
        self.draws = draws
        self.agent_class = agent_class
        self.intent = intent
        self.examination = examination
        self.deadline = time.thread_time() + seconds
        self.takes_action_count = False
        self.guessed: list[str] = []  # parameters of its constructor
        self.left_out: list[str] = []  # parameters of its learning method
        self.wiring = ""  # of the latest agent

    def examine(self, is_thorough: bool) -> None:
        examination = self.examination
        self._examine_with(ACTIONS, examination, REAL_STEPS if is_thorough else FEW_REAL_STEPS)
        has_time = time.thread_time() < self.deadline
        if is_thorough and has_time and self.takes_action_count and examination.status == PASS:
            examination.add(self._fixed_action_count())
        self._doubt_what_we_may_have_caused()

    def _doubt_what_we_may_have_caused(self) -> None:
        """An argument that we guessed, or left out, can make a right class look wrong."""
        for fault in list(self.examination.faults):
            names = self.guessed if fault.code in FAULTS_OF_RATES else []
            names = self.left_out if fault.code == "wrong-future" else names
            if names:
                message = (
                    f"{fault.message} But we did not know what to pass for {join_words(names)}. "
                    "Add the loop that trains it, and we will watch that instead."
                )
                self.examination.faults.remove(fault)
                self.examination.doubts.append(Finding("cannot-connect", message, fault.line))
                self.examination.checked = []

    def _fixed_action_count(self) -> Finding | None:
        """A `randrange(4)` is only seen to be wrong in a world with some other count of actions."""
        other = Examination()
        with suppress(Exception):  # It may rightly take only the four actions of a grid.
            self._examine_with(OTHER_ACTIONS, other, FEW_REAL_STEPS // 3)
        is_same_wiring = self.wiring == self.examination.wiring
        faults = [fault for fault in other.faults if fault.code == "wrong-exploration"]
        return faults[0] if faults and is_same_wiring else None

    def _examine_with(self, actions: int, examination: Examination, real_steps: int) -> None:
        for scale in RIGGED_REWARD_SCALES:
            rigged = self._watched_run(Plan(reward_scale=scale), actions)
            study = find_q_table(rigged, self.intent) if rigged.first_tables else None
            if study and (study.rule or study.fault):
                break
        if study is None or not study.history.main_updates():
            message = f"In {rigged.step_count:,} steps of learning, no value in its table changed."
            examination.add(Finding("wrong-update", message))
            return
        study.is_sure = True  # its table was found when it was connected
        real = self._watched_run(Plan(steps=real_steps, tables={(): study.names}), actions)
        examination.checked = sorted(
            TrainingCheck(study, rigged, real, examination).run(self.intent, None)
        )
        examination.trainings[0].scores = []  # they are of our world, and mean nothing to anyone

    def _watched_run(self, plan: Plan, actions: int) -> Training:
        with own_random_state(seeded_random_state(plan.seed)):
            adapter = AgentAdapter(
                self.agent_class, np.ones((STATES, actions), bool), Settings(), 0
            )
            self.wiring = str(adapter)
            self.examination.wiring = self.examination.wiring or self.wiring
            self.guessed = adapter.wiring.make.guessed()
            self.left_out = _left_out_of_learning(adapter)
            self.takes_action_count = adapter.takes_action_count
            plan.tables = plan.tables or {(): [f"table:{name}" for name in adapter.tables()]}
            observer = Observer(plan, _stop, _scopes_of(adapter), sys._getframe(), self.draws)
            try:
                with suppress(_SeenEnoughError):
                    self._train(adapter, observer, actions)
            finally:
                observer.finish()
        self.examination.ran_out_of_time |= observer.is_out_of_time
        return observer.trainings[0]

    def _train(self, adapter: AgentAdapter, observer: Observer, actions: int) -> NoReturn:
        world = ProgramWorld("", actions)
        example = ExampleWorld(actions)
        allowed = list(range(actions))
        while True:
            has_seen_some = observer.step_count > FEWEST_STEPS
            observer.is_out_of_time = has_seen_some and time.thread_time() > self.deadline
            state = example.start()
            observer.on_reset(world, state)
            action = checked_choice(adapter, state, allowed)
            for steps_taken in range(1, TIME_LIMIT + 1):
                outcome = observer.on_step(world, action, example.step(state, action, steps_taken))
                next_state: Any = outcome.next_state
                next_action = None
                if adapter.takes("next_action") and not outcome.terminated:
                    next_action = checked_choice(adapter, next_state, allowed)
                adapter.learn(
                    state=state,
                    action=action,
                    reward=outcome.reward,
                    next_state=next_state,
                    ended=outcome.terminated,
                    truncated=outcome.truncated,
                    next_action=next_action or 0,
                )
                if outcome.terminated or outcome.truncated:
                    break
                state = next_state
                action = (
                    checked_choice(adapter, state, allowed) if next_action is None else next_action
                )
            adapter.finish()


def _left_out_of_learning(adapter: AgentAdapter) -> list[str]:
    """Those with a default that is no number, such as `next_actions=()`."""
    call = adapter.wiring.learn
    parameters = parameters_of(getattr(adapter.agent, call.method)) if call.method else []
    unfilled = [one for one in parameters if one.name not in call.roles and has_default(one)]
    return [one.name for one in unfilled if not isinstance(one.default, int | float)]


def _stop() -> NoReturn:
    raise _SeenEnoughError


def _scopes_of(adapter: AgentAdapter) -> dict[str, Variables]:
    """Where its tables and its rates are. Later scopes are the nearer to its update."""
    tables = adapter.tables()
    methods = user_methods(adapter.agent_class)
    asked_for = {
        rate: values[0] for rate in ("alpha", "gamma") if (values := adapter.asked_for(rate))
    }
    if adapter.wiring.make.takes("settings"):
        asked_for = {"alpha": Settings().alpha, "gamma": Settings().gamma}
    constants = {
        name: value
        for method in methods
        for name in method.__code__.co_names
        if (value := method.__globals__.get(name)) is not None
    }
    return {
        "table": lambda: {name: fetch() for name, fetch in tables.items()},
        "constructor": lambda: asked_for,
        "file": lambda: constants,
        "agent": lambda: {"self": adapter.agent},
        "passed rates": lambda: adapter.passed_rates,
    }
