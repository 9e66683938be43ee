"""The helpers that fit text to a panel."""

import pytest

from robotgrid.ui.colour_palette import Pen
from robotgrid.ui.widgets.panel import wrapped

PEN = Pen("#ffffff", "#000000")


def wrapped_texts(text, width):
    return ["".join(segment.text for segment in line) for line in wrapped(text, width, PEN)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("世界 世界 世界", ["世界 世界", "世界"]),
        ("一二三四五六七", ["一二三四五", "六七"]),
    ],
)
def test_a_wide_character_takes_two_columns_of_a_wrapped_line(text, lines):
    assert wrapped_texts(text, 10) == lines


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("", []),
        ("one two three", ["one two", "three"]),
        ("use q-learning", ["use", "q-learning"]),
        ("one\ntwo", ["one two"]),
        ("[b]a[/b] :smile:", ["[b]a[/b]", ":smile:"]),
    ],
)
def test_a_paragraph_breaks_only_between_words_and_stays_text(text, lines):
    assert wrapped_texts(text, 10) == lines
