"""Self-contained pages: no script, and nothing that a browser would fetch."""

from functools import cache

import jinja2

from dtgrams.features.graphs.graph import Graph
from dtgrams.report.colours import colour_of
from dtgrams.report.grams.drawing import gram_layout, graph_layout, sentence_layout
from dtgrams.report.grams.glosses import gloss, tree_feature


def render(template: str, *, notebook: bool = False, **values: object) -> str:
    """For a `notebook`, the page comes without its head, and links to no file."""
    return environment().get_template(template).render(values, notebook=notebook)


def graph_picture(graph: Graph) -> str:
    spots, edges = graph_layout(graph)
    return render("graph.svg", spots=spots, edges=edges)


def _rate(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or not value else f"{value:.1f}" if value >= 1 else f"{value:.2g}"


@cache
def environment() -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.PackageLoader("dtgrams.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    found.filters |= {
        "score": "{:.3f}".format,
        "number": "{:,.0f}".format,
        "percent": "{:.0%}".format,
        "p_value": lambda p: "<0.001" if p < 0.001 else f"{p:.3f}",
        "rate": _rate,
        "colour": colour_of,
        **{each.__name__: each for each in (gloss, tree_feature, gram_layout, sentence_layout)},
    }
    return found
