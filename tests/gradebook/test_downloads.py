"""Finding every student in a download. Nothing here runs a program."""

import os
import stat
import sys
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from robotgrid.errors import InputError
from robotgrid.students.submissions import downloads, file_listing, unpacking
from robotgrid.students.submissions.course_sites import Student, read_roster
from tests.gradebook.downloads import (
    AGENT,
    NOTEBOOK,
    contents,
    download,
    programs_by_student,
    write_folder,
    write_zip,
    zipped,
)
from tests.terminal import needs_posix

either_form = pytest.mark.parametrize("write", [write_folder, write_zip])

ROSTER = """\
---
submission_11:
  :submitters:
  - :name: Ada Lovelace
    :sid: '0042'
    :email: ada@example.edu
  - :name: 'Dana O''Neil: Jr'
    :sid: 7
  :results:
    output: |-
      :submitters:
      - :name: Nobody
  :history:
  - :submitters:
    - :name: An earlier partner
submission_12:
  :submitters:
  - :name: "Bj\\xF6rn"
submission_13:
  :submitters: []
"""


@either_form
@pytest.mark.parametrize("wrapper", ["", "hw3/", "downloads/hw3/"])
def test_a_folder_for_each_student_gives_a_row_for_each_whatever_is_in_it(write, wrapper):
    files = {
        "ada/agent.py": AGENT,
        "ada/utils.py": "def plot(reward): ...",
        "bob/hw.ipynb": NOTEBOOK,
        "bob/.ipynb_checkpoints/hw-checkpoint.ipynb": NOTEBOOK,
        "cy/hw.ZIP": zipped({"hw/in.zip": zipped({"q.py": AGENT}), "__MACOSX/hw/._q.py": "x"}),
        "di/AGENT.PY": AGENT,
        "di/env/pyvenv.cfg": "",
        "di/env/bin/activate_this.py": AGENT,
        "ed/report.pdf": "%PDF",
        "flo/": "",
        "gus/.DS_Store": "",
        "hal.zip": zipped({"main.py": "import brain", "brain.py": AGENT}),
        "__MACOSX/ada/._agent.py": "x",
    }
    assert programs_by_student(write("class", {wrapper + k: v for k, v in files.items()})) == {
        "ada": ["agent.py"],
        "bob": ["hw.ipynb"],
        "cy": ["q.py"],
        "di": ["AGENT.PY"],
        "ed": [],
        "flo": [],
        "gus": [],
        "hal": ["main.py"],
    }


@either_form
def test_in_a_flat_folder_helpers_and_data_are_nobodys_and_are_listed(write):
    files = {
        "ada.py": "from world import Lake\nimport lib.maps, random\nopen('data/map.txt')\n" + AGENT,
        "ada.pdf": "%PDF",
        "bob.py": "",
        "cy.docx": "",
        "dan.txt": "",
        "README.md": "",
        "random.py": AGENT,
        "world.py": "def step(): return reward",
        "utils.py": "",
        "config.json": "{}",
        "lib/maps.py": "",
        "data/map.txt": "SG",
    }
    found = download(write("class", files))
    assert [one.name for one in found.submissions] == ["ada", "bob", "cy", "dan", "random"]
    shared = {Path(name).name for name in found.shared}
    assert shared == {"README.md", "world.py", "utils.py", "config.json", "maps.py", "map.txt"}
    ada = found.submissions[0]
    assert sorted(Path(name).name for name in ada.files) == ["ada.pdf", "ada.py", "world.py"]
    assert (ada.folder / "data/map.txt").read_text() == "SG"


@either_form
def test_canvas_files_get_their_own_names_back_and_the_later_upload_counts(write):
    files = {
        "lovelaceada_LATE_41_900_agent.py": "old",
        "lovelaceada_LATE_41_1000_agent-1.py": "new",
        "lovelaceada_LATE_41_1001_my_utils-2.py": "helper",
        "lovelaceada_LATE_41_1002_map-1.txt": "SG",
        "smithjo_42_903_part-1.py": "one",
        "smithjo_42_904_part-2.py": "two",
        "smithjo_43_text.html": "no file",
        "LATE_anon_x7Kq2_905_hw_1_2_a.zip": zipped({"q.py": "zipped"}),
    }
    found = download(write("class", files)).submissions
    assert [(one.name, one.id, one.is_late, contents(one)) for one in found] == [
        ("anon_x7Kq2", "anon_x7Kq2", True, {"q.py": "zipped"}),
        (
            "lovelaceada",
            "41",
            True,
            {"agent.py": "new", "my_utils.py": "helper", "map.txt": "SG", "map-1.txt": "SG"},
        ),
        ("smithjo", "42", False, {"part-1.py": "one", "part-2.py": "two"}),
        ("smithjo", "43", False, {"text.html": "no file"}),
    ]
    assert found[1].replaced[0].endswith("900_agent.py")


