"""Why is it stuck? The one main cause, its evidence, and a remedy.

Faults of the level come first, as no amount of learning mends them.
"""

from robotgrid.analysis.judge import Judge
from robotgrid.analysis.learning_faults import learning_fault
from robotgrid.analysis.level_faults import level_fault
from robotgrid.analysis.remedies import Diagnosis
from robotgrid.analysis.verdict import Verdict
from robotgrid.learning.run import Run


def diagnose(run: Run, judge: Judge, verdict: Verdict) -> Diagnosis:
    if fault := level_fault(run, judge, verdict):
        return fault
    if verdict.is_learned:
        return Diagnosis("healthy", f"Nothing is stuck: the greedy policy is {verdict.headline}.")
    return learning_fault(run, judge, verdict)
