"""The commands and their flags. This loads nothing heavy, so that --help is instant.

Each command's flags are declared by a function below, and COMMANDS, at the end, lists the commands.
"""

import argparse
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from robotgrid.levels.generators import GENERATOR_KINDS
from robotgrid.setting_values import SettingSpec, format_value
from robotgrid.settings import PLOT_AXES, PLOTS, SEED, SETTING_SPECS, STEPS
from robotgrid.solving.planning_options import IN_PLACE, MAX_SWEEPS, METHOD, TOLERANCE

STANDARD_OUTPUT = "-"  # the file name that --csv has if it is given none
WORKERS = SettingSpec(0, "processes to use; every core by default", "run", 1, 256, name="workers")
SECONDS = SettingSpec(
    5.0, "the CPU time that each program may use (5)", "run", 0.1, 3600, name="seconds"
)
MARKABLE_METHODS = (
    "q-learning",
    "sarsa",
    "expected-sarsa",
    "double-q",
    "n-step-sarsa",
    "monte-carlo",
    "value-iteration",
    "policy-iteration",
    "policy-evaluation",
)
# The groups of settings that --help shows, and their headings there.
GROUP_TITLES = {
    "learning": "learning",
    "grid": "rules of a map",
    "table": "rules of a table",
    "noise": "noise, on a map or a table",
    "level": "level",
}


# Arguments that several commands have


