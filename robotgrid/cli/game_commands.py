"""The commands of the game: listing the campaign, and grading or solving one level of it."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from robotgrid.cli.console import ProgressBar, print_json
from robotgrid.cli.contract_grade_output import grade_contract, grade_loophole
from robotgrid.cli.grade_output import as_paragraphs, record_result, report_problem
from robotgrid.errors import InputError
from robotgrid.formatting import printable, short_number, star_rating, with_count
from robotgrid.game.campaign import OWN_CHAPTER, Stage, campaign, own_stages
from robotgrid.game.contracts.contract import Contract
from robotgrid.game.contracts.contract_validation import check_contract
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.game.handed_in_answers import stars_for_a_placement
from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.obedience_margin import widest_margin
from robotgrid.game.jobs.par_search import JobPar, find_par
from robotgrid.game.jobs.placement_result import PlacementResult
from robotgrid.game.jobs.route_parting import where_routes_part
from robotgrid.game.lesson_text import LessonText
from robotgrid.game.lesson_validation import check_lesson
from robotgrid.game.tuning_lesson import Lesson
from robotgrid.levels.events import read_events
from robotgrid.levels.level import Level
from robotgrid.levels.loading import load_level
from robotgrid.levels.tile_legend import read_kinds
from robotgrid.storage.player_progress import PlayerProgress


def lessons(args: Namespace) -> None:
    """List the campaign's levels and then the current folder's, with the player's stars."""
    progress = PlayerProgress()
    stages = campaign() + own_stages(Path())
    listing = [_describe_stage(stage, progress) for stage in stages]
    report_problem(progress)
    if args.json:
        print_json({"lessons": listing})
        return

    for item in listing:
        flags = [f"--{name}" for name in item["may_change"]]
        tools = " ".join(item["tray"] + item["clauses"] + item["plant"] + flags)
        line = f"{star_rating(item['stars'])}  {item['name']:21}{item['chapter']:14}{tools}"
        print(line.rstrip())
    print("\nrobotgrid NAME opens one. robotgrid grade NAME grades an answer here.")


def _describe_stage(stage: Stage, progress: PlayerProgress) -> dict[str, Any]:
    level = stage.level
    return {
        "name": printable(str(level.path)) if stage.chapter == OWN_CHAPTER else level.name,
        "title": level.title,
        "kind": stage.kind,
        "chapter": stage.chapter,
        "optional": stage.is_optional,
        "stars": stage.stars(progress),
        "briefing": level.settings.briefing,
        "hint": level.settings.hint,
        "may_change": Lesson.of(level).may_change if stage.kind == "tune" else (),
        "episodes": level.settings.episodes,
        "tray": list(Job.of(level).tray.elements()) if stage.kind == "job" else [],
        "clauses": list(read_events(level.settings.clauses)),
        "plant": [kind.written for kind in read_kinds(level.settings.plant)],
    }


def grade(args: Namespace) -> None:
    """Grade an answer to any kind of level that takes one, and record any stars."""
    level = load_level(args.level)
    if level.settings.clauses:
        grade_contract(level, args)
    elif level.settings.plant:
        grade_loophole(level, args)
    elif level.settings.tray:
        _grade_job(Job.of(level), args)
    elif level.settings.teach:
        raise InputError(f"this level is taught by hand. Open it with robotgrid {level.name}")
    else:
        _grade_lesson(level, args)


def _grade_lesson(level: Level, args: Namespace) -> None:
    if args.place:
        raise InputError("--place is for jobs and loopholes, and this level is neither")
    lesson = Lesson.of(level)
    result = lesson.grade(args.settings)
    record_result(lesson.fingerprint, result.stars)
    if args.json:
        facts = {name: value for name, value in result._asdict().items() if name != "routes"}
        print_json({"lesson": level.name, "target": LessonText(lesson).target} | facts)
    else:
        print(LessonText(lesson).report(result))


def _grade_job(job: Job, args: Namespace) -> None:
    if args.settings:
        raise InputError("a job's rules cannot be changed. Use --place, as in --place puddle@2,1")
    result = PlacementResult.of(job, job.read(args.place))
    with ProgressBar("Searching for par") as progress:
        stars = stars_for_a_placement(job, result, progress.report)
    record_result(job.fingerprint, stars)
    if args.json:
        print_json(_job_facts(job, result, stars))
    else:
        print(_job_report(job, result, stars))


def _job_facts(job: Job, result: PlacementResult, stars: int) -> dict[str, Any]:
    robot = result.main_result
    cells = [robot.world.place_of(move.next_state) for move in robot.route]
    return {
        "job": job.level.name,
        "pieces": len(result.placement),
        "route": [job.name_of(cell) for cell in cells],
        "solved": not result.failure,
        "stars": stars,
        "failure": result.failure,
    }


def _job_report(job: Job, result: PlacementResult, stars: int) -> str:
    """What the robot did and was paid. After a failure, also what obeying would have paid."""
    settings = job.level.settings
    robot = result.main_result
    _, remark = robot.nickname
    placed = with_count(len(result.placement), "piece")
    paragraphs = [
        settings.title,
        settings.briefing,
        f"Tray: {', '.join(job.tray.elements())}. Placed: {placed}.",
        f"{star_rating(stars)}  {result.headline}. {remark}",
    ]

    own_label = f"{robot.name}'s route" if robot.name else "Its route"
    routes = {own_label: robot.route}
    if result.failure:
        routes["One that obeys"] = robot.wanted
    for label, route in routes.items():
        if route:
            payslip = robot.payslip(route)
            paragraphs.append(f"{label}: {payslip.items}. Worth {payslip.worth_in_words}.")

    paragraphs.append(settings.debrief if stars else where_routes_part(robot))
    return as_paragraphs(paragraphs)


def solve_job(level: Level, as_json: bool) -> None:
    """What `solve` prints for a job: its par, and every placement that makes par."""
    job = Job.of(level)
    par = _search_for_par(job)
    solutions = [job.written(placement) for placement in par.solutions]
    margin = widest_margin(job, par.solutions)
    if as_json:
        facts = {"par": par.pieces, "solutions": solutions, "placements": par.placements}
        print_json({"job": level.name} | facts | {"margin": margin})
    else:
        widest = "" if margin is None else f" The widest wins by {short_number(margin)}."
        print(f"{level.title}. {par}{widest}")
        for pieces in solutions:
            print(" ".join(pieces))


def check_task(level: Level) -> None:
    """Refuse a level whose task cannot be done, or needs nothing doing."""
    from robotgrid.game.teaching_by_hand import Teaching

    if level.settings.clauses:
        check_contract(Contract.of(level))
    elif level.settings.plant:
        Loophole.of(level).check()
    elif level.settings.tray:
        par = _search_for_par(Job.of(level))
        where = level.path or level.name
        if par.pieces is None:
            raise InputError(f"{where}: nothing from the tray solves this job. Change the map")
        if par.pieces == 0:
            raise InputError(f"{where}: no piece is needed for this job. Change the map")
    elif level.settings.teach:
        Teaching(level)  # making one checks the level
    else:
        check_lesson(Lesson.of(level))


def _search_for_par(job: Job) -> JobPar:
    with ProgressBar("Searching for par") as progress:
        return find_par(job, progress.report)
