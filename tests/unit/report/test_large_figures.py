"""Figures stay readable with many texts and many authors."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from dtgrams.report.canvas import Palette, figure_style, render_svg
from dtgrams.report.study.space_figures import pca_figure


def crowd(groups):
    x, y = np.random.default_rng(0).normal(size=(2, len(groups)))
    names = [f"{group}_{number}" for number, group in enumerate(groups)]
    return pd.DataFrame({"text": names, "group": groups, "pc1": x, "pc2": y, "variance1": 0.2, "variance2": 0.1})


def test_no_two_authors_share_both_colour_and_mark():
    authors = [f"author {number}" for number in range(150)]
    palette = Palette(authors)
    assert len({(palette.colour(author), palette.marker(author)) for author in [*authors, None]}) == 151
    assert "PC1" in render_svg(lambda: pca_figure(crowd(authors), palette))


def test_the_labels_of_seventy_texts_do_not_cover_one_another():
    groups = ["Hamilton"] * 51 + ["Madison"] * 14 + ["Jay"] * 5
    with figure_style():
        figure = pca_figure(crowd(groups), Palette(groups))
        FigureCanvasAgg(figure).draw()
        # An annotation's own extent would include its line.
        boxes = [Text.get_window_extent(label).padded(-1) for label in figure.axes[0].texts]
    assert len(boxes) == 70
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
