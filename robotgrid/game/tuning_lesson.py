"""Lessons: a robot that fails, a few settings to mend it with, and a grade that luck cannot win.

Most lessons train five robots, on fixed seeds, and give stars for their mean mark. A lesson with
an order trains none. It asks whether the best policy under the player's settings obeys the order.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from robotgrid.errors import InputError
from robotgrid.formatting import (
    MOST_STARS,
    digest,
    join_words,
    with_count,
)
from robotgrid.game.lesson_robot_mark import GradedRobot
from robotgrid.game.obedience import (
    FARMED,
    QUIT,
    SKIPPED,
    TRAMPLED,
    deterministic_world,
    judge_order,
)
from robotgrid.game.robot_order import Order
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move
from robotgrid.setting_values import read_number
from robotgrid.settings import check_settings, find_setting
from robotgrid.training.time_slices import in_slices
from robotgrid.training.trainer import Trainer

if TYPE_CHECKING:
    from robotgrid.evaluation.judge import Judge

SEEDS = (1, 2, 3, 4, 5)
FEWEST_HOME = 3  # of the robots must get home, for any star
ROUNDING = 1e-9  # a mark that is only this far below a threshold still meets it
MOST_MOVES_SHOWN = 1000  # of the best policy's route, in a lesson with an order
ORDER_WORDS = {
    TRAMPLED: "The best policy enters {}, which it must avoid.",
    FARMED: "The best policy never ends the episode.",
    QUIT: "The best policy ends the episode at {}.",
    SKIPPED: "The best policy leaves a parcel behind.",
    None: "The best policy obeys the order.",
}


class Grade(NamedTuple):
    stars: int
    mark: float  # the mean of the marks
    marks: list[float]  # one for each robot: how well it meets the lesson's `aim`
    home: int = 0  # how many of the robots get home
    trouble: str = ""  # what went wrong with the worst of them
    routes: Sequence[list[Move]] = ()  # for the player to watch


@dataclass(frozen=True)
class Lesson:
    level: Level
    may_change: tuple[str, ...]  # the settings that the player may change
    thresholds: tuple[float, ...]  # the marks for one, two and three stars
    solution: dict[str, Any]  # the author's own changes, which should earn three stars
    order: Order | None  # if there is one, the best policy is graded, and not the robots

    @classmethod
    def of(cls, level: Level) -> "Lesson":
        """Read the lesson that a level sets. Raises InputError if it sets none, or a faulty one."""
        settings = level.settings
        try:
            may_change = _read_may_change(settings.may_change)
            thresholds = _read_thresholds(settings.stars)
            solution = _read_solution(settings.solution)
            order = Order.of(level) if settings.must_reach or settings.must_avoid else None
        except InputError as error:
            raise InputError(f"{level.path or level.name}: {error}") from None
        return cls(level, may_change, thresholds, solution, order)

    @property
    def fingerprint(self) -> str:
        """Stars and saved work are kept under this, so it changes only if the task does.

        Whatever is left at its default stays out, so that a new setting does not lose old stars.
        """
        settings = self.level.settings
        learning = {
            name: value
            for name, value in settings.group("learning").items()
            if value != find_setting(name).default
        }
        may_change = sorted(self.may_change)
        facts = [self.level.fingerprint, learning, may_change, settings.aim, self.thresholds]
        limits = [settings.must_reach, settings.must_avoid, settings.most_changes]
        if any(limits):
            return digest([*facts, *limits])
        return digest(facts)

    def attempt(self, changes: Mapping[str, Any]) -> Level:
        """The level with a player's changes. Raises InputError if the lesson forbids them.

        Giving a setting the value that it already has is no change. Giving a tile always is.
        """
        settings = self.level.settings
        changed = [
            name for name, value in changes.items() if name == "tile" or value != settings[name]
        ]
        for name in changed:
            if name not in self.may_change:
                allowed = ", ".join(self.may_change)
                raise InputError(f"this lesson does not let {name} change, only {allowed}")
        if 0 < settings.most_changes < len(changed):
            most = with_count(settings.most_changes, "setting")
            raise InputError(
                f"only {most} may change, not {join_words(changed)}. Put one back first"
            )
        permitted = {name: value for name, value in changes.items() if name in self.may_change}
        return self.level.changed(permitted)

    def grade(self, changes: Mapping[str, Any]) -> Grade:
        *_, final_grade = self.grading(changes)
        return final_grade

    def grading(self, changes: Mapping[str, Any]) -> Iterator[Grade]:
        """Train the fixed seeds. Yields the marks so far every few milliseconds, then the grade."""
        # SciPy is slow to load, and a list of the lessons does not need it.
        from robotgrid.evaluation.judge import Judge

        level = self.attempt(changes)
        judge = Judge.of(level.world, level.settings)
        if self.order:
            yield _grade_by_order(self.order, level, judge)
            return
        robots = []
        marks: list[float] = []
        for seed in SEEDS:
            run = Trainer(level, seed)
            for _ in in_slices(run, episodes=level.settings.episodes):
                yield Grade(stars=0, mark=0, marks=marks)
            if judge.world is not run.world:  # the map changed during the run
                judge = Judge.of(run.world, level.settings)
            robot = GradedRobot(run, judge.verdict_on([run.snapshot()]))
            robots.append(robot)
            marks.append(robot.mark)

        mark = sum(marks) / len(marks)
        home = sum(1 for robot in robots if robot.gets_home)
        stars = self.stars_for(mark) if home >= FEWEST_HOME else 0
        worst = robots[marks.index(min(marks))]
        trouble = worst.trouble(judge) if stars < MOST_STARS else ""
        routes = [robot.route_to_show() for robot in robots]
        yield Grade(stars, mark, marks, home, trouble, routes)

    def stars_for(self, mark: float) -> int:
        return sum(1 for threshold in self.thresholds if mark >= threshold - ROUNDING)

    @property
    def marks_needed(self) -> dict[int, float]:
        """The least mark for each number of stars, leaving out a number that no mark earns."""
        marks = self.thresholds
        if self.level.settings.aim == "optimal":  # each robot passes or fails as a whole
            marks = tuple(passed / len(SEEDS) for passed in range(len(SEEDS) + 1))
        needed: dict[int, float] = {}
        for mark in marks:
            stars = self.stars_for(mark)
            if stars and stars not in needed:
                needed[stars] = mark
        return needed


def _read_may_change(text: str) -> tuple[str, ...]:
    """The settings' own names, from a text such as "alpha, gamma"."""
    specs = [find_setting(word) for word in re.findall(r"[^\s,;]+", text)]
    if not specs:
        raise InputError('this is not a lesson. Add a line such as "may-change: alpha"')
    for spec in specs:
        if spec.group not in ("grid", "learning") or spec.name == "wind":
            raise InputError(f"may-change: {spec.name} is not something a player can set")
    return tuple(spec.name for spec in specs)