def test_names_that_only_look_like_canvas_do_not_merge_students():
    files = {f"hw_2_1_{name}.py": AGENT for name in ("ada", "bob", "cy")}
    assert len(download(write_folder("class", files)).submissions) == 3


@either_form
def test_moodle_is_read_with_folders_or_without(write):
    files = {
        "Ada Lovelace_41_assignsubmission_file_/src/agent.py": "a",
        "Ada Lovelace_41_assignsubmission_onlinetext_/onlinetext.html": "b",
        "Ada Lovelace_42_assignsubmission_file/agent.py": "c",
        "李雷_43_assignsubmission_file_my_agent.py": "d",
    }
    found = download(write("class", files)).submissions
    assert [(one.name, one.id, contents(one)) for one in found] == [
        ("Ada Lovelace", "41", {"src/agent.py": "a", "onlinetext.html": "b"}),
        ("Ada Lovelace", "42", {"agent.py": "c"}),
        ("李雷", "43", {"my_agent.py": "d"}),
    ]


@either_form
def test_gradescope_gives_each_of_a_team_a_row_and_drops_no_folder_or_name(write):
    files = {
        "assignment_5_export/submission_metadata.yml": ROSTER.replace("\n", "\r\n"),
        "assignment_5_export/submission_11/agent.py": AGENT,
        "assignment_5_export/submission_13/agent.py": AGENT,
        "assignment_5_export/submission_14/agent.py": AGENT,
    }
    assert programs_by_student(write("class", files)) == {
        "Ada Lovelace": ["agent.py"],
        "Dana O'Neil: Jr": ["agent.py"],
        "Björn": [],
        "submission_13": ["agent.py"],
        "submission_14": ["agent.py"],
    }
    assert read_roster(ROSTER)["submission_11"][0] == Student("Ada Lovelace", "0042")


def test_several_sections_or_a_shells_star_give_the_same_students():
    canvas = {"ada_11_21_q.py": AGENT, "ada_11_22_utils.py": "", "bob_12_23_q.py": AGENT}
    moodle = {f"{name}_assignsubmission_file/q.py": AGENT for name in ("cy_1", "di_2")}
    write_folder("all", {"monday.zip": zipped(canvas), "friday.zip": zipped(moodle)})
    write_folder("star", canvas | moodle)
    expected = {name: ["q.py"] for name in ("ada", "bob", "cy", "di")}
    assert programs_by_student("all") == expected
    assert programs_by_student(*map(str, Path("star").iterdir())) == expected


def test_one_students_folder_or_zip_is_named_for_them():
    files = {"main.py": "import brain", "brain.py": AGENT, "report.pdf": "", "map.txt": ""}
    names = [write_zip("ada", files), write_folder("bob", files), write_folder("cy", {"x/": ""})]
    assert programs_by_student(*names) == {"ada": ["main.py"], "bob": ["main.py"], "cy": []}


def _with_link():
    link = zipfile.ZipInfo("agent.py")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({link: "../../ada/agent.py"})


def _nested(depth):
    return zipped({"in.zip": _nested(depth - 1)} if depth else {"q.py": AGENT})


def _in_bzip2():
    member = zipfile.ZipInfo("agent.py")
    member.compress_type = zipfile.ZIP_BZIP2
    return zipped({member: AGENT})


BAD_ZIPS = {
    "points outside": zipped({"q.py": AGENT, "../../escaped.py": ""}),
    "outside its zip": zipped({"/escaped.py": ""}),
    "escaped.py points": zipped({"C:\\x\\escaped.py": ""}),
    "is a link": _with_link(),
    "too deep": _nested(5),
    "folders deep": zipped({"a/" * 40 + "q.py": ""}),
    "over the limit": zipped({f"{n}.zip": zipped({"0": bytes(40_000)}) for n in range(3)}),
    "over 20 files": zipped({f"{n}.py": "" for n in range(21)}),
    "is not a zip": b"PK but no more",
    "it is damaged": zipped({"q.py": AGENT}).replace(b"PK\x03\x04", b"PK\x03\x05"),
    "unusual way": _in_bzip2(),
    "cannot be unpacked": zipped({"x" * 300 + ".py": ""}),
}


