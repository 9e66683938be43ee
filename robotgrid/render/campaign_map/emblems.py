"""Choosing the sprite that stands for each stage on the campaign's map."""

from collections import Counter
from collections.abc import Sequence

from robotgrid.game.campaign import Stage
from robotgrid.game.jobs.job import PIECES, Job
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.render.campaign_map.land_looks import BLACKBOARD, COG, MAGNIFIER

NEVER_AN_EMBLEM = (TileKind.FLOOR, TileKind.START, TileKind.WALL, TileKind.GOAL)
# Every stage of these kinds has one emblem. A loophole's own object would give its answer away.
EMBLEMS_BY_KIND = {"tune": COG, "loophole": MAGNIFIER}


def emblems_of(stages: Sequence[Stage]) -> list[tuple[str, ...]]:
    """For each stage, the tile of its own that the fewest others have.

    So Mind the Vase shows its vase, and not the dirt that most contracts have. Where it has the
    choice, a stage does not repeat the emblem before. One with nothing to show has a blackboard.
    """
    kinds_by_stage = [_kinds_in(stage) for stage in stages]
    stages_with = Counter(kind for kinds in kinds_by_stage for kind in kinds)
    emblems: list[tuple[str, ...]] = []
    for stage, kinds in zip(stages, kinds_by_stage, strict=True):
        rarest_first = [kind.spec.sprites for kind in sorted(kinds, key=stages_with.__getitem__)]
        fresh = [sprites for sprites in rarest_first if sprites not in emblems[-1:]]
        plain = EMBLEMS_BY_KIND.get(stage.kind, BLACKBOARD)
        emblems.append([*fresh, *rarest_first, plain][0])
    return emblems


def _kinds_in(stage: Stage) -> list[TileKind]:
    grid = stage.level.grid
    if stage.kind in EMBLEMS_BY_KIND or grid is None:
        return []
    kinds = {tile.kind for tile in grid.tiles}
    if stage.kind == "job":
        kinds |= {PIECES[piece].kind for piece in Job.of(stage.level).tray}
    return [kind for kind in TileKind if kind in kinds and kind not in NEVER_AN_EMBLEM]
