"""The files that commands write: checked before the work, and written after it."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from robotgrid.atomic_files import (
    check_writable,
    content_of,
    data_folder,
    real_path,
    unused_name,
    write_atomically,
)
from robotgrid.cli.export_origins import ExportOrigin
from robotgrid.errors import InputError
from robotgrid.formatting import digest
from robotgrid.render.plottable import FIGURE_SUFFIXES, check_picture
from robotgrid.training.run import Run
from robotgrid.training.trainer import Trainer

Covers = Callable[[ExportOrigin], bool]  # is the new work the same as this old work, or more of it?


class _FileTakenError(Exception):
    """A file holds something that an export must not replace."""


class Exports:
    """A command's CSVs and pictures. Each replaces only an earlier export of the same work.

    Such a file cannot say what it was made from. So each export leaves a receipt in the data
    folder, with its origin and a digest of its content. A file that has no receipt, or has been
    changed since, is the user's own, and is replaced only with `overwrite`.
    """

    def __init__(self, overwrite: bool, **file_names: str | None) -> None:
        """`file_names` has the file, if any, that was asked for with each kind of export."""
        self._overwrite = overwrite
        self.paths = {kind: Path(name) for kind, name in file_names.items() if name}
        figure = file_names.get("figure")
        if figure:
            check_picture(figure, FIGURE_SUFFIXES)

    def check(self, covers: Covers) -> None:
        """Refuse now, and not after long work, any export that has nowhere safe to go."""
        for kind, path in self.paths.items():
            try:
                self._check_replaceable(kind, path, covers)
            except _FileTakenError as error:
                raise InputError(f"{error}. Choose another name, or add --overwrite") from None

    def write(
        self, origin: ExportOrigin, covers: Covers, **makers: Callable[[], str | bytes]
    ) -> None:
        """Write each export that was asked for. `makers` has a function that makes each kind.

        If a file turns out to be taken, the export goes beside it, and an error then says so.
        """
        problems = []
        for kind, path in self.paths.items():
            content = makers[kind]()
            if isinstance(content, str):
                content = content.encode()
            target = path
            try:
                self._check_replaceable(kind, path, covers)
            except _FileTakenError as error:
                target = unused_name(str(path.with_suffix("")), path.suffix)
                problems.append(f"{error}. The new one is {target}")
            write_atomically(target, content)
            _write_receipt(target, kind, content, origin)
        if problems:
            raise InputError(". ".join(problems))

    def _check_replaceable(self, kind: str, path: Path, covers: Covers) -> None:
        check_writable(path)
        if self._overwrite:
            return
        content = content_of(path)
        if not content:
            return
        old = _read_receipt(path, kind, content)
        if old is None:
            raise _FileTakenError(
                f"{path} exists, and is not an unchanged export of the same thing"
            )
        if not covers(old):
            raise _FileTakenError(f"{path} holds other or longer work ({old.description})")


def _receipt_path(export: Path) -> Path:
    return data_folder() / "exports" / digest(str(real_path(export)))[:32]


def _write_receipt(export: Path, kind: str, content: bytes, origin: ExportOrigin) -> None:
    receipt = {"content": digest(kind, content), "origin": asdict(origin)}
    path = _receipt_path(export)
    with suppress(OSError):  # with no receipt, the only harm is that the file is never replaced
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(receipt))


def _read_receipt(export: Path, kind: str, content: bytes) -> ExportOrigin | None:
    """None unless the file is an export of this kind, just as we wrote it."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        receipt = json.loads(_receipt_path(export).read_bytes())
        if receipt["content"] == digest(kind, content):
            return ExportOrigin(**receipt["origin"])
    return None


def check_distinct(*names: str | None) -> None:
    """Refuse two outputs that would be written to one file."""
    paths = [real_path(Path(name)) for name in names if name]
    if len(set(paths)) < len(paths):
        raise InputError("two outputs name one file, which is already in use. Choose another name")


def check_can_save(run: Run, path: Path, overwrite: bool) -> None:
    """Refuse now, and not after the training, a run that could not be saved in this file."""
    from robotgrid.storage.saved_runs import check_target

    if run.algorithm is None:
        raise InputError("your own agent cannot be saved, as only its Q-values can be seen")
    run.world.need_table()
    check_writable(path)
    if not overwrite:
        check_target(path, run, early=True)


def save_or_keep(run: Trainer, path: Path, overwrite: bool) -> None:
    """Save the run. If the file can no longer be written, keep it in the data folder and say so."""
    from robotgrid.storage.autosave import fresh_name, make_autosave_folder
    from robotgrid.storage.saved_runs import save_run

    try:
        save_run(run, path, overwrite)
    except InputError as error:
        message = str(error)
        with suppress(InputError):
            make_autosave_folder()
            other_path = fresh_name(run)
            save_run(run, other_path)  # not as an autosave, which might be deleted to make room
            message += f". The run is kept as {other_path}"
        raise InputError(message) from None
