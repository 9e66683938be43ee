"""What every kind of `grade` does with its result: keep it, and print it in paragraphs."""

import textwrap
from collections.abc import Iterable

from robotgrid.cli.console import print_error
from robotgrid.formatting import printable
from robotgrid.game.contracts.discovered_misbehaviour import record_found
from robotgrid.game.contracts.misbehaviour import Misbehaviour
from robotgrid.storage.player_progress import PlayerProgress

LINE_WIDTH = 80


def as_paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(textwrap.fill(text, LINE_WIDTH) for text in texts if text)


def record_result(fingerprint: str, stars: int, misbehaviours: Iterable[Misbehaviour] = ()) -> None:
    """Keep the player's stars, and add any misbehaviour that is new to their gallery."""
    progress = PlayerProgress()
    if stars:
        progress.record(fingerprint, "stars", stars)
    record_found(progress, misbehaviours)
    report_problem(progress)


def report_problem(progress: PlayerProgress) -> None:
    """Say so if the player's progress could not be read or saved."""
    if progress.problem:
        print_error(printable(progress.problem))
