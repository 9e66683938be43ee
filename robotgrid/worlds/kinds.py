"""Every kind of tile, declared once: how it is typed, what it does, and how it looks."""

from dataclasses import dataclass
from enum import Enum

from robotgrid.worlds.world import Event


@dataclass(frozen=True)
class Spec:
    code: int  # for records, which outlive any renaming. Kinds that act alike share one
    symbols: str
    help: str
    glyph: str
    reward: str | float = "step-reward"  # what it pays, or the setting that says
    event: Event = Event.MOVE
    blocks: bool = False
    ground: str = "floor"  # a colour of the board's theme
    # Rows of inks (see art/colours.py), from large to small. The smallest is its one pixel.
    sprites: tuple[str, ...] = ()
    fills_cell: bool = False


class Kind(Enum):
    FLOOR = Spec(0, "._-F", "", "·")
    START = Spec(
        1, "S", "where each episode begins", "S",
        sprites=("""
            ff....ff
            f......f
            ........
            ........
            ........
            ........
            f......f
            ff....ff""", "f...f ..... ..... ..... f...f", "f.f ... f.f", "f"),
    )  # fmt: skip
    GOAL = Spec(
        2, "G", "home: it pays, and ends the episode", "★", "goal-reward", Event.GOAL,
        ground="home",
        sprites=("""
            ...oo.n.
            ..oooon.
            .oooooo.
            oooooooo
            .wwwwww.
            .wyywnw.
            .wyywnw.
            .wwwwnw.""", "..o.. .ooo. ooooo .wnw. .wnw.", ".o. ooo wnw", "o"),
    )  # fmt: skip
    MINE = Spec(
        3, "M", "a mine: it costs, and ends the episode", "✸", "mine-reward", Event.MINE,
        ground="danger",
        sprites=("""
            ...rr...
            ...GG...
            r.gggg.r
            .gwgggg.
            .gggggG.
            GGGGGGGG
            GrGrrGrG
            .GGGGGG.""", "..r.. r.g.r .ggg. GGGGG .rGr.", "r.r .r. r.r", "r"),
    )  # fmt: skip
    HOLE = Spec(
        3, "H", "a hole in the ice: it ends the episode", "○", "mine-reward", Event.MINE,
        sprites=("""
            ..iiii..
            .iBBBBi.
            iBBkkBBi
            iBkkkkBi
            iBkkbkBi
            iBBbBBBi
            .iBBBBi.
            ..iiii..""", ".iii. iBkBi ikkki iBbBi .iii.", "BiB iki BiB", "k"),
    )  # fmt: skip
    LIGHTNING = Spec(
        4, "L", "lightning: it pays once an episode", "ϟ", "lightning-reward",
        sprites=("""
            ....yyy.
            ...yyy..
            ..yyy...
            .yyyyyy.
            ...oyy..
            ...yy...
            ..yy....
            ..y.....""", "..yy. .yy.. .yyyy ..yy. .yy..", "..y yyy y..", "y"),
    )  # fmt: skip
    WALL = Spec(
        5, "#XW%@", "a wall: the robot bumps, and stays put", "▒", "bump-reward", blocks=True,
        fills_cell=True,
        sprites=("""
            sssssssS
            sssssssS
            sssssssS
            SSSSSSSS
            sssSssss
            sssSssss
            sssSssss
            SSSSSSSS""", "sssssS sssssS SSSSSS ssSsss ssSsss SSSSSS", "sssS SSSS sSss SSSS",
            "ssS sss Sss", "s"),
    )  # fmt: skip
    CLIFF = Spec(
        6, "C", "a cliff: it costs, and the robot starts over", "≈", "mine-reward", Event.CLIFF,
        fills_cell=True,
        sprites=("""
            nnnnnnnn
            nNnnnNnn
            NNNnNNNN
            RNRNRRNR
            RRRRRRRR
            RdRRRdRR
            dddRdddd
            dddddddd""", "nnnn NRNN RRdR dddd", "nnn RNR dRd", "R"),
    )  # fmt: skip
    EXIT = Spec(
        7, "", "an exit: it pays its number, and ends the episode", "⚑", ground="home",
        sprites=("""
            .goooo..
            .gooooo.
            .goooo..
            .g......
            .g......
            .g......
            ........
            ........""", ".goo. .gooo .g... ..... .....", "goo g.. ...", "o"),
    )  # fmt: skip
    PORTAL = Spec(
        8, "", "a portal: any move from it leads to its ring, and pays", "◎",
        sprites=("""
            ..vvvv..
            .vVVVVv.
            vVVwwVVv
            vVwVVvVv
            vVwVvVVv
            vVVvVVVv
            .vVVVVv.
            ..vvvv..""", ".vvv. vVwVv vwVVv vVVVv .vvv.", "vvv vVv vvv", "v"),
    )  # fmt: skip
    PARCEL = Spec(
        9, "", "a parcel: a job's order is to pass it. To the robot it is floor", "▣",
        sprites=("""
            ........
            .oowwoo.
            .nnwwnn.
            .nnwwnn.
            .nnnnnn.
            .nnnnnn.
            .NNNNNN.
            ........""", "..... oowoo nnwnn nnnnn NNNNN", "owo nnn nnn", "n"),
    )  # fmt: skip
    FLOWER = Spec(
        10, "", "a flower: a job's order is to spare it. To the robot it is floor", "✿",
        sprites=("""
            ..p.p...
            .ppypp..
            ..ppp.w.
            ...E.wyw
            .e.E..w.
            ..eE..E.
            ...E.eE.
            ...E..E.""", ".ppp. .pyp. .ppp. e.E.. .eE..", ".p. pyp .E.", "p"),
    )  # fmt: skip
    PUDDLE = Spec(
        11, "", "a puddle: it costs every time", "∪", -10.0,
        sprites=("""
            ........
            ........
            ..bbbb..
            .biibbb.
            bbbbbbbb
            bbbbbibb
            .BbbbbB.
            ..BBBB..""", "..... .bbb. bibbb bbbbb .BBB.", "... bib bbb", "b"),
    )  # fmt: skip
    CHARGER = Spec(
        12, "", "a charger: it pays every time", "▮", 8.0,
        sprites=("""
            ...gg...
            .gggggg.
            .gkkkkg.
            .geeeeg.
            .geeeeg.
            .geeeeg.
            .geeeeg.
            .gggggg.""", "..g.. .ggg. .eee. .eee. .eee.", ".g. .e. .e.", "e"),
    )  # fmt: skip

    @property
    def spec(self) -> Spec:
        spec: Spec = self.value
        return spec