def _file_name(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the file name is empty")
    return text


def _add_file(parser: ArgumentParser, *flags: str, help: str) -> None:
    parser.add_argument(*flags, metavar="FILE", type=_file_name, help=help)


def _add_switch(parser: ArgumentParser, flag: str, help: str) -> None:
    parser.add_argument(flag, action="store_true", help=help)


def _add_level(parser: ArgumentParser) -> None:
    help = "a shipped level's name, a file, or gym:ID; way-home by default"
    parser.add_argument("level", nargs="?", metavar="LEVEL", help=help)
    _add_settings(parser)


def _add_settings(parser: ArgumentParser) -> None:
    """A flag for every setting. Those that are in none of GROUP_TITLES work, but are not listed."""
    groups = {name: parser.add_argument_group(title) for name, title in GROUP_TITLES.items()}
    for spec in SETTING_SPECS.values():
        flag = f"--{spec.name}"
        options: dict[str, Any]
        if isinstance(spec.default, bool):
            options = {"metavar": "yes|no", "nargs": "?", "const": "yes"}
        elif spec.name == "pay":
            options = {"metavar": "EVENT=N", "action": "append"}
        else:
            options = {"metavar": "TEXT" if spec.is_prose else "X"}
        if spec.group in groups:
            groups[spec.group].add_argument(flag, help=_help_for(spec), **options)
        else:
            parser.add_argument(flag, help=argparse.SUPPRESS, **options)
    groups["grid"].add_argument(
        "--tile", action="append", metavar="X=KIND", help="give a symbol a meaning, as in O=mine"
    )


def _help_for(spec: SettingSpec) -> str:
    text = spec.help
    if spec.choices:
        text += f": {', '.join(spec.choices)}"
    default = format_value(spec.default)
    if default:
        text += f" ({default})"
    return text


def _add_seed(parser: ArgumentParser, help: str = SEED.help) -> None:
    parser.add_argument("--seed", metavar="N", help=help)


def _add_steps(parser: ArgumentParser, help: str = STEPS.help) -> None:
    parser.add_argument("--steps", metavar="N", help=help)


def _add_json(parser: ArgumentParser) -> None:
    _add_switch(parser, "--json", "print one JSON object")


def _add_paused(parser: ArgumentParser) -> None:
    _add_switch(parser, "--paused", "start paused")


def _add_agent(parser: ArgumentParser, may_repeat: bool = False) -> None:
    parser.add_argument(
        "--agent",
        action="append" if may_repeat else "store",
        metavar="FILE[:CLASS]",
        type=_file_name,
        help="run your own agent; this runs the file's code",
    )


def _add_resume(parser: ArgumentParser) -> None:
    _add_file(parser, "--resume", help="go on with a saved run")


def _add_figure(parser: ArgumentParser) -> None:
    _add_file(parser, "--figure", help="draw the result, as PNG, SVG or PDF")


def _add_overwrite(parser: ArgumentParser) -> None:
    _add_switch(parser, "--overwrite", "replace output files, whatever they hold")


def _add_workers(parser: ArgumentParser) -> None:
    parser.add_argument("--workers", metavar="N", help=WORKERS.help)


def _add_csv(parser: ArgumentParser, help: str) -> None:
    parser.add_argument(
        "--csv", nargs="?", const=STANDARD_OUTPUT, metavar="FILE", type=_file_name, help=help
    )


def _add_sweeping(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--tolerance", metavar="X", help=TOLERANCE.help)
    add("--max-sweeps", metavar="N", help=MAX_SWEEPS.help)
    add("--in-place", action="store_true", default=None, help=IN_PLACE.help)


# Each command's arguments, in the order in which its --help lists them


def _no_arguments(parser: ArgumentParser) -> None:
    pass


def _watch_arguments(parser: ArgumentParser) -> None:
    _add_level(parser)
    _add_seed(parser)
    _add_paused(parser)
    _add_agent(parser)
    _add_resume(parser)
    _add_switch(parser, "--version", "print the version")


def _play_arguments(parser: ArgumentParser) -> None:
    _add_level(parser)
    _add_seed(parser)
    _add_switch(parser, "--fog", "see only what you have stepped on")


def _train_arguments(parser: ArgumentParser) -> None:
    _add_level(parser)
    _add_seed(parser)
    _add_steps(parser)
    _add_json(parser)
    _add_agent(parser)
    _add_resume(parser)
    _add_figure(parser)
    _add_overwrite(parser)
    _add_file(parser, "--save", help="save the run, also after ctrl+c")
    _add_file(parser, "--gif", help="record the robot learning")
    _add_file(parser, "--q-csv", help="write the Q-table as CSV")
    _add_file(parser, "--curves-csv", help="write each episode's return, length and epsilon")


def _solve_arguments(parser: ArgumentParser) -> None:
    _add_level(parser)
    _add_json(parser)
    _add_figure(parser)
    _add_overwrite(parser)
    help = f"{METHOD.help}: {', '.join(METHOD.choices)}"
    parser.add_argument("--method", metavar="NAME", help=help)
    _add_sweeping(parser)
    parser.epilog = (
        "Of the learning flags, solve takes only --gamma, --max-steps and --policy.\n"
        "--policy also takes a file, with an action or chances for each state."
    )


def _compare_arguments(parser: ArgumentParser) -> None:
    _add_level(parser)
    _add_seed(parser, "the first seed")
    _add_steps(parser)
    _add_json(parser)
    _add_agent(parser, may_repeat=True)
    _add_figure(parser)
    _add_overwrite(parser)
    add = parser.add_argument
    add("--vary", action="append", default=[], metavar="KEY=A,B", help="once or twice")
    add("--plot", choices=PLOTS, help="what to plot; the return by default")
    add("--over", choices=(*PLOT_AXES, "updates"), help="against what; episodes by default")
    add("--seeds", default="20", metavar="N", help="runs of each variant (20)")
    _add_workers(parser)
    _add_csv(parser, "the curves as CSV, or to a file")
    _add_sweeping(parser)


def _race_arguments(parser: ArgumentParser) -> None:
    _add_level(parser)
    _add_seed(parser)
    _add_paused(parser)
    _add_agent(parser, may_repeat=True)
    add = parser.add_argument
    add("--vary", default="", metavar="KEY=A,B", help="Q-learning and SARSA by default")


def _check_arguments(parser: ArgumentParser) -> None:
    _add_json(parser)
    parser.add_argument("files", nargs="+", metavar="FILE")
    _add_settings(parser)


def _new_arguments(parser: ArgumentParser) -> None:
    _add_seed(parser)
    add = parser.add_argument
    add("kind", nargs="?", default="maze", choices=(*GENERATOR_KINDS, "job", "daily"))
    add("--difficulty", choices=("easy", "medium", "hard"), help="of a job; medium by default")
    add("--size", metavar="ROWSxCOLUMNS", help="15x15 by default")
    _add_file(parser, "-o", "--output", help="write a new file instead of printing")


def _grade_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("level", metavar="LEVEL", help="a job, contract, loophole or lesson: its name or file")
    help = "in a job or a loophole"
    add("--place", action="append", default=[], metavar="PIECE@ROW,COLUMN", help=help)
    _add_settings(parser)
    _add_json(parser)


def _mark_arguments(parser: ArgumentParser) -> None:
    _add_json(parser)
    _add_overwrite(parser)
    parser.add_argument("files", nargs="+", metavar="FILE_OR_FOLDER")
    parser.add_argument(
        "--as",
        dest="method",
        choices=MARKABLE_METHODS,
        help="the method that was set; without it, any of these passes",
    )
    parser.add_argument("--seconds", default=SECONDS.default, metavar="N", help=SECONDS.help)
    _add_workers(parser)
    _add_csv(parser, "a row for each student as CSV, or to a file")
    add = partial(parser.add_argument, type=_file_name)
    add("--feedback", metavar="FOLDER", help="write a page for each student there")
    add(
        "--gradescope",
        nargs="?",
        const="results.json",
        metavar="FILE",
        help="take the files as one student's, and write Gradescope's results.json",
    )
    add("--weights", metavar="FILE", help="the points for each check, in lines like: update = 40")
    add("--connect", metavar="FILE", help="a training loop of yours that imports each submission")
    add("--level", action="append", default=[], help="a level that was set, for answer files")


def _deep_arguments(parser: ArgumentParser) -> None:
    _add_seed(parser)
    _add_steps(parser, "steps to train for")
    _add_json(parser)
    _add_paused(parser)
    add = parser.add_argument
    add("--features", default="27", metavar="N", help="1 to 27: the price, and the rest noise")
    add("--learning-rate", metavar="X", help="the network's step size")


class Command(NamedTuple):
    summary: str
    module: str  # the one in this package that has a function named after the command
    add_arguments: Callable[[ArgumentParser], None]
    takes_a_level: bool = False


COMMANDS = {
    "watch": Command(
        "watch the robot learn (the default)", "app_commands", _watch_arguments, takes_a_level=True
    ),
    "game": Command("open the campaign's map", "app_commands", _no_arguments),
    "play": Command("play a level yourself", "app_commands", _play_arguments, takes_a_level=True),
    "train": Command(
        "train with no screen, and print the route, verdict and curve",
        "report_commands",
        _train_arguments,
        takes_a_level=True,
    ),
    "solve": Command(
        "print the answer key, or a puzzle's par and solutions",
        "report_commands",
        _solve_arguments,
        takes_a_level=True,
    ),
    "compare": Command(
        "compare settings over many seeds",
        "report_commands",
        _compare_arguments,
        takes_a_level=True,
    ),
    "race": Command(
        "watch two settings learn side by side", "app_commands", _race_arguments, takes_a_level=True
    ),
    "levels": Command("list the levels", "level_commands", _add_json),
    "check": Command("validate level files", "level_commands", _check_arguments),
    "new": Command("generate a maze, a minefield or a job", "level_commands", _new_arguments),
    "lessons": Command(
        "list the campaign and this folder's lessons, with your stars", "game_commands", _add_json
    ),
    "grade": Command(
        "grade your answer to a job, contract, loophole or lesson",
        "game_commands",
        _grade_arguments,
        takes_a_level=True,
    ),
    "mark": Command(
        "name the bug in a script, a notebook or a class; this runs its code",
        "mark_command",
        _mark_arguments,
    ),
    "deep": Command(
        "a table against a network, on a market with noise", "app_commands", _deep_arguments
    ),
}
