"""Splitting the rows of a map into cells, in whichever way people wrote them.

A cell is a `Line` holding its symbol and where it stands; an empty one may turn out to be floor.
"""

import re
from itertools import pairwise

from robotgrid.worlds.source import Line
from robotgrid.worlds.tiles import EXIT, Legend

MOST_CELLS = 512  # in a row, and in a column
SEPARATORS = "|\t;,"
BOX = re.compile(r"\[([^\[\]]*)\]")
STRING = re.compile(r""""([^"]*)"|'([^']*)'""")

Row = list[Line]


def split_cells(lines: list[Line], legend: Legend) -> list[Row]:
    """Return one row of cells for each row of the map, with empty cells only where floor."""
    lines = _unwrapped(lines, legend)
    if not any(line.text.strip() for line in lines):
        return []
    if "[" not in legend and all(BOX.search(line.text) for line in lines if line.text.strip()):
        return [_boxes(line) for line in lines if line.text.strip()]
    for separator in SEPARATORS:
        if separator not in legend and _is_separator(separator, lines):
            return _separated(lines, separator, legend)
    edges = "".join(separator for separator in "|;," if separator not in legend)
    return _run_together([_trimmed(line, edges) for line in lines], legend)


def _unwrapped(lines: list[Line], legend: Legend) -> list[Line]:
    """Take rows out of Python's brackets and quotes."""
    if "[" not in legend:
        lists = [line.part(*found.span(1)) for line in lines for found in BOX.finditer(line.text)]
        text = "".join(line.text for line in lines)
        are_single = all(len(item.text.split()) <= 1 for item in lists)
        if are_single and 0 < len(lists) == text.count("[") and not re.search("[\"',]", text):
            return lines  # boxes, one to a cell
        if len(lists) > 1 or text.count("[") > 1:
            for line in lines:
                if stray := re.search(r"[^\s\[\](),]", _blanked(BOX, line.text)):
                    raise line.part(stray.start()).error("keep each row's list on one line")
            return [(item if "," in item.text else _unquoted(item)).stripped() for item in lists]
        lines = [line.stripped(" \t[]()") for line in lines] if "[" in text else lines
        if "[" in text and all(not STRING.sub("", line.text).strip(", \t") for line in lines):
            return [string for line in lines for string in _strings(line)]
    bare = [line.stripped(" \t,") for line in lines if line.text.strip(" \t,")]
    if '"' not in legend and bare and all(STRING.fullmatch(line.text) for line in bare):
        return [line.part(1, -1) for line in bare]
    return lines


