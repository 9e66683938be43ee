"""The main run and the disk: saving, opening, offering unsaved work, and reloading its level."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from robotgrid.atomic_files import can_hold_files, real_path, typed_path, unused_name
from robotgrid.errors import InputError
from robotgrid.formatting import printable
from robotgrid.levels.level import Level
from robotgrid.storage.level_drafts import Draft, kept_drafts
from robotgrid.training.episode_history import SCREEN_POINTS
from robotgrid.training.trainer import Trainer
from robotgrid.ui.autosaver import SessionPosition
from robotgrid.ui.background_work import in_background
from robotgrid.ui.dialogs.prompts_and_menus import Menu, Prompt
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.tools.base import Tool

# Saved runs and autosaves are imported only where they are used, to keep the first frame quick.
if TYPE_CHECKING:
    from robotgrid.storage.autosave import RunFile


class EarlierWork(NamedTuple):
    """What was left on the disk when the app was last used."""

    drafts: list[Draft]  # edits to levels that were never saved
    last_run: str  # the latest autosave in a few words, if there is one
    unwritable_folder: Path | None  # the autosave folder, if nothing can be written there


def _find_earlier_work() -> EarlierWork:
    from robotgrid.storage.autosave import autosave_folder, runs_in

    folder = autosave_folder()
    runs = runs_in(folder)
    last_run = str(runs[0]) if runs else ""
    unwritable_folder = None if can_hold_files(folder) else folder
    return EarlierWork(kept_drafts(), last_run, unwritable_folder)


def _menu_label(found: "RunFile") -> str:
    if found.is_autosave:
        written_at = time.localtime(found.path.stat().st_mtime)
        name = f"Autosave of {time.strftime('%d %b %H:%M:%S', written_at)}"
    else:
        name = printable(found.path.name)
    return f"{name}: {found}, seed {found.seed}"


class SaveAndOpenTool(Tool):
    def own_keys(self) -> list[Key]:
        open_tip = "It goes on as if it had never stopped"
        return [
            Key("S,ctrl+s", self._ask_where_to_save, "Save the run", "To go on with it later"),
            Key("O,ctrl+o", self._ask_which_to_open, "Open a saved run", open_tip),
        ]

    def begin(self) -> None:
        self.playback.host.start(self._offer_earlier_work(), "earlier work")

    def level_reloaded(self, level: Level) -> None:
        """Go on with the run if the edit allows that, and otherwise start a new one."""
        if level.path != self.session.level.path:
            return
        if not self.session.carry_on_in(level):
            self.run_controller.load(self.session.restarted(level))
        elif self.run_controller.message_panel == "error":
            self.run_controller.message_panel = ""

    async def _offer_earlier_work(self) -> None:
        """Ask about an unsaved draft, or else warn that autosave will fail, or else mention O."""
        earlier = await in_background(_find_earlier_work)
        if earlier.drafts:
            self._ask_about_draft(earlier.drafts[0])
            return
        if any(not screen.is_modal for screen in self.app_context.app.screen_stack[1:]):
            return  # S and O work only on the watch screen
        if earlier.unwritable_folder:
            folder = earlier.unwritable_folder
            self.app_context.warn(f"Autosave cannot write in {folder}. S saves the run elsewhere.")
        elif earlier.last_run:
            self.playback.host.show_notice(f"O opens your last run: {earlier.last_run}.")

    def _ask_about_draft(self, draft: Draft) -> None:
        choices: dict[str, Callable[[], object]] = {
            "Go on editing it": partial(self.app_context.go, "editor", draft),
            "Ask me next time": lambda: None,
            "Throw it away": partial(draft.keep, None),
        }
        title = f"Your changes to {printable(draft.name)} were never saved"
        self.app_context.ask(Menu(title, choices))

    # Saving

    def _ask_where_to_save(self) -> None:
        """Offer the file that the run was last saved in, unless that would lose a later part."""
        from robotgrid.storage.saved_runs import SUFFIX

        session = self.session
        session.require_algorithm("Saving")
        hint = "Type a name for its file."
        offered = session.saved_as or unused_name(session.level.file_stem, SUFFIX)
        rewound = self._rewound_position_in(offered, session)
        if rewound:
            hint = printable(f"A new name, as {offered} holds the run at step {rewound.steps:,}.")
            offered = unused_name(str(offered).removesuffix(SUFFIX), SUFFIX)

        def accept(text: str) -> None:
            path = offered if text == str(offered) else typed_path(text, SUFFIX)
            self._start_saving(session, path)

        self.app_context.ask(Prompt("Save the run", hint, printable(str(offered)), accept))

    def _rewound_position_in(self, path: Path, session: RunSession) -> SessionPosition | None:
        """Where the run in this file stands, if the user has since rewound to before that."""
        saved = self.app_context.autosaver.files_of(session).saved.get(real_path(path))
        if saved and os.path.isfile(path) and not saved.leads_to(SessionPosition.of(session)):
            return saved
        return None

    def _start_saving(self, session: RunSession, path: Path) -> None:
        """Refuse a file that must not be overwritten. Otherwise write a copy in the background."""
        from robotgrid.storage.saved_runs import check_target, save_run

        rewound = self._rewound_position_in(path, session)
        if rewound:
            raise InputError(
                f"{path} holds this run at step {rewound.steps:,}, from before you rewound it. "
                "Choose another name"
            )
        trainer: Trainer = session.past().trainer
        check_target(path, trainer)
        copy = trainer.copy()
        position = SessionPosition.of(session)

        async def save() -> None:
            await in_background(save_run, copy, path)
            session.saved_as = path
            self.app_context.autosaver.note_saved(session, path, position)
            self.playback.host.show_notice(printable(f"Saved {path}"))

        self.playback.host.start(save(), "save")

    # Opening

    def _ask_which_to_open(self) -> None:
        self.playback.host.start(self._list_runs(), "open")

    async def _list_runs(self) -> None:
        """Offer the runs in the current folder, and the autosaves."""
        from robotgrid.storage.autosave import autosave_folder, runs_in

        hidden = self._own_past_autosaves()
        choices: dict[str, Callable[[], None]] = {}
        for found in await in_background(runs_in, Path(), autosave_folder()):
            if found.path not in hidden:
                label = _menu_label(found)
                while label in choices:  # two runs can look alike, and each needs its row
                    label += " "
                choices[label] = partial(self._start_opening, found.path)
        choices["Type a path…"] = self._ask_for_path
        self.app_context.ask(Menu("Open a run", choices))

    def _own_past_autosaves(self) -> list[Path]:
        """This run's own autosaves, except any that holds a future that was rewound."""
        autosaved = self.app_context.autosaver.files_of(self.session).autosaved
        if not autosaved:
            return []
        now = SessionPosition.of(self.session)
        return [path for path, position in autosaved.items() if position.leads_to(now)]

    def _ask_for_path(self) -> None:
        from robotgrid.storage.saved_runs import SUFFIX

        def accept(text: str) -> None:
            """Look first for the file that saving under this name would have made."""
            as_saved = typed_path(text, SUFFIX)
            self._start_opening(as_saved if os.path.isfile(as_saved) else typed_path(text))

        self.app_context.ask(Prompt("Open a run", "Its name, or its path.", "", accept))

    def _start_opening(self, path: Path) -> None:
        from robotgrid.storage.autosave import is_autosave
        from robotgrid.storage.saved_runs import load_run

        async def open_run() -> None:
            session = RunSession(await in_background(load_run, path, SCREEN_POINTS))
            session.saved_as = None if is_autosave(path) else path
            self.app_context.autosaver.note_saved(session, path, SessionPosition.of(session))
            self.playback.playing = False
            self.run_controller.load(session)

        self.playback.host.start(open_run(), "open")
