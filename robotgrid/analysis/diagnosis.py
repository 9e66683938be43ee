"""Why is it stuck? The one main cause, its evidence, and a remedy.

Bugs in an agent and faults of the level come first, as no amount of learning mends them.
"""

from dataclasses import replace

from robotgrid.analysis.agent_faults import agent_fault
from robotgrid.analysis.judge import Judge
from robotgrid.analysis.learning_faults import ignores_table, learning_fault
from robotgrid.analysis.level_faults import level_fault
from robotgrid.analysis.remedies import Diagnosis, Remedy
from robotgrid.analysis.verdict import Verdict
from robotgrid.learning.agents import AgentRun
from robotgrid.learning.run import Run
from robotgrid.learning.trainer import Trainer
from robotgrid.settings import Settings

LEARNERS_OWN = Settings().group("learning").keys() - {"gamma", "max-steps"}


def diagnose(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis:
    found = agent_fault(run, verdict.is_learned) if isinstance(run, AgentRun) else None
    found = found or level_fault(run, judge, verdict)
    found = found or ignores_table(run, verdict)
    if found is None and verdict.is_learned:
        return Diagnosis("healthy", f"Nothing is stuck. The greedy policy is {verdict.headline}.")
    found = found or learning_fault(run, judge, verdict)
    if found.remedy and not isinstance(run, Trainer):
        # A student's agent keeps its own settings, so only the level and the length can change.
        changes = {k: v for k, v in found.remedy.changes.items() if k not in LEARNERS_OWN}
        return replace(found, remedy=Remedy(changes, found.remedy.episodes, bool(changes)))
    if found.remedy:  # ε means nothing to a robot that explores in some other way
        changes = {k: v for k, v in found.remedy.changes.items() if run.settings.in_use(k)}
        return replace(found, remedy=replace(found.remedy, changes=changes))
    return found
