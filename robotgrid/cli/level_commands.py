"""The commands that list, check and make level files."""

import glob
import os
import re
from argparse import Namespace
from datetime import date
from pathlib import Path
from typing import Any

from robotgrid.atomic_files import write_atomically
from robotgrid.cli.common_args import seed_of
from robotgrid.cli.console import print_error, print_json
from robotgrid.errors import InputError
from robotgrid.formatting import printable
from robotgrid.levels.catalogue import own_files, shipped
from robotgrid.levels.generators import generate
from robotgrid.levels.ignored_settings import ignored_settings
from robotgrid.levels.level import Level
from robotgrid.levels.loading import load_level

DEFAULT_SIZE = "15x15"
SIZE_PATTERN = re.compile(r"(?P<rows>[0-9]{1,9})(?:[xX×](?P<columns>[0-9]{1,9}))?")


def levels(args: Namespace) -> None:
    """List the shipped levels, and those in the current folder."""
    listing = []
    names: list[str | Path] = [*shipped(), *own_files(Path())]
    for name in names:
        try:
            level = load_level(name)
        except InputError:
            continue  # not every text file in a folder is meant as a level
        listing.append(
            {
                "name": printable(str(name)),
                "title": level.title,
                "size": level.size,
                "about": level.settings.about,
            }
        )

    if args.json:
        print_json({"levels": listing})
        return
    width = max(len(item["name"]) for item in listing)
    for item in listing:
        print(f"{item['name']:{width}}  {item['size']:>9}  {item['title']}")


def check(args: Namespace) -> int:
    """Check every file, even after a bad one. The exit status is 2 if any is bad."""
    reports = []
    for name in _expand_wildcards(args.files):
        try:
            level = _load_and_check(name, args.settings)
        except InputError as error:
            reports.append({"file": name, "ok": False, "error": str(error)})
            print_error(error)
        else:
            reports.append({"file": name, "ok": True, "title": level.title, "size": level.size})
            if not args.json:
                print(f"{printable(name)}: ok ({level.title}, {level.size})")
            for sentence in ignored_settings(level):
                print_error(f"{printable(name)}: {sentence}")
    if args.json:
        print_json({"files": reports})
    return 0 if all(report["ok"] for report in reports) else 2


def _expand_wildcards(names: list[str]) -> list[str]:
    """Windows leaves it to each program to expand *.txt. A name that matches nothing is kept."""
    expanded = []
    for name in names:
        matches = [] if os.path.lexists(name) else sorted(glob.glob(name))
        expanded += matches or [name]
    return expanded


def _load_and_check(name: str, settings: dict[str, Any]) -> Level:
    # A Path is never taken for a shipped level's name, so a file of the same name wins.
    level = load_level(Path(name) if os.path.isfile(name) else name, settings)
    if level.sets_task:
        from robotgrid.cli.game_commands import check_task

        check_task(level)
    return level


def new(args: Namespace) -> None:
    """Generate a level, and print it or write it to a new file."""
    text = _new_job(args) if args.kind in ("job", "daily") else _new_map(args)
    if not args.output:
        print(text, end="")
    elif os.path.lexists(args.output):
        raise InputError(f"{args.output} already exists. Choose another name")
    else:
        write_atomically(Path(args.output), text.encode())


def _new_job(args: Namespace) -> str:
    from robotgrid.game.jobs.job_generator import generate_job, job_of_the_day

    is_daily = args.kind == "daily"
    if args.size or (is_daily and (args.seed or args.difficulty)):
        raise InputError("a job's size follows from --difficulty, and the day's from the date")
    if is_daily:
        return job_of_the_day(date.today())
    return generate_job(args.difficulty or "medium", seed_of(args))


def _new_map(args: Namespace) -> str:
    if args.difficulty:
        raise InputError("--difficulty is for jobs. Use --size")
    size = SIZE_PATTERN.fullmatch(args.size or DEFAULT_SIZE)
    if not size:
        raise InputError("write --size as ROWSxCOLUMNS, such as 15x25")
    rows = int(size["rows"])
    columns = int(size["columns"] or rows)  # a single number makes a square
    return generate(args.kind, rows, columns, seed_of(args))
