"""How each land of the campaign's map looks: its ground, its skyline, its landmark and its scenery.

The drawings are written as the board's sprites are, in the letters of `colours.INKS`.
"""

from typing import Literal, NamedTuple

Skyline = Literal["hills", "peaks", "roofs"]


class Land(NamedTuple):
    by_night: str  # the colour of its ground in the dark theme
    by_day: str
    skyline: Skyline
    landmark: str  # at most 12 pixels tall and 20 wide
    scenery: tuple[str, ...]  # scattered wherever there is room


TREE = "..eee.. .eeeeE. eeeeeEE eeEeEEE .EEEEE. ...n... ...N..."
SMALL_TREE = ".eee. eeeeE .EEE. ..n.."
PINE = "..i.. ..E.. .iiE. .EEE. iiEEE EEEEE ..N.."
SMALL_PINE = "..i.. .iEE. EEEEE ..N.."
BUSH = ".eeE. eeEEE"
BLOOMS = "p...y E.w.E ..E.."
COTTAGE = "..ooo.. .ooooo. ooooooo .wywnw. .wwwnw."
FENCE = "n.n.n.n nnnnnnn n.n.n.n"
HEDGE = ".eeeeee. EEEEEEEE EEEEEEEE"
TOPIARY = ".e. eeE .E. eeE .n."
FOUNTAIN = ".i.i.i. ..iii.. ...g... gbbbbbg .ggggg."
ROCK = ".ii.. ggGg. gGGGG"
CRATES = ".nnn... .nNn... nnnnnnn nNnNnNn"
BARREL = "bbb BBB bbb BBB"
PIPE = "..gggg ..g..G ggg..G"
LAMP = "yyy .y. .G. .G. .G. GGG"
BIN = ".g. ggg GGG GgG GGG"
CAT = "g.g..g ggg..g .gggg. .g..g."
OFFICE = "sssss sysSs sssss sSsys sssss ssyss"
PALM = "ee.ee. .eeeee e.n..e ..n... ...n.. ...n.."
SHELL = ".p. pwp"
PARASOL = ".owo. owowo ..g.. ..g.."

LANDS = {
    "School": Land(
        "#16382c", "#cdebb8", "hills",
        """
        ........bb........
        .......bbbb.......
        .......wyyw.......
        .......wyyw.......
        ...bbbbbbbbbbbb...
        ..bbbbbbbbbbbbbb..
        .BBBBBBBBBBBBBBBB.
        ..wwwwwwwwwwwwww..
        ..wyyywwnnwwyyyw..
        ..wyyywwnnwwyyyw..
        ..wwwwwwnnwwwwww..""",
        (TREE, SMALL_TREE, BUSH, BLOOMS),
    ),
    "Village": Land(
        "#20391f", "#dcedae", "hills",
        """
        .w.....w............
        .ww...ww............
        ..wwNww.............
        ...NyN..........y...
        ..wwNww.........s...
        .wwnnnww.......sss..
        .w.nnn.w......sssss.
        ..nnynn..sssss.gyg..
        ..nnnnn.sssssssggg..
        .nnnnnnn.gygyggggg..
        .nnnNnnn.gggggggNg..
        .nnnNnnn.gggggggNg..""",
        (COTTAGE, TREE, SMALL_TREE, FENCE, BLOOMS, BUSH),
    ),
    "Manor": Land(
        "#113638", "#bde6d0", "hills",
        """
        ..V..............V..
        .VVV.....vv.....VVV.
        VVVVV...vVVv...VVVVV
        .www..VvVyyVvV..www.
        .wyw.VVVVVVVVVV.wyw.
        .wwwVVVVVVVVVVVVwww.
        .wwwggggggggggggwww.
        .wywgyygyggygyygwyw.
        .wwwggggggggggggwww.
        .wywgyyggNNggyygwyw.
        .wwwgggggNNgggggwww.""",
        (HEDGE, HEDGE, TOPIARY, TOPIARY, BUSH, BLOOMS, TREE, TREE, SMALL_TREE, FOUNTAIN),
    ),
    "Highlands": Land(
        "#233852", "#e4eff9", "peaks",
        """
        .......w............
        ......www...........
        .....wwwii..........
        ....wwiwiii...w.....
        ....swsisiS..wwi....
        ...ssssSSSSSwwiii...
        ...sssssSSSSsisSS...
        ..ssssssSwwwwwSSSS..
        ..sssssSwwwwwwwSSS..
        .sssssSSSnnnnnSSSSS.
        .ssssSSSSnynNnSSSSS.
        sssssSSSSnnnNnSSSSSS""",
        (PINE, PINE, SMALL_PINE, ROCK),
    ),
    "Factory": Land(
        "#352b27", "#eadbc6", "roofs",
        """
        ................g.gg
        ...............gg.g.
        ..............g.....
        ..............ww....
        ..............oo....
        ...g...g...g..ww....
        ..gi..gi..gi..oo....
        .ggi.ggi.ggi..oo....
        nnnnnnnnnnnnnnnnnn..
        nyynyynyynyynnGGGn..
        nnnnnnnnnnnnnnGGGn..
        NNNNNNNNNNNNNNGGGN..""",
        (CRATES, BARREL, PIPE, BARREL),
    ),
    "Back Alleys": Land(
        "#292340", "#ddd5ee", "roofs",
        """
        ..G.................
        .VVVVV.......G......
        VVVVVVV....sssssss..
        .nnnnn.....sSsysSs..
        .nynNn.gggggssssss..
        .nnnnn.w.p.sSsSsys..
        .nNnyn.w.p.sssssss..
        .nnnnn.....sppppps..
        .nynnn.....sssssss..
        .nnnnn.y.y.sSsskks..
        .nnNNn.....sssskks..
        .nnNNn.ggg.sssskks..""",
        (LAMP, LAMP, BIN, BIN, CRATES, FENCE, CAT),
    ),
    "Head Office": Land(
        "#1f2b40", "#d3dceb", "roofs",
        """
        .........yy.........
        ........bbbb........
        .......bibbib.......
        .......bbbbbb.......
        ..ggg..bibbyb.......
        .ggggg.bbbbbb.ggggg.
        .gygig.bybbib.gigyg.
        .ggggg.bbbbbb.ggggg.
        .gigyg.bibbib.gygig.
        .ggggg.bbbbbb.ggggg.
        .gygig.bbyybb.gigig.
        .ggggggbbyybbgggggg.""",
        (OFFICE, OFFICE, LAMP, TOPIARY, TOPIARY, FOUNTAIN),
    ),
    "Endless": Land(
        "#3a3626", "#eedca4", "hills",
        """
        y.......oo.......y..
        yyy....oooo....yyy..
        yyyyyy.gyyg.yyyyyy..
        yyy....gyyg....yyy..
        y.....GGGGGG.....y..
        .......wwww.........
        .......oooo.........
        .......wwww.........
        ......oooooo........
        ......wwwwww........
        ......oonnoo........
        ....GGwwnnwwGG......""",
        (PALM, PALM, SHELL, PARASOL),
    ),
}  # fmt: skip

