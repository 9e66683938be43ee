"""The `key: value` and `tile X: kind` lines of a level."""

import csv
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from robotgrid.errors import InputError
from robotgrid.settings import KEYS, dashed, find_key
from robotgrid.worlds.source import Line
from robotgrid.worlds.tiles import KIND_NAMES, Legend, Tile, read_tile

TILE_LINE = re.compile(r"tile[ \t_-]+(\S{1,40}?)\s*[:=](.*)", re.IGNORECASE)
KEY_LINE = re.compile(r"([^\W\d_][\w \t-]{0,60})[:=](.*)")
# These have a colon or an equals sign, yet belong to the map: `row0: S . .` and `desc = [`.
MAP_LINE = re.compile(r"row ?\d+\s*:|\w+\s*=\s*(?:[\w.]+\()?[\[(]", re.IGNORECASE)


@dataclass
class Header:
    values: dict[str, Any] = field(default_factory=dict)
    tiles: dict[str, Tile] = field(default_factory=dict)
    places: dict[str, Line] = field(default_factory=dict)  # where each key was given

    def put(self, name: str, value: Any, place: Line) -> None:
        store = self.tiles if name.startswith("tile ") else self.values
        if store.setdefault(name.removeprefix("tile "), value) != value:
            earlier = self.places[name].number
            raise InputError(f"{name} was already given on line {earlier}. Keep one of the two")
        self.places.setdefault(name, place)


def without_padding(line: Line) -> Line:
    """Undo what a spreadsheet does to a line of one cell: trailing separators and quotes."""
    line = line.part(0, len(line.text.rstrip(",;\t "))).stripped()
    if re.fullmatch(r'"(?:[^"]|""){1,10000}"', line.text):
        return line.part(1)._replace(text=next(csv.reader([line.text]))[0])
    return line


def without_comment(value: str) -> str:
    return re.split(r"\s#", value)[0].strip(" \t,;")


def split_header(lines: list[Line]) -> tuple[Header, list[Line]]:
    """Take out the lines that set a known key or a tile, wherever they stand."""
    header, rest = Header(), []
    for line in lines:
        if not ((":" in line.text or "=" in line.text) and _read_line(header, line)):
            rest.append(line)
    return header, rest


def _read_line(header: Header, whole: Line) -> bool:
    line = place = without_padding(whole)
    try:
        if found := TILE_LINE.fullmatch(line.plain().text):
            symbol = found[1][1:-1] if re.fullmatch(r"""(['"]).+\1""", found[1]) else found[1]
            header.put(f"tile {symbol}", read_tile(symbol, without_comment(found[2])), line)
            return True
        if (found := KEY_LINE.fullmatch(line.text)) and dashed(found[1]) in KEYS:
            key, place = find_key(found[1]), line.part(found.start(2)).stripped()
            is_sentence = key.is_prose and key.name not in ("like", "start", "end", "bad-end")
            value = found[2].lstrip(",;\t") if is_sentence else without_comment(found[2])
            header.put(key.name, key.read(value), place)
            return True
    except InputError as error:
        raise place.error(error) from None
    return False


def refuse_stray_settings(lines: list[Line], legend: Legend) -> None:
    """A mistyped setting must never pass for a title."""
    for whole in lines:
        line = without_padding(whole)
        if line.text.startswith("#") or MAP_LINE.match(line.text) or len(line.text) > 300:
            continue
        # Bullets, emphasis, quotes and a flag's dashes hide a key from `split_header`.
        text = unicodedata.normalize("NFKC", line.plain().text)
        text = re.sub(r"""^(?:[-*•>\s]+|\d+[.)]\s+)|[*`"']""", "", text)
        if not re.match(r"[^\W\d_]{2}", text) and not KEY_LINE.match(text):
            continue
        if re.match(r"tile\s.{0,30}\b(" + "|".join(KIND_NAMES) + r")\b", text, re.IGNORECASE):
            raise line.error('write one symbol to a tile line, as in "tile O: mine"')
        if (found := KEY_LINE.fullmatch(text)) and text[found.end(1)] not in legend:
            try:
                key = find_key(found[1].strip())
            except InputError as error:
                raise line.error(f'{error} (For a title, begin with "title:".)') from None
            raise line.error(f'write this setting plainly, as "{key.name}: {found[2].strip()}"')
        if setting := _without_colon(text):
            raise line.error(f'a setting needs a colon. Write "{setting}", or "title:" first')


def _without_colon(text: str) -> str:
    """Mend `gamma 0.9`, `gama,0.9` or a bare `memory`. Leave a title alone: `Wind tunnel`."""
    found = re.fullmatch(r"([A-Za-z]+(?:[ _-][A-Za-z]+)??)(?:[\s,;|]+(\S+(?:[\s\d,.+-]*)))?", text)
    if not found:
        return ""
    name, value = dashed(found[1]), found[2] or "yes"
    for near in get_close_matches(name, KEYS, n=1, cutoff=0.85):
        key = KEYS[near]
        is_bare_word = not found[2] and not (isinstance(key.default, bool) and text.islower())
        if is_bare_word or (key.is_prose and not (near == name and text[0].islower())):
            return ""
        with suppress(InputError):
            key.read(value)
            return f"{near}: {value}"
    return ""
