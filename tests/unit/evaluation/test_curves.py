"""Accuracy curves, which rank all authors once in place of drawing sets of candidates."""

from itertools import combinations
from statistics import fmean

import pytest

from dtgrams.evaluation.curves import TextVector, accuracies, comparison_space
from dtgrams.methods.classifiers.adapted import AdaptedClassifier
from dtgrams.report.pipeline.curves import curve_point
from dtgrams.syntax.parsing import parse_documents
from support import AUTHORS, parsed, texts

CANDIDATES = AUTHORS[:4]
# Texts this short are often attributed wrongly, so that a wrong ranking would show.
LENGTH = 200


def sorted_by_author(documents):
    return sorted(documents, key=lambda text: text.author)


def three_texts_by_each_candidate(language):
    return sorted_by_author(parse_documents(texts(language, range(3), CANDIDATES, LENGTH), "compact"))


def curve(space, known, unknown):
    rows = []
    for is_test, side in ((False, known), (True, unknown)):
        for text, vector in zip(side, space.vectors(side), strict=True):
            rows.append(TextVector(text.author, is_test, len(text.text), vector))
    return list(accuracies(rows, space.background_means.get("de"), candidates=[2, 4], known=[1, 3]))


@pytest.fixture(scope="module")
def english():
    return three_texts_by_each_candidate("en")


@pytest.fixture(scope="module")
def german():
    return three_texts_by_each_candidate("de")


@pytest.mark.parametrize("source", ["shipped", "background"])
def test_accuracy_is_the_adapted_methods_over_every_set_of_candidates(english, german, source):
    background = []
    if source == "background":
        others = ["other_1", "other_2", "other_3", "other_4"]
        background = parse_documents(texts("en", range(5), others) + texts("de", range(5), others), "compact")
    space = comparison_space(background, {"en": english[0].parser, "de": german[0].parser}, list)
    assert space.source == source
    points = {(point.candidates, point.known, point.author): point.accuracy for point in curve(space, english, german)}

    hits = {key: [] for key in points}
    for amount in (1, 3):
        for candidates in (*combinations(CANDIDATES, 2), CANDIDATES):
            known = [text for index, text in enumerate(english) if text.author in candidates and index % 3 < amount]
            unknown = [text for text in german if text.author in candidates]
            predicted = AdaptedClassifier(background).fit(known, [text.author for text in known]).predict(unknown)
            for text, author in zip(unknown, predicted, strict=True):
                hits[len(candidates), amount, text.author].append(author == text.author)
    assert points == pytest.approx({key: fmean(outcomes) for key, outcomes in hits.items()})
    assert len(set(points.values())) > 3


def test_without_other_statistics_the_evaluated_texts_serve_and_are_marked_transductive():
    known = sorted_by_author(parsed("en"))
    unknown = sorted_by_author(parsed("de"))
    space = comparison_space([], {"en": "other models", "de": "other models"}, lambda: known + unknown)
    assert space.source == "transductive"
    assert fmean(point.accuracy for point in curve(space, known, unknown) if point.candidates == 4) > 0.5


def test_candidates_who_tie_have_not_won():
    same = [TextVector(author, is_test, 1, [1.0, 0.0]) for is_test in (False, True) for author in "ab"]
    assert [point.accuracy for point in accuracies(same, None, [2], [1])] == [0, 0]


def test_an_interval_is_students_over_authors():
    row = {"pair": "en-de", "candidates": 4, "known": 1, "known_chars": 9.6, "texts": 8, "statistics": "shipped"}
    row["model"] = "adapted"
    point = curve_point(row | {"accuracy": 0.5, "deviation": 0.2, "authors": 4})
    assert (point.ci_low, point.ci_high, point.chance) == pytest.approx((0.182, 0.818, 0.25), abs=1e-3)
