"""Making downloads for the tests."""

import io
import tempfile
import zipfile
from pathlib import Path

from robotgrid.students.submissions.downloads import find_submissions
from robotgrid.students.submissions.programs_and_helpers import mains_and_helpers

AGENT = "gamma = 0.9\ndef update(reward, alpha, epsilon): ...\n"  # is read, and never run
NOTEBOOK = '{"cells": [{"cell_type": "code", "source": "reward = gamma = 1"}]}'


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def write_folder(folder, files):
    for name, data in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            path.mkdir(exist_ok=True)
        else:
            path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return folder


def write_zip(name, files):
    Path(f"{name}.zip").write_bytes(zipped(files))
    return f"{name}.zip"


def download(*names, **options):
    return find_submissions(names, Path(tempfile.mkdtemp(dir=Path.cwd())), **options)


def programs_by_student(*names):
    return {
        one.name: [program.path.name for program in mains_and_helpers(one.programs)[0]]
        for one in download(*names).submissions
    }


def contents(submission):
    return {
        path.relative_to(submission.folder).as_posix(): path.read_text("utf-8")
        for path in submission.sources
    }
