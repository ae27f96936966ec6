"""Tests that hostile names and texts stay plain text in every page, figure and table, and of the pipeline's report.

The report is built from made-up scores, so these tests need no Spark.
"""

import csv
import io
import re
from dataclasses import replace

import pytest
from lxml import etree, html

import dtgrams as api
from dtgrams.config import load_settings
from dtgrams.report.canvas import short_label
from dtgrams.report.colours import colour_of
from dtgrams.report.pipeline.curves import CurvePoint
from dtgrams.report.pipeline.distinctive import DistinctiveGram
from dtgrams.report.pipeline.findings import Details, Draws, Findings, confusion_percentages
from dtgrams.report.pipeline.page import lake_report
from dtgrams.report.pipeline.summary import rank_and_test, summarise_scores
from support import AUTHORS, texts

# Each name would be run as code by a browser, a spreadsheet, Matplotlib or Jinja, or would break an XML parser.
HOSTILE_NAMES = [
    "<script>alert(1)</script>",
    "=cmd|' /C calc'!A0",
    "$x^$ \\frac{",
    '_"><img src=x onerror=1>',
    "{{ 7 * 7 }} &amp;",
    "@]]>\x01\uffff",
]
# The last name has characters that XML forbids, so it cannot be shown as it is.
PRINTABLE_NAMES = HOSTILE_NAMES[:-1]
HOSTILE_TEXT = " =SUM(1) <b onclick=1 $a_$ -1+1 &lt;script&gt; "
TEXTS_PER_AUTHOR = 3
RECIPE = "pq-2-3-upos"


def harmless_text_of(file_name, content):
    """Assert that a CSV, SVG or HTML file has no formula or script, and return the text that a reader sees."""
    if file_name.endswith(".csv"):
        for row in csv.reader(io.StringIO(content)):
            for cell in row:
                looks_like_formula = cell.lstrip().startswith(("=", "+", "-", "@"))
                is_negative_number = re.fullmatch(r"-[\d.e-]+", cell)
                assert not looks_like_formula or is_negative_number, file_name
        return content
    root = etree.fromstring(content.encode()) if file_name.endswith(".svg") else html.fromstring(content)
    for element in root.iter(etree.Element):
        assert etree.QName(element).localname not in ("script", "img", "foreignObject"), file_name
        assert not any(attribute.startswith("on") for attribute in element.attrib), file_name
    return "".join(root.itertext())


def harmless_texts_in(folder):
    return {path.name: harmless_text_of(path.name, path.read_text()) for path in folder.iterdir()}


def assert_shows_the_names(text):
    for name in PRINTABLE_NAMES:
        assert name in text


@pytest.fixture(scope="module")
def corpus():
    """Documents with hostile authors, ids, works and texts."""
    documents = []
    for index, document in enumerate(texts("en", range(TEXTS_PER_AUTHOR))):
        author_index = index // TEXTS_PER_AUTHOR
        hostile = replace(
            document,
            author=HOSTILE_NAMES[author_index],
            id=f"{HOSTILE_NAMES[index % len(HOSTILE_NAMES)]}{index}",
            work=HOSTILE_NAMES[index % TEXTS_PER_AUTHOR],
            text=document.text + HOSTILE_TEXT * author_index,
        )
        documents.append(hostile)
    return documents


@pytest.mark.parametrize("feature", ["words", "char-3"])
def test_pictures_of_hostile_texts(corpus, tmp_path, feature):
    zeta_groups = [HOSTILE_NAMES[:1], HOSTILE_NAMES[1:3]]
    api.explore(corpus, feature=feature, zeta=zeta_groups, rolling=corpus[0].id, window=40).save(tmp_path)
    shown = harmless_texts_in(tmp_path)
    assert len(shown) == 17
    assert_shows_the_names(shown["index.html"])
    assert_shows_the_names(shown["pca.svg"])


def test_a_cross_validation_of_hostile_texts(corpus, tmp_path):
    api.crossval(corpus, methods="delta,burrows").save(tmp_path)
    shown = harmless_texts_in(tmp_path)
    assert_shows_the_names(shown["index.html"])
    assert_shows_the_names(shown["confusion.svg"])


@pytest.mark.parametrize("method", ["blend", "paper"])
def test_an_explanation_of_hostile_texts(corpus, method):
    unknown = corpus[::TEXTS_PER_AUTHOR]
    known = [document for index, document in enumerate(corpus) if index % TEXTS_PER_AUTHOR != 0]
    result = api.attribute(known=known, unknown=unknown, method=method, models="compact", explain=True)
    unexplained = replace(result, _explanation=None)
    for page in (result.explanation, result._repr_html_(), unexplained._repr_html_()):
        assert_shows_the_names(harmless_text_of("why.html", page))


def test_a_long_name_keeps_both_ends():
    assert short_label("Austen/" + "very long " * 30 + "volume 2") == "Austen/very long …ery long volume 2"


