"""What is said under a job's map: the briefing, how a try ended, and why."""

from robotgrid.game.jobs.attempt import Attempt
from robotgrid.game.jobs.trial import Trial, Walk
from robotgrid.text import starred
from robotgrid.ui.widgets.note import Paragraph
from robotgrid.ui.widgets.orders import COLOURS


def briefing(work: Attempt) -> list[Paragraph]:
    keys = "Place a piece on plain floor: a click, or arrows and its key. Then enter."
    words = work.job.level.settings.briefing
    tip = Paragraph(work.nudge, "gold") if work.nudge else Paragraph(keys, "dim")
    return [*[Paragraph(words)] * bool(words), tip]


def ending(work: Attempt, trial: Trial) -> list[Paragraph]:
    name, words = trial.telling.nickname
    if trial.failure:
        who = f"{COLOURS[trial.walks.index(trial.telling)]} robot: " * (len(trial.walks) > 1)
        why = Paragraph("Press y to ask why, or move a piece and try again.", "dim", key="y")
        why = why._replace(text=work.nudge, pen="gold") if work.nudge else why
        return [Paragraph(who + name, "bad", True), Paragraph(words), why]
    verdict = Paragraph(f"{starred(work.stars)}  {work.in_words()}", "gold", True, "enter")
    share = f"To paste (copied, if your terminal allows): {work.to_share()}" * work.is_daily
    return [verdict, Paragraph(share or work.job.level.settings.debrief or words)]


def reasons(walk: Walk) -> list[Paragraph]:
    own = walk.payslip(walk.route)
    lines = [Paragraph(f"Its route ► is {own}", "gold")]
    note = "Waiting costs, as later pay counts for less."
    note += " Slips may land it on whatever lies beside the route." * bool(walk.level.settings.slip)
    if walk.failure and walk.wanted:
        ours = walk.payslip(walk.wanted)
        lines.append(Paragraph(f"One that obeys ⇢ is {ours}", "violet"))
        if abs(ours.worth - own.worth) < 1e-6:
            note = "They tie, so it may take either. The one that obeys has to pay more."
    return [*lines, Paragraph(note, "dim")]