def _unquoted(line: Line) -> Line:
    """NumPy prints a row as ['S' '.' 'G']."""
    return line._replace(text=re.sub("[\"']", " ", line.text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: " " * len(found[0]), text)


def _strings(line: Line) -> list[Line]:
    return [line.part(*found.span()).part(1, -1) for found in STRING.finditer(line.text)]


def _boxes(line: Line) -> Row:
    if stray := re.search(r"[^\s,;|]", _blanked(BOX, line.text)):
        raise line.part(stray.start()).error("this stands outside the [ ] boxes. Box or remove it")
    return [line.part(*found.span(1)).stripped() for found in BOX.finditer(line.text)]


def _is_separator(separator: str, lines: list[Line]) -> bool:
    """Does it stand between cells, and not only round the edges of run-together rows?"""
    insides = [line.text.strip(separator + " ") for line in lines]
    if any(separator in inside for inside in insides):
        return True
    # One symbol a row, at different depths, as in "S;;" over ";;G".
    counts = {line.text.count(separator) for line in lines if line.text.strip(" ")}
    depths = {re.match(f"[{separator} ]*", line.text)[0].count(separator) for line in lines}  # type: ignore[index]
    is_even = len(counts) == 1 and counts != {0} and len(depths) > 1
    return is_even and all(len(inside) <= 1 or re.fullmatch(EXIT, inside) for inside in insides)


def _trimmed(line: Line, edges: str) -> Line:
    bare = line.stripped()
    return bare.stripped(edges) if bare.text.strip(edges) != bare.text else line


def _separated(lines: list[Line], separator: str, legend: Legend) -> list[Row]:
    lines = [line.stripped(" " if separator == "\t" else None) for line in lines]
    lines = [line for line in lines if line.text]
    if separator == "|" and all(line.text.startswith("|") for line in lines):
        lines = [line.part(1, -1 if line.text.endswith("|") else None) for line in lines]
    rows = []
    for line in lines:
        refuse_wide(line, len(line.text.rstrip(separator).split(separator)) - 1)
        row, start = [], 0
        for text in line.text.split(separator)[: MOST_CELLS + 2]:
            cell = line.part(start, start + len(text)).stripped()
            row.append(cell.part(1, -1).stripped() if STRING.fullmatch(cell.text) else cell)
            start += len(text) + 1
        rows.append(row)
    if not _has_floor(rows, legend):
        return rows
    # This map has a floor symbol, so empty cells round its edges are only layout.
    rows = [row for row in rows if any(cell.text for cell in row)]
    indent = min(next(i for i, cell in enumerate(row) if cell.text) for row in rows)
    for row in rows:
        del row[:indent]
        while not row[-1].text:
            row.pop()
        if empty := [cell for cell in row if not cell.text]:
            raise empty[0].error("empty cell in a map that has a floor symbol. Fill it in")
    return rows


def _run_together(lines: list[Line], legend: Legend) -> list[Row]:
    rows = [_symbols(line, legend) for line in lines]
    touching = [[_gap(left, right) == 0 for left, right in pairwise(row)] for row in rows]
    if not any(map(any, touching)):
        return _spaced([row for row in rows if row], legend)
    if not _has_floor(rows, legend):
        return _space_floored(lines, rows)
    for row, touches in zip(rows, touching, strict=True):
        if any(touches) and not all(touches) and all(cell.text in legend for cell in row):
            raise row[touches.index(False) + 1].error(
                "a space comes before this cell, but not between all of them. "
                "Space every cell or none, and write floor with the map's floor symbol"
            )
    return [row for row in rows if row]


def _spaced(rows: list[Row], legend: Legend) -> list[Row]:
    """With no floor symbol, gaps might be floor. They are separators if the columns line up."""
    if not _has_floor(rows, legend):
        for row in rows[1:]:
            for above, cell in zip(rows[0], row, strict=False):
                if abs(above.offset - cell.offset) > max(len(above.text), len(cell.text)):
                    raise cell.error("the spaces could be floor or separators. Write floor as dots")
    return rows


def _symbols(line: Line, legend: Legend) -> Row:
    row = []
    for found in legend.symbol.finditer(line.text):
        row.append(cell := line.part(*found.span()))
        refuse_wide(cell, len(row))
        if len(cell.text) > 1 and cell.text not in legend.tiles:
            alone = re.search(rf"(?<!\S){re.escape(cell.text)}(?!\S)", line.text)
            if not alone and all(symbol in legend.tiles for symbol in cell.text):
                raise cell.error(f"{cell.text} could be an exit or tiles. Space out the cells")
    return row


def _gap(left: Line, right: Line) -> int:
    return right.offset - left.offset - len(left.text)


def _space_floored(lines: list[Line], rows: list[Row]) -> list[Row]:
    """Read the gaps as floor, and pad short rows with it."""
    filled = [index for index, row in enumerate(rows) if row]
    indent = min(rows[index][0].offset - lines[index].offset for index in filled)
    right = max(len(line.text.rstrip()) for line in lines)
    result = []
    for index in range(filled[0], filled[-1] + 1):
        line, row = lines[index], list[Line]()
        if not rows[index] and len(line.text) < right:
            continue  # a blank line, not a whole row of floor
        if "\t" in line.text[indent:].rstrip():
            raise line.error("a tab has no fixed width. Write the floor with spaces or dots")
        before = line.part(indent, indent)
        for cell in rows[index]:
            refuse_wide(cell, len(row) + _gap(before, cell))
            row += [cell.part(0, 0)] * _gap(before, cell) + [cell]
            before = cell
        result.append(row or [before])
    if all(cell.text for row in result for cell in row):
        return result  # no space is floor here, so a short row is a mistake
    width = max(map(len, result))
    return [row + [row[-1].part(0, 0)] * (width - len(row)) for row in result]


def _has_floor(rows: list[Row], legend: Legend) -> bool:
    return any(map(legend.is_floor, {cell.text for row in rows for cell in row}))


def refuse_wide(where: Line, cells: int) -> None:
    if cells > MOST_CELLS:
        raise where.error(f"the map is over {MOST_CELLS} cells wide, the most it can be")
