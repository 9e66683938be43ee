"""The sides of a comparison or a race: copies of one level, with different settings."""

from collections.abc import Mapping, Sequence
from typing import Any

from robotgrid.errors import InputError
from robotgrid.levels.level import Level
from robotgrid.setting_values import format_value
from robotgrid.settings import SETTING_SPECS, check_settings


def vary_level(level: Level, changes: Mapping[str, Any]) -> Level:
    """The level with these settings changed.

    One setting can override another, as `alpha-decay` does `alpha`. It is an error for a change to
    override another change, or a flag that the user gave with the level.
    """
    flags_in_force = {
        name: value
        for name, value in level.flags.items()
        if name in SETTING_SPECS and level.settings[name] == value
    }
    if "alpha" in changes and "alpha-decay" not in changes and flags_in_force.get("alpha-decay"):
        raise InputError("alpha-decay takes the place of alpha, so varying alpha would undo it")
    changed = level.changed(changes)
    changed.settings.refuse_overridden(flags_in_force | check_settings(changes))
    return changed


def side_effects(level: Level, sides: Sequence[Level], varied: Sequence[str]) -> list[str]:
    """For each side, what else sets it apart from the others besides the `varied` settings.

    For example, varying `algorithm` turns planning on for an algorithm that needs it. That side's
    text is then "planning 10", and the text of a side with no such change is "".
    """
    unequal = []
    for name in level.settings.group("learning"):
        values = {side.settings[name] for side in sides}
        if name not in varied and len(values) > 1:
            unequal.append(name)

    texts = []
    for side in sides:
        changed = [name for name in unequal if side.settings[name] != level.settings[name]]
        texts.append(", ".join(f"{name} {format_value(side.settings[name])}" for name in changed))
    return texts
