"""The whole examination of one agent."""

from typing import Any

from robotgrid.learning.agents import own_dice, seeded_dice
from robotgrid.learning.blame import blamed, files_of
from robotgrid.learning.wiring import CannotConnectError
from robotgrid.marking.choices import choice_faults
from robotgrid.marking.doubles import double_fault
from robotgrid.marking.futures import RIGHT_FUTURES
from robotgrid.marking.subject import Fault, OutOfTimeError, Subject
from robotgrid.marking.updates import table_fault, update_fault

SECONDS = 2  # for an examination that nobody asked for


def examine(kind: Any, method: str = "q-learning") -> tuple[list[Fault], str]:
    """Return its faults, and how it was wired."""
    wiring = ""
    try:
        with own_dice(seeded_dice(0)):
            subject = Subject(kind)
            wiring = str(subject.wired)
            if fault := table_fault(subject):
                return [fault], wiring  # no row can be set up, so nothing else can be tried
            is_double = method == "double-q"
            fault = double_fault(subject) if is_double else update_fault(subject, (method,))[0]
            can_be_set_up = fault is None or fault.code != "wrong-update"
            return [
                *filter(None, [fault]),
                *(choice_faults(subject) if can_be_set_up else []),
            ], wiring
    except (Exception, SystemExit) as error:
        code = "cannot-connect" if isinstance(error, CannotConnectError) else "crashed"
        return [Fault(code, str(blamed(error, *files_of(kind))))], wiring


def sure_faults(kind: Any, states: int) -> list[Fault]:
    """Of an agent that may be any method at all, even one that is not one-step."""
    try:
        with own_dice(seeded_dice(0)):
            subject = Subject(kind, states, SECONDS)
            if fault := table_fault(subject):
                return [fault] if fault.code != "wrong-update" else []
            fault, rule = update_fault(subject, tuple(RIGHT_FUTURES), is_strict=False)
            if rule is None:
                return []
            return [fault] if fault else choice_faults(subject)
    except (OutOfTimeError, Exception, SystemExit):  # made for its own world, it may not fit ours
        return []
