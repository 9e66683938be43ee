"""Whose file is whose, by the names that Canvas, Moodle and Gradescope give in their downloads.

Canvas      lovelaceada_LATE_4821_99107_agent-1.py    name, user, file, and the file's own name
Moodle      Ada Lovelace_4821_assignsubmission_file/agent.py, or all of that as one file's name
Gradescope  submission_99107/agent.py, with the names in submission_metadata.yml
"""

import json
import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from robotgrid.students.programs.source import is_program
from robotgrid.students.submissions.file_listing import (
    LARGEST_SUBMISSION,
    READING_ERRORS,
    FileEntry,
)

CANVAS_NAME = re.compile(
    r"(?:(?P<name>.+?)_)??(?P<late>LATE_|late_)?(?P<id>[1-9]\d*|anon_[A-Za-z0-9]+)_"
    r"(?:(?P<file_id>[1-9]\d{0,18})_(?P<file>.+)|(?P<page>text|link)\.html)"
)
MOODLE_NAME = re.compile(
    r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?"
)
GRADESCOPE_ROSTER = "submission_metadata.yml"
# Canvas numbers a file when the student has uploaded one of that name before.
UPLOAD_NUMBER = re.compile(r"-\d{1,2}(?=\.\w+$)")


class Student(NamedTuple):
    name: str
    id: str = ""  # the site's number for them


class HandIn(NamedTuple):
    """What one student, or one team, handed in. Each entry has the name that they gave it."""

    students: list[Student]
    entries: list[FileEntry]
    is_late: bool = False
    replaced: tuple[FileEntry, ...] = ()  # earlier uploads of the same files


def split_by_site(entries: list[FileEntry]) -> tuple[list[HandIn], list[FileEntry]]:
    """The submissions that a course site has named, and the entries that are left over."""
    handed = []
    for split in (_split_gradescope, _split_moodle, _split_canvas):
        found, entries = split(entries)
        handed += found
    return handed, entries


def _split_moodle(entries: list[FileEntry]) -> tuple[list[HandIn], list[FileEntry]]:
    """A student has a folder for each kind of thing handed in, such as files and online text."""
    by_student: dict[Student, list[FileEntry]] = defaultdict(list)
    others = []
    for entry in entries:
        match = MOODLE_NAME.fullmatch(entry.parts[0])
        if match is None:
            others.append(entry)
            continue
        own = by_student[Student(match["name"], match["id"] or "")]
        parts = entry.parts[1:]
        if not parts and (entry.is_file or entry.problem):
            parts = (_file_name(match["file"] or entry.parts[0]),)
        if parts:
            own.append(entry.at(*parts))
    return [HandIn([student], own) for student, own in by_student.items()], others


def _file_name(text: str) -> str:
    """What is left of a name without the site's prefix could be "..", which is no file's name."""
    return text if text.strip(". ") else "file"


def _split_canvas(entries: list[FileEntry]) -> tuple[list[HandIn], list[FileEntry]]:
    """Canvas gives no folders. Each file's name begins with its student's."""
    uploads: dict[Student, list[tuple[re.Match[str], FileEntry]]] = defaultdict(list)
    others = []
    for entry in entries:
        match = CANVAS_NAME.fullmatch(entry.parts[0])
        if match and (match["name"] or match["id"].startswith("anon")):
            uploads[Student(match["name"] or match["id"], match["id"])].append((match, entry))
        else:
            others.append(entry)

    # hw_2_1_ada.py, hw_2_1_bob.py and so on only look like Canvas's names.
    matches = [match for own in uploads.values() for match, _ in own]
    programs = {match[0] for match in matches if is_program(match[0])}
    if len(programs) > 2 and len({match.group("id", "file_id") for match in matches}) == 1:
        return [], entries
    return [_canvas_submission(student, own) for student, own in uploads.items()], others


