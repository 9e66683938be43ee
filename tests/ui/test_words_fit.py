"""Words on an 80 by 24 screen are whole, and appear only where they mean something."""

from tests.ui.driving import opened


async def test_a_fall_from_the_cliff_is_told_in_full():
    async with opened("cliff") as app:
        await app.coach("right")
        await app.see("-100 fell off the cliff")


async def test_the_board_mentions_memory_only_if_there_is_lightning_to_remember():
    async with opened("way-home", (120, 44), memory=True) as app:
        await app.see("remembers bolts")
    async with opened("key-and-door", (120, 44), memory=True) as app:
        await app.see("Q-table")
        assert "remembers" not in app.text
