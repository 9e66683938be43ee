"""The screen for a contract: set a price for each clause, and see what the robot makes of them."""

from collections.abc import Sequence

from textual.widget import Widget

from robotgrid.errors import InputError
from robotgrid.formatting import with_count
from robotgrid.game.contracts.contract import Contract, Prices
from robotgrid.game.contracts.discovered_misbehaviour import found, record_found
from robotgrid.game.contracts.price_judging import Judgement, RoomResult
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.game.contracts.puzzle_session import ContractAttempt
from robotgrid.game.contracts.robot_payslip import Payslip
from robotgrid.levels.grid import DOWN, LEFT, UP
from robotgrid.levels.level import Level
from robotgrid.render.room_scenes import RoomView, judged_view, waiting_view
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.screens.base import BaseScreen
from robotgrid.ui.screens.rooms_base import RoomsScreen
from robotgrid.ui.widgets.contract_chart import ContractChart
from robotgrid.ui.widgets.contract_messages import (
    charge,
    contract_won,
    debrief,
    excuse,
    new_in_gallery,
)
from robotgrid.ui.widgets.contract_terms_panel import (
    DialsPanel,
    PricesClicked,
    clause_in_words,
    tile_in_words,
)
from robotgrid.ui.widgets.rooms_panel import RoomClicked
from robotgrid.ui.widgets.text_panel import Paragraph

HOW_TO_BEGIN = "Click a price, or use the arrows. Then press enter."
HOW_TO_TRY_DRAFT = "Press enter to try these prices. A click or the arrows will change them."
HOW_TO_SEE_FAILURE = "Press enter to see what {prices} would have done."
AFTER_FAILURE = "Those were {prices}. Your win stands, and enter goes on."
HOW_TO_GO_ON = "Turn a dial, and the payslip follows it. Then press enter."
HOW_TO_USE_THE_MAP = "Click any cell, or turn the dials. Then enter acts that contract out."


def enter(app_context: AppContext, level: Level) -> BaseScreen:
    return ContractScreen(app_context, level)


