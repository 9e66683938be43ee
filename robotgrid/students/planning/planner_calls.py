"""Calling a student's planner on a tiny world of ours, and collecting whatever may be its answer.

The planner may be a function, a class or a script, and may get its world from parameters, from
globals or from `gym.make`. We tell what each variable needs by its *role*, which is our own name
for what it holds: `discount` and `gamma` both have the role "gamma". `role_of` guesses a role from
a name alone, and `_role_of_variable` checks that against the variable's value. Then
`PlannerArguments.value_for` makes what our tiny world has for that role.
"""

import builtins
import dis
import inspect
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import CodeType, FunctionType
from typing import Any
from unittest.mock import patch

import numpy as np

from robotgrid.students.name_roles import has_default, is_star_args, parameters_of, plain
from robotgrid.students.own_code import Line, is_own_class, is_own_file
from robotgrid.students.planning.answer_reading import Parts, read_part, returned_parts
from robotgrid.students.planning.name_hints import IMPROVEMENT, purpose_of, role_of
from robotgrid.students.planning.outcome_tables import read_table
from robotgrid.students.planning.own_world_features import is_env
from robotgrid.students.planning.top_level_runner import Seen, TopLevel
from robotgrid.students.planning.world_forms import SWEEPS, PlannerArguments
from robotgrid.students.programs.program_error import ProgramError
from robotgrid.students.programs.stand_ins import Anything, StandInModule

# The bytecode instructions of a function that is only `pass` or a docstring.
DOING_NOTHING = {"RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST"}
NUMBER_ROLES = ("gamma", "theta", "sweeps")
# Methods that may give an answer for one state, named in lower case and with no underscores.
GETTERS = ("getvalue", "getpolicy", "getaction", "act", "policy")


class UnknownParameterError(Exception):
    """We cannot tell what to pass for a parameter that has no default."""


@dataclass
class PlannerCall:
    """One call of a planner, and what came of it.

    Attributes:
        cuts_loops: whether a long `range` is cut short. `has_cut_loop` says that a loop then ran
            to the end of one, so that more sweeps might have changed the answer.
        parts: all that it returned or stored that could be values or a policy.
    """

    arguments: PlannerArguments
    cuts_loops: bool = True
    has_cut_loop: bool = False
    parts: Parts = field(default_factory=dict)
    errors: list[ProgramError] = field(default_factory=list)  # that a script went on after

    def range(self, *bounds: int) -> range:
        """The planner's `range`. A tiny world needs a few sweeps, and it may ask for 100,000."""
        whole = range(*bounds)
        longest = max(SWEEPS, self.arguments.template.states * self.arguments.template.actions)
        is_too_long = bool(whole[longest:])  # `len` would overflow on a huge range
        if self.cuts_loops and is_too_long:
            return _CutRange(whole[:longest], self)  # type: ignore[return-value]
        return whole

    def read(self, label: str, value: Any) -> None:
        """Keep this as a part of the answer, if it has something for each state."""
        rows = read_part(value, self.arguments.template, self.arguments.question.shown)
        if rows is not None:
            self.parts[label] = rows


class _CutRange(list[int]):
    """The start of a long range. It notes whether a loop ran to its end, or broke off before."""

    def __init__(self, numbers: range, call: PlannerCall) -> None:
        super().__init__(numbers)
        self.call = call

    def __iter__(self) -> Iterator[int]:
        yield from super().__iter__()
        self.call.has_cut_loop = True


