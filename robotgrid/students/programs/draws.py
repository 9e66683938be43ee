"""Watching a program compare a random number with a limit, as in `if random() < epsilon`.

A *draw* is one such comparison. Seeing it tells us which ε is really used, on which line, and
whether this step was meant to explore. To see it, we rewrite the comparison as a call of ours,
which gives the same answer.
"""

import ast
import operator
import re
import sys
from contextlib import suppress
from typing import Any

from robotgrid.students.own_code import Line
from robotgrid.students.programs.world_calls import Connection, Draw

DRAW_HOOK = "__compare_draw__"  # the name by which rewritten code calls `compare_draw`
RANDOM_FUNCTION = re.compile(
    r"(.*\.)?(random|random_sample|ranf|randn?|uniform|randint|randrange|integers"
    r"|normal|standard_normal|gauss)"
)
OPERATORS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"}


class DrawRewriter(ast.NodeTransformer):
    def __init__(self, tree: ast.Module) -> None:
        self.random_variables = {
            ast.unparse(node.targets[0])
            for node in ast.walk(tree)
            if isinstance(node, ast.Assign) and _calls_random(node.value)
        }

    def _is_random(self, side: ast.expr) -> bool:
        return _calls_random(side) or ast.unparse(side) in self.random_variables

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        name = OPERATORS.get(type(node.ops[0]))
        left = node.left
        right = node.comparators[0]
        if len(node.ops) > 1 or name is None or self._is_random(left) == self._is_random(right):
            return node
        is_limit_first = self._is_random(right)
        limit_text = ast.unparse(left if is_limit_first else right)
        constants = [ast.Constant(value) for value in (name, is_limit_first, limit_text)]
        call = ast.Call(ast.Name(DRAW_HOOK, ast.Load()), [left, right, *constants], [])
        return ast.copy_location(call, node)


def _calls_random(expression: ast.expr) -> bool:
    return any(
        isinstance(node, ast.Call) and RANDOM_FUNCTION.fullmatch(ast.unparse(node.func))
        for node in ast.walk(expression)
    )


def compare_draw(
    connection: Connection,
    left: Any,
    right: Any,
    operator_name: str,
    is_limit_first: bool,
    limit_text: str,
) -> Any:
    """Compare the two sides, and add the draw to the connection's. A world's own are left out."""
    if not connection.is_inside_world:
        limit, number = (left, right) if is_limit_first else (right, left)
        with suppress(TypeError, ValueError):  # they may be whole arrays
            line = Line.of(sys._getframe(1))
            connection.draws.append(Draw(_as_float(number), _as_float(limit), limit_text, line))
    return getattr(operator, operator_name)(left, right)


def _as_float(value: Any) -> float:
    """`np.random.rand(1)` gives an array of one number."""
    return float(value.item() if hasattr(value, "item") else value)
