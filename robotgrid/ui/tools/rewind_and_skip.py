"""Moving a run forwards and backwards by more than a step."""

import time
from collections.abc import Callable, Iterator
from functools import partial

from robotgrid.game.run_commentary import CRASHES
from robotgrid.mdp.world import MoveKind
from robotgrid.settings import SETTING_SPECS
from robotgrid.training.run import FOREVER
from robotgrid.ui.background_work import drain
from robotgrid.ui.dialogs.prompts_and_menus import Menu, Prompt
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.tools.base import Tool

QUICK_SEEK_SECONDS = 0.06  # a longer seek goes on as an activity, and shows its progress


class SeekTool(Tool):
    def own_keys(self) -> list[Key]:
        greedy_tip = "Follow the table, with no exploring or learning"
        return [
            Key("g", self._toggle_greedy_run, "Greedy run", greedy_tip),
            Key("e", self._finish_episode, "Finish the episode", "Run to its end, and pause"),
            Key("b", self._step_back, "Step back", "Undo the last step, exactly"),
            Key("B", self._episode_back, "Episode back", "Rewind to the end of the episode before"),
            Key(
                "j", self._ask_for_episode, "Jump to an episode", "Rewind or run on to any episode"
            ),
            Key(
                "u", self._ask_until_when, "Run until", "The next goal, crash or change of verdict"
            ),
        ]

    def _toggle_greedy_run(self) -> None:
        if self.session.demo and self.playback.is_busy:
            self.session.demo = None
            self.playback.pause()
        else:
            self.playback.start_activity("", self.run_controller.show_route())

    def _finish_episode(self) -> None:
        run = self.session.run
        self.playback.stride.steps = run.safe_batch_steps
        finishing = self.run_controller.fast_forward(run.position.episodes + 1)
        self.playback.start_activity("finishing", finishing)

    def _ask_until_when(self) -> None:
        """Offer to run until a goal or a crash, where the world has any, or until a new verdict."""
        run = self.session.run
        goal_label = "the next goal" if run.position.goals else "the first goal"
        choices: dict[str, Callable[[], None]] = {}
        for label, kinds in ((goal_label, (MoveKind.GOAL,)), ("the next crash", CRASHES)):
            if any((run.world.move_kind == kind).any() for kind in kinds):
                choices[label] = partial(self._run_until_move, *kinds)
        choices["the verdict changes"] = self._run_until_new_verdict
        self.app_context.ask(Menu("Run until", choices))

    def _run_until_move(self, *kinds: MoveKind) -> None:
        running = self.run_controller.fast_forward(stop_on=kinds)
        self.playback.start_activity("running until", running)

    def _run_until_new_verdict(self) -> None:
        async def running() -> None:
            background_judge = self.session.background_judge
            first = await background_judge.fresh()
            while (await background_judge.fresh()).kind == first.kind:
                await self.run_controller.fast_forward(self.session.run.next_snapshot)

        self.playback.start_activity("running until", running())

    def _step_back(self) -> None:
        self._seek(step=max(0, self.session.run.position.steps - 1))

    def _episode_back(self) -> None:
        """Go to the end of the last finished episode or, if that is now, of the one before it."""
        position = self.session.run.position
        is_between_episodes = position.length == 0
        episode = position.episodes - 1 if is_between_episodes else position.episodes
        self._seek(episode=max(0, episode))

    def _ask_for_episode(self) -> None:
        def jump(text: str) -> None:
            self._seek(episode=SETTING_SPECS["episodes"].read(text))

        self.session.past()  # if the run cannot be rewound, this says so before the question
        done = self.session.run.position.episodes
        hint = f"Go to the end of which episode? {done:,} are done."
        self.app_context.ask(Prompt("Jump", hint, "", jump))

    def _seek(self, step: int = FOREVER, episode: int = FOREVER) -> None:
        """Go back or on to a step, or to the end of an episode.

        The Timeline gets there by replaying from a copy of the run. It is a generator, which does
        a little of that work for each share that it yields. Most seeks are over at once.
        """
        replay = self.session.past().seek(step, episode)
        self.session.clear_overlays()
        self.playback.pause()
        began = time.perf_counter()
        for _ in replay:
            if time.perf_counter() - began > QUICK_SEEK_SECONDS:
                self.playback.start_activity("replaying", self._finish_seeking(replay))
                break
        self.session.background_judge.request_verdict()

    async def _finish_seeking(self, replay: Iterator[float]) -> None:
        def show_progress(share_done: float) -> None:
            self.playback.activity = f"replaying {share_done:.0%}"
            self.playback.is_stale = True

        await drain(replay, show_progress)
        self.session.background_judge.request_verdict()
