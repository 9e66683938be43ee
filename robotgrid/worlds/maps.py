"""Reading a map: from lines of text to a checked rectangle of known symbols."""

import re
from collections import Counter
from typing import NamedTuple

from robotgrid.errors import InputError
from robotgrid.text import counted, quoted
from robotgrid.worlds.cells import MOST_CELLS, Row, refuse_wide, split_cells
from robotgrid.worlds.prose import refuse_doubtful, refuse_lone_dashes, sort_lines, title_in
from robotgrid.worlds.source import Line
from robotgrid.worlds.tiles import BUILT_IN, Legend

LONGEST_LINE = 16_000  # room for 512 cells, however generously spaced


class Map(NamedTuple):
    rows: list[Row]
    title: str


def read_map(lines: list[Line], legend: Legend) -> Map:
    """Return the map in these lines. It has no rows if there is none."""
    for line in lines:
        if len(line.text) > LONGEST_LINE and "[" not in line.text:
            refuse_wide(line, len(line.text))
    found = sort_lines(lines, legend)
    filled = [line for line in found.rows if line.text.strip(" \t,;[]()")]
    _refuse_tall(filled)
    rows = split_cells(found.rows, legend)
    last = found.words[-1].text.strip() if found.words else "#"
    if not rows and last[0] != "#" and (len(found.words) > 1 or not re.match(r"\W*\w[a-z]", last)):
        rows = split_cells([found.words[-1]], legend)  # a map in letters that we do not know
    if rows:
        _refuse_tall([row[0] for row in rows])
        _refuse_unknown(rows, legend)
        _refuse_uneven(rows)
        refuse_doubtful(found, rows, legend)
        refuse_lone_dashes(rows, legend)
        top, is_boxed = rows[0], "[" in filled[0].text
        if top[0].number > 1 and not is_boxed and not any(cell.text for cell in top):
            raise top[0].error("this empty row could be floor or a gap. Fill it in, or remove it")
    return Map(rows, title_in(found.words))


def _refuse_tall(rows: list[Line]) -> None:
    if len(rows) > MOST_CELLS:
        raise rows[MOST_CELLS].error(f"the map is over {MOST_CELLS} rows tall, the most it can be")


def _refuse_unknown(rows: list[Row], legend: Legend) -> None:
    first: dict[str, Line] = {}
    for row in rows:
        for cell in row:
            first.setdefault(cell.text, cell)
    first.pop("", None)
    if unknown := [symbol for symbol in first if symbol not in legend]:
        raise first[unknown[0]].error(_unknown_message(unknown))
    for symbol, cell in first.items():
        twin = symbol.swapcase()
        is_shadowed = twin in first and twin in legend.own and symbol not in legend.own
        if is_shadowed and BUILT_IN.get(symbol.upper(), legend[twin]) != legend[twin]:
            raise cell.error(
                f"the map has both {symbol} and {twin}, and only {twin} has a tile line. "
                f'Add "tile {symbol}: ..." to say what this one is'
            )
        try:
            legend[symbol]
        except InputError as error:
            raise cell.error(error) from None


def _unknown_message(unknown: list[str]) -> str:
    symbol = unknown[0]
    listed = " ".join(other[:16] for other in unknown[1:9])
    others = f" (also unknown: {listed})" if listed else ""
    if symbol.isdigit():
        return (
            f"digits need tile lines, since {symbol} means different things in different files"
            f'{others}. Add one for each, such as "tile {symbol}: floor" or --tile {symbol}=floor; '
            "the kinds are floor, wall, start, goal, mine, lightning, cliff"
        )
    if " " in symbol:
        return f"{quoted(symbol)} is not one cell. Use one separator, and points in decimals"
    name = quoted(symbol) if symbol.isprintable() else ascii(symbol[:16])
    return (
        f'unknown tile {name}{others}. Add a line such as "tile {symbol[:16]}: mine" '
        f"(or --tile '{symbol[:16]}=mine'), or use one of . # S G M L C"
    )


def _refuse_uneven(rows: list[Row]) -> None:
    width = Counter(map(len, rows)).most_common(1)[0][0]
    for row in rows:
        refuse_wide(row[-1], len(row))
        if len(row) != width:
            raise row[min(width, len(row) - 1)].error(
                f"this row is too {'short' if len(row) < width else 'long'}: it has "
                f"{counted(len(row), 'cell')} where the map has {width}. Make the rows equal"
            )
