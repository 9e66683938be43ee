"""Refusing a contract that its author has made pointless, or impossible to win."""

from robotgrid.errors import InputError
from robotgrid.game.contracts.best_routes import (
    cheapest_obeying_route,
)
from robotgrid.game.contracts.contract import Contract
from robotgrid.game.contracts.move_graph import graph_of
from robotgrid.game.contracts.price_survey import PriceSurvey


def check_contract(contract: Contract) -> None:
    """Refuse a contract that cannot be won, that is won untouched, or that has an idle dial."""
    where = contract.level.path or contract.level.name
    graphs = [graph_of(room) for room in contract.every_room]
    for event in contract.clauses:
        if not any(event in graph.events for graph in graphs):
            raise InputError(f"{where}: {event} can happen in no room. Remove that clause")
    for graph in graphs:
        if not cheapest_obeying_route(graph, {}).edges:
            raise InputError(
                f"{where}: no route through {graph.room.name} obeys the order. "
                'Change its map, or add an "allow:" line'
            )
    par = PriceSurvey.of(contract).par
    if par is None:
        raise InputError(f"{where}: no prices win in every room. Change a room or the clauses")
    if par == 0:
        raise InputError(f"{where}: this contract is won with every dial at 0. Change a room")
    for name, prices in (("draft", contract.draft), ("obvious", contract.obvious)):
        if prices and not PriceSurvey.of(contract).result_of(prices):
            raise InputError(f"{where}: the prices in {name} win. Give some that go wrong")
