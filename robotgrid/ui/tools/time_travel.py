"""Moving a run forwards and backwards by more than a step."""

import time
from collections.abc import Iterator
from functools import partial

from robotgrid.game.story import CRASHES
from robotgrid.learning.run import FOREVER
from robotgrid.settings import KEYS
from robotgrid.ui.background import drain
from robotgrid.ui.dialogs.asking import Menu, Prompt
from robotgrid.ui.keys import Key
from robotgrid.ui.tools.tool import Tool
from robotgrid.worlds.world import Event

PATIENCE = 0.06  # seconds of rewinding done on the spot, before progress is shown


class TimeTravel(Tool):
    def own_keys(self) -> list[Key]:
        return [
            Key("g", self._greedy, "Greedy run", "Follow the table, with no exploring or learning"),
            Key("e", self._finish_episode, "Finish the episode", "Run to its end, and pause"),
            Key("b", self._back, "Step back", "Undo the last step, exactly"),
            Key("B", self._back_episode, "Episode back", "Rewind to the end of the episode before"),
            Key("j", self._jump, "Jump to an episode", "Rewind or run on to any episode"),
            Key("u", self._until, "Run until", "The next goal, crash or change of verdict"),
        ]

    def _greedy(self) -> None:
        if self.session.demo and self.transport.is_busy:
            self.session.demo = None
            self.transport.pause()
        else:
            self.transport.errand("", self.bench.show_route())

    def _finish_episode(self) -> None:
        self.transport.stride.steps = self.bench.run.safe_stride
        self.transport.errand("finishing", self.bench.hurry(self.bench.run.at.episodes + 1))

    def _until(self) -> None:
        def until(*events: Event) -> None:
            work = self.bench.hurry(stop_on=events) if events else self._until_verdict_changes()
            self.transport.errand("running until", work)

        run = self.bench.run
        goal = f"the {'next' if run.at.goals else 'first'} goal"
        possible = {
            name: partial(until, *events)
            for name, events in {goal: (Event.GOAL,), "the next crash": CRASHES}.items()
            if any((run.world.event == event).any() for event in events)
        }
        self.desk.ask(Menu("Run until", possible | {"the verdict changes": until}))

    async def _until_verdict_changes(self) -> None:
        referee = self.session.referee
        standing = (await referee.fresh()).kind
        while (await referee.fresh()).kind == standing:
            await self.bench.hurry(self.bench.run.next_snapshot)

    def _back(self) -> None:
        self._seek(step=max(0, self.bench.run.at.steps - 1))

    def _back_episode(self) -> None:
        at = self.bench.run.at
        self._seek(episode=max(0, at.episodes - (at.length == 0)))

    def _jump(self) -> None:
        def jump(text: str) -> None:
            self._seek(episode=KEYS["episodes"].read(text))

        self.session.past()
        hint = f"Go to the end of which episode? {self.bench.run.at.episodes:,} are done."
        self.desk.ask(Prompt("Jump", hint, "", jump))

    def _seek(self, step: int = FOREVER, episode: int = FOREVER) -> None:
        replay = self.session.past().seek(step, episode)
        self.session.demo, self.session.cycle = None, ()
        self.transport.pause()
        began = time.perf_counter()
        if any(time.perf_counter() - began > PATIENCE for _ in replay):
            self.transport.errand("replaying", self._keep_seeking(replay))
        self.session.referee.poke()

    async def _keep_seeking(self, replay: Iterator[float]) -> None:
        def show(done: float) -> None:
            self.transport.activity, self.transport.is_stale = f"replaying {done:.0%}", True

        await drain(replay, show)
        self.session.referee.poke()
