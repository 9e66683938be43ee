"""The last update, with its real numbers."""

from robotgrid.learning.steps import Step
from robotgrid.learning.tables import BROKE_TIE, COACHED, EXPLOITED, EXPLORED, PLANNED
from robotgrid.text import short, signed
from robotgrid.ui.widgets.panel import Line, Panel, padded, width_of, wrapped
from robotgrid.worlds.episode import Move
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Event, World

HOW = {
    EXPLOITED: "exploited",
    BROKE_TIE: "exploited",
    EXPLORED: "explored",
    COACHED: "coached",
    PLANNED: "replayed",
}
EVENTS = {
    Event.BUMP: "bumped",
    Event.LIGHTNING: "lightning",
    Event.PORTAL: "through a portal",
    Event.CLIFF: "fell off the cliff",
    Event.MINE: "crashed",
    Event.GOAL: "arrived",
}
TARGETS = {
    "q-learning": "r + γ·max Q(s′)",
    "sarsa": "r + γ·Q(s′, next action)",
    "expected-sarsa": "r + γ·mean Q(s′) under ε",
    "double-q": "r + γ·other table's Q(s′)",
}


def choice_in_words(move: Move, world: World) -> str:
    slip = f", slipped {world.actions[move.went]}" if move.went != move.action else ""
    return f"chose {world.actions[move.action]}{slip}"


def result_in_words(move: Move, level: Level) -> str:
    place = level.world.states[move.next_state % level.places]
    event = EVENTS.get(move.event, "") if level.grid else "the end" * move.ended
    return ", ".join(filter(None, [f"→ {place}", event, "out of steps" * move.cut_off]))


def future_in_words(step: Step, world: World, digits: int = 4) -> str:
    """Says where this algorithm's figure for the next state came from."""
    update = step.update
    source = {
        "q-learning": "max",
        "sarsa": world.actions[update.next_action][:8],
        "expected-sarsa": "mean",
        "double-q": "table " + ("A" if update.table == "B" else "B"),
    }[update.algorithm]
    return f"{source} {short(update.future, digits)}"


class UpdatePanel(Panel):
    step: Step | None = None
    level: Level | None = None

    def show(self, step: Step | None, level: Level) -> None:
        if step != self.step or level is not self.level:
            self.step, self.level = step, level
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        colours, step = self.colours, self.step
        if step is None or self.level is None:
            waiting = "Each step changes one number in the table. Its arithmetic will appear here."
            return [self.heading("Last update", width), *wrapped(waiting, width, colours.dim)]
        move, update, world = step.move, step.update, self.level.world
        entry = f"Q({world.states[move.state]}, {world.actions[move.action]})"
        entry += f" in {update.table}" * (update.algorithm == "double-q")
        how = colours.violet if step.how in (EXPLORED, COACHED) else colours.robot
        choice = choice_in_words(move, world)
        tie = " in a tie" * (step.how == BROKE_TIE and len(choice) + 19 <= width)
        reward = [colours.by_sign(move.reward)(signed(move.reward), True)]
        rows: list[tuple[Line, Line, str]] = [
            ([how(HOW[step.how], True)], [colours.text(choice), colours.dim(tie)], ""),
            (
                [colours.dim("reward")],
                [*reward, colours.dim(f" {result_in_words(move, self.level)}")],
                "",
            ),
            *(self._fitting(step, world, width - 10) if update.algorithm else self._observed(step)),
        ]
        lines = [padded(label, 10, colours.text) + sums for label, sums, _ in rows]
        for line, (_, _, rule) in zip(lines, rows, strict=True):
            if rule and width >= 72 and width_of(line) < 47:
                line += [colours.faint(" " * (47 - width_of(line)) + rule)]
        return [self.heading("Last update", width, entry), *[[]] * (height > 7), *lines]

    def _fitting(self, step: Step, world: World, width: int) -> list[tuple[Line, Line, str]]:
        """Drop digits rather than the end of a line, where the result is."""
        for digits in (4, 3, 2):
            rows = self._arithmetic(step, world, digits)
            if all(width_of(sums) <= width for _, sums, _ in rows):
                break
        return rows

    def _arithmetic(self, step: Step, world: World, digits: int) -> list[tuple[Line, Line, str]]:
        colours, move, update = self.colours, step.move, step.update
        dim, text = colours.dim, colours.text
        is_dust = abs(update.td_error) < 1e-9 * abs(update.old)  # rounding, not a surprise
        figures = update.target, update.old, 0 if is_dust else update.td_error, update.new
        target, old, error, new = (short(figure, digits) for figure in figures)
        future = future_in_words(step, world, digits)
        sums = [text(f"{short(move.reward)} + {short(update.gamma)} × {future}")]
        sums += [dim(" = "), text(target, True)]
        if move.ended:
            sums = [text(target, True), dim(" (nothing follows the end)")]
        return [
            ([dim("target")], sums, "r alone" if move.ended else TARGETS[update.algorithm]),
            (
                [dim("TD error")],
                [
                    text(f"{target} − old {old}"),
                    dim(" = "),
                    colours.by_sign(update.td_error)(error, True),
                ],
                "target − Q(s, a)",
            ),
            (
                [dim("new value")],
                [
                    text(f"{old} + {short(update.alpha, max(2, digits - 1))} × {error}"),
                    dim(" = "),
                    colours.gold(new, True),
                ],
                "Q(s, a) + α·TD error",
            ),
        ]

    def _observed(self, step: Step) -> list[tuple[Line, Line, str]]:
        dim, update = self.colours.dim, step.update
        return [
            ([dim("old value")], [self.colours.text(short(update.old))], ""),
            ([dim("new value")], [self.colours.gold(short(update.new), True)], ""),
            ([dim("target")], [dim("known only to your agent")], ""),
        ]
