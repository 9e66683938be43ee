"""Running one learner's methods for many runs at once, with NumPy. Each run has one state.

The methods are those in `learning/`, as they are written. Their statements are carried out here
one by one, and each is done for all the runs together. So a variable holds either one value that
every run shares, or an array with an item for each run. Where the runs disagree at an `if`, each
branch is carried out for only the runs that take it. The results are those that each run would
have had alone, to the last bit.

Only as much of Python is understood as the learners without a memory need.
"""

import ast
import inspect
import math
import operator
import textwrap
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from robotgrid.mdp.random_stream import uniform
from robotgrid.mdp.world import Ints

NOBODY: Ints = np.zeros(0, np.intp)
RESULT = "return"  # what a method returns is kept as a variable, under a name that none can have

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: np.float_power,  # `**` on an array may round otherwise than Python does
    ast.USub: operator.neg,
    ast.Not: np.logical_not,
    ast.Eq: operator.eq,
    ast.Lt: operator.lt,
    ast.Gt: operator.gt,
}


def _one_by_one(function: Callable[[float], float]) -> Callable[[Any], Any]:
    """For `log` and `exp`, as NumPy's own may differ from Python's in the last bit."""

    def for_each(numbers: Any) -> Any:
        numbers = np.atleast_1d(numbers)
        if (numbers == numbers[0]).all():
            return function(numbers[0])
        return np.fromiter(map(function, numbers.tolist()), float)

    return for_each


def _converter(kind: type) -> Callable[[Any], Any]:
    """For `int` and `float`. `kind(numbers)` would take an array of one item for a number."""
    return lambda numbers: (
        numbers.astype(kind) if isinstance(numbers, np.ndarray) else kind(numbers)
    )


# What stands in for each function of numbers, by the name that the source calls it.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "int": _converter(np.int64),
    "float": _converter(np.float64),
    "max": np.maximum,
    "range": range,
    "sqrt": np.sqrt,
    "log": _one_by_one(math.log),
    "exp": _one_by_one(math.exp),
}


class Row(NamedTuple):
    """A table's row for the one state, in every run."""

    values: np.ndarray  # by action, and then by run

    def places(self, actions: Any, runs: Ints) -> Ints:
        """Where these runs' items lie in the flattened array, which NumPy indexes faster."""
        return np.asarray(actions * self.values.shape[1] + runs)

    def count_of(self, wanted: np.ndarray) -> np.ndarray:
        matches = (self.values == wanted).view(np.uint8)  # a world has at most 100 actions
        return np.asarray(matches.sum(axis=0, dtype=np.uint8))

    def index_of(self, wanted: np.ndarray) -> np.ndarray:
        """The first match has the highest rank. This is several times quicker than `argmax`."""
        actions = len(self.values)
        ranks = np.arange(actions, 0, -1, dtype=np.uint8)[:, None]
        matches = (self.values == wanted).view(np.uint8)
        return np.asarray(actions - (matches * ranks).max(axis=0))


class Table(NamedTuple):
    row: Row


class Lockstep:
    """Many learners that are alike, but for their tables and their random numbers."""

    def __init__(self, learner: Any, state: int, rolls: np.ndarray) -> None:
        """Each begins as `learner` is now, at its own one of these positions in the stream."""
        self.learner = learner  # it holds the attributes that they share
        self.rolls = rolls
        self.everyone: Ints = np.arange(len(rolls))
        self.q = np.repeat(learner.q[state][:, None], len(rolls), axis=1)
        self.visits = np.repeat(learner.visits[state][:, None], len(rolls), axis=1)
        self.attributes: dict[str, Any] = {
            "q": Table(Row(self.q)),
            "visits": Table(Row(self.visits)),
        }

    def call(self, method: str, *arguments: Any) -> Any:
        """Call a method in every run. An argument is shared, or has an item for each run."""
        return MethodCall(self, method, self.everyone).result(list(arguments))

    def random(self, runs: Ints) -> Any:
        """The next random number of each of these runs."""
        if len(runs) == len(self.rolls):
            positions = self.rolls
            self.rolls = positions + np.uint64(1)
        else:
            positions = self.rolls.take(runs)
            self.rolls[runs] = positions + np.uint64(1)
        return uniform(positions)

    def part_for(self, runs: Ints, value: Any) -> Any:
        """Of a value that is shared, or whose last axis is by run: what these runs have."""
        if isinstance(value, np.ndarray) and len(runs) < len(self.everyone):
            return value.take(runs, axis=-1)
        return value


