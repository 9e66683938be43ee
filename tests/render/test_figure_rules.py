"""Every figure explains itself, and can be read from the back of a lecture hall."""

import re
from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import robotgrid
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.render.textbook_names import ALGORITHM_NAMES
from tests.figure_kinds import RESULTS, compared, figure_of, trained

SMALLEST_POINTS = 12  # on a slide 10 inches wide
METHOD = re.compile(r"Q-learning|Dyna|Sarsa|SARSA|TD|Sample averages|exactly|iteration|evaluation")
SEEDS = re.compile(r"mean of [\d,]+ seeds|\b1 seed|one run|exactly|iteration|evaluation")


def long_names(states, actions):
    rows = [
        f"the {state} room down the hall,go by way {action} round,out,1,{state * action % 7}"
        for state in range(states)
        for action in range(actions)
    ]
    return "\n".join(["end: out", "", "state,action,next,probability,reward", *rows])


AWKWARD = {
    "long-title": lambda: robotgrid.solve(f"title: {'A $5 Walk ' * 20}\n\nS . G"),
    "corridor": lambda: trained("S" + "." * 60 + "G", episodes=2),
    "tower": lambda: robotgrid.solve("\n".join("S" + "." * 40 + "G")),
    "untrained": lambda: trained("key-and-door", episodes=0),
    "long-names": lambda: trained(long_names(9, 6), episodes=3),
    "many-long-names": lambda: robotgrid.solve(long_names(40, 15)),
    "many-algorithms": lambda: compared(
        "SG", {"algorithm": list(ALGORITHM_NAMES)}, episodes=2, over="setting"
    ),
    "long-legend": lambda: compared(
        "SG", {"algorithm": list(ALGORITHM_NAMES)[-3:], "alpha": [0.1, 0.25, 0.5]}, episodes=2
    ),
    "many-curves": lambda: compared(
        "SG", {"alpha": [0.1, 0.2, 0.3, 0.4], "epsilon": [0, 0.1, 0.2, 0.3]}, episodes=2
    ),
}


def drawn_texts(figure, monkeypatch):
    """Each text that reaches the page, with the box that it takes up."""
    texts = {}

    def note(text, renderer):
        if text.get_visible() and text.get_text().strip():
            texts[text] = text.get_window_extent(renderer)

    monkeypatch.setattr(Text, "draw", note)
    FigureCanvasAgg(figure).draw()
    return texts


def check_it_says_what_it_shows(figure):
    (how,) = [text.get_text() for text in figure.texts if text.get_gid() == "how"]
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    labels = [text.get_text() for legend in legends for text in legend.get_texts()]
    ticks = [text.get_text() for text in figure.axes[0].get_xticklabels()]
    assert figure.get_suptitle()
    assert METHOD.search(" ".join([figure.get_suptitle(), how, *labels, *ticks]))
    assert SEEDS.search(how)
    for label in labels:
        assert label.split(",")[0] not in ALGORITHMS
        assert not re.search("alpha|gamma|epsilon [0-9]", label)


def check_axes_and_colours_are_named(figure):
    for axes in figure.axes:
        if axes.get_label() == "<colorbar>":
            assert axes.get_ylabel()
            continue
        assert any(one.get_xlabel() for one in axes.get_shared_x_axes().get_siblings(axes))
        assert any(one.get_ylabel() for one in axes.get_shared_y_axes().get_siblings(axes))
        for image in axes.images:
            is_heat_map = image.get_array().ndim == 2
            assert image.colorbar or not is_heat_map


def check_it_can_be_read(figure, texts):
    page = figure.bbox.padded(1)
    for text, box in texts.items():
        assert text.get_fontsize() >= SMALLEST_POINTS, text
        assert page.contains(*box.min) and page.contains(*box.max), text
    level_texts = [text for text in texts if text.get_rotation() % 90 == 0]  # their boxes are tight
    for first, second in combinations(level_texts, 2):
        assert not texts[first].padded(-1).overlaps(texts[second].padded(-1)), (first, second)


@pytest.mark.filterwarnings("error")  # such as a letter that the font lacks, or a failed layout
@pytest.mark.parametrize("name", [*RESULTS, *AWKWARD])
def test_a_figure_is_fit_for_a_lecture(name, monkeypatch):
    figure = figure_of(name) if name in RESULTS else AWKWARD[name]().plot()
    texts = drawn_texts(figure, monkeypatch)
    check_it_says_what_it_shows(figure)
    check_axes_and_colours_are_named(figure)
    check_it_can_be_read(figure, texts)
