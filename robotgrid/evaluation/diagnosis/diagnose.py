"""Why is it stuck? The one main cause, its evidence, and a remedy.

Bugs in an agent and faults of the level come first, as no amount of learning mends them.
"""

from dataclasses import replace
from typing import cast

from robotgrid.evaluation.diagnosis.agent_faults import agent_fault
from robotgrid.evaluation.diagnosis.learning_faults import ignores_table, learning_fault
from robotgrid.evaluation.diagnosis.level_faults import level_fault
from robotgrid.evaluation.diagnosis.remedies import Diagnosis, Remedy
from robotgrid.evaluation.judge import Judge
from robotgrid.evaluation.verdict import Verdict
from robotgrid.levels.map_changes import edits_in_words
from robotgrid.settings import Settings
from robotgrid.students.agents.agent_run import AgentRun
from robotgrid.training.run import Run

# The settings that a student's agent chooses for itself.
AGENTS_OWN_SETTINGS = Settings().group("learning").keys() - {"gamma", "max-steps"}


def diagnose(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis:
    """`judge` is of the run's map as it is now, and `verdict` is its verdict on the run."""
    diagnosis = _main_cause(run, judge, verdict)
    if diagnosis.remedy:
        diagnosis = replace(diagnosis, remedy=_usable_part(diagnosis.remedy, run))
    if run.edits and diagnosis.code != "healthy":
        change = edits_in_words(run.level, run.edits)
        diagnosis = replace(diagnosis, message=f"{change} {diagnosis.message}")
    return diagnosis


def _main_cause(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis:
    if run.settings.policy == "random":
        message = "It is finding what random moves are worth, so it has no best policy to learn."
        return Diagnosis("unknown", message)
    fault = None
    if run.agent_class is not None:
        fault = agent_fault(cast(AgentRun, run), verdict.is_learned)
    fault = fault or level_fault(run, judge, verdict) or ignores_table(run, verdict)
    if fault:
        return fault
    if verdict.is_learned:
        return Diagnosis("healthy", f"Nothing is stuck. The greedy policy is {verdict.headline}.")
    return learning_fault(run, judge, verdict)


def _usable_part(remedy: Remedy, run: Run) -> Remedy:
    """The remedy, without the settings that would do nothing for this learner."""
    proposed = remedy.changes.items()
    if run.algorithm is not None:  # ε means nothing to a robot that explores in some other way
        changes = {name: value for name, value in proposed if run.settings.in_use(name)}
        return replace(remedy, changes=changes)
    # A student's agent keeps its own settings, so only the level and the length can change.
    changes = {name: value for name, value in proposed if name not in AGENTS_OWN_SETTINGS}
    restarts = bool(changes)
    keeps_map = restarts and bool(run.edits)
    return replace(remedy, changes=changes, restarts=restarts, keeps_map=keeps_map)
