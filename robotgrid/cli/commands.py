"""One function a command. Each hands its arguments to the API or the app, and prints.

Each imports what only it needs, so that no command waits for another's libraries.
"""

import glob
import io
import os
import re
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import redirect_stdout
from datetime import date
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robotgrid import api
from robotgrid.api.pictures import columns
from robotgrid.api.showing import check_picture
from robotgrid.api.starting import plan, racing_levels, refuse_both, start_run, with_rivals
from robotgrid.cli.arguments import WORKERS
from robotgrid.cli.outputs import check_outputs, figure_export, save_or_keep, write_figure
from robotgrid.cli.terminal import Job, collector_off, complain, has_terminal, print_json
from robotgrid.errors import InputError
from robotgrid.files import check_writable, real, write_atomically, write_export
from robotgrid.game.play import unseen_map
from robotgrid.learning.history import SCREEN_POINTS
from robotgrid.learning.run import Run, fresh_seed
from robotgrid.learning.trainer import Trainer
from robotgrid.settings import SEED, STEPS, read_vary
from robotgrid.text import printable
from robotgrid.worlds.catalogue import own_files, shipped
from robotgrid.worlds.generate import generate
from robotgrid.worlds.level import load_level

if TYPE_CHECKING:
    from robotgrid.ui.app import Opening


def _seed(given: Namespace) -> int:
    return fresh_seed() if given.seed is None else int(SEED.read(given.seed))


def _show(result: Any, given: Namespace) -> None:
    if given.json:
        print_json(result.to_dict())
    else:
        print(result)


def _open_app(run: Run, paused: bool = False, opening: "Opening | None" = None) -> int:
    if not has_terminal():
        raise InputError("the app needs a terminal. To learn with no screen, use robotgrid train")
    with collector_off():
        from robotgrid.ui.app import RobotGridApp
        from robotgrid.ui.background import is_still_working

    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8")  # Textual draws there, and reads keys as UTF-8
    app = RobotGridApp(run, paused, opening)
    try:
        app.run()
    finally:
        for problem in app.desk.keeper.keep_all():
            complain(problem)
    if is_still_working(0.1):  # Python can fail to shut down while a thread is loading SciPy
        os._exit(app.return_code or 0)
    return app.return_code or 0


def watch(given: Namespace) -> int:
    if given.version:
        from importlib.metadata import version

        print("robotgrid", version("robotgrid"))
        return 0
    with redirect_stdout(sys.stderr):
        run = start_run(
            given.level, given.seed, given.agent, given.resume, given.settings, SCREEN_POINTS
        )
    if run.level.sets_task and not (given.settings or given.agent):
        from robotgrid.game.campaign import Stage

        level = Stage.of(run.level).level  # refused here, rather than on screen
        return _open_app(run, given.paused, lambda desk: desk.play(level))
    return _open_app(run, given.paused)


def game(given: Namespace) -> int:
    run = start_run(None, None, None, None, {}, SCREEN_POINTS)
    return _open_app(run, opening=lambda desk: desk.go("campaign"))


def _with_rivals(given: Namespace) -> tuple[dict[str, Any], str]:
    with redirect_stdout(sys.stderr):
        return with_rivals(given.agent or [], given.settings)


def race(given: Namespace) -> int:
    settings, rivals = _with_rivals(given)
    if rivals and given.vary:
        raise InputError("a race has two sides: give two agents, or --vary")
    level, rivals = api.load(given.level or "way-home", **settings), rivals or given.vary
    run = start_run(level, given.seed, None, None, {}, SCREEN_POINTS)
    if rivals:
        racing_levels(run.level, rivals)  # refused here, rather than on screen
    return _open_app(run, opening=lambda desk: desk.go("race", rivals, given.paused))


def mark(given: Namespace) -> int:
    from robotgrid.cli.marking import mark

    return mark(given)


