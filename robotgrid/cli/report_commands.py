"""`train`, `solve` and `compare`: they hand their arguments to the API, and print its result.

Each checks its output files before it starts, so that no long work ends with nowhere to go.
"""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from robotgrid import api
from robotgrid.cli.arguments import STANDARD_OUTPUT
from robotgrid.cli.common_args import csv_file_of, rivals_of, workers_of
from robotgrid.cli.console import ProgressBar, print_error, print_json
from robotgrid.cli.export_origins import (
    ExportOrigin,
    RunOrigins,
    comparison_origin,
    solution_origin,
)
from robotgrid.cli.output_files import Exports, check_can_save, check_distinct, save_or_keep
from robotgrid.errors import InputError
from robotgrid.formatting import digest, printable, with_count
from robotgrid.render.plottable import Plottable, check_picture
from robotgrid.run_setup import (
    DEFAULT_LEVEL,
    extend_run,
    refuse_episodes_with_steps,
    refuse_learners_settings,
    start_run,
)
from robotgrid.setting_values import dashed_name, format_value
from robotgrid.settings import read_vary
from robotgrid.training.run import Run
from robotgrid.training.trainer import Trainer


def train(args: Namespace) -> int:
    """Train one run, and write its files. After ctrl+c, they hold what had been learned by then."""
    check_distinct(args.save, args.q_csv, args.curves_csv, args.figure, args.gif)
    # The writing is inside the block too, so that a signal cannot cut it short.
    with ProgressBar("Training", runs_users_code=bool(args.agent)) as progress:
        run = start_run(args.level, args.seed, args.agent, args.resume, args.settings)
        extend_run(run, args.steps, args.settings)
        exports = Exports(
            args.overwrite, q=args.q_csv, curves=args.curves_csv, gif=args.gif, figure=args.figure
        )
        origins = RunOrigins(run, args.agent)
        exports.check(origins.will_cover)
        if args.save:
            check_can_save(run, Path(args.save), args.overwrite)

        gif = _train_and_record(run, args.gif, progress.report) if args.gif else b""
        result = api.finish(run, progress.report)
        run.snapshot()  # reads an agent's table, which is the last time that its code runs

        if args.save:  # `check_can_save` has refused any other kind of run
            save_or_keep(cast(Trainer, run), Path(args.save), args.overwrite)
        if exports.paths:
            exports.write(
                origins.now(),
                origins.covers,
                q=result.q_csv,
                curves=result.curves_csv,
                gif=lambda: gif,
                figure=lambda: _picture_of(result, args.figure),
            )

    if progress.stop_signal:
        message = f"Stopped after {result.episodes:,} episodes."
        if args.save:
            message += f" Go on with --resume {printable(args.save)}"
        print_error(message)
    else:
        _print_result(result, args.json)
    return progress.status


def _train_and_record(run: Run, file_name: str, report: Callable[[float], bool]) -> bytes:
    from robotgrid.render.gifs import check_gif_possible, training_gif

    check_picture(file_name, (".gif",))
    check_gif_possible(run.level)
    return training_gif(run, report)


def solve(args: Namespace) -> int:
    """Print a level's solution, or if the level is a puzzle, its par and its answers."""
    from robotgrid.results.contract_solve_result import is_whole_puzzle

    level = api.load(args.level or DEFAULT_LEVEL, **args.settings)
    refuse_learners_settings(args.settings)
    planning = _planning_options(args) | {"method": args.method}
    policy = args.policy_file or args.settings.get("policy")
    wants_values = args.policy_file or any(value is not None for value in planning.values())
    if level.settings.tray and not wants_values:
        from robotgrid.cli.game_commands import solve_job

        if args.figure:
            raise InputError("a job has no figure. In the app, X records an attempt as a GIF")
        solve_job(level, args.json)
        return 0
    if args.figure and is_whole_puzzle(level) and not wants_values:
        raise InputError("a contract has no figure. For one room's, add --room or --pay")

    exports = Exports(args.overwrite, figure=args.figure)
    origin = _also_made_from(solution_origin(level), planning | {"policy": args.policy_file})
    exports.check(origin.covers)
    if args.method is None:  # the exact solver reports no progress, and ctrl+c just ends it
        result = api.solve(level, policy=policy, **planning)
    else:
        with ProgressBar("Sweeping") as progress:
            result = api.solve(level, policy=policy, progress=progress.report, **planning)
        if progress.stop_signal:
            print_error(f"Stopped after {with_count(result.sweeps, 'sweep')}.")
            return progress.status
    exports.write(origin, origin.covers, figure=lambda: _picture_of(result, args.figure))
    _print_result(result, args.json)
    return 0


def _planning_options(args: Namespace) -> dict[str, Any]:
    return {"tolerance": args.tolerance, "max_sweeps": args.max_sweeps, "in_place": args.in_place}


def _also_made_from(origin: ExportOrigin, facts: dict[str, Any]) -> ExportOrigin:
    """Another method or policy is other work, whose figure must not replace this one's."""
    given = {name: value for name, value in facts.items() if value is not None}
    if not given:
        return origin
    words = ", ".join(f"{dashed_name(name)} {format_value(value)}" for name, value in given.items())
    return replace(
        origin,
        identity=digest([origin.identity, given]),
        description=f"{origin.description}, {words}",
    )


def compare(args: Namespace) -> int:
    """Compare settings or agents. After ctrl+c, nothing is written or printed."""
    if not (args.vary or args.agent):
        raise InputError("say what to compare, as in --vary algorithm=q-learning,sarsa")
    csv_file = csv_file_of(args)
    refuse_episodes_with_steps(args.steps, args.settings)
    settings, agents_to_vary = rivals_of(args)
    level = api.load(args.level or DEFAULT_LEVEL, **settings)
    check_distinct(csv_file, args.figure)
    exports = Exports(args.overwrite, csv=csv_file, figure=args.figure)
    origin = _also_made_from(comparison_origin(level, args), _planning_options(args))
    exports.check(origin.covers)

    to_vary = [agents_to_vary, *args.vary] if agents_to_vary else args.vary
    with ProgressBar("Comparing", runs_users_code=bool(args.agent)) as progress:
        result = api.compare(
            level,
            _read_vary_with_methods(to_vary),
            seeds=args.seeds,
            seed=args.seed or 0,
            steps=args.steps,
            plot=args.plot,
            over=args.over,
            workers=workers_of(args),
            progress=progress.report,
            **_planning_options(args),
            **args.settings,  # the level has them already, but this lets an unused one be refused
        )
    if progress.stop_signal:
        print_error("Cancelled.")
        return progress.status

    exports.write(
        origin, origin.covers, csv=result.csv, figure=lambda: _picture_of(result, args.figure)
    )
    if args.csv == STANDARD_OUTPUT:
        print(result.csv(), end="")
    else:
        _print_result(result, args.json)
    return 0


def _read_vary_with_methods(texts: list[str]) -> dict[str, list[str]]:
    """`method` can be varied too, although it is no setting of a level."""
    methods: dict[str, list[str]] = {}
    of_settings = []
    for text in texts:
        name, _, values = text.partition("=")
        if dashed_name(name) == "method":
            methods.setdefault("method", []).extend(value for value in values.split(",") if value)
        else:
            of_settings.append(text)
    return methods | read_vary(of_settings)


def _picture_of(result: Plottable, file_name: str) -> bytes:
    return result.picture(Path(file_name).suffix)


def _print_result(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        print(result)
