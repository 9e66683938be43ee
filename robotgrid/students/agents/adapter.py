"""Making an agent of a student's class, and saying how it was connected and what rates it uses."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from robotgrid.formatting import join_words
from robotgrid.mdp.world import Flags
from robotgrid.settings import Settings
from robotgrid.students.agents.constructor_calls import GUESSES, Call
from robotgrid.students.agents.wiring import WiredAgent
from robotgrid.students.agents.wiring_search import find_wiring
from robotgrid.students.name_roles import RATES, parameters_of, role_of

# The roles from which an agent can tell how many actions there are.
ACTION_COUNT_ROLES = (
    *("actions", "action_list", "action_space", "action_function"),
    *("env", "config", "allowed", "mask"),
)


class AgentAdapter(WiredAgent):
    """Makes an agent of a student's class, and offers it as `choose`, `learn`, `values`, `finish`.

    If that cannot be done, CannotConnectError says what the class lacks.

    Attributes:
        name: the name of its class.
        names: its own names for "choose", "learn" and "values".
        passed_rates: those that we pass in every call, because a method takes them as parameters,
            as in `choose(state, epsilon)`. They come from the settings, and may be changed.
        takes_action_count: whether it is told how many actions there are.
    """

    def __init__(self, agent_class: Any, allowed: Flags, settings: Settings, seed: int) -> None:
        self.agent_class = agent_class
        self.name = getattr(agent_class, "__name__", "the agent")
        self.passed_rates: dict[str, float] = {}
        wiring = find_wiring(agent_class, *allowed.shape)
        super().__init__(agent_class, wiring, allowed, settings, seed)

        self.names = {
            "choose": wiring.choose.method,
            "learn": wiring.learn.method,
            "values": wiring.values.method or join_words([str(one) for one in wiring.followed]),
        }
        for rate in RATES:
            if any(call.takes(rate) for call in (wiring.choose, wiring.learn, wiring.end)):
                self.passed_rates[rate] = self.given[rate]
        calls = wiring.make, wiring.set_up, wiring.choose
        self.takes_action_count = any(
            call.takes(role) for call in calls for role in ACTION_COUNT_ROLES
        )

    def call(self, call: Call) -> Any:
        self.given.update(self.passed_rates)
        return super().call(call)

    def __str__(self) -> str:
        """How the agent was connected, so that its author can check our guesses."""
        wiring = self.wiring
        parameters = [
            f"{name}={GUESSES[role]!r}" if role in GUESSES else name
            for name, role in wiring.make.roles.items()
        ]
        roles = ", ".join(wiring.learn.roles.values())
        roles = roles.replace("transition", f"({', '.join(wiring.learn.packed)})")
        holds = "hold" if len(wiring.followed) > 1 and not wiring.values.method else "holds"

        parts = [f"{wiring.set_up.method} sets it up"] if wiring.set_up.method else []
        if wiring.state_receiver:
            parts.append(f"{wiring.state_receiver} is given the state")
        parts.append(f"{wiring.choose.method} chooses")
        also_chooses = " and chooses" if wiring.learning_chooses else ""
        parts.append(f"{wiring.learn.method}({roles}) learns{also_chooses}")
        if wiring.end.method:
            parts.append(f"{wiring.end.method} learns from an ending")
        parts.append(f"{self.names['values']} {holds} the values")
        if wiring.finish:
            methods = [call.method for call in wiring.finish]
            parts.append(f"{join_words(methods)} after each episode")
        if wiring.has_pair_states:
            parts.append("states are pairs")
        return f"{self.name}({', '.join(parameters)}): {', '.join(parts)}"

    def declared(self, rate: str) -> dict[str, float]:
        """The agent's public attributes that are named like this rate, such as {"lr": 0.1}."""
        attributes = {}
        for name in dir(self.agent):
            if not name.startswith("_") and role_of(name) == rate:
                attributes[name] = getattr(self.agent, name, None)
        return _values_of_rate(rate, attributes)

    def declared_anywhere(self, rate: str) -> list[float]:
        """The values that the agent seems to use for a rate, from the first source that has any.

        The sources are what we pass to it; its attributes; and its file's constants together with
        its methods' default arguments.
        """
        if rate in self.passed_rates:
            return [self.passed_rates[rate]]
        attributes = self.declared(rate)
        if attributes:
            return list(attributes.values())

        variables: dict[str, Any] = {}
        for call in (self.wiring.choose, self.wiring.learn):
            method = getattr(self.agent, call.method)
            variables.update(getattr(method, "__globals__", {}))
            for parameter in parameters_of(method):
                variables[parameter.name] = parameter.default
        return list(_values_of_rate(rate, variables).values())

    def asked_for(self, rate: str) -> list[float]:
        """The values that the constructor was given for a rate, or took by default."""
        arguments = {}
        for parameter in parameters_of(self.agent_class):
            arguments[parameter.name] = self.made_with.get(parameter.name, parameter.default)
        return list(_values_of_rate(rate, arguments).values())


def _values_of_rate(rate: str, variables: Mapping[str, Any]) -> dict[str, float]:
    """The variables that are named like this rate and hold a number from 0 to 1."""
    found = {}
    for name, value in variables.items():
        is_number = isinstance(value, int | float | np.floating)
        if is_number and 0 <= value <= 1 and role_of(name) == rate:
            found[name] = float(value)
    return found
