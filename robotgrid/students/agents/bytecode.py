"""What a class's bytecode says of it: its methods, the names that they use, and what they share.

Bytecode is read, and not source, because a class from a notebook or a prompt may have no source.
"""

import dis
import inspect
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from robotgrid.students.own_code import is_own_file

UNSET: Any = Ellipsis  # the value of a variable that does not exist yet


class Variable(NamedTuple):
    """A variable that lives outside an agent, so that all the agents of its class share it."""

    owner: Any  # a module's globals, or anything that has attributes
    name: str

    def get(self) -> Any:
        if isinstance(self.owner, dict):
            return self.owner.get(self.name, UNSET)
        try:
            return getattr(self.owner, self.name)
        except ValueError:  # a closure's cell that is still empty
            return UNSET

    def set(self, value: Any) -> None:
        if not isinstance(self.owner, dict):
            if value is not UNSET:
                setattr(self.owner, self.name, value)
        elif value is UNSET:
            self.owner.pop(self.name, None)
        else:
            self.owner[self.name] = value


class ClassCode:
    """The code of a user's class.

    Attributes:
        methods: those that an agent of it has, by name, in the order in which they were written.
    """

    def __init__(self, agent_class: type) -> None:
        self.classes = [
            base
            for base in agent_class.__mro__
            if base is agent_class or any(map(_is_own_function, vars(base).values()))
        ]
        self._functions: dict[str, list[FunctionType]] = {}
        for base in self.classes:
            for name, member in vars(base).items():
                function = _function_in(member)
                if function:
                    self._functions.setdefault(name, []).append(function)
        self.methods = [
            name
            for name in self._functions
            if (name == "__call__" or not name.startswith("__"))
            and not isinstance(inspect.getattr_static(agent_class, name), property)
        ]
        self._instructions: dict[FunctionType, list[dis.Instruction]] = {}

    def _instructions_of(self, function: FunctionType) -> list[dis.Instruction]:
        if function not in self._instructions:
            self._instructions[function] = list(_read_instructions(function.__code__))
        return self._instructions[function]

    def _reached_from(self, *methods: str) -> list[FunctionType]:
        """These methods, and the user's methods and functions that they may call."""
        reached = [function for name in methods for function in self._functions.get(name, [])]
        for function in reached:  # which grows as it is read
            for name in self._names(function, "LOAD_"):
                called = list(self._functions.get(name, []))
                if _is_own_function(function.__globals__.get(name)):
                    called.append(function.__globals__[name])
                reached += [other for other in called if other not in reached]
        return reached

    def _names(self, function: FunctionType, operation: str) -> list[str]:
        """The attributes and globals of each instruction whose name contains `operation`."""
        return [
            instruction.argval
            for instruction in self._instructions_of(function)
            if instruction.opcode in dis.hasname and operation in instruction.opname
        ]

    def names_read(self, *methods: str) -> set[str]:
        """The attributes and globals that these methods may read, through others too."""
        reached = self._reached_from(*methods)
        return {name for function in reached for name in self._names(function, "LOAD_")}

    def names_written(self, *methods: str) -> set[str]:
        reached = self._reached_from(*methods)
        return {name for function in reached for name in self._names(function, "STORE_")}

    def parameter_names(self, method: str) -> list[str]:
        code = self._functions[method][0].__code__
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        return [name for name in names if name != "self"]

    def takes_any_keyword(self, method: str) -> bool:
        """Whether it has `**kwargs`."""
        if method not in self._functions:
            return False
        return bool(self._functions[method][0].__code__.co_flags & inspect.CO_VARKEYWORDS)

    def texts_in(self, method: str) -> list[str]:
        """The strings that are written in a method, or in those that it overrides."""
        constants = [item for one in self._functions[method] for item in one.__code__.co_consts]
        return [constant for constant in constants if isinstance(constant, str)]

    def unpacked_names(self, method: str) -> list[str]:
        """The names in a method's first line like `s, a, r, s2 = transition`, if it has one."""
        instructions = self._instructions_of(self._functions[method][0])
        for position, instruction in enumerate(instructions):
            if instruction.opname == "UNPACK_SEQUENCE" and instruction.argval >= 4:
                names: list[str] = []
                for store in instructions[position + 1 :]:
                    if store.opname.startswith("STORE_"):
                        # From Python 3.13, one instruction may store two names.
                        is_pair = isinstance(store.argval, tuple)
                        names += store.argval if is_pair else [str(store.argval)]
                return names[: instruction.argval]
        return []

    def shared_variables(self) -> dict[str, Variable]:
        """The data outside an agent that its methods can reach, each under a label with no dot."""
        variables = {}
        for base in reversed(self.classes):
            for name, member in vars(base).items():
                if not name.startswith(("__", "_abc_")) and not hasattr(member, "__get__"):
                    variables[f"class attribute {name}"] = Variable(base, name)
        for function in self._reached_from(*self._functions):
            for name in self._names(function, "_GLOBAL"):
                if name in function.__globals__ or name in self._names(function, "STORE_GLOBAL"):
                    variables[f"global {name}"] = Variable(function.__globals__, name)
            cells: tuple[CellType, ...] = function.__closure__ or ()
            for name, cell in zip(function.__code__.co_freevars, cells, strict=True):
                variables[f"nonlocal {name}"] = Variable(cell, "cell_contents")
            if function.__defaults__:  # as in `def __init__(self, table={})`
                variables[f"defaults of {function.__name__}"] = Variable(function, "__defaults__")
        return {label: item for label, item in variables.items() if _is_data(item.get())}


def _function_in(member: Any) -> FunctionType | None:
    """The function behind a method, a static method, a property or a decorator."""
    if isinstance(member, property):
        member = member.fget
    if isinstance(member, staticmethod | classmethod):
        member = member.__func__
    if not isinstance(member, FunctionType):
        return None
    unwrapped = inspect.unwrap(member)
    return unwrapped if isinstance(unwrapped, FunctionType) else member


def _is_own_function(value: Any) -> bool:
    return isinstance(value, FunctionType) and is_own_file(value.__code__.co_filename)


def _is_data(value: Any) -> bool:
    return not callable(value) and not isinstance(value, ModuleType)


def _read_instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Those of a function, and of the lambdas and comprehensions inside it."""
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _read_instructions(constant)
