"""What every result has in common: a report to print, and a dictionary for `--json`.

A result says only what goes into its Report. The title, the blank lines and the wrapping are all
done here.
"""

import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from robotgrid.levels.level import Level
from robotgrid.render.plottable import Plottable

WIDTH = 80
INDENT = "  "


class WrappedText(NamedTuple):
    """Text that is wrapped to the width of a report."""

    text: str
    first_indent: str = ""
    later_indent: str = ""
    breaks_at_hyphens: bool = True  # False keeps a name such as max-steps on one line

    def lines(self) -> list[str]:
        return textwrap.wrap(
            self.text,
            WIDTH,
            initial_indent=self.first_indent,
            subsequent_indent=self.later_indent,
            break_on_hyphens=self.breaks_at_hyphens,
        )


Section: TypeAlias = list[str | WrappedText]  # a plain string is one line, and is never wrapped


class Report(NamedTuple):
    """A title, and then sections with a blank line before each. An empty section is left out.

    The Way Home · q-learning · seed 1     <- the level's title, and the `title_parts`

    Greedy policy: ...                     <- a section
    """

    level: Level
    title_parts: Sequence[str]
    sections: Sequence[Section]
    subtitle: str = ""

    def __str__(self) -> str:
        title = " · ".join([self.level.title, *self.title_parts])
        heading: Section = [title, WrappedText(self.subtitle)]
        texts = [_section_text(section) for section in (heading, *self.sections)]
        return "\n\n".join(text for text in texts if text)


def _section_text(section: Section) -> str:
    lines = []
    for item in section:
        lines += item.lines() if isinstance(item, WrappedText) else [item]
    return "\n".join(lines)


class Result(Plottable):
    """What the API returns. Each kind has its own `report`, `_json_fields` and `plot`."""

    level: Level

    def report(self) -> Report:
        raise NotImplementedError

    def __repr__(self) -> str:
        """The report, so that a result explains itself at Python's prompt too."""
        return str(self.report())

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        return self._json_head() | self._json_fields()

    def _json_head(self) -> dict[str, Any]:
        return {"level": self.level.name, "title": self.level.title}

    def _json_fields(self) -> dict[str, Any]:
        raise NotImplementedError
