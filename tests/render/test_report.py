"""How every result's report is laid out."""

from robotgrid.results.result_base import Report, WrappedText
from tests.helpers import level


def text_of(*sections, subtitle=""):
    return str(Report(level("SG", title="Hall"), ["seed 1"], sections, subtitle))


def test_one_blank_line_parts_the_sections_and_an_empty_one_is_left_out():
    text = text_of(["a", "b"], [], [WrappedText("")], ["c"], subtitle="Wired")
    assert text == "Hall · seed 1\nWired\n\na\nb\n\nc"


def test_text_wraps_at_80_columns_and_a_plain_line_does_not():
    words = "x" * 75 + " max-steps"
    whole_words = WrappedText(words, later_indent="  ", breaks_at_hyphens=False)
    lines = text_of([words, WrappedText(words), whole_words]).splitlines()
    assert lines[2:] == [words, "x" * 75 + " max-", "steps", "x" * 75, "  max-steps"]