def _canvas_submission(student: Student, uploads: list[tuple[re.Match[str], FileEntry]]) -> HandIn:
    """Each file gets its own name back. Of two uploads of one file, the later has the higher id."""
    uploads = sorted(uploads, key=lambda upload: _upload_order(upload[0]))
    names = {match["file"] for match, _ in uploads if match["file"]}
    latest: dict[tuple[str, ...], FileEntry] = {}
    replaced = []
    for match, entry in uploads:
        name = _file_name(match["file"] or f"{match['page']}.html")
        plain = _file_name(UPLOAD_NUMBER.sub("", name))
        siblings = [other for other in names if UPLOAD_NUMBER.sub("", other) == plain]
        is_series = len(siblings) > 1 and plain not in names  # as are part-1.py and part-2.py
        parts = (name if is_series else plain, *entry.parts[1:])
        if parts in latest:
            replaced.append(latest[parts])
        latest[parts] = entry.at(*parts)
        if name != plain and entry.is_file and not is_program(name) and not entry.is_zip:
            latest[(name,)] = entry.at(name)  # its program may really open map-1.txt
    is_late = any(match["late"] for match, _ in uploads)
    return HandIn([student], list(latest.values()), is_late, tuple(replaced))


def _upload_order(match: re.Match[str]) -> tuple[int, int, str]:
    """By Canvas's number for the file, and then with agent.py before agent-1.py."""
    name = match["file"] or ""
    return int(match["file_id"] or 0), len(name), name


def _split_gradescope(entries: list[FileEntry]) -> tuple[list[HandIn], list[FileEntry]]:
    """There is a folder for each team, and a roster that says who is in it."""
    roster = next((entry for entry in entries if entry.parts == (GRADESCOPE_ROSTER,)), None)
    if roster is None or roster.read is None or roster.problem or roster.size > LARGEST_SUBMISSION:
        return [], entries
    try:
        teams = read_roster(roster.read().decode("utf-8-sig", "replace"))
    except READING_ERRORS:
        return [], entries  # each folder is then a student, under the folder's name

    handed = {key: HandIn(team or [Student(key)], []) for key, team in teams.items()}
    others = []
    for entry in entries:
        if entry.parts[0] not in handed:
            others.append(entry)
        elif len(entry.parts) > 1:
            handed[entry.parts[0]].entries.append(entry.at(*entry.parts[1:]))
        elif entry.is_file or entry.problem:
            handed[entry.parts[0]].entries.append(entry)
    return list(handed.values()), [entry for entry in others if entry is not roster]


def read_roster(text: str) -> dict[str, list[Student]]:
    """Who handed in each folder of a Gradescope export. Only these lines of its YAML are read:

    submission_99107:
      :submitters:
      - :name: Ada Lovelace
        :sid: '4821'
    """
    teams: dict[str, list[Student]] = {}
    team: list[Student] = []
    section = ""
    section_indent = 0
    for line in re.split("[\r\n]+", text):
        words = line.strip()
        indent = len(line) - len(line.lstrip())
        if not indent and words.endswith(":"):
            team = teams.setdefault(_scalar(words[:-1]), [])
            section = ""
            section_indent = 0
        elif words.startswith(":") and section_indent in (0, indent):
            section = words
            section_indent = indent
        elif section == ":submitters:":
            if words.startswith("- "):
                team.append(Student(""))
            field, _, value = words.removeprefix("- ").partition(": ")
            if team and field == ":name":
                team[-1] = team[-1]._replace(name=_scalar(value))
            elif team and field == ":sid":
                team[-1] = team[-1]._replace(id=_scalar(value))
    return teams


def _scalar(text: str) -> str:
    """A YAML value, less any quotes."""
    text = text.strip()
    if text.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(re.sub(r"\\x(?=[0-9A-Fa-f]{2})", r"\\u00", text)))
    if text.startswith("'"):
        return text[1:].removesuffix("'").replace("''", "'")
    return text
