"""Filling numba's cache from another process, as compiling in the app would hold up its screen.

The machine code depends only on the kind of learner and the kind of world. So the other process is
sent a short recipe, makes a tiny run of the same kind, and compiles that.
"""

import json
import sys
from subprocess import Popen
from typing import Any

from robotgrid.levels.level import parse_level
from robotgrid.processes import start_module
from robotgrid.students.agents.loading import load_agent, register_agent
from robotgrid.training.run import Run
from robotgrid.training.trainer import Trainer

COMPILED_SETTINGS = ("algorithm", "exploration", "planning", "reward-noise")


def recipe_of(run: Run) -> dict[str, Any]:
    """All that the machine code depends on."""
    source = run.learner.algorithm.source
    return {
        "agent": source if isinstance(source, str) else None,
        "settings": {name: run.settings[name] for name in COMPILED_SETTINGS},
        "has_model": hasattr(run.learner, "model"),
        "actions": len(run.world.actions),
        "is_random": run.world.is_random,
        "has_bonuses": run.world.has_bonuses,
        "chances_vary": run.driver_parts(is_compiled=True).simulator.chances_vary,
    }


def _tiny_map(recipe: dict[str, Any]) -> str:
    slip = 0.5 if recipe["is_random"] else 0
    portal = "P" if recipe["chances_vary"] else ""  # nothing slips there
    return f"slip: {slip}\ntile P: portal 0,0\nSLG{portal}"


def _tiny_table(recipe: dict[str, Any]) -> str:
    outcomes = 2 if recipe["is_random"] else 1
    rows = ["state,action,next,probability,reward"]
    for action in range(recipe["actions"]):
        rows += [f"s,a{action},s,1/{outcomes},1"] * outcomes
    if recipe["chances_vary"]:
        rows.append("other,a0,s,1,1")
    return "\n".join(rows)


def tiny_run(recipe: dict[str, Any]) -> Trainer:
    """A tiny run that compiles to the same code."""
    text = _tiny_map(recipe) if recipe["has_bonuses"] else _tiny_table(recipe)
    run = Trainer(parse_level(text, "level", recipe["settings"]), seed=0)
    if recipe["has_model"]:
        run.keep_a_model()
    return run


def compile_in_subprocess(recipe: dict[str, Any]) -> "Popen[bytes]":
    return start_module(__name__, json.dumps(recipe))


if __name__ == "__main__":
    given = json.loads(sys.argv[1])
    if given["agent"]:
        register_agent(given["agent"], load_agent(given["agent"]))
    tiny_run(given).compile()
