"""What the names in a planning program suggest. They are only hints: its answers decide.

A *role* is our own name for what a variable holds: `discount` and `gamma` both have the role
"gamma". A *purpose* is what a function does: one of the three methods, or IMPROVEMENT.

Each regular expression must match a whole name, in lower case and with no underscores.
"""

from functools import cache

from robotgrid.students.name_roles import ROLE_PATTERNS, first_match

VALUE_ITERATION = "value-iteration"
POLICY_ITERATION = "policy-iteration"
POLICY_EVALUATION = "policy-evaluation"
PLANNING_TITLES = {
    VALUE_ITERATION: "Value iteration",
    POLICY_ITERATION: "Policy iteration",
    POLICY_EVALUATION: "Policy evaluation",
}
IMPROVEMENT = "improvement"  # not a method, but the step from values to a policy

_PURPOSES = {
    IMPROVEMENT: r".*(improv|extract|greedy|policyfrom|topolicy).*"
    r"|(get|find|derive|compute|calc(ulate)?|update|make|build)(the)?(best|optimal)?(policy|pi)"
    r"|(best|optimal)policy",
    VALUE_ITERATION: r".*val(ue)?s?(function)?it.*|.*iterat.*values?|q?vi|.*qiter.*",
    POLICY_EVALUATION: r".*(pol(icy)?eval|eval.*pol|policyv(alues?)?$|vpi$).*|pe|evaluat(e|ion)",
    POLICY_ITERATION: r".*pol(icy)?it.*|.*iterat.*policy|pi",
}

_COUNT = r"(n|nb|no|num|number|total)(of)?"
_FIRST = r"(init(ial)?|start(ing)?|old|prev|cur(rent)?|random|given|opt(imal)?|new)?"

# The first match wins, so the order matters.
_ROLES = {
    "env": r"(gym|my|the)?(env(ironment)?|mdp|model|world|problem|game)\d?|unwrapped",
    "env_name": r"env(ironment)?(name|id)",
    "gamma": ROLE_PATTERNS["gamma"] + r"|g|beta|gam",
    "theta": r".*(theta|tol(erance)?|thresh(old)?|epsilon|precision|accuracy)|eps|θ|ε|delta"
    r"|(max)?err(or)?|convergence.*|smallenough",
    "sweeps": r".*(iter(ation)?s?|sweeps?)(max|num|count|limit)?|maxits?|(max|n|num)(steps|eval)"
    r"|horizon|epochs|[ik]",
    "state_count": rf"{_COUNT}(s|states?|obs.*)|(states?|obs)(n|num|count|size|dim|spacesize)",
    "action_count": rf"{_COUNT}(a|actions?|acts?)|actions?(n|num|count|size|dim|spacesize)",
    "states": r"s|(all)?states|state(space|list|set)",
    "actions": r"a|(all)?actions|action(space|list|set)",
    "transitions": r"(env)?[pt](sas?|matrix|mat|table)?|.*trans(ition)?.*|prob(abilitie)?s?"
    r"(matrix)?|dynamics",
    "rewards": r"r(sas?|matrix|mat|table)?|rewards?(matrix|mat|table|function|func|fn|array)?",
    "values": rf"{_FIRST}(state)?(v|u|values?|utilit(y|ies))"
    r"(s|0|pi|star|init|old|prev|table|f|fn|func|function|frompolicy)?",
    "policy": rf"{_FIRST}(policy|pi|pol|π)(0|init|matrix|table|probs)?",
    "ends": r"(terminal|end|absorbing)(s|states)",
}


@cache
def role_of(name: str) -> str:
    """What a parameter, a global or an attribute of a world is for, or "" if we cannot tell."""
    return first_match(name, _ROLES)


def purpose_of(name: str) -> str:
    """The method, or IMPROVEMENT, that a function or a class is named after, or ""."""
    return first_match(name, _PURPOSES)