SIGNPOST = "nnnnn. nwwwnn nnnnn. ..N... ..N..."
BOAT = "...w... ...ww.. ...www. nnnnnnn .NNNNN."
MOON = ".www. wwwgw wgwww wwwww .wwg."
SUN = ".yyy. yyyyy yyyyy yyyyy .yyy."
CLOUD = "...www..... .wwwwwwww.. wwwwwwwwwww"

# Emblems for the stops that have no tile to show.
BLACKBOARD = ("""
    nnnnnnnn
    nEEEEwEn
    nEwwwwwn
    nEEEEwEn
    nnnnnnnn
    .N....N.
    .N....N.
    N......N""", "nnnnn nEwEn nnnnn .N.N. N...N")  # fmt: skip
COG = ("""
    ...gg...
    .g.gg.g.
    ..gggg..
    ggg..ggg
    ggg..ggg
    ..gggg..
    .g.gg.g.
    ...gg...""", "g.g.g .ggg. gg.gg .ggg. g.g.g")  # fmt: skip
MAGNIFIER = ("""
    .gggg...
    giiwig..
    giiiig..
    giiiig..
    .ggggn..
    .....nn.
    ......nn
    .......n""", ".gg.. giig. giig. .ggn. ....n")  # fmt: skip
MUSEUM = ("""
    ...yy...
    .yyyyyy.
    yyyyyyyy
    .w.ww.w.
    .w.ww.w.
    .w.ww.w.
    .w.ww.w.
    gggggggg""", "..y.. yyyyy w.w.w w.w.w ggggg")  # fmt: skip
DIE = ("""
    ........
    .VVVVVV.
    VwVVVVwV
    VVVVVVVV
    VVVwwVVV
    VVVVVVVV
    VwVVVVwV
    .VVVVVV.""", "VVVVV VwVwV VVVVV VwVwV VVVVV")  # fmt: skip
CALENDAR = ("""
    .g....g.
    oooooooo
    oooooooo
    wwwwwwww
    wGwGwGww
    wwwwwwww
    wGwbwGww
    wwwwwwww""", "ooooo wwwww wGwGw wbwGw wwwww")  # fmt: skip
