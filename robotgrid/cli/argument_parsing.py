"""Reading a command line, by the commands and flags that `arguments.py` declares."""

import argparse
import os
import re
from functools import partial
from typing import Any, NoReturn

from robotgrid.cli.arguments import COMMANDS
from robotgrid.errors import InputError, did_you_mean
from robotgrid.formatting import quoted
from robotgrid.levels.catalogue import every_shipped
from robotgrid.setting_values import YES_NO
from robotgrid.settings import OTHER_NAMES, SETTING_SPECS

DEFAULT_COMMAND = "watch"
YES_NO_FLAGS = {
    f"--{name}" for name, spec in SETTING_SPECS.items() if isinstance(spec.default, bool)
}


class Parser(argparse.ArgumentParser):
    """Raises an InputError with a hint, where argparse would print its usage and exit."""

    def error(self, message: str) -> NoReturn:
        hint = ""
        unknown_flag = re.match(r"unrecognized arguments: (--[\w-]+)", message)
        if unknown_flag:
            flags = [flag for action in self._actions for flag in action.option_strings]
            typed = unknown_flag[1].removeprefix("--")
            meant = f"--{OTHER_NAMES.get(typed, typed)}"
            longer = [flag for flag in flags if flag.startswith(meant)]
            hint = did_you_mean(longer[0] if len(longer) == 1 else meant, flags)
        if not hint:
            hint = f" See {self.prog} --help"
        raise InputError(f"{message}.{hint}")


def parse(words: list[str]) -> argparse.Namespace:
    """Read a command line, whose first word is a command, or else the level to watch.

    Besides its flags, the result has `command`, and `settings`: the level's settings that were
    given as flags, checked, by name.
    """
    if words and words[0] in COMMANDS:
        name, *words = words
        parser = _command_parser(name)
    else:
        if words:
            _refuse_misspelt_command(words[0])
        name = DEFAULT_COMMAND
        parser = _overview_parser()
    COMMANDS[name].add_arguments(parser)
    args = parser.parse_args(_join_values(words))
    args.command = name
    if name == "solve":
        _set_aside_policy_file(args)
    args.settings = _read_settings(args)
    return args


def _command_parser(name: str) -> Parser:
    command = COMMANDS[name]
    usage = "%(prog)s [LEVEL] [flags]" if command.takes_a_level else None
    return _new_parser(f"robotgrid {name}", usage, command.summary)


def _overview_parser() -> Parser:
    """With no command named, --help lists the commands too."""
    lines = ["Watch a robot learn by Q-learning.", "", "commands (each has a --help):"]
    lines += [f"  {name:9}{command.summary}" for name, command in COMMANDS.items()]
    return _new_parser("robotgrid", "%(prog)s [COMMAND] [LEVEL] [flags]", "\n".join(lines))


def _new_parser(program: str, usage: str | None, description: str) -> Parser:
    return Parser(
        prog=program,
        usage=usage,
        description=description,
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, max_help_position=28),
        allow_abbrev=False,
    )


def _refuse_misspelt_command(word: str) -> None:
    """A word such as "trian" is most likely a command, unless there is a level of that name."""
    hint = did_you_mean(word, COMMANDS)
    if hint and word.isalpha() and word not in every_shipped() and not os.path.lexists(word):
        raise InputError(f"there is no command or level {quoted(word)}.{hint}")


def _join_values(words: list[str]) -> list[str]:
    """Mend the three kinds of command line that argparse would misread.

    - `gym:FrozenLake-v1 map_name=8x8` is one level, and becomes one word.
    - `--step-reward -1e3` looks like two flags, and becomes `--step-reward=-1e3`.
    - In `--memory way-home`, the level looks like the flag's value. The flag gets `=yes`.
    """
    joined: list[str] = []
    for word in words:
        previous = joined[-1] if joined else ""
        if _continues_environment(previous, word):
            joined[-1] += f" {word}"
        elif re.fullmatch(r"--[\w-]+", previous) and re.match(r"-[\d.=:]", word):
            joined[-1] += f"={word}"
        elif previous in YES_NO_FLAGS and word.lower() not in YES_NO:
            joined[-1] += "=yes"
            joined.append(word)
        else:
            joined.append(word)
    return joined


def _continues_environment(previous: str, word: str) -> bool:
    """Is this word a keyword for a `gym:` level, or the rest of a list that the shell split?"""
    if not previous.startswith("gym:") or word.startswith("--"):
        return False
    opened = sum(previous.count(bracket) for bracket in "[({")
    closed = sum(previous.count(bracket) for bracket in "])}")
    is_keyword = re.match(r"\w+=", word) is not None
    return opened > closed or is_keyword


def _set_aside_policy_file(args: argparse.Namespace) -> None:
    """To `solve`, a --policy that is not one of the setting's choices is a file."""
    args.policy_file = None
    if args.policy and not SETTING_SPECS["policy"].accepts(args.policy):
        args.policy_file = args.policy
        args.policy = None


def _read_settings(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that stand for lines of a level's header. "tile" maps symbols to their kinds."""
    settings = {}
    for spec in SETTING_SPECS.values():
        text = getattr(args, spec.attribute, None)  # or a list, for a flag that may be repeated
        if text is not None:
            settings[spec.name] = spec.read(text)

    tiles = {}
    for text in getattr(args, "tile", None) or []:
        found = re.fullmatch(r"(.+?)[=:](.+)", text)
        if not found:
            raise InputError("write a tile as SYMBOL=KIND, such as --tile O=mine")
        symbol, kind = found.groups()
        tiles[symbol.strip()] = kind
    if tiles:
        settings["tile"] = tiles
    return settings
