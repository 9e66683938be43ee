"""Views of worlds that have no map: a price chart for a market, and a list of the latest moves."""

from rich.cells import cell_len
from rich.segment import Segment

from robotgrid.formatting import fitted, signed
from robotgrid.mdp.episode import Move
from robotgrid.render.scene import Scene
from robotgrid.ui.colour_palette import Palette
from robotgrid.ui.widgets.panel import Line, blank_lines, clipped, clipped_in_middle

TRADE_MARKS = {"buy": "▲", "sell": "▼"}
MOST_PRICES = 15
MOST_LINES_PER_PRICE = 8
WIDEST_PRICE_NAME = 12
WIDE_PLOT = 80  # a plot that is wider than this gives each move three columns, and not two
LEGEND_HEIGHT = 2  # with the blank line above it

WIDEST_STATE_NAME = 20
NARROWEST_STATE_NAME = 4
ACTION_WIDTH = 7
WIDTH_BESIDE_STATES = 23  # of a move's line: its action, reward, Q-value and punctuation


class PricePlot:
    """The characters inside a price chart's axis. Line 0 has the highest price."""

    def __init__(self, colours: Palette, prices: int, width: int, height: int) -> None:
        self.colours = colours
        self.width = width
        self.columns_per_move = 3 if width > WIDE_PLOT else 2
        self.lines_per_price = max(1, min(MOST_LINES_PER_PRICE, (height - 1) // max(1, prices - 1)))
        self.bottom = (prices - 1) * self.lines_per_price
        blank = [colours.faint(" ")] * width
        dotted = [colours.faint("·" if x % 2 else " ") for x in range(width)]
        self.lines: list[Line] = []
        for y in range(self.bottom + 1):
            self.lines.append(list(dotted if self.is_at_a_price(y) else blank))

    def is_at_a_price(self, y: int) -> bool:
        return y % self.lines_per_price == 0

    def y_of(self, price: int) -> int:
        return self.bottom - price * self.lines_per_price

    def price_at(self, y: int) -> int:
        """The price on this line, or else the next one below it."""
        return (self.bottom - y) // self.lines_per_price

    def put(self, x: int, y: int, mark: Segment) -> None:
        if 0 <= x < self.width:
            self.lines[y][x] = mark

    def draw_move(self, x: int, move: Move) -> None:
        """From column `x`, go along the old price, and then up or down to the new one."""
        pen = self.colours.dim
        old_y = self.y_of(move.state)
        new_y = self.y_of(move.next_state)
        last_x = x + self.columns_per_move - 1
        for column in range(x, last_x + 1):
            self.put(column, old_y, pen("─"))
        if new_y == old_y:
            return
        for y in range(min(old_y, new_y), max(old_y, new_y)):
            self.put(last_x, y, pen("│"))
        is_rising = new_y < old_y
        self.put(last_x, old_y, pen("╯" if is_rising else "╮"))
        self.put(last_x, new_y, pen("╭" if is_rising else "╰"))

    def draw_divider(self, x: int) -> None:
        for y in range(len(self.lines)):
            self.put(x, y, self.colours.faint("┊"))


def price_chart(scene: Scene, colours: Palette, width: int, height: int) -> list[Line]:
    """The price over the latest moves, in a world whose states are prices, lowest first."""
    names = scene.level.world.states
    name_width = min(WIDEST_PRICE_NAME, max(map(cell_len, names)))
    plot = PricePlot(colours, len(names), width - name_width - len(" ┤"), height - LEGEND_HEIGHT)
    _plot_moves(plot, scene, colours)

    lines = blank_lines((height - LEGEND_HEIGHT - len(plot.lines)) // 2)
    for y, marks in enumerate(plot.lines):
        price = plot.price_at(y)
        pen = colours.robot if price == scene.robot else colours.dim
        name = names[price] if plot.is_at_a_price(y) else ""
        axis = " ┤" if plot.is_at_a_price(y) else " │"
        lines.append(
            [pen(clipped(name, name_width)), colours.faint(axis), *Segment.simplify(marks)]
        )
    legend = [colours.dim("▲ buy  ▼ sell  ─ hold  "), colours.good("paid "), colours.violet("lost")]
    return [*lines, [], legend]


def _plot_moves(plot: PricePlot, scene: Scene, colours: Palette) -> None:
    """Draw as many moves as fit, and then the robot. A trade's colour says whether it paid."""
    most_moves = max(1, (plot.width - 1) // plot.columns_per_move)
    x = 0
    for move in scene.moves[-most_moves:]:
        plot.draw_move(x, move)
        trade = TRADE_MARKS.get(scene.level.world.actions[move.action].lower())
        if trade:
            plot.put(x, plot.y_of(move.state), colours.by_sign(move.reward)(trade, bold=True))
        x += plot.columns_per_move
        if move.is_last and move is not scene.last:  # the next episode's price starts afresh
            plot.draw_divider(x - 1)
    if scene.robot is not None:
        plot.put(x, plot.y_of(scene.robot), colours.robot("◉", bold=True))


def recent_moves(scene: Scene, colours: Palette, width: int, height: int) -> list[Line]:
    """A line for each move, the latest first: state, action, next state, reward and Q-value."""
    world = scene.level.world
    name_width = (width - WIDTH_BESIDE_STATES) // 2
    name_width = max(NARROWEST_STATE_NAME, min(WIDEST_STATE_NAME, name_width))
    lines = []
    for move in reversed(scene.moves[-height:]):
        pen = colours.text if move is scene.last else colours.dim
        value = ""
        if scene.value_table:
            value = f" Q {fitted(scene.value_table.q[move.state, move.action], 4):>4}"
        line = [
            pen(clipped_in_middle(world.states[move.state], name_width) + " "),
            colours.violet(clipped_in_middle(world.actions[move.action], ACTION_WIDTH)),
            pen("→" + clipped_in_middle(world.states[move.next_state], name_width)),
            colours.by_sign(move.reward)(f"{signed(move.reward, 3):>6}"),
            colours.faint("■" if move.is_last else " "),
            colours.gold(value),
        ]
        lines.append(line)
    return lines
