"""Runs that were never saved are kept in the data folder, and can be opened again."""

import os
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from robotgrid.errors import InputError
from robotgrid.files import data_folder, newest_first, write_atomically
from robotgrid.learning.saving import SUFFIX, packed, summary_of
from robotgrid.learning.trainer import Trainer
from robotgrid.text import counted, printable

MOST_KEPT = 10  # the newest, and as many of the longest


class Found(NamedTuple):
    path: Path
    title: str
    steps: int

    @property
    def is_kept(self) -> bool:
        return self.path.parent == kept_folder()

    def __str__(self) -> str:
        return printable(f"{self.title[:30]}, {counted(self.steps, 'step')}")


def kept_folder() -> Path:
    return data_folder() / "runs"


def fresh_name(run: Trainer) -> Path:
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    return kept_folder() / f"{run.level.file_stem}-{stamp}{SUFFIX}"


def keep(run: Trainer, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot keep the run in {path.parent}: {error.strerror}") from None
    write_atomically(path, packed(run))
    kept = runs_in(kept_folder())
    longest = sorted(kept, key=lambda found: -found.steps)[:MOST_KEPT]
    for found in set(kept[MOST_KEPT:]) - set(longest):
        with suppress(OSError):
            found.path.unlink()


def runs_in(*folders: Path) -> list[Found]:
    """The saved runs in these folders, whatever they are called, newest first."""
    paths = [
        path
        for folder in folders
        for path in folder.glob("*")
        if path.suffix in (SUFFIX, "") and os.path.isfile(path)
    ]
    found = []
    for path in newest_first(list(filter(zipfile.is_zipfile, paths))):
        with suppress(InputError):
            found.append(Found(path, *summary_of(path)))
    return found
