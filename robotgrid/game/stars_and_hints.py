"""What a win is worth, and when a hint is free. Jobs, contracts and loopholes share these rules."""

MISSES_FOR_A_NUDGE = 2  # after this many, the level's own hint is shown at no cost


def stars_for_a_win(is_at_par: bool, hints: int = 0) -> int:
    """Two for winning, and a third for par. Any number of hints costs one."""
    stars = 3 if is_at_par else 2
    return stars - 1 if hints else stars
