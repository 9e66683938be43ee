"""Numbers and users' words as short, safe text."""

import json
import math
import re
from collections.abc import Sequence

# Control codes and direction overrides would be obeyed by a terminal, not shown.
UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
LONGEST_QUOTE = 40
MOST_DECIMALS = 5
MOST_STARS = 3


def printable(text: str) -> str:
    """Return the text with nothing in it that a terminal would act on."""
    return UNPRINTABLE.sub("\ufffd", text.replace("\t", " "))


def quoted(text: str) -> str:
    """Quote a user's words for a message, cut short if they run on."""
    if len(text) > LONGEST_QUOTE:
        text = text[: LONGEST_QUOTE - len("...")] + "..."
    return f'"{text}"'


def fitted(value: float, width: int, decimals: int = 2) -> str:
    """Write a number in at most `width` characters, never showing a non-zero one as 0.

    It tries `decimals` decimal places (more for a small number), then fewer, then an exponent. So
    in 4 characters, 1.234 is 1.23, 123.4 is 123, and 0.0001 is 1e-4. If nothing fits, it says only
    that the number is near 0, or far above or below it.
    """
    if not math.isfinite(value):
        return _not_finite(value)
    if value == 0:
        return "0"
    decimals_for_two_digits = 1 - math.floor(math.log10(abs(value)))  # 4 for 0.0012
    most_decimals = max(decimals, min(MOST_DECIMALS, decimals_for_two_digits))
    for shown in range(most_decimals, -1, -1):
        text = f"{value:.{shown}f}"
        if shown > decimals:
            text = text.rstrip("0")
        if len(text) <= width and float(text) != 0:
            return text

    digit, exponent = f"{value:.0e}".split("e")
    text = f"{digit}e{int(exponent)}"  # 1e6, where Python writes 1e+06
    if len(text) <= width:
        return text
    if abs(value) < 1:
        return "≈0"
    return "≫0" if value > 0 else "≪0"


def without_leading_zero(number: str) -> str:
    """Write 0.069 as .069, which leaves room for one more digit."""
    return re.sub(r"^(-?)0\.", r"\1.", number)


def _not_finite(value: float) -> str:
    if math.isnan(value):
        return "?"
    return "∞" if value > 0 else "-∞"


def short_number(value: float, digits: int = 4) -> str:
    """Write a number to a few significant digits, keeping whole parts up to a billion."""
    if not math.isfinite(value):
        return _not_finite(value)
    if 10**digits <= abs(value) + 0.5 < 1e9:  # adding a half, as 9999.6 rounds to five digits
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"  # adding 0.0 turns -0.0 into 0.0


def signed(value: float, digits: int = 4) -> str:
    """A short number, with a + before it if it is above 0."""
    return f"+{short_number(value, digits)}" if value > 0 else short_number(value, digits)


def times_in_100(chance: float) -> str:
    """A chance as times in 100. Only never is 0, and only always is 100."""
    times = 100 * chance
    if 0 < times < 0.95:
        return f"{times:.1f}" if times >= 0.05 else "under 0.1"
    if 99 < times < 100 - 1e-7:  # any nearer to 100 is only rounding error
        return f"{times:.1f}" if times < 99.95 else "over 99.9"
    return f"{times:.0f}"


def abbreviated(count: float) -> str:
    """Write 1234567 as 1.2M."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:  # 999,600 rounds up to 1M
            return f"{count / size:.3g}{suffix}"
    return f"{count:.0f}"


def with_count(count: int, noun: str, plural: str = "") -> str:
    """Write "1 step" or "2,000 steps". Give the plural if it is not the noun and an s."""
    if count == 1:
        return f"{count:,} {noun}"
    return f"{count:,} {plural or noun + 's'}"


def either_of(words: Sequence[str]) -> str:
    """Such as "a, b or c"."""
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last


def join_words(items: Sequence[str]) -> str:
    """Write "a", "a and b", or "a, b and c". There must be at least one item."""
    all_but_last = ", ".join(items[:-1])
    return " and ".join(part for part in (all_but_last, items[-1]) if part)


def star_rating(stars: int) -> str:
    return "★" * stars + "☆" * (MOST_STARS - stars)


def digest(facts: object, numbers: bytes = b"") -> str:
    """A name for some content that stays the same between runs and versions."""
    import hashlib  # it loads OpenSSL, which the first frame need not wait for

    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode() + numbers).hexdigest()