def play(given: Namespace) -> int:
    level = unseen_map(_seed(given)) if given.fog and not given.level else given.level
    run = start_run(level, given.seed, None, None, given.settings, SCREEN_POINTS)
    if given.fog and not run.level.grid:
        raise InputError("--fog hides a map, and this level is a table")
    return _open_app(run, opening=lambda desk: desk.go("play", given.fog))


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
    settings, rivals = _with_rivals(given)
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


def levels(given: Namespace) -> None:
    found = []
    names: list[str | Path] = [*shipped(), *own_files(Path())]
    for name in names:
        try:
            level = load_level(name)
        except InputError:
            continue  # not every text file in a folder is meant as a level
        about = {"title": level.title, "size": level.size, "about": level.settings.about}
        found.append({"name": printable(str(name))} | about)
    if given.json:
        print_json({"levels": found})
    else:
        width = max(len(item["name"]) for item in found)
        for item in found:
            print(f"{item['name']:{width}}  {item['size']:>9}  {item['title']}")


def check(given: Namespace) -> int:
    reports = []
    # Windows leaves it to each program to expand *.txt.
    matches = (sorted(glob.glob(name)) if not os.path.lexists(name) else [] for name in given.files)
    for name in chain(*(found or [name] for found, name in zip(matches, given.files, strict=True))):
        try:
            level = load_level(Path(name) if os.path.isfile(name) else name, given.settings)
            if level.sets_task:
                from robotgrid.cli.game import check as check_task

                check_task(level)
        except InputError as error:
            reports.append({"file": name, "ok": False, "error": str(error)})
            complain(error)
        else:
            reports.append({"file": name, "ok": True, "title": level.title, "size": level.size})
            if not given.json:
                print(f"{printable(name)}: ok ({level.title}, {level.size})")
    if given.json:
        print_json({"files": reports})
    return 0 if all(report["ok"] for report in reports) else 2


def _generated(given: Namespace) -> str:
    if given.kind in ("job", "daily"):
        from robotgrid.game.jobs.inventing import invent, job_of_the_day

        if given.size or (given.kind == "daily" and (given.seed or given.difficulty)):
            raise InputError("a job's size follows from --difficulty, and the day's from the date")
        if given.kind == "daily":
            return job_of_the_day(date.today())
        return invent(given.difficulty or "medium", _seed(given))
    if given.difficulty:
        raise InputError("--difficulty is for jobs. Use --size")
    if not (size := re.fullmatch(r"([0-9]{1,9})(?:[xX×]([0-9]{1,9}))?", given.size or "15")):
        raise InputError("write --size as ROWSxCOLUMNS, such as 15x25")
    return generate(given.kind, int(size[1]), int(size[2] or size[1]), _seed(given))


def new(given: Namespace) -> None:
    text = _generated(given)
    if not given.output:
        print(text, end="")
    elif os.path.lexists(given.output):
        raise InputError(f"{given.output} already exists. Choose another name")
    else:
        write_atomically(Path(given.output), text.encode())


def lessons(given: Namespace) -> None:
    from robotgrid.cli.game import list_stages

    list_stages(given)


def grade(given: Namespace) -> None:
    from robotgrid.cli.game import grade as grade_task

    grade_task(load_level(given.level), given)


def deep(given: Namespace) -> int:
    from robotgrid.deep import contest

    rate = contest.RATE.read(given.learning_rate or contest.RATE.default)
    match = contest.Contest(contest.FEATURES.read(given.features), _seed(given), rate)
    steps = STEPS.read(given.steps or contest.STEPS)
    if has_terminal() and not given.json:
        run = start_run("market", match.seed, None, None, {}, SCREEN_POINTS)
        return _open_app(run, opening=lambda desk: desk.go("deep", match, steps, given.paused))
    with Job("Training") as job:
        while match.steps < steps and job.report(match.steps / steps):
            match.advance(min(1000, steps - match.steps))
    if given.json:
        print_json(match.to_dict())
    else:
        print(f"The Market · {match.features} features · seed {match.seed} · {match.steps:,} steps")
        for title, facts in match.facts().items():
            print("", title, *(f"  {line}" for line in columns(facts)), sep="\n")
    return job.status