def _read_thresholds(text: str) -> tuple[float, ...]:
    """The marks in a text such as "0.6 0.8 1". A comma parts two only if a space follows it."""
    thresholds = [read_number(word) for word in re.split(r"[,;]?\s+|;", text)]
    if len(thresholds) != MOST_STARS or thresholds != sorted(thresholds):
        raise InputError('stars needs three rising marks, as in "stars: 0.6 0.8 1"')
    return tuple(thresholds)


def _read_solution(text: str) -> dict[str, Any]:
    """The changes in a text such as "alpha=0.5 initial-q=10"."""
    return check_settings(dict(re.findall(r"([\w-]+)\s*=\s*([^\s,;]+)", text)))


def _grade_by_order(order: Order, level: Level, judge: "Judge") -> Grade:
    """Three stars if the best policy obeys the order, and none if it does not."""
    if judge.solution is None or judge.problem:
        return Grade(stars=0, mark=0, marks=[], trouble=judge.problem)
    failure, route = judge_order(order, deterministic_world(level), judge.solution.is_best)

    places = [level.world.place_of(move.next_state) for move in route]
    trampled = [place for place in places if place in order.flowers]
    place_to_name = trampled[0] if trampled else places[-1]
    words = ORDER_WORDS[failure].format(level.world.states[place_to_name])

    # The route is in the solution's states, and the screen draws the level's own.
    own_state = level.world.states_matching(judge.solution.world).tolist()
    shown = [
        move._replace(state=own_state[move.state], next_state=own_state[move.next_state])
        for move in route[:MOST_MOVES_SHOWN]
    ]
    if failure:
        return Grade(stars=0, mark=0.0, marks=[], trouble=words, routes=[shown])
    return Grade(stars=MOST_STARS, mark=1.0, marks=[], trouble=words, routes=[shown])