def scores_of_identical_draws(draw_count):
    """Return rows of the `scores` table for five configurations. The one of rank n scores 1/n as much as the first."""
    configurations = [{"feature": "adapted", "model": "adapted", "params": "{}"}]
    for feature in (RECIPE, "anc-2-upos", "sib-2-upos", "char-3"):
        configurations.append({"feature": feature, "model": "svm", "params": '{"C": 1.0}'})
    rows = []
    for draw in range(draw_count):
        trial = {"key": str(draw), "pair": "en-de", "train": "en", "test": "de", "statistics": "training"}
        for rank, configuration in enumerate(configurations, start=1):
            scores = {
                "f1_macro": 0.7 / rank,
                "accuracy": 0.5,
                "chance": 0.1,
                "authors": AUTHORS,
                "author_f1": [(0.45 + index / 10) / rank for index in range(len(AUTHORS))],
            }
            rows.append(trial | configuration | scores)
    return rows


def test_repeating_a_draw_narrows_no_interval_and_lowers_no_p_value():
    once = rank_and_test(summarise_scores(scores_of_identical_draws(1)), RECIPE)
    repeated = rank_and_test(summarise_scores(scores_of_identical_draws(30)), RECIPE)
    assert [result.feature for result in once if result.p is None] == [RECIPE]
    for field in ("ci_low", "ci_high", "p"):
        expected = [getattr(result, field) for result in once]
        assert [getattr(result, field) for result in repeated] == pytest.approx(expected)


def test_a_text_counts_once_in_the_confusion_matrix_however_often_it_was_tested():
    predictions = [("text 1", "ann", "ann", 9), ("text 1", "ann", "bob", 1), ("text 2", "ann", "bob", 1)]
    assert confusion_percentages(predictions) == {("ann", "ann"): 45, ("ann", "bob"): 55}


@pytest.fixture(scope="module")
def report_files():
    """The files of a report on three identical draws, whose authors have hostile names."""
    results = summarise_scores(scores_of_identical_draws(3))
    gram = DistinctiveGram(["*", "VERB", "*", "*", "NOUN"], 1.5, [(HOSTILE_NAMES[0], True)])
    details = Details(
        result=results[0],
        confusion={(author, predicted): 1.0 for author in HOSTILE_NAMES for predicted in HOSTILE_NAMES},
        feature=RECIPE,
        distinctive={author: [gram] for author in HOSTILE_NAMES},
    )
    curves = [
        CurvePoint("en-de", candidates, known, 500 * known, 0.6, 0.5, 0.7, 1 / candidates, 6, 48, "shipped")
        for candidates in (2, 5)
        for known in (1, 4)
    ]
    findings = Findings(
        results=results,
        corpus=[{"pair": "en-de", "domain": "en", "authors": 6, "documents": 24, "length": 500.0, "fewest": 4}],
        totals={"ingest": {"read": 50, "written": 48, "dropped": {"too_short": 2}}},
        details={"en-de": details},
        draws={"en-de": Draws(authors=6, documents=4, made=3, distinct=1, texts=48, all_authors=6)},
        settings=load_settings(None, ["report.examples=true"]).recordable_values(),
        versions={},
        packages={},
        models="Stanza 1, x models",
        cut_sentences=0,
        curves=curves,
    )
    return lake_report(findings)


def test_the_report_shows_hostile_names_as_text(report_files):
    shown = {name: harmless_text_of(name, content) for name, content in report_files.items()}
    assert_shows_the_names(shown["index.html"])


def test_the_report_warns_of_identical_draws_and_cites_the_paper(report_files):
    assert "Every draw of en-de is the same one" in report_files["index.html"]
    assert "arXiv:2106.05677" in report_files["index.html"]


def test_the_report_links_to_all_its_files_and_is_written_after_them(report_files):
    page = html.fromstring(report_files["index.html"])
    assert set(page.xpath("//a/@href")) == report_files.keys() - {"index.html"}
    # The drawings of single grams, which have a class, are the only figures without files.
    assert all(figure.xpath(".//a/@href") for figure in page.xpath("//figure[not(@class)]"))
    assert list(report_files)[-1] == "index.html"


def test_the_report_has_the_papers_figures_with_their_numbers(report_files):
    assert report_files["figure6b.csv"].split() == ["shape,vertical,f1_macro", "anc,2,0.233333", "pq,2,0.35"]
    x_titles = {"figure5": "pair", "figure6a": "horizontal size", "figure6b": "vertical size"}
    for name, x_title in x_titles.items():
        svg = report_files[f"{name}.svg"]
        shown = harmless_text_of(f"{name}.svg", svg)
        assert x_title in shown and "macro-F1" in shown
        assert svg in report_files["index.html"]
        assert f"{name}.csv" in report_files


def test_the_report_tabulates_the_curves_with_a_column_for_each_number_of_candidates(report_files):
    page = html.fromstring(report_files["index.html"])
    [table] = page.xpath("//table[tr/th = 'known documents']")
    header, *_, chance = table.xpath("tr")
    assert header.xpath("th/text()")[2:] == ["2 candidates", "5 candidates"]
    assert chance.xpath("td/text()") == ["0.500", "0.200"]


def test_the_report_has_one_colour_for_each_shape_and_method(report_files):
    # `pq` is the first series of one figure and the second of the other.
    for name in ("figure6a.svg", "figure6b.svg"):
        assert f"stroke: {colour_of('pq')}" in report_files[name]
    page = html.fromstring(report_files["index.html"])
    for name, model in (("adapted method", "adapted"), (RECIPE, "svm")):
        assert set(page.xpath(f"//tr[contains(., '{name}')]//circle/@fill")) == {colour_of(model)}
