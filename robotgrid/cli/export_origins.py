"""What an export was made from, so that a later command can tell whether it may replace it."""

from argparse import Namespace
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from robotgrid.formatting import digest, with_count
from robotgrid.levels.level import Level
from robotgrid.settings import SEED, STEPS
from robotgrid.students.agents.loading import split_name
from robotgrid.training.run import Run


@dataclass(frozen=True)
class ExportOrigin:
    """The work that an export shows. Receipts store these fields by name."""

    identity: str  # a digest of all that decides the result, apart from how long the work went on
    description: str  # for the message that refuses to replace it
    length: dict[str, int] = field(default_factory=dict)  # such as {"episodes": 500, "seeds": 20}
    table: str = ""  # for a run: a digest of its Q-table
    curves: str = ""  # for a run: a digest of its episodes

    def covers(self, old: "ExportOrigin") -> bool:
        """Is this the same work as the old, and at least as long?"""
        if self.identity != old.identity:
            return False
        return all(count >= old.length.get(unit, 0) for unit, count in self.length.items())


class RunOrigins:
    """The origin of a run's exports, and which old ones they may replace.

    Make this before the training. An old export may be replaced if it shows the run as it was
    resumed, or the same run at some point that this training passes through.
    """

    def __init__(self, run: Run, agent: str | None) -> None:
        self._run = run
        self._agent = agent
        self._code_digests = _digests_of_code([agent] if agent else [])
        is_resumed = run.position.steps > 0
        self._resumed_table = self._table_digest() if is_resumed else None

    def now(self) -> ExportOrigin:
        at = self._run.position
        return self._origin({"steps": at.steps, "episodes": at.episodes})

    def will_cover(self, old: ExportOrigin) -> bool:
        """Before the training: is the old export of this run, no further on than it is to go?"""
        run = self._run
        if run.planned_steps is None:
            planned = {"episodes": max(run.settings.episodes, run.position.episodes)}
        else:
            planned = {"steps": max(run.planned_steps, run.position.steps)}
        return self._was_resumed_from(old) or self._origin(planned).covers(old)

    def covers(self, old: ExportOrigin) -> bool:
        """After the training: did the run really pass through the old export's episodes?"""
        if self._was_resumed_from(old):
            return True
        if not self.now().covers(old):
            return False
        return self._curves_digest(old.length["episodes"]) == old.curves

    def _was_resumed_from(self, old: ExportOrigin) -> bool:
        """Settings may change on resuming, and it is still the same run."""
        return old.table == self._resumed_table

    def _origin(self, length: dict[str, int]) -> ExportOrigin:
        from robotgrid.storage.saved_runs import identity_of

        run = self._run
        learner = self._agent or run.settings.algorithm
        episodes = with_count(run.position.episodes, "episode")
        return ExportOrigin(
            identity=digest([identity_of(run), self._code_digests]),
            description=f"{run.level.title}, {learner}, seed {run.seed}, {episodes}",
            length=length,
            table=self._table_digest(),
            curves=self._curves_digest(run.position.episodes),
        )

    def _table_digest(self) -> str:
        run = self._run
        return digest([run.first_level.fingerprint, run.seed, run.position.steps], run.q.tobytes())

    def _curves_digest(self, episodes: int) -> str:
        """A digest of the run's history, as far as this episode."""
        history = self._run.history
        points = episodes // history.width
        return digest(history.width, history.sums[:, :points].tobytes())


def solution_origin(level: Level) -> ExportOrigin:
    settings = [level.settings[name] for name in ("gamma", "max-steps", "memory", "policy")]
    description = f"{level.title}, solved with gamma {level.settings.gamma}"
    return ExportOrigin(digest([level.fingerprint, settings]), description)


def comparison_origin(level: Level, args: Namespace) -> ExportOrigin:
    """A comparison covers an older one if it differs only by more seeds or longer runs."""
    from robotgrid.evaluation.comparison.comparison import SEEDS

    first_seed = SEED.read(args.seed or 0)
    seeds = SEEDS.read(args.seeds)
    if args.steps is None:
        unit = "episode"
        count = level.settings.episodes
    else:
        unit = "step"
        count = STEPS.read(args.steps)
    settings = level.settings.group("learning") | {"episodes": 0, "memory": level.settings.memory}
    agents = args.agent or []
    code = _digests_of_code(agents)
    over = args.over or "episodes"
    facts = [level.fingerprint, settings, args.vary, code, first_seed, unit, args.plot, over]

    varied = " ".join([*agents, *args.vary])
    amount = f"{with_count(seeds, 'seed')} of {with_count(count, unit)}"
    return ExportOrigin(
        identity=digest(facts),
        description=f"{level.title}, {varied}, {amount}",
        length={"seeds": seeds, f"{unit}s": count},
    )


def marks_origin(args: Namespace) -> ExportOrigin:
    """Marking the same files again replaces their marks, even if the files have changed."""
    description = f"marks of {' '.join(args.files)}"
    if args.method:
        description += f", as {args.method}"
    return ExportOrigin(digest([args.files, args.method]), description)


def _digests_of_code(agents: Iterable[str]) -> list[str]:
    """An agent whose file has been edited is another algorithm."""
    digests = []
    for agent in agents:
        file, class_name = split_name(agent)
        code = b""
        with suppress(OSError):
            code = Path(file).read_bytes()
        digests.append(digest(class_name, code))
    return digests
