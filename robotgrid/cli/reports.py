"""The commands that hand their arguments to the API, and print its result."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from robotgrid import api
from robotgrid.api.showing import check_picture
from robotgrid.api.starting import plan, refuse_both, start_run
from robotgrid.cli.arguments import WORKERS
from robotgrid.cli.given import rivals_of
from robotgrid.cli.outputs import check_outputs, figure_export, save_or_keep, write_figure
from robotgrid.cli.terminal import Job, complain, print_json
from robotgrid.errors import InputError
from robotgrid.files import check_writable, real, write_export
from robotgrid.learning.trainer import Trainer
from robotgrid.settings import read_vary
from robotgrid.text import printable


def _show(result: Any, given: Namespace) -> None:
    if given.json:
        print_json(result.to_dict())
    else:
        print(result)


def train(given: Namespace) -> int:
    names = [
        name
        for name in (given.save, given.q_csv, given.curves_csv, given.figure, given.gif)
        if name
    ]
    if len({real(Path(name)) for name in names}) < len(names):
        raise InputError("two outputs name one file, which is already in use. Choose another name")
    with Job("Training", bool(given.agent)) as job:
        run = start_run(given.level, given.seed, given.agent, given.resume, given.settings)
        plan(run, given.steps, given.settings)
        tables = {given.q_csv: "q", given.curves_csv: "curves", given.gif: "gif"}
        exports = {name: f"{kind} {run.level.fingerprint}" for name, kind in tables.items() if name}
        exports |= figure_export(given, run.level.fingerprint)
        check_outputs(given, exports)
        if given.save and not isinstance(run, Trainer):
            raise InputError("your own agent cannot be saved, as only its Q-values can be seen")
        if given.save and isinstance(run, Trainer):
            from robotgrid.learning.saving import check_target

            run.world.need_table()
            check_writable(Path(given.save))
            if not given.overwrite:
                check_target(Path(given.save), run, early=True)
        film = b""
        if given.gif:
            from robotgrid.api.films import check_filmable, film_training

            check_picture(given.gif, (".gif",))
            check_filmable(run.level)
            film = film_training(run, job.report)
        result = api.finish(run, job.report)
        run.snapshot()  # the last time that an agent's code runs
        if given.save and isinstance(run, Trainer):
            save_or_keep(run, Path(given.save), given.overwrite)
        check_outputs(given, exports)
        makers: dict[str, Callable[[], str | bytes]] = {
            given.q_csv: result.q_csv,
            given.curves_csv: result.curves_csv,
            given.gif: lambda: film,
        }
        for name in makers.keys() & exports.keys():
            write_export(Path(name), exports[name], makers[name]())
        write_figure(given, exports, result)
    if job.signal:
        kept = f" Go on with --resume {printable(given.save)}" if given.save else ""
        complain(f"Stopped after {result.episodes:,} episodes.{kept}")
    else:
        _show(result, given)
    return job.status


def solve(given: Namespace) -> None:
    level = api.load(given.level or "way-home", **given.settings)
    if level.settings.tray:
        from robotgrid.cli.game import solve_job

        if given.figure:
            raise InputError("a job has no figure. In the app, X records an attempt as a GIF")
        return solve_job(level, given)
    check_outputs(given, exports := figure_export(given, f"solve {level.fingerprint}"))
    write_figure(given, exports, result := api.solve(level))
    _show(result, given)


def compare(given: Namespace) -> int:
    if not (given.vary or given.agent):
        raise InputError("say what to compare, as in --vary algorithm=q-learning,sarsa")
    if given.json and given.csv == "-":
        raise InputError("--json and --csv cannot both print. Give --csv a file name")
    refuse_both(given.steps, given.settings)
    settings, rivals = rivals_of(given)
    level = api.load(given.level or "way-home", **settings)
    exports = {} if given.csv in (None, "-") else {given.csv: f"{given.vary} {level.fingerprint}"}
    if given.csv and given.csv == given.figure:
        raise InputError("two outputs name one file. Choose another name")
    exports |= figure_export(given, f"{given.vary} {level.fingerprint}")
    check_outputs(given, exports)
    with Job("Comparing", bool(given.agent)) as job:
        result = api.compare(
            level,
            read_vary([rivals] * bool(rivals) + given.vary),
            seeds=given.seeds,
            seed=given.seed or 0,
            steps=given.steps,
            plot=given.plot,
            over=given.over,
            workers=given.workers and WORKERS.read(given.workers),
            progress=job.report,
        )
    if job.signal:
        complain("Cancelled.")
        return job.status
    check_outputs(given, exports)
    write_figure(given, exports, result)
    if given.csv in exports:
        write_export(Path(given.csv), exports[given.csv], result.csv())
    print(result.csv(), end="") if given.csv == "-" else _show(result, given)
    return job.status
