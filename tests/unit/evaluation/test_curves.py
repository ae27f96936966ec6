from itertools import combinations
from statistics import fmean

import pytest

from dtgrams.evaluation.curves import TextVector, accuracies, comparison_space
from dtgrams.methods.classifiers.adapted import AdaptedClassifier
from dtgrams.report.pipeline.curves import curve_point
from dtgrams.syntax.parsing import parse_documents
from support import AUTHORS, parsed, texts

# Texts this short are often attributed wrongly, so that a wrong ranking would show.
CANDIDATES, LENGTH = AUTHORS[:4], 200


@pytest.fixture(scope="module")
def sides():
    english, german = (parse_documents(texts(code, range(3), CANDIDATES, LENGTH), "compact") for code in ("en", "de"))
    return [sorted(side, key=lambda text: text.author) for side in (english, german)]


def curve(standard, known, unknown):
    rows = [
        TextVector(text.author, side is unknown, len(text.text), vector)
        for side in (known, unknown)
        for text, vector in zip(side, standard.vectors(side), strict=True)
    ]
    return list(accuracies(rows, standard.others.get("de"), [2, 4], [1, 3]))


@pytest.mark.parametrize("source", ["shipped", "background"])
def test_accuracy_is_the_adapted_methods_over_every_set_of_candidates(sides, source):
    (english, german), others = sides, ["other_1", "other_2", "other_3", "other_4"] * (source == "background")
    background = parse_documents([text for code in ("en", "de") for text in texts(code, range(5), others)], "compact")
    standard = comparison_space(background, {"en": english[0].parser, "de": german[0].parser}, list)
    assert standard.source == source
    points = {point[:3]: point.accuracy for point in curve(standard, english, german)}
    hits = {key: [] for key in points}
    for amount in (1, 3):
        for candidates in (*combinations(CANDIDATES, 2), CANDIDATES):
            known = [text for at, text in enumerate(english) if text.author in candidates and at % 3 < amount]
            unknown = [text for text in german if text.author in candidates]
            named = AdaptedClassifier(background).fit(known, [text.author for text in known]).predict(unknown)
            for text, name in zip(unknown, named, strict=True):
                hits[len(candidates), amount, text.author].append(name == text.author)
    assert points == pytest.approx({key: fmean(own) for key, own in hits.items()})
    assert len(set(points.values())) > 3


def test_without_other_statistics_a_pairs_own_texts_serve_and_that_is_said():
    english, german = (sorted(parsed(code), key=lambda text: text.author) for code in ("en", "de"))
    standard = comparison_space([], {"en": "other models", "de": "other models"}, lambda: english + german)
    assert standard.source == "transductive"
    assert fmean(point.accuracy for point in curve(standard, english, german) if point.candidates == 4) > 0.5


def test_candidates_who_tie_have_not_won():
    same = [TextVector(author, is_test, 1, [1.0, 0.0]) for is_test in (False, True) for author in "ab"]
    assert [point.accuracy for point in accuracies(same, None, [2], [1])] == [0, 0]


def test_an_interval_is_students_over_authors():
    row = {"pair": "en-de", "candidates": 4, "known": 1, "known_chars": 9.6, "texts": 8, "statistics": "shipped"}
    point = curve_point(row | {"accuracy": 0.5, "deviation": 0.2, "authors": 4})
    assert (point.ci_low, point.ci_high, point.chance) == pytest.approx((0.182, 0.818, 0.25), abs=1e-3)
