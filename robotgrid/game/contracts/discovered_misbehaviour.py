"""Which kinds of misbehaviour the player has discovered. They are kept beside the stars."""

from collections.abc import Iterable

from robotgrid.game.contracts.misbehaviour import MISBEHAVIOURS, Misbehaviour
from robotgrid.storage.player_progress import PlayerProgress

GALLERY = "gallery"  # in the place of a level's fingerprint


def found(progress: PlayerProgress) -> set[str]:
    """The keys of those discovered so far."""
    return {key for key in MISBEHAVIOURS if progress.best(GALLERY, key)}


def record_found(
    progress: PlayerProgress, misbehaviours: Iterable[Misbehaviour]
) -> list[Misbehaviour]:
    """Put these in the gallery, and return those that are new to it."""
    listed = [one for one in misbehaviours if one.key in MISBEHAVIOURS]
    return [one for one in listed if progress.record(GALLERY, one.key, 1)]
