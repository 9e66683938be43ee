"""Bugs in a student's agent, which no amount of training mends."""

import numpy as np

from robotgrid.evaluation.diagnosis.remedies import Diagnosis
from robotgrid.formatting import short_number
from robotgrid.mdp.world import World
from robotgrid.students.agents.agent_run import AgentRun
from robotgrid.students.marking.examine_class import sure_faults

FAULTS_OF_CHOOSING = "biased-ties", "never-explores", "wrong-exploration", "ignores-table"


def agent_fault(run: AgentRun, is_learned: bool) -> Diagnosis | None:
    """A way of choosing is only blamed if it did harm. A wrong update always is."""
    # An agent that cannot be copied may share its table with its class's other agents, and then
    # examining a fresh one would disturb this run.
    faults = sure_faults(run.agent_class) if run.can_copy else []
    for fault in faults:
        if is_learned and fault.code in FAULTS_OF_CHOOSING:
            continue
        where = f" Look at {fault.line}" if fault.line else ""
        return Diagnosis(fault.code, fault.message + where)
    return _impossible_values(run)


def _impossible_values(run: AgentRun) -> Diagnosis | None:
    """Is some Q-value far higher, or far lower, than all that the rewards can add up to?"""
    world = run.world
    gamma = max([*run.learner.adapter.declared_anywhere("gamma"), run.settings.gamma])
    largest_initial = abs(run.first_q[world.allowed]).max()
    for sign, comparison in ((1, "more"), (-1, "less")):
        limit = _largest_return(world, gamma, sign)
        values = np.where(world.allowed, sign * run.q, 0)
        # Twice the limit allows for an agent that reports the sum of two tables.
        if values.max() > 2 * (limit + largest_initial) + 1e-6:
            state, action = np.unravel_index(values.argmax(), values.shape)
            message = (
                f"Q({world.states[int(state)]}, {world.actions[action]}) is "
                f"{short_number(run.q[state, action])}, but at γ {short_number(gamma)} these "
                f"rewards cannot add up to {comparison} than {short_number(sign * limit)}. "
                "Check the update."
            )
            return Diagnosis("impossible-values", message)
    return None


def _largest_return(world: World, gamma: float, sign: int) -> float:
    """A limit on any return: the best step's reward for ever, and the best ending's as well.

    With a `sign` of -1, this is the same limit on losses, as a positive number.
    """
    step_rewards = np.append(world.reward[~world.ends], world.bonus_reward)
    best_step = float((sign * step_rewards).max(initial=0))
    best_ending = float((sign * world.reward[world.ends]).max(initial=0))
    if best_step == 0:
        return best_ending
    if gamma == 1:
        return np.inf
    return best_ending + best_step / (1 - gamma)
