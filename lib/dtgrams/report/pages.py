"""Render the Jinja templates in `templates/`. Pages have no scripts, and nothing that a browser would have to fetch."""

from functools import cache

import jinja2

from dtgrams.features.graphs.graph import Graph
from dtgrams.report.colours import colour_of
from dtgrams.report.grams.drawing import gram_layout, graph_layout, sentence_layout
from dtgrams.report.grams.glosses import gloss, tree_feature


def render(template: str, *, notebook: bool = False, **values: object) -> str:
    """Fill the named template with the values, and return its text.

    With `notebook`, the result is a fragment for a notebook's cell: it has no `<head>`, and no links to files.
    """
    return template_environment().get_template(template).render(values, notebook=notebook)


def graph_picture(graph: Graph) -> str:
    """Return an SVG drawing of an integrated syntactic graph, which merges all of a text's dependency trees."""
    spots, edges = graph_layout(graph)
    return render("graph.svg", spots=spots, edges=edges)


@cache
def template_environment() -> jinja2.Environment:
    """Return the Jinja environment, with the filters that the templates use."""
    jinja = jinja2.Environment(
        loader=jinja2.PackageLoader("dtgrams.report"),
        # Names and texts come from strangers, and must never be read as HTML.
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {
        "score": "{:.3f}".format,
        "number": "{:,.0f}".format,
        "percent": "{:.0%}".format,
        "p_value": _format_p_value,
        "rate": _format_rate,
        "colour": colour_of,
        # The rest present a gram, which is a short pattern that a method counts: in English, or as a tree.
        "gloss": gloss,
        "tree_feature": tree_feature,
        "gram_layout": gram_layout,
        "sentence_layout": sentence_layout,
    }
    return jinja


def _format_p_value(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _format_rate(rate: float) -> str:
    """Format a frequency with more decimals the smaller it is, as in 1,234, 12.3 and 0.012."""
    if rate >= 100 or rate == 0:
        return f"{rate:,.0f}"
    if rate >= 1:
        return f"{rate:.1f}"
    return f"{rate:.2g}"