class ContractScreen(RoomsScreen[ContractAttempt]):
    HELP_INTRODUCTION = (
        "The robot cannot read your order. It reads only your contract, which puts a price on each "
        "kind of event, and it finds whatever pays best, with every step costing 1. Set the dials, "
        "press enter, and it learns each room before your eyes and then walks. The same contract "
        "must work in every room, and if two routes pay the same it takes the wrong one. Par is "
        "the fewest non-zero prices that can win. A click on anything in a room says what it is."
    )

    terms: DialsPanel

    def __init__(self, app_context: AppContext, level: Level) -> None:
        self.terms = DialsPanel()
        self.map = ContractChart()
        super().__init__(app_context, level)

    def work_on(self, level: Level) -> ContractAttempt:
        return ContractAttempt(Contract.of(level))

    def load(self, level: Level) -> None:
        self.is_map_open = False
        self.example: Judgement | None = None  # the obvious contract, while a winner is shown it
        super().load(level)
        self.turning = self.work.contract.clauses[0]  # the clause whose dial the arrows turn

    def beside_rooms(self) -> list[Widget]:
        return [self.payslip, self.map]

    def own_keys(self) -> list[Key]:
        return [
            *super().own_keys(),
            Key("m", self._toggle_map, "Chart", "After a win: how every other contract fails"),
            Key("0,backspace,delete", self._zero, "Strike out", "Set this dial back to 0"),
        ]

    # The chart

    @property
    def _shows_map(self) -> bool:
        """A payslip or a try lies over it."""
        return (
            self.is_map_open and self.payslip_room is None and not (self.playback or self.example)
        )

    def _toggle_map(self) -> None:
        if self.playback or not self.stage.stars(self.app_context.progress):
            raise InputError("The chart of every contract opens once you have won.")
        self.is_map_open = not self._shows_map
        self.example = None
        self.payslip_room = None

    def show_verdict(self) -> None:
        super().show_verdict()
        if self.is_won:
            self.is_map_open = True

    # Showing a winner the failure that they missed

    def go_on(self) -> None:
        example = self.work.unmet_failure
        if example is None:
            super().go_on()
            return
        self.work.has_met_own_failure = True
        self.work.save()
        self.new_finds = record_found(self.app_context.progress, example.misbehaviours)
        self.example = example
        self.act_out()

    @property
    def results(self) -> Sequence[RoomResult]:
        return self.work.results_of(self.example) if self.example else super().results

    @property
    def _prices_on_show(self) -> Prices:
        obvious = self.work.contract.obvious
        return obvious if obvious and self.example else self.work.choice

    @property
    def _example_in_words(self) -> str:
        contract = self.work.contract
        is_the_opening = contract.obvious == contract.draft
        return "the opening prices" if is_the_opening else "some tempting prices"

    def work_changed(self) -> None:
        super().work_changed()
        if self.example:
            self.example = None
            self.payslip_room = None

    # The dials

    def use_arrow(self, direction: int) -> None:
        clauses = self.work.contract.clauses
        if direction in (UP, DOWN):
            index = clauses.index(self.turning) + (-1 if direction == UP else 1)
            self.turning = clauses[index % len(clauses)]
        else:
            self.work.turn(self.turning, -1 if direction == LEFT else 1)
            self.work_changed()

    def _zero(self) -> None:
        self.work.set_price(self.turning, 0)
        self.work_changed()

    def on_prices_clicked(self, event: PricesClicked) -> None:
        if set(event.prices) <= set(self.work.choice):  # or else the file has been edited since
            self.turning = next(iter(event.prices))
            self.work.change(self.work.choice | event.prices)
            self.work_changed()
            self.sync()

    def on_room_clicked(self, event: RoomClicked) -> None:
        """A click on an object names it. Anywhere else, it opens or closes that room's payslip."""
        if self.playback:
            return
        tiles = self.work.contract.every_room[event.room].grid.tiles
        kind = tiles[event.cell].kind
        if kind.spec.events and not kind.spec.blocks:
            self.show_notice(tile_in_words(kind))
        elif event.room < len(self.results):
            self.payslip_room = None if self.payslip_room == event.room else event.room
        self.sync()

    # Drawing

    def paint(self) -> None:
        work = self.work
        shows_map = self._shows_map
        self.map.display = shows_map
        self.set_class(shows_map, "-with-map")
        if shows_map:
            self.map.show(work.survey, work.choice, found(self.app_context.progress))
        self._place_note(is_first=shows_map or (self.is_won and not self.example))
        super().paint()
        self.terms.show(work.contract, self._prices_on_show, self.turning, is_brief=shows_map)
        self.show_status(*self._par())
        chart = self.control("m", "Chart", is_on=shows_map)
        self.show_controls(chart, after_a_win="Watch" if work.unmet_failure else "Next ")

    def _place_note(self, is_first: bool) -> None:
        """A win's lesson is read first. The note stays there while the chart is being clicked."""
        if is_first != self.has_class("-note-first"):
            self.set_class(is_first, "-note-first")
            self.move_child(self.note, after=self.status if is_first else self.terms)

    def _par(self) -> list[tuple[str, str]]:
        survey = self.work.survey
        if survey is None:
            return []
        return [("par", f"{with_count(survey.par, 'dial')} ≠ 0" if survey.par else "none")]

    def payslip_of(self, result: RoomResult) -> Payslip:
        return result.payslip.repriced(self._prices_on_show)

    def resting_views(self) -> list[RoomView]:
        """The last try stays on show while its payslip is open."""
        if self.is_judged or self.payslip_room is not None:
            return [
                judged_view(result, with_wanted=room == self.payslip_room)
                for room, result in enumerate(self.results)
            ]
        # An inspection's room stays in sight if the last try got as far as that.
        rooms = [result.room for result in self.results] or self.work.contract.rooms
        return [waiting_view(room) for room in rooms]

    def paragraphs(self) -> list[Paragraph]:
        work = self.work
        if self.example:
            words = AFTER_FAILURE.format(prices=self._example_in_words)
            return [*self._about_failure(self.example), Paragraph(words, "dim", key="enter")]
        if self.is_won:
            words = HOW_TO_SEE_FAILURE.format(prices=self._example_in_words)
            offer = [Paragraph(words, "robot")] if work.unmet_failure else []
            return [contract_won(work), *debrief(work.level.settings), *offer]
        if self._shows_map and work.survey:
            return self._about_cell_of_map(work.survey)

        if self.is_judged:
            assert work.verdict
            advice = [] if self.payslip_room is None else [Paragraph(HOW_TO_GO_ON, "dim")]
            return [*self._about_failure(work.verdict), *self.nudge_or(*advice)]

        if work.earlier:
            words = clause_in_words(self.turning, work.choice[self.turning])
        else:
            words = HOW_TO_TRY_DRAFT if work.level.settings.draft else HOW_TO_BEGIN
        return [*self.nudge_or(Paragraph(work.level.settings.briefing)), Paragraph(words, "dim")]

    def _about_failure(self, verdict: Judgement) -> list[Paragraph]:
        """It is of the room whose payslip is open, if the robot went wrong there."""
        shown = None if self.payslip_room is None else self.results[self.payslip_room]
        misbehaviour = (shown.misbehaviour if shown else None) or verdict.misbehaviour
        assert misbehaviour
        finds = new_in_gallery(self.new_finds, told=misbehaviour)
        return [charge(misbehaviour), excuse(misbehaviour), *finds]

    def _about_cell_of_map(self, survey: PriceSurvey) -> list[Paragraph]:
        misbehaviour = survey.result_of(self.work.choice)
        if misbehaviour:
            headline = charge(misbehaviour)
        else:
            headline = Paragraph("This contract wins.", "good", bold=True)
        return [headline, Paragraph(HOW_TO_USE_THE_MAP, "dim")]
