import logging
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from scipy import special

from dtgrams import BlendClassifier, Calibrated, progress
from dtgrams.features.segments import excerpt, work_of
from dtgrams.methods.base import Attributor
from dtgrams.methods.calibration.calibrated import fit_sharpness
from dtgrams.methods.calibration.held_out import STRANGER_LABEL, held_out
from dtgrams.methods.calibration.likeness import CandidateLikeness, Likeness
from dtgrams.methods.calibration.priors import ONE_WORK, WITHIN
from support import AUTHORS, recipe, texts


class Memoriser(Attributor):
    """Scores 1 for the author of a work that it has seen, and notes how much it was given."""

    sizes: ClassVar[list] = []

    def _fit(self, documents, labels):
        self.seen_ = {work_of(each): label for each, label in zip(documents, labels, strict=True)}
        self.sizes.append(len(documents))

    def _scores(self, documents):
        return (
            np.array([self.seen_.get(work_of(each), -1) == np.arange(len(self.classes_)) for each in documents]) * 1.0
        )


def labels_of(documents):
    return np.unique([each.author for each in documents], return_inverse=True)[1]


def test_no_work_is_on_both_sides_and_a_strangers_column_is_gone():
    known = [
        replace(each, work=f"{each.author} {at % 3}") for at, each in enumerate(texts("en", range(9), length=13_000))
    ]
    levels = held_out(Memoriser(), known, labels_of(known))
    assert [round(each.length, -1) for each in levels[:3]] == [250, 700, 2_000]
    for level in levels:
        assert level.is_fair.all() and level.scores.max() == 0
        assert set(level.authors) == {STRANGER_LABEL, *range(6)}
        assert np.isinf(level.scores).any(axis=1).all()


def test_pieces_of_an_authors_only_work_never_count_as_hits():
    known = [replace(each, work=each.author) for each in texts("en", range(4))]
    level = held_out(Memoriser(), known, labels_of(known))[-1]
    assert level.is_fair.tolist() == (level.authors == STRANGER_LABEL).tolist()
    authors = [each.author for each in known]
    assert Calibrated(BlendClassifier()).fit(known, authors).prior_ is ONE_WORK
    assert Calibrated(BlendClassifier()).fit(texts("en", range(4)), authors).prior_ is WITHIN


def test_calibration_costs_the_same_however_many_candidates_there_are():
    def cost(candidates):
        known = texts("en", range(20), [f"w{number}" for number in range(candidates)], length=1)
        Memoriser.sizes.clear()
        held_out(Memoriser(), known, labels_of(known))
        return sum(Memoriser.sizes)

    assert cost(50) == cost(200)


def test_probabilities_follow_the_length_and_promise_no_more_than_they_keep():
    known, unseen = texts("en", range(6), length=3_000), texts("en", range(10, 30), length=3_000)
    model, stated = Calibrated(BlendClassifier()).fit(known, [each.author for each in known]), []
    for length in (100, 400, 3_000):
        found = model.predict_proba([excerpt(each, length) for each in unseen])
        stated.append(found.max(axis=1).mean())
        assert stated[-1] < np.mean(found.argmax(axis=1) == labels_of(unseen)) + 0.05
    assert stated[0] < 0.5 < stated[1] + 0.1 < stated[2] - 0.1


def test_calibration_recovers_a_planted_sharpness():
    chance = np.random.default_rng(0)
    scores = chance.normal(size=(4_000, 5))
    labels = np.array([chance.choice(5, p=row) for row in special.softmax(2.5 * scores, axis=1)])
    assert np.exp(fit_sharpness(scores, labels, np.ones(4_000), spread=1)) == pytest.approx(2.5, rel=0.06)


@pytest.mark.parametrize("length", [300, 1_000, 9_000])
def test_likeness_tells_kinds_apart_at_any_length(length):
    known = texts("en", range(4), length=2_000)
    likeness = Likeness(known, [each.author for each in known])
    assert np.mean([likeness.unlikeness(each) for each in texts("en", [9], AUTHORS, length)]) < 0.5
    assert likeness.unlikeness(recipe(0, length)) > 3


def test_a_text_is_more_unlike_another_candidates_than_its_authors():
    known = texts("en", range(4), length=2_000)
    likeness = CandidateLikeness(known, np.repeat(np.arange(len(AUTHORS)), 4))
    for label, text in enumerate(texts("en", [9], length=2_000)):
        found = [likeness.unlikeness_to(text, each) for each in range(len(AUTHORS))]
        assert found[label] < np.median(found)


def test_without_a_terminal_progress_goes_to_the_log(monkeypatch, caplog):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level(logging.INFO, "dtgrams"):
        assert list(progress.progress(iter("ab"), "parse", "text", 2)) == ["a", "b"]
    assert caplog.messages == ["parse: 1 of 2 texts", "parse: 2 of 2 texts"]