@dataclass
class Planner:
    """Functions to call in turn, `rounds` times over. With an `owner`, they are its methods.

    Attributes:
        method: what it is marked as, such as VALUE_ITERATION.
        steps: the functions, such as an evaluation and then an improvement.
        owner: the class that has them, if any.
        is_named: whether its name says that it is this method.
        seen: what we saw when the program's top level ran, such as its own calls of these.
        top_level: that top level, through which we decide what `gym.make` gives.
    """

    method: str
    steps: list[FunctionType]
    owner: type | None = None
    rounds: int = 1
    is_named: bool = True
    seen: Seen = field(default_factory=Seen)
    top_level: TopLevel | None = None

    @property
    def name(self) -> str:
        names = [self.owner.__name__] if self.owner else []
        return ".".join(names + [step.__name__ for step in self.steps[:1]])

    def __str__(self) -> str:
        signatures = [_signature(step) for step in self.steps]
        if self.owner:
            signatures = [f"{self.owner.__name__}.{one}" for one in signatures]
        return " and ".join(signatures) or self.name

    @property
    def line(self) -> Line | None:
        """Where its first function is defined."""
        codes = [function.__code__ for function in self.steps or self.functions]
        return Line(codes[0].co_filename, codes[0].co_firstlineno) if codes else None

    @cached_property
    def functions(self) -> list[FunctionType]:
        """Its steps, and each function of the program's that they may call."""
        methods = methods_of(self.owner) if self.owner else {}
        found = list(self.steps)
        if "__init__" in methods:
            found.append(methods["__init__"])
        for function in found:  # which grows as it is read
            used = [function.__globals__.get(name) for name in global_names(function)]
            used += [methods.get(name) for code in codes_in(function) for name in code.co_names]
            for other in own_functions([*used, *(function.__defaults__ or ())]):
                if other not in found:
                    found.append(other)
        return found

    @property
    def codes(self) -> list[CodeType]:
        """The code of all its functions, and of the lambdas and comprehensions inside them."""
        return [code for function in self.functions for code in codes_in(function)]

    @property
    def names(self) -> set[str]:
        """Every variable and attribute that its functions name."""
        return {name for code in self.codes for name in (*code.co_names, *code.co_varnames)}

    @property
    def absent_helpers(self) -> list[str]:
        """The names that it uses, and that came from a module that we could not find."""
        return [
            name
            for function in self.functions
            for name in global_names(function)
            if isinstance(function.__globals__.get(name), Anything | StandInModule)
            and not role_of(name)
            and name not in ("plt", "sns", "tqdm")
        ]

    @property
    def tensor_libraries(self) -> list[str]:
        """Any that it uses, such as PyTorch. Our stand-ins for them compute nothing."""
        used = [one.__globals__.get(name) for one in self.functions for name in global_names(one)]
        if not self.functions and self.top_level:
            used = list(self.top_level.program.variables.values())
        names = {one.__name__.partition(".")[0] for one in used if isinstance(one, StandInModule)}
        return sorted(names & {"torch", "tensorflow", "keras"})

    @property
    def speaks_of_costs(self) -> bool:
        """Whether it calls them costs and never rewards. It is then right to take the least."""
        names = " ".join(self.names).lower()
        return "cost" in names and "reward" not in names

    @property
    def sets_globals(self) -> bool:
        """Whether it assigns to a global, such as `delta`.

        The program's own call may have left that below θ, so that our call makes no sweep.
        """
        instructions = (one for each in self.functions for one in dis.get_instructions(each))
        return any(one.opname == "STORE_GLOBAL" for one in instructions)

    @property
    def is_empty(self) -> bool:
        """Whether it is only `pass`, a docstring or `raise NotImplementedError`."""
        if not self.steps:
            return False
        code = self.steps[0].__code__
        does = {one.opname for one in dis.get_instructions(code)}
        return code.co_names == ("NotImplementedError",) or does <= DOING_NOTHING

    @property
    def stated_gamma(self) -> float | None:
        """The γ that it sets for itself, where we can see that."""
        return None

    def run(self, call: PlannerCall) -> None:
        """Give it the call's world, and put all that could be its answer in `call.parts`."""
        random.seed(0)
        np.random.seed(0)
        with self._making(call), ExitStack() as patches:
            used_globals = self._replace_globals(call, patches)
            instance = self._call(self.owner, call) if self.owner else None
            for _ in range(self.rounds):
                results = [self._step(step, instance, call) for step in self.steps]
            for number, result in enumerate(results):
                for label, value in returned_parts(result, f"returned{number}"):
                    call.read(label, value)
            for name, variables in used_globals:
                call.read(f"global.{name}", variables.get(name))
        for name, value in getattr(instance, "__dict__", {}).items():
            if not callable(value):
                call.read(f"self.{name}", value)
        if self.owner:
            for name in methods_of(self.owner):
                if plain(name) in GETTERS:
                    call.read(f"self.{name}()", getattr(instance, name))
        for role in ("values", "policy"):  # it may have filled in what we passed
            call.read(f"argument.{role}", call.arguments.latest.get(role))

    def _making(self, call: PlannerCall) -> AbstractContextManager[None]:
        """Inside this, `gym.make` gives the call's world."""
        if self.top_level is None:
            return nullcontext()
        return self.top_level.making(lambda real: call.arguments.value_for("env"))

    def _replace_globals(
        self, call: PlannerCall, patches: ExitStack
    ) -> list[tuple[str, dict[str, Any]]]:
        """Put our world in place of the program's own, in the globals that the planner uses.

        For example, a global `P` becomes our transitions, and `V` a row of zeros for our states.
        The program's own values come back when `patches` is closed.

        The planner may leave its answer in any of these globals. So this returns each one's name,
        with the dictionary of globals that holds it, to be read once the planner has run.
        """
        used_globals = []
        for function in self.functions:
            variables = function.__globals__
            replacements: dict[str, Any] = {"range": call.range}
            for name in global_names(function):
                value = variables.get(name)
                if _is_code(value) or hasattr(builtins, name):
                    continue
                role = _role_of_variable(name, value)
                # A global such as `delta` or `i` may be its own counter, so those are left alone.
                if role and role not in ("theta", "sweeps"):
                    replacements[name] = call.arguments.value_for(role)
                elif plain(name) in ("q", "qtable", "qvalues") and isinstance(value, np.ndarray):
                    replacements[name] = np.zeros_like(value)  # forget its own world's values
                used_globals.append((name, variables))
            patches.enter_context(patch.dict(variables, replacements))
        return used_globals

    def _step(self, step: FunctionType, instance: Any, call: PlannerCall) -> Any:
        """Call one step, and keep the values or the policy that it returns for the next step."""
        result = self._call(getattr(instance, step.__name__) if self.owner else step, call)
        role = "policy" if purpose_of(step.__name__) == IMPROVEMENT else "values"
        arguments = call.arguments
        for _, value in returned_parts(result):
            rows = read_part(value, arguments.template, arguments.question.shown)
            if rows is None:  # it does not have something for each state
                continue
            # Values are floats, or Python objects such as a dictionary. Integers are actions.
            if role == "values" and np.asarray(value).dtype.kind not in "fO":
                continue
            wants_chances = (
                role == "policy" and arguments.used_forms.get("policy_form") == "chances"
            )
            if wants_chances and rows.ndim == 1 and isinstance(value, list | np.ndarray):
                # Turn each state's action into a row of chances: 2 becomes [0, 0, 1, 0].
                value = np.eye(arguments.template.actions)[np.array(value, int)]
            arguments.latest[role] = value
            break
        return result

    def _call(self, function: Callable[..., Any], call: PlannerCall) -> Any:
        """Pass each parameter what its role asks for, or else what the program itself passed."""
        own = self._own_arguments(function)
        positional = []
        named = {}
        for parameter in parameters_of(function):
            name = parameter.name
            if is_star_args(parameter):
                continue
            role = _role_of_variable(name, own.get(name, parameter.default))
            # A planner that has its own first values or policy is left to start from them.
            is_start = role == "values" or (role == "policy" and not self._evaluates)
            has_own_start = is_start and has_default(parameter) and self._is_first(function)
            if role == "gamma" and self._is_left_undiscounted(function, name):
                value = own[name]
            elif role and not has_own_start:
                value = call.arguments.value_for(role)
            elif has_default(parameter):
                value = parameter.default
            elif name in own:
                value = own[name]
            else:
                raise UnknownParameterError(name)
            if parameter.kind == parameter.KEYWORD_ONLY:
                named[name] = value
            else:
                positional.append(value)
        return function(*positional, **named)

    @property
    def _evaluates(self) -> bool:
        return self.method.endswith("evaluation")

    def _is_first(self, function: Callable[..., Any]) -> bool:
        """Whether no step comes before this call, and so no values or policy are handed on."""
        return self.rounds == 1 and all(function.__name__ != one.__name__ for one in self.steps[1:])

    def _own_arguments(self, function: Any) -> dict[str, Any]:
        """What the program passed in its own first call of a function or a class."""
        function = function.__init__ if inspect.isclass(function) else function
        return self.seen.calls.get(getattr(function, "__code__", None), {})  # type: ignore[arg-type]

    def _is_left_undiscounted(self, function: Callable[..., Any], name: str) -> bool:
        """Whether the program gave its first step a γ, and let this later one fall back on 1."""
        first = self._own_arguments(self.steps[0]) if self.steps else {}
        gammas = [value for key, value in first.items() if role_of(key) == "gamma"]
        own = self._own_arguments(function).get(name)
        return isinstance(own, int | float) and own == 1 and any(one != 1 for one in gammas)


