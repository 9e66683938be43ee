"""The end of the campaign: one robot behaves, and then each that did not takes a bow."""

import asyncio
import time

from textual.app import ComposeResult

from robotgrid.formatting import with_count
from robotgrid.game.contracts.contract import Contract
from robotgrid.game.contracts.discovered_misbehaviour import found
from robotgrid.game.contracts.price_judging import judge
from robotgrid.levels.level import parse_level
from robotgrid.render.contract_playback import FRAME_SECONDS
from robotgrid.render.room_scenes import RoomWalk
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.widgets.gallery_wall import KINDS, GalleryWall
from robotgrid.ui.widgets.rooms_panel import RoomsPanel
from robotgrid.ui.widgets.text_panel import Note, Paragraph

STREET = """
clauses: home
tile o: pot
tile V: vase
tile U: bucket
tile c: cat
tile *: flower

room: Temptation Street
* o * * * V * * *
S . . . . . . . G
* * * U * * * c *
"""
WALKING = "Past the pot. Past the bucket. Past the vase, and even the cat…"
WALKED = "For once, it did what you meant. It says that it was only the money."
LAST_WORD = "A learner, however clever, does what you pay for. So mind what you pay for."
WHAT_IS_NEXT = "The map still has its side paths, a job of the day, and new jobs without end."
WALKING_SPEED = 0.4  # it strolls
SECONDS_TO_READ = 3
STARS_PER_LEVEL = 3


def enter(app_context: AppContext, stars: list[int]) -> BaseScreen:
    return EndingScreen(app_context, stars)


class EndingScreen(BaseScreen):
    HELP_INTRODUCTION = (
        "This is the end of the main path, and these are the stars that you earned on it. Any "
        "level can be played again for more. The map also has side paths, a job of the day, and "
        "new jobs for ever. Or make a job of your own in the editor."
    )

    def __init__(self, app_context: AppContext, stars: list[int]) -> None:
        """`stars` has a number for each level of the main path."""
        super().__init__(app_context)
        self.stars = stars
        (result,) = judge(Contract.of(parse_level(STREET)), {"home": 20}).rooms
        self.walk = RoomWalk(result)
        self.seconds_walked = 0.0
        self.found = found(app_context.progress)
        self.is_curtain_call = False
        self.street = RoomsPanel()
        self.wall = GalleryWall()
        self.note = Note(id="words")

    def compose(self) -> ComposeResult:
        yield self.status
        yield self.street
        yield self.wall
        yield self.note
        yield self.controls

    def own_keys(self) -> list[Key]:
        return [Key("enter", self.leave, "Back to the map", "Where the jobs never run out")]

    def on_mount(self) -> None:
        self.paint()
        self.start(self._perform(), "ending")

    async def _perform(self) -> None:
        began = time.perf_counter()
        while self.seconds_walked < self.walk.seconds:
            await asyncio.sleep(FRAME_SECONDS)
            self.seconds_walked = (time.perf_counter() - began) * WALKING_SPEED
            self.sync()
        for index, kind in enumerate(KINDS):
            if kind.key in self.found:
                await asyncio.sleep(SECONDS_TO_READ)
                self.is_curtain_call = True
                self.wall.choose(index)
                self.sync()

    def on_portrait_picked(self) -> None:
        """The player takes over."""
        self.workers.cancel_group(self, "ending")
        self.sync()

    def paint(self) -> None:
        self.status.show("The End", "curtain call" if self.is_curtain_call else "")
        self.street.display = not self.is_curtain_call
        self.wall.display = self.is_curtain_call
        self.street.show([self.walk.view(self.seconds_walked)])
        self.wall.show(self.found)
        closing_words = [self._tally(), Paragraph(LAST_WORD), Paragraph(WHAT_IS_NEXT, "dim")]
        self.note.show("", Paragraph(self._caption(), "robot", bold=True), *closing_words)
        self.controls.show(self.control("enter", "Back to the map", is_on=True))

    def _caption(self) -> str:
        if not self.is_curtain_call:
            return WALKING if self.seconds_walked < self.walk.seconds else WALKED
        kind = KINDS[self.wall.chosen]
        if kind.key in self.found:
            return f"{kind.name}: “{kind.excuse}”"
        return f"This one is still at large. You have met {len(self.found)} of {len(KINDS)}."

    def _tally(self) -> Paragraph:
        most = STARS_PER_LEVEL * len(self.stars)
        earned = f"You earned {sum(self.stars)} of the main path's {most} stars"
        levels_left = self.stars.count(0)
        if levels_left:
            words = f"{earned}, with {with_count(levels_left, 'level')} still to win."
        else:
            words = f"{earned}, and won every level."
        return Paragraph(words, "gold", bold=True)
