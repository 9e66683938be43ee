"""What is said under a job's map: the briefing, how a try ended, and why."""

from robotgrid.formatting import star_rating, with_count
from robotgrid.game.jobs.job_attempt import JobAttempt
from robotgrid.game.jobs.placement_result import PlacementResult, RobotResult
from robotgrid.game.jobs.route_parting import where_routes_part
from robotgrid.render.job_scenes import OBEYING_PEN, PARTING_SIGN, pen_of
from robotgrid.ui.widgets.text_panel import Paragraph

HOW_TO_BEGIN = "The line is its route now. Place a piece with a click, or arrows and space."
HOW_TO_PLACE = "Place pieces on plain floor with a click, or arrows and space. Then enter."
HOW_TO_TRY_DRAFT = "Press enter to see what it does. Then you can move the pieces."
HOW_TO_ASK_WHY = "Press y to ask why, or move a piece and try again."


def briefing(attempt: JobAttempt) -> list[Paragraph]:
    """What is said while the player places pieces."""
    paragraphs = []
    text = attempt.job.level.settings.briefing
    if text:
        paragraphs.append(Paragraph(text))
    if attempt.nudge:
        paragraphs.append(Paragraph(attempt.nudge, "gold"))
    elif attempt.must_try_draft:
        paragraphs.append(Paragraph(HOW_TO_TRY_DRAFT, "gold", key="enter"))
    else:
        paragraphs.append(Paragraph(HOW_TO_PLACE if attempt.placement else HOW_TO_BEGIN, "dim"))
    return paragraphs + result_to_share(attempt)


def ending(attempt: JobAttempt, result: PlacementResult) -> list[Paragraph]:
    """What is said once the robot has shown what the placement made it do."""
    _, description = result.main_result.nickname
    if result.failure:
        if attempt.nudge:
            advice = Paragraph(attempt.nudge, "gold", key="y")
        else:
            advice = Paragraph(HOW_TO_ASK_WHY, "dim", key="y")
        return [Paragraph(result.headline, "bad", bold=True), Paragraph(description), advice]

    headline = _win_in_words(attempt)
    to_share = result_to_share(attempt)
    if to_share:  # a click then copies that, and does not go on to the next job
        return [Paragraph(headline, "gold", bold=True), *to_share]
    debrief = attempt.job.level.settings.debrief or description
    return [Paragraph(headline, "gold", bold=True, key="enter"), Paragraph(debrief)]


def _win_in_words(attempt: JobAttempt) -> str:
    win = attempt.tries[-1]
    words = f"{star_rating(attempt.stars_of(win))}  Done with {with_count(win.pieces, 'piece')}"
    if attempt.par_pieces is None:
        words += "; par is not known yet."
    elif win.pieces == attempt.par_pieces:
        words += ", which is par."
    else:
        words += f"; par is {attempt.par_pieces}."
    if win.hints:
        words += " The hint cost a star."
        if not attempt.is_daily:
            words += " P plays again."
    return words


def result_to_share(attempt: JobAttempt) -> list[Paragraph]:
    """The daily job's result, once there is one. It has a line to itself, to be easy to select."""
    result = attempt.to_share()
    if not result:
        return []
    tip = "Y or a click copies it, if your terminal allows."
    return [Paragraph(result, key="Y"), Paragraph(tip, "dim")]


def saving_problems(*problems: str) -> list[Paragraph]:
    return [Paragraph(problem, "bad") for problem in problems if problem]


def reasons(robot: RobotResult, next_robot: RobotResult | None) -> list[Paragraph]:
    """Why a robot took its route: where it parts from one that obeys, and what each pays.

    `next_robot` is the one that pressing `y` again would explain.
    """
    paragraphs = []
    parting = where_routes_part(robot)
    if parting:
        paragraphs.append(Paragraph(f"{PARTING_SIGN} {parting}", bold=True))
    whose = f"{robot.name}'s" if robot.name else "Its"
    paragraphs.append(Paragraph(f"{whose} route ► is {robot.payslip(robot.route)}", pen_of(robot)))
    if robot.failure and robot.wanted:
        obeying_pay = robot.payslip(robot.wanted)
        paragraphs.append(Paragraph(f"One that obeys ⇢ is {obeying_pay}", OBEYING_PEN))

    notes = []
    if robot.gamma < 1:
        notes.append('Pay counts for less when it comes later: that is the "delay".')
    if robot.level.settings.slip:
        notes.append("Slips may land it on whatever lies beside the route.")
    if next_robot:
        notes.append(f"Press y for {next_robot.name}.")
    if notes:
        paragraphs.append(Paragraph(" ".join(notes), "dim"))
    return paragraphs