class Script(Planner):
    """A program that plans at its top level. It is run again, and `gym.make` gives it our world."""

    @property
    def name(self) -> str:
        return "It"

    def __str__(self) -> str:
        return "the script itself"

    @property
    def stated_gamma(self) -> float | None:
        assert self.top_level
        variables = self.top_level.program.variables.items()
        stated = {  # a short name such as `g` or `beta` may mean anything in a whole script
            value
            for name, value in variables
            if len(name) > 4 and role_of(name) == "gamma" and isinstance(value, float)
        }
        return stated.pop() if len(stated) == 1 else None

    def run(self, call: PlannerCall) -> None:
        assert self.top_level
        call.arguments.stops_at_step = True
        with self._making(call):
            variables = self.top_level.run_again({"range": call.range}, call.errors)
        for name, value in reversed(list(variables.items())):
            if not callable(value):
                call.read(f"global.{name}", value)


def _is_code(value: Any) -> bool:
    return inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value)


def _role_of_variable(name: str, value: Any) -> str:
    """A variable's role by its name, unless the value that the program gives it says otherwise."""
    role = role_of(name)
    if is_env(value):
        return "env"
    if not role and isinstance(value, dict) and read_table(value):
        return "transitions"
    if isinstance(value, bool) or (isinstance(value, str) and role != "env_name"):
        return ""
    if isinstance(value, list | dict) and (not value or role in NUMBER_ROLES):
        return ""  # it keeps a record there, of each sweep or each episode
    if isinstance(value, int | float):
        if role == "theta" and value >= 1:
            return ""  # as in `delta = 1`, which is where a change starts, and not its limit
        if role == "sweeps" and value < 1:
            return ""  # as in `iteration = 0`, which is a counter
    if isinstance(value, int | np.integer):
        return _role_of_whole_number(name, role)
    if isinstance(value, float) and role not in NUMBER_ROLES:
        return ""
    return role


