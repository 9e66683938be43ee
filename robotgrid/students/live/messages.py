"""What the app and a program's process send each other.

The app sends a StepRequest, and is answered with one Frame. All of it is plain numbers and text, so
that none of the program's own classes is ever loaded in the app.
"""

from enum import Enum, auto
from typing import NamedTuple

from robotgrid.mdp.world import Floats, Ints
from robotgrid.students.programs.world_calls import GymRecipe
from robotgrid.training.episode_history import History

# A process does one of these two jobs.
STEPPING = "step"
MARKING = "mark"


class Until(Enum):
    """What ends a request before its steps are used up."""

    EPISODE_END = auto()
    DIFFERENCE = auto()  # an update that is not the textbook's


class StepRequest(NamedTuple):
    """Take this many steps. A slow program takes fewer, as it must answer in time for a frame."""

    steps: int
    until: Until | None = None


class Quote(NamedTuple):
    """One statement of the program's."""

    place: str  # as in "line 21", "cell 3, line 5" or "agent.py:12"
    text: str


class EntryChange(NamedTuple):
    name: str  # as in "Q(4, 2)"
    place: tuple[int, int] | None  # its row and column in the frame's table, if it is there
    old: float
    new: float


class TextbookUpdate(NamedTuple):
    """What the update should be: old + alpha × (reward + gamma × future − old)."""

    alpha: float
    gamma: float
    reward: float
    future: float | None  # None where the episode has ended, so that nothing follows
    value: float
    agrees: bool  # with the program's own result


class ShownStep(NamedTuple):
    """One step, and what the program did to its table before the next."""

    state: int | None  # a row of the frame's table, if it has one
    action: int | None  # a column
    next_state: int | None
    action_name: str
    next_state_name: str
    reward: float
    terminated: bool
    truncated: bool
    entry: EntryChange | None  # the step's own, changed or not; None if we cannot tell which it is
    others: list[EntryChange]  # the first few other entries that changed, the largest change first
    other_count: int
    textbook: TextbookUpdate | None
    code: Quote | None  # the statement that changed the table, or else the one that usually does
    has_code_run: bool
    learns_later: bool  # by its method, as in Monte Carlo, so other entries rightly change

    @property
    def is_misplaced(self) -> bool:
        """Whether some entry changed, and the step's own did not."""
        return bool(self.others and self.entry and self.entry.old == self.entry.new)

    @property
    def differs(self) -> bool:
        return self.textbook is not None and not self.textbook.agrees


class ShownWorld(NamedTuple):
    """The world, as far as it is known. States and actions are the table's rows and columns."""

    name: str
    states: tuple[str, ...]
    actions: tuple[str, ...]
    recipe: GymRecipe | None  # if it has an answer key; the states and actions are then its own
    picture: str  # a map with a cell for each state, or nothing


class Ending(NamedTuple):
    """The program is over. With no `problem`, it finished."""

    problem: str = ""
    code: Quote | None = None
    may_be_ours: bool = False  # it came outside the training, and how we run the program may be why


class Frame(NamedTuple):
    """One training loop of the program, as it is now."""

    shown_world: ShownWorld
    method: str  # its title, or nothing if the update is no known method's
    has_wrong_update: bool  # the rigged run has shown that already
    q: Floats
    visits: Ints
    history: History
    robot: int | None
    steps: int
    episode: int  # counting from 1
    length: int  # of this episode, so far
    score: float
    epsilon: float | None
    last: ShownStep | None
    training: int  # a program may train several times, each with a new table
    taken: int = 0  # how many of the request's steps
    has_arrived: bool = False  # at what the request was to run until
    ending: Ending | None = None


class Busy(NamedTuple):
    """Sent now and then while the answer to a request is late."""

    code: Quote | None  # where the program is


class Failure(NamedTuple):
    """Something went wrong in our own code, and so is no fault of the program's."""

    problem: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        return cls(f"robotgrid cannot follow this program ({type(error).__name__}: {error}).")


class NoTraining(NamedTuple):
    """Sent in place of the first frame. Marking can say why, unless the file is only a class."""

    is_only_a_class: bool = False
