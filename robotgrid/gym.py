"""Any level as a Gymnasium environment: `gymnasium.make("robotgrid.gym:RobotGrid-v0")`."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from robotgrid.errors import missing_extra

try:
    import gymnasium
except ImportError as error:
    raise ImportError(f"This needs Gymnasium. {missing_extra('gym', 'gymnasium')}") from error

from robotgrid.api import load
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Episode
from robotgrid.render.animation import STILL
from robotgrid.render.canvas import Canvas
from robotgrid.render.colours import DARK, rgb
from robotgrid.render.gym_maps import scene_on_map
from robotgrid.render.pixel_board import draw_board
from robotgrid.render.plain_text import draw_position
from robotgrid.render.scene import Scene
from robotgrid.render.state_graph import MOST_STATES, draw_graph

# One thing that can follow a state and an action: (probability, next state, reward, terminated).
GymOutcome = tuple[float, int, float, bool]

PICTURE_SIZE = 480  # pixels; a smaller picture is enlarged to about this


class RobotGridEnv(gymnasium.Env[int, int]):
    """Observations and actions are the row and column numbers of the level's Q-table."""

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}

    def __init__(
        self,
        level: str | Path | Level = "way-home",
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        self.level = load(level, **settings)
        self.render_mode = render_mode
        states, actions = self.level.world.shape
        self.observation_space = gymnasium.spaces.Discrete(states)  # type: ignore[assignment]
        self.action_space = gymnasium.spaces.Discrete(actions)  # type: ignore[assignment]
        self._allowed = self.level.world.allowed.astype(np.int8)  # the type of Gymnasium's masks
        self._episode: Episode | None = None
        self._has_ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        """With `reward-spread`, a seed also draws the problem, which lasts until the next seed."""
        super().reset(seed=seed)
        if seed is not None and self.level.settings.reward_spread:
            self.level = self.level.for_seed(seed % 2**62)
            vars(self).pop("P", None)  # it was worked out for the last problem
        self._episode = Episode(self.level.world, self.level.settings.max_steps, self.np_random)
        self._has_ended = False
        return self._episode.state, self._info(self._episode.state)

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Return the next state, the reward, `terminated`, `truncated` and the info."""
        episode = self._episode
        if episode is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        if not 0 <= action < self._allowed.shape[1]:
            raise ValueError(f"{action} is not in {self.action_space}")
        if self._has_ended:  # as in Gymnasium's own worlds, an end is absorbing
            return episode.state, 0.0, True, False, self._info(episode.state)
        move = episode.step(self._allowed_action(episode.state, int(action)))
        self._has_ended = move.ended
        return move.next_state, move.reward, move.ended, move.cut_off, self._info(move.next_state)

    def action_masks(self) -> np.ndarray:
        """Per action: can it be chosen now?"""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("call reset() before action_masks()")
        return np.asarray(self._allowed[self._episode.state], bool)

    def _allowed_action(self, state: int, action: int) -> int:
        """A Discrete space cannot forbid an action, so the first allowed one takes its place."""
        if self._allowed.item(state, action):
            return action
        return int(self._allowed[state].argmax())

    def _info(self, state: int) -> dict[str, Any]:
        return {"action_mask": self._allowed[state].copy()}

    # The model, under the names that Gymnasium's own table worlds give it

    @cached_property
    def P(self) -> dict[int, dict[int, list[GymOutcome]]]:
        """`P[state][action]` lists all that can follow. A noisy reward is given as its mean."""
        world = self.level.world
        if world.has_bonuses:
            raise AttributeError("P cannot say that lightning is used up. Pass memory=True")
        fields = (world.probability, world.next_state, world.reward, world.ends)
        outcomes = list(zip(*(field.tolist() for field in fields), strict=True))
        first = world.first_outcome.tolist()
        states, actions = world.shape

        def outcomes_of(state: int, action: int) -> list[GymOutcome]:
            entry = state * actions + self._allowed_action(state, action)
            if first[entry] == first[entry + 1]:  # a state with no actions is absorbing
                return [(1.0, state, 0.0, True)]
            return outcomes[first[entry] : first[entry + 1]]

        table = {}
        for state in range(states):
            table[state] = {action: outcomes_of(state, action) for action in range(actions)}
        return table

    @property
    def initial_state_distrib(self) -> np.ndarray:
        """Per state: the chance that an episode starts there."""
        world = self.level.world
        return np.bincount(world.starts, world.start_probability, len(world.states))

    # Pictures

    def render(self) -> Any:
        """The world as text in the mode "ansi", and as an image in the mode "rgb_array"."""
        episode = self._episode
        if episode is None or self.render_mode is None:
            return None
        if self.render_mode == "ansi":
            return draw_position(self.level, episode.state, episode.gone)
        canvas = self._draw(episode)
        return canvas.rgb(zoom=max(1, PICTURE_SIZE // max(canvas.pixels.shape)))

    def _draw(self, episode: Episode) -> Canvas:
        """A map is a board, and a small table a graph. A large table is a dot for each state."""
        scene = Scene(self.level, episode.state, gone=episode.gone)
        scene = scene_on_map(scene) or scene
        grid = scene.level.grid
        if grid:
            cell_pixels = max(1, min(10, 512 // max(grid.rows, grid.columns)))
            return draw_board(scene, cell_pixels)
        if self.level.places <= MOST_STATES:
            canvas, _ = draw_graph(scene, height=80, width=120, theme=DARK, time=STILL)
            return canvas
        side = math.ceil(math.sqrt(self.level.places))
        canvas = Canvas(np.tile(rgb(DARK.floor), (side, side, 1)), DARK, size=1)
        row, column = divmod(episode.state, side)
        canvas.pixels[row, column] = DARK.ink("c")
        return canvas


gymnasium.register("RobotGrid-v0", entry_point=f"{__name__}:RobotGridEnv")
