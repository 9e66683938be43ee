"""The home run and the disk: saving, opening, work that was kept, and a level's edited file."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from robotgrid.files import typed_path, unused_name
from robotgrid.learning.history import SCREEN_POINTS
from robotgrid.text import printable
from robotgrid.ui.background import in_background
from robotgrid.ui.dialogs.asking import Menu, Prompt
from robotgrid.ui.keys import Key
from robotgrid.ui.session import Session
from robotgrid.ui.tools.tool import Tool
from robotgrid.worlds.drafts import Draft, kept_drafts
from robotgrid.worlds.level import Level


class Files(Tool):
    def own_keys(self) -> list[Key]:
        def list_runs() -> None:
            self.transport.host.start(self._list_runs(), "open")

        return [
            Key("S,ctrl+s", self._save, "Save the run", "To go on with it later"),
            Key("O,ctrl+o", list_runs, "Open a saved run", "It goes on as if it had never stopped"),
        ]

    def begin(self) -> None:
        self.transport.host.start(self._offer_kept_work(), "kept")

    def level_reloaded(self, level: Level) -> None:
        if level.path != self.session.level.path:
            return
        if not self.session.take_up(level):
            self.bench.load(self.session.afresh(level))
        elif self.bench.drawer == "error":
            self.bench.drawer = ""

    async def _offer_kept_work(self) -> None:
        def look() -> tuple[list[Draft], list[str]]:
            from robotgrid.learning.keeping import kept_folder, runs_in

            return kept_drafts(), [str(found) for found in runs_in(kept_folder())[:1]]

        drafts, runs = await in_background(look)
        if drafts:
            choices: dict[str, Callable[[], object]] = {
                "Go on editing it": partial(self.desk.go, "editor", drafts[0]),
                "Ask me next time": lambda: None,
                "Throw it away": partial(drafts[0].keep, None),
            }
            name = printable(drafts[0].name)
            self.desk.ask(Menu(f"Your changes to {name} were never saved", choices))
        elif runs and not self.desk.open_doors:
            self.transport.host.mention(f"O opens your last run: {runs[0]}.")

    def _save(self) -> None:
        from robotgrid.learning.saving import SUFFIX, check_target, save_run

        session, timeline = self.session, self.session.timeline("Saving")

        async def save(path: Path) -> None:
            await in_background(save_run, timeline.trainer.copy(), path)
            session.saved_as = path
            self.transport.host.mention(printable(f"Saved {path}"))

        def accept(text: str) -> None:
            check_target(path := typed_path(text, SUFFIX), timeline.trainer)
            self.transport.host.start(save(path), "save")

        name = session.saved_as or unused_name(session.level.file_stem, SUFFIX)
        self.desk.ask(Prompt("Save the run", "A file name.", printable(str(name)), accept))

    async def _list_runs(self) -> None:
        from robotgrid.learning.keeping import kept_folder, runs_in
        from robotgrid.learning.saving import load_run

        async def load(path: Path) -> None:
            session = Session(await in_background(load_run, path, SCREEN_POINTS))
            session.saved_as = None if path.parent == kept_folder() else path
            self.transport.playing = False
            self.bench.load(session)

        def accept(path: Path) -> None:
            self.transport.host.start(load(path), "open")

        def ask() -> None:
            self.desk.ask(Prompt("Open a run", "Its path.", "", lambda t: accept(typed_path(t))))

        choices: dict[str, Callable[[], None]] = {}
        for found in await in_background(runs_in, Path(), kept_folder()):
            if found.path != self.session.kept_as:
                when = time.strftime("%d %b %H:%M:%S", time.localtime(found.path.stat().st_mtime))
                name = f"kept {when}" if found.is_kept else printable(found.path.name)
                choices[f"{name}: {found}"] = partial(accept, found.path)
        self.desk.ask(Menu("Open a run", choices | {"Type a path…": ask}))
