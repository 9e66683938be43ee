"""Draws the README's pictures from the real app: python -m tests.picture"""

import asyncio
import os
import tempfile
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from tests.helpers import ROOT
from tests.snapshots import clock
from tests.snapshots.user import at_the_app
from tests.ui.driving import opened

COLUMNS, ROWS, WIDTH, HEIGHT = 120, 40, 10, 20
# Fonts leave seams between block characters, so these are drawn as rectangles: top and bottom.
BLOCKS = {block: (1 - eighths / 8, 1) for eighths, block in enumerate("▁▂▃▄▅▆▇█", 1)} | {
    "▀": (0, 0.5)
}

# The GIF shows the obvious try at each of these contracts: any keys that set its dials.
FAILURES = {
    "job-security": "",
    "see-no-evil": "",
    "the-off-switch": "",
}
GIF_SIZE = (92, 30)
FRAME_SECONDS = 0.08
LEARNING_SPEED = 3  # the GIF hurries through the learning
SECONDS_TO_READ_ORDER = 2
SECONDS_TO_READ_PAYSLIP = 4


@cache
def draw_letter(letter, ink, paper, is_bold):
    image = Image.new("RGB", (WIDTH, HEIGHT), paper)
    pen = ImageDraw.Draw(image)
    if letter in BLOCKS:
        top, bottom = (share * HEIGHT for share in BLOCKS[letter])
        pen.rectangle((0, top, WIDTH, bottom - 1), ink)
    else:
        font = ImageFont.truetype(f"DejaVuSansMono{'-Bold' if is_bold else ''}.ttf", 16)
        pen.text((0, 0), letter, ink, font)
    return image


def draw(strips):
    image = Image.new("RGB", (strips[0].cell_length * WIDTH, len(strips) * HEIGHT))
    for row, strip in enumerate(strips):
        letters = [(letter, segment.style) for segment in strip for letter in segment.text]
        for column, (letter, style) in enumerate(letters):
            colours = [
                (c or style.bgcolor).get_truecolor().hex for c in (style.color, style.bgcolor)
            ]
            ink, paper = colours[::-1] if style.reverse else colours
            drawn = draw_letter(letter, ink, paper, bool(style.bold))
            image.paste(drawn, (column * WIDTH, row * HEIGHT))
    return image


async def shoot(app, name):
    await asyncio.sleep(1)  # until the sprites are at rest
    draw(app.app.screen._compositor.render_strips()).save(ROOT / "docs" / name, optimize=True)


async def draw_watch_screen():
    async with opened(size=(COLUMNS, ROWS)) as app:
        await app.press("j", *"260", "enter")
        await app.until(lambda: app.run.position.episodes == 260)
        await app.press(*"nnnn")
        await app.see("optimal by")
        await shoot(app, "screen.png")


def film_failure(contract, keys):
    """Yield each frame with its seconds, from the setting of the dials to the payslip."""
    with at_the_app(size=GIF_SIZE) as user:
        user.start_task(contract)
        for key in keys.split():
            yield draw(user.lines()), 0.25
            user.move(key)
        yield draw(user.lines()), SECONDS_TO_READ_ORDER
        user.confirm()
        while "Payslip:" not in (text := "".join(line.text for line in user.lines())):
            yield draw(user.lines()), FRAME_SECONDS
            is_walking = "walking" in text
            user.wait(FRAME_SECONDS * (1 if is_walking else LEARNING_SPEED))
        user.wait()
        yield draw(user.lines()), SECONDS_TO_READ_PAYSLIP


def draw_game():
    clock.LEAST_JUMP = 0.005  # so that the pretend clock skips no frame of an animation
    film = [frame for failure in FAILURES.items() for frame in film_failure(*failure)]
    images = [image for image, _ in film]
    # With one palette for all, a frame need store only what has changed since the last.
    sample = Image.new("RGB", (images[0].width, images[0].height * len(images[::8])))
    for number, image in enumerate(images[::8]):
        sample.paste(image, (0, number * image.height))
    palette = sample.quantize(255, Image.Quantize.MEDIANCUT)
    first, *rest = (image.quantize(palette=palette, dither=Image.Dither.NONE) for image in images)
    milliseconds = [round(1000 * seconds) for _, seconds in film]
    first.save(
        ROOT / "docs/game.gif", save_all=True, append_images=rest, duration=milliseconds, loop=0
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ROBOTGRID_DATA"]:
        asyncio.run(draw_watch_screen())
        draw_game()