def _role_of_whole_number(name: str, role: str) -> str:
    """`states = 16` is a count and not a list, and `T = 100` is a horizon and not a table."""
    if role in ("states", "state_count"):
        return "state_count"
    if role in ("actions", "action_count"):
        return "action_count"
    if role in NUMBER_ROLES:
        return role
    return "sweeps" if name == "T" else ""


def own_functions(values: Iterable[Any]) -> list[FunctionType]:
    """The user's functions among these values, each with any decorators taken off."""
    functions = [inspect.unwrap(value) for value in values if inspect.isfunction(value)]
    return [
        one
        for one in functions
        if inspect.isfunction(one) and is_own_file(one.__code__.co_filename)
    ]


def methods_of(owner: type) -> dict[str, FunctionType]:
    """Those that the user wrote, in the class or in its bases."""
    classes = [base for base in reversed(owner.__mro__) if is_own_class(base)]
    members = {name: one for base in classes for name, one in vars(base).items()}
    return {
        name: function
        for name, member in members.items()
        for function in own_functions([getattr(member, "__func__", member)])
    }


def codes_in(function: FunctionType) -> list[CodeType]:
    """Its code, and that of the functions and comprehensions inside it."""
    codes = [function.__code__]
    for code in codes:  # which grows as it is read
        codes += [one for one in code.co_consts if isinstance(one, CodeType)]
    return codes


@cache
def global_names(function: FunctionType) -> list[str]:
    """The globals that it reads or writes."""
    instructions = [one for code in codes_in(function) for one in dis.get_instructions(code)]
    return list(dict.fromkeys(one.argval for one in instructions if one.opname.endswith("_GLOBAL")))


def _signature(function: FunctionType) -> str:
    names = [parameter.name for parameter in parameters_of(function) if parameter.name != "self"]
    return f"{function.__name__}({', '.join(names)})"
