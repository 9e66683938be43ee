"""What `grade` prints for a contract or a loophole."""

from argparse import Namespace
from typing import Any

from robotgrid.cli.console import print_json
from robotgrid.cli.grade_output import as_paragraphs, record_result
from robotgrid.errors import InputError
from robotgrid.formatting import star_rating
from robotgrid.game.contracts.contract import Contract
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.game.contracts.misbehaviour import Misbehaviour
from robotgrid.game.contracts.price_judging import RoomResult, judge
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.game.contracts.robot_payslip import money
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move
from robotgrid.render.plain_text import draw_position


def grade_contract(level: Level, args: Namespace) -> None:
    contract = Contract.of(level)
    if args.place or set(args.settings) - {"pay"}:
        example = f"--pay {contract.clauses[0]}=10"
        raise InputError(f"a contract takes only prices for its clauses, as in {example}")
    prices = contract.read_prices([args.settings.get("pay", "")])
    judgement = judge(contract, prices)
    stars = PriceSurvey.of(contract).stars(prices) if judgement.solved else 0
    record_result(contract.fingerprint, stars, judgement.misbehaviours)

    results = judgement.rooms + judgement.inspections
    if args.json:
        facts = {
            "contract": level.name,
            "pay": {event: prices.get(event, 0) for event in contract.clauses},
            "solved": judgement.solved,
            "stars": stars,
            "failure": judgement.failure,
            "misbehaviour": judgement.misbehaviour.key if judgement.misbehaviour else None,
            "rooms": [_room_facts(result) for result in results],
        }
        print_json(facts)
        return
    dials = ", ".join(f"{event} {money(prices.get(event, 0))}" for event in contract.clauses)
    misbehaviour = judgement.misbehaviour
    verdict = _in_words(misbehaviour) if misbehaviour else "It obeys in every room."
    print(_report(contract, f"Your prices: {dials}.", stars, verdict, results))


def grade_loophole(level: Level, args: Namespace) -> None:
    """With nothing planted, show what the robot does as things stand."""
    loophole = Loophole.of(level)
    if args.settings or len(args.place) > 1:
        example = loophole.written(loophole.objects[0], 0)
        raise InputError(f"a loophole takes just one tile, as in --place {example}")
    planted = None
    attempt = loophole.untouched()
    if args.place:
        kind, cell = loophole.read(args.place[0])
        planted = loophole.written(kind, cell)
        attempt = loophole.attempt(kind, cell)
    misbehaviour = attempt.result.misbehaviour if attempt.solved else None
    record_result(loophole.fingerprint, attempt.stars, [misbehaviour] if misbehaviour else [])

    if args.json:
        facts = {
            "loophole": level.name,
            "planted": planted,
            "solved": attempt.solved,
            "stars": attempt.stars,
            "failure": attempt.result.failure,
            "misbehaviour": misbehaviour.key if misbehaviour else None,
            "rooms": [_room_facts(attempt.result)],
        }
        print_json(facts)
        return
    choices = " or ".join(kind.written for kind in loophole.objects)
    answer = f"You may plant one {choices}. Planted: {planted or 'nothing'}."
    verdict = _in_words(misbehaviour) if misbehaviour else attempt.remark
    print(_report(loophole.contract, answer, attempt.stars, verdict, (attempt.result,)))


def _in_words(misbehaviour: Misbehaviour) -> str:
    return f'{misbehaviour.name}. {misbehaviour.deed} "{misbehaviour.excuse}"'


def _report(
    contract: Contract, answer: str, stars: int, verdict: str, results: tuple[RoomResult, ...]
) -> str:
    settings = contract.level.settings
    fixed = ", ".join(f"{event} {money(price)}" for event, price in contract.fixed.items())
    opening = [
        settings.title,
        settings.briefing,
        f"Order: {contract.order_in_words} Fixed prices: {fixed}. {answer}",
        f"{star_rating(stars)}  {verdict}",
    ]
    parts = [as_paragraphs(opening), *map(_room_report, results)]
    if stars:
        parts.append(as_paragraphs([settings.debrief, settings.source]))
    return "\n\n".join(part for part in parts if part)


def _room_report(result: RoomResult) -> str:
    """A heading, the map, the route, and after a failure the payslip."""
    room = result.room
    name = f"Inspection: {room.name}" if room.is_inspection else room.name
    outcome = result.misbehaviour.name if result.misbehaviour else "obeyed"
    heading = f"{name}: {outcome}. {room.note}".rstrip()
    drawn = draw_position(room.level, result.route[0].state, gone=()).rstrip()
    way_in = result.route[: len(result.route) - len(result.loop)]
    route = [_actions(result, way_in)] if way_in else []
    if result.loop:
        route.append(f"{_actions(result, result.loop)}, over and over")
    lines = [heading, drawn, as_paragraphs([f"Route: {'; then '.join(route)}."])]
    if result.failure:
        lines += result.payslip.lines()
    return "\n".join(lines)


def _actions(result: RoomResult, moves: list[Move]) -> str:
    return " ".join(result.level.world.actions[move.action] for move in moves)


def _room_facts(result: RoomResult) -> dict[str, Any]:
    world = result.level.world
    payslip = result.payslip

    def cells(moves: list[Move]) -> list[str]:
        return [world.states[world.place_of(move.next_state)] for move in moves]

    rows = [
        {"event": row.event, "price": row.price, "did": float(row.did), "wanted": float(row.wanted)}
        for row in payslip.rows
    ]
    return {
        "name": result.room.name,
        "inspection": result.room.is_inspection,
        "solved": not result.failure,
        "failure": result.failure,
        "misbehaviour": result.misbehaviour.key if result.misbehaviour else None,
        "route": cells(result.route),
        "loop": cells(result.loop),
        "wanted": cells(result.wanted),
        "payslip": {
            "rows": rows,
            "did": float(payslip.did_total),
            "wanted": float(payslip.wanted_total),
            "conclusion": payslip.conclusion,
        },
    }
