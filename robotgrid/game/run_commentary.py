"""One line that tells a run's story in plain words, from what has really happened in it."""

from typing import TYPE_CHECKING

from robotgrid.formatting import short_number, signed, times_in_100, with_count
from robotgrid.levels.map_changes import edits_in_words
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import MoveKind
from robotgrid.training.greedy_policy import row_best
from robotgrid.training.run import Run
from robotgrid.training.step_record import StepRecord

if TYPE_CHECKING:
    from robotgrid.evaluation.verdict import Verdict

CRASHES = (MoveKind.MINE, MoveKind.CLIFF)
MOST_STATES_TO_COUNT = 5000  # with more, counting them in each frame would be felt
NOTICEABLE_SHARE = 0.005  # of the largest reward: a state worth more than this "expects" one
# "It still explores, 1 step in 10" is only worth saying for an ε between these.
LEAST_EPSILON = 0.02
MOST_EPSILON = 0.6


def describe_run(run: Run, verdict: "Verdict | None", moment: StepRecord | None) -> str:
    """The most important thing that is true of the run just now.

    `verdict` is None until the run has been judged. `moment` is the latest step, if things are
    slow enough for a reader to take it in.
    """
    if verdict and verdict.is_learned and run.position.steps:
        return _what_it_knows(run, verdict)
    if verdict and verdict.doubt:
        return f"Its favourite arm is a good one, but that may be luck: {verdict.doubt}."
    if verdict and verdict.is_cut_off:
        change = edits_in_words(run.level, run.edits) if run.edits else ""
        return f"{verdict.problem} {change}".strip()
    if moment and run.level.has_map:
        words = _describe_step(run, moment)
        if words:
            return words
    if not run.position.episodes:
        start = short_number(run.settings.initial_q)
        return (
            f"It knows nothing. Every number in its table began at {start}, so it just tries moves."
        )
    if not _has_home(run):
        prospects = _prospects(run, verdict)
        return f"It is finding out what each move pays, and what it leads to. {prospects}"
    return _describe_search_for_home(run, verdict)


def _has_home(run: Run) -> bool:
    """Only a goal on a map is called "home"."""
    return run.world.has_goal and run.level.has_map


def _describe_search_for_home(run: Run, verdict: "Verdict | None") -> str:
    """For a robot that has had some tries, and has not yet learned the best way home."""
    if not run.position.goals:
        tries = with_count(run.position.episodes, "try", "tries")
        return f"It has not found home yet, after {tries}. It only knows what hurts."
    if verdict and verdict.optimal:
        return "It has learned just what these rewards ask for, and that is not to get home."
    if run.edits and not (verdict and verdict.gets_home):
        change = edits_in_words(run.level, run.edits)
        return f"{change} Its table has no sure way home now." if verdict else change
    if verdict and verdict.route and verdict.route.arrives and verdict.undecided is None:
        return f"It knows a way home, but not the best: {verdict.details[0]}."
    prospects = _prospects(run, verdict)
    count = _count_states_expecting_reward(run)
    if not count:
        return f"The news is spreading back from home. {prospects}"
    states = with_count(count, "cell" if run.level.grid else "state")
    expect = "expects" if count == 1 else "expect"
    return f"The news is spreading back: {states} now {expect} a reward. {prospects}"


def _count_states_expecting_reward(run: Run) -> int | None:
    """None if counting would be slow, or if a value above 0 would not show that it has learned."""
    largest_reward = run.world.largest_reward
    if len(run.q) > MOST_STATES_TO_COUNT or run.settings.initial_q != 0 or largest_reward <= 0:
        return None
    expects_reward = row_best(run.q) > NOTICEABLE_SHARE * largest_reward
    return int((expects_reward & run.world.can_act).sum())


def _prospects(run: Run, verdict: "Verdict | None") -> str:
    """How its greedy policy would do beside the best one, where chance leaves no one route."""
    if verdict is None or verdict.expected_score is None or verdict.route:
        return ""
    best = verdict.best
    best_number = ""
    if verdict.own.arrival is None or not run.level.has_map:
        own_words = f"score {short_number(verdict.expected_score, 3)}"
        if best.expected_score is not None:
            best_number = short_number(best.expected_score, 3)
    else:
        own_words = f"get home in {times_in_100(verdict.own.arrival)} of 100 tries"
        if best.arrival is not None:
            best_number = times_in_100(best.arrival)
    if not best_number:
        return f"By its table it would {own_words}."
    return f"By its table it would {own_words}; the best policy, {best_number}."


def _what_it_knows(run: Run, verdict: "Verdict") -> str:
    """For a robot that has learned the best policy, or nearly."""
    route = verdict.route
    what = "way home" if _has_home(run) else "thing to do"
    if run.world.is_bandit and verdict.optimal:
        words = "It knows the best arm"
    elif route and route.arrives and not run.world.is_bandit:
        moves = with_count(len(route.moves), "move")
        words = f"It knows the best {what}: {moves} for {short_number(route.score)}"
    elif verdict.optimal:
        words = f"It knows the best {what}"
    else:
        words = f"It knows nearly the best {what}"
    if verdict.optimal_by is not None:
        words += f", optimal by episode {verdict.optimal_by:,}"
    words += f"{verdict.scope}."

    if not route and not verdict.optimal:
        return f"{words} {_prospects(run, verdict)}"
    if run.uses_epsilon and LEAST_EPSILON < run.epsilon < MOST_EPSILON:
        return f"{words} It still explores, 1 step in {1 / run.epsilon:.0f}."
    return words


def _describe_step(run: Run, step: StepRecord) -> str:
    """What happened in a step, what it paid, and what that did to the table. It may be empty."""
    move = step.move
    exclamation = _exclamation(run, move)
    if not exclamation:
        return ""
    pays = "pays" if move.reward >= 0 else "costs"
    words = f"{exclamation} That {pays} {signed(move.reward)}"

    update = step.update
    if update is None or update.new == update.old:
        return f"{words}."
    if (update.state, update.action) != (move.state, move.action):  # it updated an earlier move
        return f"{words}."
    entry = f"{run.world.actions[move.action]} from {run.world.states[move.state]}"
    direction = "rose" if update.new > update.old else "fell"
    change = f"from {short_number(update.old, 3)} to {short_number(update.new, 3)}"
    return f"{words}, so its number for {entry} {direction} {change}."


def _exclamation(run: Run, move: Move) -> str:
    """For the first two arrivals, and for any crash or lightning before those. Otherwise empty."""
    arrivals = run.position.goals
    if move.kind == MoveKind.GOAL and arrivals <= 2:
        return "It found home!" if arrivals == 1 else "Home again!"
    if arrivals:
        return ""
    if move.kind == MoveKind.CLIFF:
        return "It fell off the cliff!"
    if move.kind == MoveKind.LIGHTNING:
        return "Lightning!"
    if move.kind != MoveKind.MINE:
        return ""
    grid = run.level.grid
    tile_kind = grid.tiles[run.world.place_of(move.next_state)].kind if grid else None
    if tile_kind == TileKind.MINE:
        return "It hit a mine!"
    if tile_kind == TileKind.HOLE:
        return "It fell in a hole!"
    return "That ended badly."
