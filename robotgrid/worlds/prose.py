"""Telling a map's rows from the words round it: a title, comments, labels and rules."""

import re
from typing import NamedTuple

from robotgrid.text import quoted
from robotgrid.worlds.cells import Row
from robotgrid.worlds.header import without_padding
from robotgrid.worlds.source import Line
from robotgrid.worlds.tiles import Legend

COLUMN_LABELS = re.compile(r"[\s,;|]*(?:col ?\d+[\s,;|]*)+", re.IGNORECASE)
ROW_LABEL = re.compile(r"[\s|]*row ?\d+ *[:,;|\t]?", re.IGNORECASE)
ASSIGNMENT = re.compile(r"\s*\w+\s*=\s*(?:[\w.]+\()?(?=[\[(])")
RULE = re.compile(r"(?=.*[|+])(?=.*(?:--|:-|-:|==))[|+:=\s-]+")  # Markdown's |---|---|
UNDERLINE = re.compile(r"([-=_~*#])\1{2,}")


class Sorted(NamedTuple):
    rows: list[Line]
    words: list[Line]  # the title and the comments
    underline: Line | None


def sort_lines(lines: list[Line], legend: Legend) -> Sorted:
    rows: list[Line] = []
    words: list[Line] = []
    underline, started = None, False
    for whole in lines:
        line = _without_label(whole.plain())
        text = without_padding(line).text
        follows_title = bool(words) and not started and line.number == words[-1].number + 1
        if follows_title and UNDERLINE.fullmatch(text) and text[0] != "#":
            underline = line
        elif COLUMN_LABELS.fullmatch(text):
            continue
        elif _is_rule(text, rows, legend):
            if len(rows) == 1 and not rows[0].text.strip("| "):
                rows.clear()  # the empty heading that Markdown demands
        elif (text.startswith("#") or not started) and _is_prose(text, legend):
            words.append(whole)
        else:
            rows.append(line)
            started = started or bool(text)
    return Sorted(rows, words, underline)


def _is_rule(text: str, rows: list[Line], legend: Legend) -> bool:
    """`|---|` is a row of floor between bars, unless the table has a single column."""
    if re.fullmatch(r"\|-+\|", text):
        return bool(rows) and len(rows[-1].text.strip("| ")) <= 1
    return bool(RULE.fullmatch(text)) and "|" not in legend and "+" not in legend


def _without_label(line: Line) -> Line:
    label = ROW_LABEL.match(line.text) or ASSIGNMENT.match(line.text)
    if label and line.text.lstrip().startswith("|"):
        return line.part(label.end() - 1)  # keep the table's outer bar
    return line.part(label.end()) if label else line


def _is_prose(text: str, legend: Legend) -> bool:
    """Does it hold a word that is not made of tiles?"""
    words = re.findall(r"[^\W\d_]{2,}", text)
    if text.startswith("# "):
        words += [word for word in text.split() if len(word) > 1]
    return any(symbol not in legend for word in words for symbol in legend.symbol.findall(word))


def refuse_doubtful(found: Sorted, rows: list[Row], legend: Legend) -> None:
    """Dropping a mistyped row as a title would silently change the map, so ask instead."""
    width = len(rows[0])
    run_together = any(
        len(row) > 1 and row[1].offset - row[0].offset <= len(row[0].text) for row in rows
    )
    has_spaces = run_together and any(not cell.text for row in rows for cell in row)
    for whole in found.words:
        line = without_padding(whole.plain())
        bare = re.sub(r"""[,;|\[\]"']""", " ", line.text).strip()
        symbols = legend.symbol.findall(bare)
        unknown = [symbol for symbol in symbols if symbol not in legend]
        reads_well = re.search(r"[A-Z][a-z]|[a-z]{2} +\w|# +\w{2}", bare)
        if run_together or width == 1:
            is_walled = bare[0] == bare[-1] == "#"
            fits = (has_spaces or is_walled or " " not in bare) and len(bare) == width
        else:
            fits = len(bare.split()) == width and len(unknown) < len(symbols) / 2 and not reads_well
        fits = fits or (
            width > 1 and len(re.split(r"[,;|\t]", line.text)) == width and ", " not in line.text
        )
        fits = fits or _begins_with_a_row(bare, width, legend)
        if unknown and (fits or (len(unknown) <= len(symbols) / 3 and not reads_well)):
            raise line.part(line.text.index(unknown[0])).error(
                f"unknown tile {quoted(unknown[0])}, if this line is a row: add a line such as "
                f'"tile {unknown[0]}: mine". If it is a title, begin it with "title:"'
            )
    if found.underline and (mark := found.underline.text.strip()[0]) in legend:
        is_used = any(cell.text == mark for row in rows for cell in row)
        if is_used or found.underline.text.count(mark) == width:
            raise found.underline.error(
                "this could be the title's underline or a row of the map. "
                'Remove it, or begin the title with "title:"'
            )


def refuse_lone_dashes(rows: list[Row], legend: Legend) -> None:
    """A line of dashes is floor only in a map that writes its floor that way."""
    symbols = [{cell.text for cell in row} for row in rows]
    mixed = set[str]().union(*(found for found in symbols if len(found) > 1))
    for row, found in zip(rows, symbols, strict=True):
        is_lone = found in ({"-"}, {"_"}) and len(row) > 2 and not found <= mixed
        if is_lone and (any(map(legend.is_floor, mixed)) or (row is rows[0] and row[0].number > 1)):
            raise row[0].error(
                "this could be an underline or a row of the map. Remove it, or write it with dots"
            )


def _begins_with_a_row(text: str, width: int, legend: Legend) -> bool:
    """Is it a row with a note beside it, or with one cell mistyped as a word?"""
    words = text.split() or [""]
    if len(words[0]) == width > 2 and all(symbol in legend for symbol in words[0]):
        return not words[0].istitle()
    return sum(word in legend for word in words[:width]) >= max(2, width - 1)


def title_in(words: list[Line]) -> str:
    texts = (without_padding(line).text for line in words)
    return next((text for text in texts if not text.startswith("#")), "")
