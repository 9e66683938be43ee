"""The commands that open the app: `watch`, `game`, `race`, `play` and `deep`.

The app always has a run to watch, even if it opens on another screen. Whatever can be refused is
refused before it opens, so that the error is printed in the terminal.
"""

import io
import os
import sys
from argparse import Namespace
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robotgrid import api
from robotgrid.cli.common_args import rivals_of, seed_of
from robotgrid.cli.console import (
    ProgressBar,
    garbage_collection_paused,
    has_terminal,
    print_error,
    print_json,
)
from robotgrid.errors import InputError
from robotgrid.game.manual_play import unseen_map
from robotgrid.render.plain_text import columns
from robotgrid.run_setup import DEFAULT_LEVEL, LevelLike, racing_levels, start_run, usual_rivals
from robotgrid.settings import SEED, STEPS
from robotgrid.stop_signals import handling_stop_signals
from robotgrid.students.programs.source import is_program
from robotgrid.training.episode_history import SCREEN_POINTS
from robotgrid.training.run import Run

if TYPE_CHECKING:
    from robotgrid.evaluation.comparison.table_vs_network import TableVsNetwork
    from robotgrid.ui.app import Opening
    from robotgrid.ui.app_context import AppContext

SECONDS_FOR_THREADS_TO_END = 0.1
DEEP_STEPS_BETWEEN_REPORTS = 1000


def watch(args: Namespace) -> int:
    """Watch a run learn. A level of the game is played instead, unless flags change it."""
    if args.version:
        from importlib.metadata import version

        print("robotgrid", version("robotgrid"))
        return 0
    if args.level and is_program(args.level):
        return _watch_program(args)
    with redirect_stdout(sys.stderr):  # an agent's file may print as it loads
        run = start_run(
            args.level, args.seed, args.agent, args.resume, args.settings, SCREEN_POINTS
        )
    if run.level.sets_task and not (args.settings or args.agent):
        from robotgrid.game.campaign import Stage

        level = Stage.of(run.level).level  # this refuses a task that is badly written
        return _open_app(run, args.paused, opening=lambda app_context: app_context.play(level))
    return _open_app(run, args.paused)


def _watch_program(args: Namespace) -> int:
    """Show a user's script or notebook as it trains. This is the only way to that screen."""
    path = Path(args.level)
    if args.settings or args.agent or args.resume:
        raise InputError(
            f"{path.name} brings its own world and settings, so it takes only --seed and --paused"
        )
    if not os.path.isfile(path):
        raise InputError(f"there is no file {args.level}")
    seed = 0 if args.seed is None else SEED.read(args.seed)  # 0 is the seed that marking uses

    def opening(app_context: "AppContext") -> None:
        from robotgrid.ui.screens.user_program import ProgramScreen

        app_context.ask(ProgramScreen(app_context, path, seed, args.paused))

    return _open_app(_run_for_screen(DEFAULT_LEVEL), paused=True, opening=opening)


def game(args: Namespace) -> int:
    """Open the campaign's map."""
    run = _run_for_screen(DEFAULT_LEVEL)
    return _open_app(run, opening=lambda app_context: app_context.go("campaign"))


def race(args: Namespace) -> int:
    """Race two agents, or two values of a setting."""
    settings, agents_to_vary = rivals_of(args)
    if agents_to_vary and args.vary:
        raise InputError("a race has two sides: give two agents, or --vary")
    rivals = agents_to_vary or args.vary
    level = api.load(args.level or DEFAULT_LEVEL, **settings)
    run = _run_for_screen(level, args.seed)
    racing_levels(run.level, rivals or usual_rivals(run.level), args.settings)  # only to check them
    return _open_app(run, opening=lambda app_context: app_context.go("race", rivals, args.paused))


def play(args: Namespace) -> int:
    """Play a level by hand. With --fog and no level, it is a map that the player has not seen."""
    level = args.level
    if args.fog and not level:
        level = unseen_map(seed_of(args))
    run = _run_for_screen(level, args.seed, args.settings)
    if args.fog and not run.level.grid:
        raise InputError("--fog hides a map, and this level is a table")
    return _open_app(run, opening=lambda app_context: app_context.go("play", args.fog))


def deep(args: Namespace) -> int:
    """Show the table against the network. With no terminal, or with --json, print the result."""
    from robotgrid.evaluation.comparison import table_vs_network

    learning_rate = table_vs_network.RATE.read(args.learning_rate or table_vs_network.RATE.default)
    features = table_vs_network.FEATURES.read(args.features)
    contest = table_vs_network.TableVsNetwork(features, seed_of(args), learning_rate)
    steps = STEPS.read(args.steps or table_vs_network.STEPS)
    if args.json or not has_terminal():
        return _deep_without_screen(contest, steps, args.json)
    run = _run_for_screen("market", contest.seed)
    return _open_app(
        run,
        opening=lambda app_context: app_context.go("table_vs_network", contest, steps, args.paused),
    )


def _deep_without_screen(contest: "TableVsNetwork", steps: int, as_json: bool) -> int:
    """Train for this many steps, or until ctrl+c, and print how each agent did."""
    with ProgressBar("Training") as progress:
        while contest.steps < steps and progress.report(contest.steps / steps):
            contest.advance(min(DEEP_STEPS_BETWEEN_REPORTS, steps - contest.steps))
    if as_json:
        print_json(contest.to_dict())
        return progress.status

    about = f"{contest.features} features · seed {contest.seed} · {contest.steps:,} steps"
    print(f"The Market · {about}")
    for agent_name, facts in contest.facts().items():
        print()
        print(agent_name)
        for line in columns(facts):
            print(f"  {line}")
    return progress.status


def _run_for_screen(
    level: LevelLike | None, seed: int | None = None, settings: dict[str, Any] | None = None
) -> Run:
    return start_run(
        level, seed, agent=None, resume=None, settings=settings or {}, most_points=SCREEN_POINTS
    )


def _open_app(run: Run, paused: bool = False, opening: "Opening | None" = None) -> int:
    """Run the app until it closes, autosave what is unsaved, and return the exit status.

    `opening`, if given, is called as the app starts, to go to another screen than the run's own.
    """
    if not has_terminal():
        raise InputError("the app needs a terminal. To learn with no screen, use robotgrid train")
    with garbage_collection_paused():
        from robotgrid.ui.app import RobotGridApp
        from robotgrid.ui.background_work import is_still_working

    if isinstance(sys.stderr, io.TextIOWrapper):
        # Textual draws on stderr, and reads keys as UTF-8. A file's name may not be valid UTF-8.
        sys.stderr.reconfigure(encoding="utf-8", errors="replace")
    app = RobotGridApp(run, paused, opening)
    # A closing terminal sends SIGHUP more than once, so the handler has to outlast the saving.
    with handling_stop_signals(app.stop_for_signal):
        try:
            app.run()
        finally:
            for problem in app.app_context.autosaver.autosave_all():
                print_error(problem)
    if is_still_working(SECONDS_FOR_THREADS_TO_END):
        os._exit(app.exit_status)  # Python can fail to shut down while a thread is loading SciPy
    return app.exit_status
