"""What is written down about a program's training."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from robotgrid.students.own_code import Line
from robotgrid.students.programs.world_calls import Draw, ProgramWorld
from robotgrid.students.table_watching import Change, EntryPath, TableCopy

# The program's variables that hold a number, by where they live and their name. For example,
# ("agent", "alpha") is an attribute, ("train", "lr") a local variable, and ("", "GAMMA") a global.
Numbers = dict[tuple[str, str], float]
DRAW_SCOPE = "draw"  # where the limit of a random draw is said to live

# Which training loop a step belongs to: for each running function, the loop that it is in.
LoopId = tuple[Line, ...]

EPISODES_IN_BLOCK = 50


class Write(NamedTuple):
    """Some changes to one table, and the line that made them, if that was seen."""

    table: str
    changes: dict[EntryPath, Change]
    line: Line | None
    numbers: Numbers


@dataclass(slots=True)
class Step:
    """One call of `step`, and all that the program did from then until its next."""

    number: int  # counting from 1, as `episode` does
    episode: int
    state: Hashable
    action: Hashable
    reward: float  # as the program was told it
    next_state: Hashable
    terminated: bool
    truncated: bool
    line: Line | None  # where `step` was called
    numbers: Numbers  # as they were when it was called
    draws: tuple[Draw, ...] = ()  # since the step before
    length: int = 0  # of its episode so far, this step included
    is_after_end: bool = False  # the episode had ended, and there was no `reset`
    next_action: Hashable = None  # None if the episode had no next step
    is_last: bool = False  # the next call was `reset`
    earlier_writes: list[Write] = field(default_factory=list)  # during steps not written down
    writes: list[Write] = field(default_factory=list)
    lines_run: set[Line] = field(default_factory=set)

    @property
    def when(self) -> str:
        return f"step {self.number:,} (episode {self.episode:,})"


@dataclass
class Training:
    """One loop of a program that steps a world. It may learn nothing, as a demo does."""

    loop: LoopId
    world: ProgramWorld
    is_rigged: bool  # the rewards were random numbers of ours

    steps: list[Step] = field(default_factory=list)  # only those that were watched closely
    first_tables: dict[str, TableCopy] = field(default_factory=dict)
    last_tables: dict[str, TableCopy] = field(default_factory=dict)
    wiped: dict[str, Step] = field(default_factory=dict)  # after which step a table was emptied
    wiping_lines: dict[str, Line | None] = field(default_factory=dict)

    step_count: int = 0
    scores: list[float] = field(default_factory=list)  # the rewards of each episode, added up
    first_rewarded_episode: int | None = None  # a reward of 0 does not count
    largest_reward: float = 0
    outcomes: dict[tuple[Hashable, Hashable], Hashable] = field(default_factory=dict)  # the first
    random_entries: set[tuple[Hashable, Hashable]] = field(default_factory=set)  # outcomes varied
    action_counts: list[Counter[Hashable]] = field(default_factory=list)  # by block of episodes
    ending_lengths: Counter[int] = field(default_factory=Counter)  # of the episodes that it ended
    empty_episodes: int = 0  # how many times in a row it reset the world without stepping it

    was_cut: bool = False  # we stopped watching before it had finished
    skipped_episodes: int = 0  # those that came after that, and were ended at their first step
    was_counted: bool = True  # it came to its own end, so those are all its episodes

    @property
    def episodes(self) -> int:
        return len(self.scores)
