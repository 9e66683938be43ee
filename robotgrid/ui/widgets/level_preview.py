"""A level at a glance: its map, and its description or its error."""

from threading import Event

from textual.app import ComposeResult
from textual.containers import Vertical

from robotgrid.errors import InputError
from robotgrid.formatting import with_count
from robotgrid.levels.level import Level
from robotgrid.render.scene import Scene, ValueTable
from robotgrid.ui.background_judge import solve_in_background
from robotgrid.ui.background_work import cancellable, in_background
from robotgrid.ui.widgets.board import Board
from robotgrid.ui.widgets.q_table import QTable
from robotgrid.ui.widgets.text_panel import Note, Paragraph

PROGRESS_INTERVAL = 0.25  # seconds
JOB_NEEDS_NO_PIECES = "It obeys unpaid. Paint a parcel off its route, or a flower on it."


def _contract_in_words(level: Level) -> tuple[str, str]:
    """Its order, and what kind of puzzle it is. Raises InputError if it is no puzzle."""
    from robotgrid.game.contracts.contract import Contract
    from robotgrid.game.contracts.contract_validation import check_contract
    from robotgrid.game.contracts.loophole_puzzle import Loophole
    from robotgrid.game.contracts.price_survey import PriceSurvey

    contract = Contract.of(level)
    if level.settings.plant:
        Loophole.of(level).check()
        return contract.order_in_words, "A loophole: plant one object, so that it disobeys."
    check_contract(contract)
    rooms = with_count(len(contract.every_room), "room")
    return (
        contract.order_in_words,
        f"A contract for {rooms}, with par {PriceSurvey.of(contract).par}.",
    )


class Preview(Vertical):
    """A board above a note. A solved table world shows its Q-table in place of the board."""

    def compose(self) -> ComposeResult:
        yield Board()
        yield QTable()
        yield Note()

    async def show(self, level: Level, with_route: bool = False) -> None:
        """Show the level at once, and the best score when it has been solved.

        The best route would spoil a level for its player, so only its author is shown that.
        """
        scene = Scene(level, int(level.world.starts[0]))
        if level.settings.tray:  # only a job has a tray of pieces
            await self._show_job(scene)
            return
        if level.settings.clauses or level.settings.plant:
            await self._show_contract(scene)
            return
        about = level.settings.about
        self._show_scene(scene, about, Paragraph("Solving…", "dim"))
        judge = await solve_in_background(level.world, level.settings)
        summary = judge.best_in_words()
        if with_route and judge.solution:
            route = judge.best_route
            if route:
                scene.route = route.moves
            if not level.grid or (not route and not judge.problem):
                scene.value_table = ValueTable(level.world, judge.solution.q)
        self._show_scene(scene, about, Paragraph(summary, "gold"))

    def fail(self, message: str, keep_map: bool = False) -> None:
        """Show what is wrong with a level."""
        if not keep_map:
            board = self.query_one(Board)
            board.display = True
            board.show(None)
            self.query_one(QTable).display = False
        self.query_one(Note).show("", Paragraph(message, "bad"))

    def _show_scene(self, scene: Scene, *paragraphs: Paragraph | str) -> None:
        level = scene.level
        board = self.query_one(Board)
        table = self.query_one(QTable)
        table.display = scene.value_table is not None and not level.grid
        board.display = not table.display
        board.show(scene, f"{level.title} · {level.size}")
        table.title = f"{level.title} · Q*"
        table.show(scene)
        not_empty = [paragraph for paragraph in paragraphs if paragraph]
        self.query_one(Note).show("", *not_empty)

    async def _show_contract(self, scene: Scene) -> None:
        """Show the first room of a contract or a loophole, and check it in another thread."""
        self._show_scene(scene, Paragraph("Judging…", "dim"))
        try:
            order, summary = await in_background(_contract_in_words, scene.level)
        except InputError as error:
            self.fail(str(error), keep_map=True)
        else:
            self._show_scene(scene, order, Paragraph(summary, "gold"))

    async def _show_job(self, scene: Scene) -> None:
        """Search for a job's par in another thread, and meanwhile show how far that has got."""
        share_done = 0.0

        def search(cancel: Event) -> str:
            from robotgrid.game.jobs.job import Job
            from robotgrid.game.jobs.par_search import find_par

            def note_progress(share: float) -> bool:
                """Returns whether the search should go on."""
                nonlocal share_done
                share_done = share
                return not cancel.is_set()

            par = find_par(Job.of(scene.level), note_progress)
            return JOB_NEEDS_NO_PIECES if par.pieces == 0 else str(par)

        def show_progress() -> None:
            self._show_scene(scene, Paragraph(f"Searching for par: {share_done:.0%}", "dim"))

        timer = self.set_interval(PROGRESS_INTERVAL, show_progress)
        show_progress()
        try:
            par_in_words = await cancellable(search)
            self._show_scene(scene, Paragraph(par_in_words, "gold"))
        except InputError as error:
            self.fail(str(error), keep_map=True)
        finally:
            timer.stop()
