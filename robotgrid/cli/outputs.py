"""The files that commands write: checked before the work, and written after it."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from robotgrid.api.showing import FIGURES, Pictured, check_picture
from robotgrid.errors import InputError
from robotgrid.files import check_export, check_writable, write_export
from robotgrid.learning.trainer import Trainer


def check_outputs(given: Namespace, exports: dict[str, str]) -> None:
    """Refuse now, and not after a long job, any export that has nowhere safe to go."""
    for name, subject in exports.items():
        check_writable(Path(name))
        if not given.overwrite:
            check_export(Path(name), subject)


def figure_export(given: Namespace, subject: str) -> dict[str, str]:
    """The export that `--figure` asks for, if any."""
    if given.figure:
        check_picture(given.figure, FIGURES)
    return {given.figure: f"figure {subject}"} if given.figure else {}


def write_figure(given: Namespace, exports: dict[str, str], result: Pictured) -> None:
    if name := given.figure:
        write_export(Path(name), exports[name], result.picture(Path(name).suffix))


def save_or_keep(run: Trainer, path: Path, overwrite: bool) -> None:
    """If the file can no longer be written, the training is still not lost."""
    from robotgrid.learning.keeping import fresh_name, keep
    from robotgrid.learning.saving import save_run

    try:
        save_run(run, path, overwrite)
    except InputError as error:
        with suppress(InputError):
            keep(run, kept := fresh_name(run))
            error = InputError(f"{error}. The run is kept as {kept}")
        raise error from None