@either_form
@pytest.mark.parametrize("words", BAD_ZIPS)
def test_a_bad_zip_costs_only_its_own_row(write, words, monkeypatch, tmp_path):
    monkeypatch.setattr(unpacking, "LARGEST_SUBMISSION", 100_000)
    monkeypatch.setattr(unpacking, "MOST_FILES", 20)
    files = {"ada/agent.py": AGENT, "bad/hw.zip": BAD_ZIPS[words]}
    ada, bad = download(write("class", files)).submissions
    assert (ada.refusal, contents(ada)) == ("", {"agent.py": AGENT})
    assert words in bad.refusal and not bad.programs and bad.files
    assert not list(tmp_path.rglob("escaped.py"))


def test_a_zip_with_a_huge_index_is_refused_unread(monkeypatch):
    monkeypatch.setattr(file_listing, "MOST_ENTRIES", 5)
    (only,) = download(write_zip("ada", dict.fromkeys("abcdef", ""))).submissions
    assert (only.name, only.refusal) == ("ada", "ada.zip holds over 5 files")


def test_one_students_huge_zip_is_refused_under_their_name(monkeypatch):
    for module in (downloads, unpacking):
        monkeypatch.setattr(module, "LARGEST_SUBMISSION", 1000)
    (only,) = download(write_zip("ada", {"q.py": bytes(1001)})).submissions
    assert only.name == "ada" and "over the limit" in only.refusal


def test_a_bad_entry_in_the_download_itself_costs_only_its_own_row():
    files = {"ada/q.py": AGENT, "bob/q.py": AGENT, "bob/../../x.py": "", "../stray.py": ""}
    found = download(write_zip("class", files)).submissions
    refused = {one.name: "points outside" in one.refusal for one in found}
    assert refused == {"ada": False, "bob": True, "stray": True}


def test_a_second_zip_does_not_replace_the_files_of_the_first():
    files = {"ada/a.zip": zipped({"q.py": "1"}), "ada/b.zip": zipped({"q.py": "2"}), "bob/": ""}
    ada, _ = download(write_folder("class", files)).submissions
    assert sorted(contents(ada).values()) == ["1", "2"]


@needs_posix
def test_links_and_pipes_lead_nowhere():
    write_folder("class", {"ada/q.py": AGENT, "bob/": "", "cy/": ""})
    Path("class/ada/loop").symlink_to("..")
    Path("class/bob/q.py").symlink_to("gone.py")
    os.mkfifo("class/cy/q.py")
    ada, bob, cy = download("class").submissions
    assert list(contents(ada)) == ["q.py"]
    assert "broken link" in bob.refusal and "no ordinary file" in cy.refusal


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_latin_1_name_is_read_as_such():
    write_folder("class", {os.fsdecode(b"Jos\xe9.py"): AGENT, "ada.py": AGENT})
    assert list(programs_by_student("class")) == ["ada", "José"]


def test_the_commands_own_files_are_no_students():
    write_folder("class", {"ada.py": AGENT, "loop.py": AGENT, "pages/ada.html": ""})
    found = download("class", ignored=["class/loop.py", "class/pages"])
    assert [one.name for one in found.submissions] == ["ada"]


def test_files_that_import_each_other_are_kept_and_a_huge_odd_file_holds_nobody_up():
    files = {"ada.py": "import bob", "bob.py": "import ada", "cy.py": "!ls\n" * 100_000}
    assert list(programs_by_student(write_folder("class", files))) == ["ada", "bob", "cy"]


def test_nothing_at_all_is_an_error():
    for name, words in [
        (write_folder("empty", {".git/x": ""}), "nothing to mark"),
        ("gone", "no file"),
    ]:
        with pytest.raises(InputError, match=words):
            download(name)


STUDENTS_FILES = st.dictionaries(
    st.lists(
        st.sampled_from(
            ["q.py", "utils.py", "a.zip", "r.pdf", "..", "src", ".git", "é \x1b", "a:b"]
        ),
        min_size=1,
        max_size=3,
    ).map("/".join),
    st.sampled_from([AGENT, "import utils", "", zipped({"q.py": AGENT}), zipped({})]),
    min_size=1,
    max_size=4,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(STUDENTS_FILES, min_size=2, max_size=4),
    st.sampled_from(["", "_7_assignsubmission_file"]),
)
def test_whatever_students_hand_in_each_has_one_row_and_only_their_own_files(handed, ending):
    files = {f"s{n}{ending}/{k}": v for n, own in enumerate(handed) for k, v in own.items()}
    found = download(write_zip("class", files)).submissions
    assert [one.name for one in found] == [f"s{n}" for n in range(len(handed))]
    for one in found:
        assert all(name.startswith(f"class.zip/{one.name}") for name in one.files)
        assert all(one.folder in path.resolve().parents for path in one.sources)
