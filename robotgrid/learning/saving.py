"""A run in a file: a zip of NumPy arrays and one JSON document, never a pickle."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.files import content_of, write_atomically
from robotgrid.learning.history import History
from robotgrid.learning.migrations import from_format_1
from robotgrid.learning.run import Snapshot, row_best
from robotgrid.learning.tables import NOTHING, PLANNED, Progress
from robotgrid.learning.trainer import Trainer
from robotgrid.text import counted, digest
from robotgrid.worlds.level import parse_level

FORMAT = 2
SUFFIX = ".rgrun"
MOST_BYTES = 4_000_000_000
LEARNED = ("q", "visits", "halves", "tried", "tried_times", "seen_times", "seen_reward", "taken_in")


def check_target(path: Path, run: Trainer, early: bool = False) -> None:
    """Saving replaces this very run as it was earlier, and nothing else.

    An `early` check comes before the training, so it goes by what the run is to become.
    """
    content = content_of(path)
    if not content or digest("", content) in run.files:
        return
    advice = "Choose another name, or add --overwrite" if early else "Choose another name"
    try:
        saved = load_run(path)
    except InputError:
        raise InputError(f"{path} exists and is not a saved run. {advice}") from None
    ours, theirs = (
        (
            one.level.fingerprint,
            one.seed,
            one.world.shape,
            one.settings.group("learning") | {"episodes": 0},
        )
        for one in (run, saved)
    )
    if early and run.planned_steps is None:
        is_earlier = saved.at.episodes <= run.settings.episodes
    elif early:
        is_earlier = saved.at.steps <= (run.planned_steps or 0)
    else:
        is_earlier = (
            saved.at.steps <= run.at.steps
            and run.snapshots[: len(saved.snapshots)] == saved.snapshots
        )
    if ours != theirs or not is_earlier:
        which = f"{saved.level.title}, seed {saved.seed}, {counted(saved.at.steps, 'step')}"
        raise InputError(f"{path} holds another run ({which}). {advice}")


def save_run(run: Trainer, path: Path, overwrite: bool = False) -> None:
    if not overwrite:
        check_target(path, run)
    write_atomically(path, content := packed(run))
    run.files[digest("", content)] = run.at.steps


def packed(run: Trainer) -> bytes:
    level, history = run.level, run.history
    document = {
        "format": FORMAT,
        "name": level.name,
        "level": level.standalone_text(),
        "settings": run.settings.group("learning") | {"title": level.title},
        "seed": run.seed,
        "progress": run.at._asdict(),
        "planned_steps": run.planned_steps,
        "episodes_per_point": history.width,
        "snapshots": [snapshot.episode for snapshot in run.snapshots],
    }
    arrays: dict[str, Any] = {name: getattr(run.brain, name) for name in LEARNED} | {
        "run": np.frombuffer(json.dumps(document).encode(), np.uint8),
        "history": history.sums[:, : history.points],
        "policies": np.frombuffer(b"".join(item.bits for item in run.snapshots), np.uint8),
    }
    content = io.BytesIO()
    np.savez_compressed(content, **arrays)
    return content.getvalue()


def load_run(path: Path, most_points: int | None = None) -> Trainer:
    with _opened(path) as (document, file):
        arrays = dict(file)
        if document["format"] == 1:
            from_format_1(document, arrays)
        run = _restored(document, arrays, most_points)
        run.files[digest("", path.read_bytes())] = run.at.steps
    return run


def summary_of(path: Path) -> tuple[str, int]:
    """A saved run's title and steps, without the cost of building its level."""
    with _opened(path) as (document, _):
        return str(document["settings"]["title"]), int(document["progress"]["steps"])


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, Any], Any]]:
    damaged = InputError(f"{path} is damaged, or is not a run that robotgrid saved")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(item.file_size for item in archive.infolist()) > MOST_BYTES:
                raise damaged
        with np.load(path, allow_pickle=False) as arrays:
            document = json.loads(arrays["run"].tobytes())
            if document["format"] > FORMAT:
                raise InputError(f"{path} was saved by a newer robotgrid. Upgrade to open it")
            yield document, arrays
    except InputError:
        raise
    except OSError as error:
        if not error.filename:
            raise damaged from None
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (
        zipfile.BadZipFile, zlib.error, EOFError, RuntimeError,
        ArithmeticError, LookupError, TypeError, ValueError,
    ):  # fmt: skip
        raise damaged from None


def _restored(document: dict[str, Any], arrays: Any, most_points: int | None) -> Trainer:
    level = parse_level(document["level"], str(document["name"]), document["settings"])
    run = Trainer(level, document["seed"])
    if arrays["tried"].size:  # the model outlives a change back to no planning
        run.tune({"planning": 1, "algorithm": "q-learning"})
        run.tune(level.settings.group("learning"))
    for name in LEARNED:
        own, saved = getattr(run.brain, name), arrays[name]
        _require(saved.shape == own.shape)
        np.copyto(own, saved, casting="equiv")
    values = document["progress"]
    run.at = Progress(*(type(zero)(values[name]) for name, zero in Progress()._asdict().items()))
    run.planned_steps = document["planned_steps"] and int(document["planned_steps"])

    sums, width = arrays["history"].astype(float), int(document["episodes_per_point"])
    _require(width > 0 and sums.shape == (3, -(-run.at.episodes // width)))
    _require(np.isfinite(sums).all())
    if most_points:  # room enough that opening a run never coarsens its curves
        most_points = max(most_points, 2 * sums.shape[1])
    sums = np.pad(sums, ((0, 0), (0, sums.shape[1] % 2)))
    run.history = History(most_points, run.at.episodes, width, sums)
    episodes, size = document["snapshots"], -(-run.q.size // 8)
    policies = arrays["policies"].reshape(len(episodes), size)
    run.snapshots = [Snapshot(int(e), p.tobytes()) for e, p in zip(episodes, policies, strict=True)]

    _check_consistent(run)
    run.brain.best_value[:] = row_best(run.q)
    run.brain.best_action[:] = run.q.argmax(axis=1)
    run.brain.ties[:] = run.greedy().sum(axis=1)
    return run


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("the saved run contradicts itself")


def _check_consistent(run: Trainer) -> None:
    """The compiled loop checks no index, so nothing out of range may get that far."""
    at, brain, world = run.at, run.brain, run.world
    allowed = world.allowed.ravel()
    for table in (brain.q, *brain.halves.reshape(-1, len(allowed))):
        _require((abs(table[allowed]) < 1e200).all() and (table[~allowed] == -np.inf).all())
    counts = (at.steps, at.episodes, at.rolls, at.length, at.goals, at.tried)
    _require(all(0 <= count < 2**60 for count in counts) and (brain.visits >= 0).all())
    _require(0 <= at.epsilon <= 1 and 0 <= at.how < PLANNED and np.isfinite(at.score))
    _require(at.state >= NOTHING and at.action >= NOTHING)
    choices = world.allowed[run.upcoming_state]
    _require(choices.any() if at.action == NOTHING else choices[at.action])
    _require(at.episodes < run.next_snapshot)
    if brain.tried.size or at.tried:
        seen = np.bincount(world.entries(), brain.seen_times, len(allowed))
        _require((brain.seen_times >= 0).all() and (seen == brain.tried_times).all())
        _require(np.array_equal(np.sort(brain.tried[: at.tried]), np.flatnonzero(seen)))
        _require(np.isfinite(brain.seen_reward).all() and (brain.visits >= seen).all())
