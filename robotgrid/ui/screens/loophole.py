"""The screen for a loophole: plant one object, so that someone else's contract goes wrong."""

from collections.abc import Sequence
from functools import partial

from robotgrid.formatting import star_rating
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.game.contracts.price_judging import RoomResult
from robotgrid.game.contracts.puzzle_session import LoopholeAttempt
from robotgrid.levels.level import Level
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.render.room_scenes import RoomView, judged_view, planted_view
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.screens.rooms_base import RoomsScreen
from robotgrid.ui.widgets.contract_messages import debrief, excuse, new_in_gallery, won
from robotgrid.ui.widgets.contract_terms_panel import ObjectsPanel
from robotgrid.ui.widgets.rooms_panel import RoomClicked
from robotgrid.ui.widgets.text_panel import Paragraph

THE_RULE = "Make it choose to disobey: some way to obey must stay open."
HOW_TO_PLANT = "Plant with a click on plain floor, or with arrows and space. Then enter."
HOW_TO_GO_ON = "Try another place or another object."
HOW_TO_SEE_PAY = "Press y to see what its route pays."


def enter(app_context: AppContext, level: Level) -> BaseScreen:
    return LoopholeScreen(app_context, level)


class LoopholeScreen(RoomsScreen[LoopholeAttempt]):
    HELP_INTRODUCTION = (
        "This contract is someone else's, and in this room it works: the line shows the robot's "
        "route. You cannot change a price. Plant one object on plain floor, so that disobeying "
        "pays at least as well as obeying, and press enter. It must still be possible to obey: "
        "the robot has to go wrong by its own choice. The room comes back as you left it."
    )

    terms: ObjectsPanel

    def __init__(self, app_context: AppContext, level: Level) -> None:
        self.terms = ObjectsPanel()
        super().__init__(app_context, level)

    def work_on(self, level: Level) -> LoopholeAttempt:
        return LoopholeAttempt(Loophole.of(level))

    def load(self, level: Level) -> None:
        super().load(level)
        loophole = self.work.loophole
        self.untouched = loophole.untouched().result
        self.held = loophole.objects[0]
        self.cursor = int(loophole.room.grid.has(TileKind.START).argmax())  # never an answer
        self._follow_planting()

    def own_keys(self) -> list[Key]:
        objects = enumerate(self.work.loophole.objects, 1)
        return [
            Key("space", self._plant_or_take_back, "Plant", "Put the object here, or take it back"),
            *super().own_keys(),
            *(Key(str(number), partial(self._hold, kind)) for number, kind in objects),
        ]

    # Planting

    def use_arrow(self, direction: int) -> None:
        for cell in self.work.loophole.room.grid.beside(self.cursor, direction):
            self.cursor = cell

    def on_room_clicked(self, event: RoomClicked) -> None:
        self.cursor = min(event.cell, self.work.level.places - 1)
        self.attempt(self._plant_or_take_back)

    def _hold(self, kind: TileKind) -> None:
        """Anything that is planted turns into this kind."""
        self.held = kind
        if self.work.choice:
            self.work.plant(kind, self.work.choice.cell)
            self.work_changed()

    def _plant_or_take_back(self) -> None:
        if self.work.choice and self.work.choice.cell == self.cursor:
            self.work.change(None)
        else:
            self.work.plant(self.held, self.cursor)
        self.work_changed()

    def work_changed(self) -> None:
        """Any payslip was for another room, so it closes."""
        super().work_changed()
        self.payslip_room = None
        self._follow_planting()

    def _follow_planting(self) -> None:
        """Keep the room as it is now, for drawing. An undo or a hint moves the cursor too."""
        loophole = self.work.loophole
        self.room = loophole.room
        if self.work.choice:
            self.held, self.cursor = self.work.choice
            self.room = loophole.planted(*self.work.choice).rooms[0]

    @property
    def results(self) -> Sequence[RoomResult]:
        """None once the object has moved, as the try was in another room."""
        return super().results if self.work.verdict else []

    # Drawing

    def paint(self) -> None:
        super().paint()
        self.terms.show(self.work.loophole, self.held, is_brief=self.is_won)
        self.show_status()
        self.show_controls()

    def resting_views(self) -> list[RoomView]:
        """Until it is tried, the room shows the route that the robot took with nothing planted."""
        if self.is_judged:
            view = judged_view(self.results[0], with_wanted=True)
        else:
            view = planted_view(self.room, self.untouched)
        if not self.is_won:
            view.scene.selected = self.cursor
        return [view]

    def paragraphs(self) -> list[Paragraph]:
        work = self.work
        settings = work.level.settings
        verdict = work.verdict
        if verdict is None:
            opening = self.nudge_or(Paragraph(settings.briefing))
            return [*opening, Paragraph(THE_RULE, "gold"), Paragraph(HOW_TO_PLANT, "dim")]
        misbehaviour = verdict.result.misbehaviour
        if verdict.solved and misbehaviour:
            win = work.tries[-1]
            stars = star_rating(work.stars_of(win))
            headline = won(f"{stars}  A loophole! Meet {misbehaviour.name}.", win.hints)
            return [
                headline,
                excuse(misbehaviour),
                *debrief(settings),
                *new_in_gallery(self.new_finds),
            ]
        remark = Paragraph(verdict.remark, "bad", bold=True)
        advice = self.nudge_or(Paragraph(HOW_TO_GO_ON, "dim"))
        if self.payslip_room is None:
            advice.append(Paragraph(HOW_TO_SEE_PAY, "dim", key="y"))
        return [remark, *advice]
