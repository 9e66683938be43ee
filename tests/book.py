"""Redraws the pictures in docs/book.md by running its commands: python -m tests.book"""

import os
import re
import shlex
import subprocess
import time

from PIL import Image

from tests.helpers import ROOT
from tests.terminal import ROBOTGRID

LINES = re.findall(
    r"^robotgrid (.*) --figure (\S+)\.png$", (ROOT / "docs/book.md").read_text("utf-8"), re.M
)
COMMANDS = {name: shlex.split(words) for words, name in LINES}

if __name__ == "__main__":
    for name, words in COMMANDS.items():
        path, seconds = ROOT / f"docs/book/{name}.png", []
        for fast, more in (("0", []), ("1", []), ("1", ["--figure", str(path), "--overwrite"])):
            began, environment = time.perf_counter(), os.environ | {"ROBOTGRID_FAST": fast}
            subprocess.run(
                [*ROBOTGRID, *words, *more], check=True, capture_output=True, env=environment
            )
            seconds.append(time.perf_counter() - began)
        Image.open(path).convert("RGB").resize((800, 450), Image.LANCZOS).quantize(96).save(
            path, optimize=True
        )
        print(
            "{:5} base {:.1f} s, fast {:.1f} s, with the figure {:.1f} s".format(name, *seconds),
            flush=True,
        )
