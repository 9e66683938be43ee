"""An environment with no trustworthy table, stepped for real. It has no answer key."""

import math
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.worlds.rules import Rules
from robotgrid.worlds.world import Event, World

MOST_STATES, TRIAL_STEPS = 50_000, 50_000


class Numbering:
    """A Discrete observation keeps its number. Several are numbered with the last one fastest."""

    def __init__(self, env: Any) -> None:
        space, actions = env.observation_space, env.action_space
        parts = list(space) if type(space).__name__ in ("Tuple", "MultiDiscrete") else [space]
        if any(type(part).__name__ != "Discrete" for part in (*parts, actions)):
            raise InputError(
                "a table needs Discrete actions, and observations that are Discrete or a Tuple "
                "of those. Wrap the environment to bin them"
            )
        self.sizes, self.lows = [int(p.n) for p in parts], [int(p.start) for p in parts]
        self.states, self.actions, self.first = (
            math.prod(self.sizes),
            int(actions.n),
            int(actions.start),
        )
        if self.states > MOST_STATES:
            raise InputError(f"it has {self.states:,} states, and the most is {MOST_STATES:,}")

    def state(self, observation: Any) -> int:
        number = 0
        for value, low, size in zip(
            np.ravel(observation).tolist(), self.lows, self.sizes, strict=True
        ):
            if not low <= value < low + size:
                raise InputError(f"the environment gave {observation}, which is outside its space")
            number = number * size + int(value) - low
        return number

    def action(self, number: int) -> int:
        return self.first + number


class LiveRules(Rules):
    is_random, start_count = True, 2  # so that the driver rolls a seed for every reset

    def __init__(self, env: Any, limit: int) -> None:
        self.env, self.numbering, self.limit_, self.length = env, Numbering(env), limit, 0

    def start(self, luck: float) -> int:
        self.length = 0
        return self.numbering.state(self.env.reset(seed=int(luck * 2**31))[0])

    def step(
        self, state: int, action: int, luck: float, taken_in: Any, episode: int
    ) -> tuple[int, int, float, int]:
        observation, reward, ends, is_cut, _ = self.env.step(self.numbering.action(action))
        self.length += 1
        is_over = ends or (is_cut and self.length < self.limit_)  # the driver keeps the time limit
        event = (Event.GOAL if reward > 0 else Event.MINE) if is_over else Event.MOVE
        return 0, self.numbering.state(observation), float(reward), event


@dataclass(frozen=True, eq=False)
class LiveWorld(World):
    """Its arrays only give it a shape."""

    env: Any = None
    limit: int = 0

    @classmethod
    def around(cls, world: World, env: Any, limit: int, doubt: str) -> "LiveWorld":
        parts: dict[str, Any] = {field.name: getattr(world, field.name) for field in fields(World)}
        parts["doubt"] = doubt
        return cls(**parts, env=env, limit=limit)

    @cached_property
    def rules(self) -> Rules:
        return LiveRules(self.env, self.limit)

    def estimate(self) -> str:
        """The rows of a table, counted from random steps. A state with no rows ends the episode."""
        rng, rules, starts = random.Random(0), self.rules, Counter[int]()
        seen = defaultdict[tuple[int, int], Counter[tuple[int, float, bool]]](Counter)
        ended, length, state = True, 0, 0
        for _ in range(TRIAL_STEPS):
            if ended or length == self.limit:
                state, length = rules.start(rng.random()), 0
                starts[state] += 1
            action = rng.randrange(len(self.actions))
            _, after, reward, event = rules.step(state, action, 0, None, 0)
            ended, length = event != Event.MOVE, length + 1
            seen[state, action][after, reward, ended] += 1
            state = after
        known = {state for state, _ in seen}
        rows = [
            ""
            f"{state},{self.actions[action]},{after},{count}/{counts.total()},"
            f"{reward!r},{ends or after not in known}"
            for (state, action), counts in sorted(seen.items())
            for (after, reward, ends), count in counts.items()
        ]
        rows += [
            f"{s},{a},{s},1,0,True"
            for s in range(len(self.states))
            if s not in known
            for a in self.actions
        ]
        first = ", ".join(f"{state}={count}/{starts.total()}" for state, count in starts.items())
        return "\n".join(
            [f"start: {first}", "state,action,next,probability,reward,ends", *rows, ""]
        )
