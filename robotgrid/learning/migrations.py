"""Bringing a run that an earlier robotgrid saved up to the present format."""

import re
from typing import Any

import numpy as np

from robotgrid.learning.history import LENGTH
from robotgrid.worlds.records import HEADING, NOTES

Arrays = dict[str, Any]


def from_format_1(document: dict[str, Any], arrays: Arrays) -> None:
    document["level"] = _table_as_it_was_read(document["level"])
    # Cut episodes were not counted. Only one of the full length can have been cut.
    width = document["episodes_per_point"]
    is_full = arrays["history"][LENGTH] == document["settings"]["max-steps"] * width
    document["progress"]["cuts"] = int(np.sum(is_full)) * width


def _table_as_it_was_read(text: str) -> str:
    """Its states were in the order written, and lines that now get an error were let through."""
    header, _, body = text.partition("\n\n")
    if not HEADING.match(body):
        return text
    heading, *rows = [line for line in body.split("\n") if not line.lstrip().startswith("#")]
    if heading.strip(' ,"').lower().endswith(NOTES):  # a note that is a number
        rows = [
            re.sub(rf"^((?:[^,\"]*,){{{heading.rstrip(', ').count(',')}}}).*", r"\1", row)
            for row in rows
        ]
    if re.search("[;|\t]", heading) or "," not in heading:  # 2.000 beside decimal commas
        rows = [re.sub(r"(?<![^\s;|+−-])\d{1,3}\.\d{3}(?![^\s;|])", r"\g<0>0", row) for row in rows]
    return "\n".join([header, "numbering: as-written", "", heading, *rows])
