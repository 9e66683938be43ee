"""Algorithms and settings under the names and letters that Sutton and Barto give them."""

from collections import Counter
from collections.abc import Collection, Sequence

from robotgrid.levels.level import Level
from robotgrid.setting_values import format_value
from robotgrid.settings import FIELDS, Settings

ALGORITHM_NAMES = {
    "q-learning": "Q-learning",
    "sarsa": "Sarsa",
    "expected-sarsa": "Expected Sarsa",
    "double-q": "Double Q-learning",
    "monte-carlo": "Monte Carlo",
    "n-step-sarsa": "n-step Sarsa",
    "sarsa-lambda": "Sarsa(λ)",
    "q-lambda": "Watkins's Q(λ)",
    "dyna-q-plus": "Dyna-Q+",
    "prioritized-sweeping": "Prioritized sweeping",
}
# Where each state has one action, Q(s, a) is V(s), and these are the book's methods of prediction.
NAMES_WITH_NO_CHOICES = {
    "q-learning": "TD(0)",
    "sarsa": "TD(0)",
    "expected-sarsa": "TD(0)",
    "n-step-sarsa": "n-step TD",
    "sarsa-lambda": "TD(λ)",
    "q-lambda": "TD(λ)",
}
STEP_SIZE_NAMES = {0.0: "Constant step size", 1.0: "Sample averages"}  # by alpha-decay
EXPLORATION_NAMES = {"epsilon-greedy": "ε-greedy", "ucb": "UCB"}
CHANCE_SETTINGS = ("heads", "reward-noise")  # of the world, and not to be seen in its picture
LETTERS = {
    "alpha": "α",
    "gamma": "γ",
    "epsilon": "ε",
    "trace-decay": "λ",
    "kappa": "κ",
    "theta": "θ",
    "temperature": "τ",
    "confidence": "c",
    "initial-q": "Q₁",
    "n": "n",
}


def algorithm_name(level: Level) -> str:
    """Such as "Dyna-Q", for q-learning with planning. A user's own agent keeps its name."""
    algorithm = level.settings.algorithm
    if algorithm == "q-learning" and level.settings.planning:
        return "Dyna-Q"
    if level.world.is_bandit and algorithm in NAMES_WITH_NO_CHOICES:
        # Nothing follows a pull, so all of these only move an estimate towards the reward.
        return STEP_SIZE_NAMES.get(level.settings.alpha_decay, "Falling step size")
    if not level.world.has_choices and algorithm in NAMES_WITH_NO_CHOICES:
        return NAMES_WITH_NO_CHOICES[algorithm]
    return ALGORITHM_NAMES.get(algorithm, algorithm)


def setting_name(name: str) -> str:
    """What an axis calls a setting."""
    if name == "planning":
        return "planning steps"
    return f"{LETTERS[name]} ({name})" if LETTERS.get(name, name) != name else name


def setting_phrase(name: str, value: object) -> str:
    """Such as "α = 0.1" or "5 planning steps"."""
    written = format_value(value)
    if name == "epsilon" and value == 0:
        return "ε = 0 (greedy)"
    if name in LETTERS:
        return f"{LETTERS[name]} = {written}"
    if name == "planning":
        return f"{written} planning step{'' if value == 1 else 's'}"
    if name == "heads":
        return f"chance of heads {written}"
    if name == "reward-noise":
        return f"reward noise {written}"
    if name == "exploration":
        return EXPLORATION_NAMES.get(written, written)
    if name == "alpha-decay" and value:
        return "α = 1/visits" if value == 1 else f"α = 1/visits^{written}"
    return f"{name} {written}"


def chance_phrases(level: Level) -> list[str]:
    """Such as "reward noise 2", for a title."""
    settings = level.settings
    return [setting_phrase(name, settings[name]) for name in CHANCE_SETTINGS if settings[name]]


def algorithm_names(levels: Sequence[Level]) -> list[str]:
    """Each level's. Where two of our algorithms have one name in the book, it says which."""
    names = [algorithm_name(level) for level in levels]
    ours = [level.settings.algorithm for level in levels]
    counts = Counter(name for name, _ in set(zip(names, ours, strict=True)))
    return [
        name if counts[name] == 1 else f"{name} by {algorithm}"
        for name, algorithm in zip(names, ours, strict=True)
    ]


def variant_names(levels: Sequence[Level], varied: Collection[str]) -> list[str]:
    """A name for each level, of whatever sets it apart, with the `varied` settings first."""
    algorithms = algorithm_names(levels)
    says_algorithm = "algorithm" in varied or len(set(algorithms)) > 1
    shared = _shared_phrases(levels)
    names = []
    for algorithm, level in zip(algorithms, levels, strict=True):
        phrases = {name: setting_phrase(name, level.settings[name]) for name in varied}
        phrases.pop("algorithm", None)
        for name, phrase in _chief_settings(level).items():
            if phrase not in shared:
                phrases[name] = phrase
        parts = [algorithm] if says_algorithm else []
        names.append(", ".join([*parts, *phrases.values()]))
    return names


def shared_settings(levels: Sequence[Level]) -> str:
    """The chief learning settings that hold for all these levels, as "α = 0.5, ε = 0.1, γ = 1"."""
    return ", ".join(_shared_phrases(levels))


def _shared_phrases(levels: Sequence[Level]) -> list[str]:
    first, *others = [_chief_settings(level).values() for level in levels]
    return [phrase for phrase in first if all(phrase in other for other in others)]


def _chief_settings(level: Level) -> dict[str, str]:
    """A phrase for each of the learning settings that a caption in the book would give."""
    settings = level.settings
    names = ["alpha-decay" if settings.alpha_decay else "alpha"]
    if level.world.has_choices:
        names.append("epsilon" if settings.in_use("epsilon") else "exploration")
    if not level.world.is_bandit:
        names.append("gamma")
    names += [name for name in LETTERS if name not in FIELDS and settings.in_use(name)]
    names += [name for name in ("planning", "initial-q", *CHANCE_SETTINGS) if settings[name]]
    phrases = {name: setting_phrase(name, settings[name]) for name in names}
    if "epsilon" in phrases:
        phrases["epsilon"] = _epsilon_phrase(settings)
    return phrases


def epsilon_decays(settings: Settings) -> bool:
    return settings.epsilon_decay < 1 and settings.epsilon > settings.epsilon_min


def _epsilon_phrase(settings: Settings) -> str:
    if settings.policy == "random":
        return "random policy"
    if epsilon_decays(settings):
        return f"ε from {format_value(settings.epsilon)}"
    return setting_phrase("epsilon", settings.epsilon)
