"""Hostile names and texts stay text in every page, figure and table; and the pipeline's report, without a lake."""

import csv
import io
import re
from dataclasses import replace

import pytest
from lxml import etree, html

import dtgrams as api
from dtgrams.config import load_settings
from dtgrams.report.canvas import label
from dtgrams.report.colours import colour_of
from dtgrams.report.pipeline.distinctive import DistinctiveGram
from dtgrams.report.pipeline.page import Details, Draws, Findings, confusion_of, lake_report
from dtgrams.report.pipeline.summary import summarise, with_tests
from support import AUTHORS, texts

NAMES = [
    "<script>alert(1)</script>",
    "=cmd|' /C calc'!A0",
    "$x^$ \\frac{",
    '_"><img src=x onerror=1>',
    "{{ 7 * 7 }} &amp;",
    "@]]>\x01\uffff",
]
EXTRA = " =SUM(1) <b onclick=1 $a_$ -1+1 &lt;script&gt; "


def check(name, content):
    if name.endswith(".csv"):
        for cell in (cell for row in csv.reader(io.StringIO(content)) for cell in row):
            assert not cell.lstrip().startswith(("=", "+", "-", "@")) or re.fullmatch(r"-[\d.e-]+", cell), name
        return content
    root = etree.fromstring(content.encode()) if name.endswith(".svg") else html.fromstring(content)
    for element in root.iter(etree.Element):
        assert etree.QName(element).localname not in ("script", "img", "foreignObject"), name
        assert not any(key.startswith("on") for key in element.attrib), name
    return "".join(root.itertext())


@pytest.fixture(scope="module")
def corpus():
    return [
        replace(
            x,
            author=NAMES[at // 3],
            id=f"{NAMES[at % 6]}{at}",
            work=f"{NAMES[at % 3]}",
            text=x.text + EXTRA * (at // 3),
        )
        for at, x in enumerate(texts("en", range(3)))
    ]


@pytest.mark.parametrize("feature", ["words", "char-3"])
def test_pictures_of_hostile_texts(corpus, tmp_path, feature):
    api.explore(corpus, feature=feature, zeta=[[NAMES[0]], NAMES[1:3]], rolling=corpus[0].id, window=40).save(tmp_path)
    shown = {each.name: check(each.name, each.read_text()) for each in tmp_path.iterdir()}
    assert len(shown) == 17
    for name in ("index.html", "pca.svg"):
        assert all(each in shown[name] for each in NAMES[:5])


def test_a_cross_validation_of_hostile_texts(corpus, tmp_path):
    api.crossval(corpus, methods="delta,burrows").save(tmp_path)
    shown = {each.name: check(each.name, each.read_text()) for each in tmp_path.iterdir()}
    for name in ("index.html", "confusion.svg"):
        assert all(each in shown[name] for each in NAMES[:5])


@pytest.mark.parametrize("method", ["blend", "paper"])
def test_an_explanation_of_hostile_texts(corpus, method):
    known = [each for at, each in enumerate(corpus) if at % 3]
    result = api.attribute(known=known, unknown=corpus[::3], method=method, models="compact", explain=True)
    for page in (result.explanation, result._repr_html_(), replace(result, _explanation=None)._repr_html_()):
        assert all(each in check("why.html", page) for each in NAMES[:5])


def test_a_long_name_keeps_both_ends():
    assert label("Austen/" + "very long " * 30 + "volume 2") == "Austen/very long …ery long volume 2"


def scores(draws):
    """Every draw is the same."""
    models = [("adapted", "adapted", "{}")]
    models += [(feature, "svm", '{"C": 1.0}') for feature in ("pq-2-3-upos", "anc-2-upos", "sib-2-upos", "char-3")]
    return [
        {
            "key": str(draw),
            "pair": "en-de",
            "train": "en",
            "test": "de",
            "statistics": "training",
            **dict(zip(("feature", "model", "params"), each, strict=True)),
            "f1_macro": 0.7 / place,
            "accuracy": 0.5,
            "chance": 0.1,
            "authors": AUTHORS,
            "author_f1": [(0.45 + at / 10) / place for at in range(6)],
        }
        for draw in range(draws)
        for place, each in enumerate(models, start=1)
    ]


def test_repeating_a_draw_narrows_no_interval_and_lowers_no_p_value():
    once, often = (
        [(x.ci_low, x.ci_high, x.p or 0) for x in with_tests(summarise(scores(n)), "pq-2-3-upos")] for n in (1, 30)
    )
    assert [x for row in often for x in row] == pytest.approx([x for row in once for x in row])
    cells = confusion_of([("a1", "ann", "ann", 9), ("a1", "ann", "bob", 1), ("a2", "ann", "bob", 1)])
    assert cells == {("ann", "ann"): 45, ("ann", "bob"): 55}


def test_the_pipelines_report_has_one_colour_for_each_thing_its_numbers_and_its_sources():
    results, gram = summarise(scores(3)), DistinctiveGram(["*", "VERB", "*", "*", "NOUN"], 1.5, [(NAMES[0], True)])
    details = Details(
        results[0], {(a, b): 1.0 for a in NAMES for b in NAMES}, "pq-2-3-upos", {a: [gram] for a in NAMES}
    )
    settings = load_settings(None, ["report.examples=true"]).recordable_values()
    draws = {"en-de": Draws(6, 4, 3, 1, 48, 6)}
    files = lake_report(Findings(results, [], {}, {"en-de": details}, draws, settings, {}, {}, "Stanza 1, x models", 0))
    shown = {name: check(name, content) for name, content in files.items()}
    assert all(
        each in shown["index.html"] for each in ("Every draw of en-de is the same one", "arXiv:2106.05677", NAMES[0])
    )
    page = html.fromstring(files["index.html"])
    assert all(figure.xpath(".//a/@href")[0] in files for figure in page.xpath("//figure[not(@class)]"))
    assert files["figure6b.csv"].split() == ["shape,vertical,f1_macro", "anc,2,0.233333", "pq,2,0.35"]
    # `pq` is the first series of one figure and the second of the other.
    assert all(f"stroke: {colour_of('pq')}" in files[name] for name in ("figure6a.svg", "figure6b.svg"))
    titles = {"figure5": "pair", "figure6a": "horizontal size", "figure6b": "vertical size"}
    for name, title in titles.items():
        assert title in shown[f"{name}.svg"] and "macro-F1" in shown[f"{name}.svg"]
        assert files[f"{name}.svg"] in files["index.html"] and f"{name}.csv" in files
    for name, model in (("adapted method", "adapted"), ("pq-2-3-upos", "svm")):
        assert set(page.xpath(f"//tr[contains(., '{name}')]//circle/@fill")) == {colour_of(model)}