@cache
def _definition_of(function: Any) -> ast.FunctionDef:
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    return definition


def _together(first: Ints, second: Ints) -> Ints:
    """The runs of two groups that share none, in order."""
    if not len(first) or not len(second):
        return first if len(first) else second
    return np.sort(np.concatenate([first, second]), kind="stable")


class MethodCall:
    """One call of a method, by some of the runs. `runs` is always those that have got this far."""

    def __init__(self, learners: Lockstep, method: str, callers: Ints) -> None:
        self.learners = learners
        self.function = getattr(type(learners.learner), method)
        self.callers = callers
        self.variables: dict[str, Any] = {}
        self.continued = NOBODY  # the runs that wait for the next turn of the loop
        self.broken_out = NOBODY  # and those that wait for it to end

    def result(self, arguments: list[Any]) -> Any:
        definition = _definition_of(self.function)
        for parameter, argument in zip(definition.args.args[1:], arguments, strict=True):
            self._set(parameter.arg, argument, self.callers)
        self._do_all(definition.body, self.callers)
        return self.learners.part_for(self.callers, self.variables.get(RESULT))

    # Statements. Each of these methods returns the runs that go on to the next statement.

    def _do_all(self, statements: list[ast.stmt], runs: Ints) -> Ints:
        for statement in statements:
            if len(runs):
                runs = self._do(statement, runs)
        return runs

    def _do(self, statement: ast.stmt, runs: Ints) -> Ints:
        match statement:
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value, runs), runs)
            case ast.AugAssign(target, sign, value):
                change = OPERATORS[type(sign)]
                changed = change(self._value(target, runs), self._value(value, runs))
                self._assign(target, changed, runs)
            case ast.If(test, body, otherwise):
                yes, no = self._split(test, runs)
                return _together(self._do_all(body, yes), self._do_all(otherwise, no))
            case ast.For():
                return self._loop(statement, runs)
            case ast.Return(ast.expr() as value):
                self._set(RESULT, self._value(value, runs), runs)
                return NOBODY
            case ast.Continue():
                self.continued = _together(self.continued, runs)
                return NOBODY
            case ast.Break():
                self.broken_out = _together(self.broken_out, runs)
                return NOBODY
            case ast.Expr(value):
                self._value(value, runs)
            case _:
                raise NotImplementedError(ast.unparse(statement))
        return runs

    def _loop(self, loop: ast.For, runs: Ints) -> Ints:
        """A loop over a range or a row. It must not be inside another."""
        items = self._value(loop.iter, runs)
        for item in items.values if isinstance(items, Row) else items:
            self._assign(loop.target, self.learners.part_for(runs, item), runs)
            runs = self._do_all(loop.body, runs)
            runs = _together(runs, self.continued)
            self.continued = NOBODY
        runs = _together(runs, self.broken_out)
        self.broken_out = NOBODY
        return runs

    def _split(self, test: ast.expr, runs: Ints) -> tuple[Ints, Ints]:
        """The runs in which a test is true, and those in which it is false."""
        is_true = np.asarray(self._value(test, runs), bool)
        count = np.count_nonzero(is_true)
        if count == is_true.size:
            return runs, NOBODY
        if count == 0:
            return NOBODY, runs
        return runs[is_true], runs[~is_true]

    def _assign(self, target: ast.expr, value: Any, runs: Ints) -> None:
        match target:
            case ast.Name(name):
                self._set(name, value, runs)
            case ast.Tuple(targets):
                for one_target, one_value in zip(targets, value, strict=True):
                    self._assign(one_target, one_value, runs)
            case ast.Subscript(whole, action):
                row = self._value(whole, runs)
                row.values.ravel()[row.places(self._value(action, runs), runs)] = value
            case _:
                raise NotImplementedError(ast.unparse(target))

    def _set(self, name: str, value: Any, runs: Ints) -> None:
        """Set a variable in these runs, and leave it as it was in the others."""
        everyone = len(self.learners.everyone)
        others_need_it = name in self.variables and len(runs) < len(self.callers)
        is_shared = not isinstance(value, np.ndarray)
        if len(runs) == everyone or (is_shared and not others_need_it):
            self.variables[name] = value
            return
        before = self.variables[name] if others_need_it else 0
        values = np.full(everyone, before, np.result_type(before, value))
        values[runs] = value
        self.variables[name] = values

    # Expressions. A value is shared, or is an array with an item for each of `runs`.

    def _value(self, expression: ast.expr, runs: Ints) -> Any:
        match expression:
            case ast.Name(name) if name in self.variables:
                return self.learners.part_for(runs, self.variables[name])
            case ast.Attribute(ast.Name("self"), name):
                if name in self.learners.attributes:
                    return self.learners.part_for(runs, self.learners.attributes[name])
                return getattr(self.learners.learner, name)
            case ast.Subscript(whole, index):
                return self._item(self._value(whole, runs), self._value(index, runs), runs)
            case ast.BinOp(left, sign, right):
                return OPERATORS[type(sign)](self._value(left, runs), self._value(right, runs))
            case ast.Compare(left, [comparison], [right]):
                compare = OPERATORS[type(comparison)]
                return compare(self._value(left, runs), self._value(right, runs))
            case ast.Call(function, arguments):
                return self._call(function, [self._value(one, runs) for one in arguments], runs)
            case ast.Constant(constant):
                return constant
            case ast.IfExp(test, if_true, if_false):
                yes, no = self._split(test, runs)
                if not len(yes) or not len(no):
                    return self._value(if_true if len(yes) else if_false, runs)
                self._set("either", self._value(if_true, yes), yes)
                self._set("either", self._value(if_false, no), no)
                return self.learners.part_for(runs, self.variables.pop("either"))
            case ast.UnaryOp(unary, operand):
                return OPERATORS[type(unary)](self._value(operand, runs))
            case ast.Tuple(items):
                return [self._value(item, runs) for item in items]
            case ast.Name(name):
                return self.function.__globals__[name]
            case ast.Attribute(module, name):
                return getattr(self._value(module, runs), name)
        raise NotImplementedError(ast.unparse(expression))

    def _item(self, whole: Any, index: Any, runs: Ints) -> Any:
        if isinstance(whole, Table):
            return whole.row
        if not isinstance(whole, Row):
            return whole[index]
        if isinstance(index, np.ndarray):
            return whole.values.take(whole.places(index, runs))
        return self.learners.part_for(runs, whole.values[index]).copy()

    def _call(self, function: ast.expr, arguments: list[Any], runs: Ints) -> Any:
        learners = self.learners
        match function, arguments:
            case ast.Attribute(ast.Name("self"), "random"), []:
                return learners.random(runs)
            case ast.Attribute(ast.Name("self"), method), _:
                return MethodCall(learners, method, runs).result(arguments)
            case ast.Name("len"), [Row(values)]:
                return len(values)
            case ast.Name("max"), [Row(values)]:
                return learners.part_for(runs, values.max(axis=0))
            case ast.Attribute(row, "count" | "index" as method), [wanted]:
                # Searching every run's row is quicker than picking out the rows of most of them.
                wanted_in_each = np.zeros(len(learners.everyone))
                wanted_in_each[runs] = wanted
                search = getattr(self._value(row, runs), f"{method}_of")
                return learners.part_for(runs, search(wanted_in_each)).astype(np.int64)
            case ((ast.Name(name) | ast.Attribute(_, name)), _):
                return FUNCTIONS[name](*arguments)
        raise NotImplementedError(ast.unparse(function))
