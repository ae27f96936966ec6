"""Turning attribution scores into probabilities: held-out scores, temperature scaling and domain shift."""

import logging
import re
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from scipy import special

from dtgrams import BlendClassifier, Calibrated, DeltaClassifier, progress
from dtgrams.features.segments import excerpt, work_of
from dtgrams.methods.base import Attributor
from dtgrams.methods.calibration.by_length import fit_log_inverse_temperature
from dtgrams.methods.calibration.held_out import STRANGER_LABEL, score_held_out
from dtgrams.methods.calibration.priors import ONE_WORK, WITHIN
from dtgrams.methods.calibration.token_shift import CandidateDomainShift, DomainShift
from support import AUTHORS, recipe, texts


class Memoriser(Attributor):
    """Scores 1 for the author of a work that it has seen, and 0 otherwise. It records the size of each training set."""

    training_sizes: ClassVar[list] = []

    def _fit(self, documents, labels):
        self.label_by_work_ = {work_of(document): label for document, label in zip(documents, labels, strict=True)}
        self.training_sizes.append(len(documents))

    def _scores(self, documents):
        scores = np.zeros((len(documents), len(self.classes_)))
        for row, document in enumerate(documents):
            if work_of(document) in self.label_by_work_:
                scores[row, self.label_by_work_[work_of(document)]] = 1
        return scores


def authors_of(documents):
    return [document.author for document in documents]


def labels_of(documents):
    return np.unique(authors_of(documents), return_inverse=True)[1]


def test_no_work_is_both_trained_and_tested_and_a_left_out_candidate_has_no_score():
    long_texts = texts("en", range(9), length=13_000)
    known = [replace(text, work=f"{text.author} {index % 3}") for index, text in enumerate(long_texts)]
    by_length = score_held_out(Memoriser(), known, labels_of(known))
    assert [held_out.length for held_out in by_length[:3]] == [250, 700, 2_000]
    for held_out in by_length:
        assert held_out.is_independent.all()
        assert held_out.scores.max() == 0
        assert set(held_out.authors) == {STRANGER_LABEL, *range(6)}
        assert np.isinf(held_out.scores).any(axis=1).all()


def test_parts_of_an_authors_only_work_never_count_as_independent_tests():
    known = [replace(text, work=text.author) for text in texts("en", range(4))]
    held_out = score_held_out(Memoriser(), known, labels_of(known))[-1]
    assert held_out.is_independent.tolist() == (held_out.authors == STRANGER_LABEL).tolist()
    assert Calibrated(BlendClassifier()).fit(known, authors_of(known)).prior_ is ONE_WORK
    assert Calibrated(BlendClassifier()).fit(texts("en", range(4)), authors_of(known)).prior_ is WITHIN


def test_calibration_costs_the_same_however_many_candidates_there_are():
    def texts_trained_on(candidates):
        known = texts("en", range(20), [f"w{number}" for number in range(candidates)], length=1)
        Memoriser.training_sizes.clear()
        score_held_out(Memoriser(), known, labels_of(known))
        return sum(Memoriser.training_sizes)

    assert texts_trained_on(50) == texts_trained_on(200) > 0


def test_confidence_grows_with_length_and_does_not_exceed_accuracy():
    known = texts("en", range(6), length=3_000)
    unseen = texts("en", range(10, 30), length=3_000)
    model = Calibrated(BlendClassifier()).fit(known, authors_of(known))
    confidence = {}
    for length in (100, 400, 3_000):
        probabilities = model.predict_proba([excerpt(text, length) for text in unseen])
        confidence[length] = probabilities.max(axis=1).mean()
        accuracy = np.mean(probabilities.argmax(axis=1) == labels_of(unseen))
        assert confidence[length] < accuracy + 0.05
    assert confidence[100] < 0.5
    assert 0.4 < confidence[400] < confidence[3_000] - 0.2


def test_a_calibrated_classifier_gives_its_classifiers_reasons():
    known = texts("en", range(3), AUTHORS[:3])
    [text] = texts("en", [9], AUTHORS[:1])
    reasons = Calibrated(DeltaClassifier()).fit(known, authors_of(known)).reasons(text, 0, 2)
    assert reasons[0].weight > 0
    assert reasons == DeltaClassifier().fit(known, authors_of(known)).reasons(text, 0, 2)


def test_temperature_scaling_recovers_a_planted_inverse_temperature():
    generator = np.random.default_rng(0)
    scores = generator.normal(size=(4_000, 5))
    labels = np.array([generator.choice(5, p=row) for row in special.softmax(2.5 * scores, axis=1)])
    logarithm = fit_log_inverse_temperature(scores, labels, np.ones(4_000), spread=1)
    assert np.exp(logarithm) == pytest.approx(2.5, rel=0.06)


@pytest.mark.parametrize("length", [300, 1_000, 9_000])
def test_domain_shift_tells_kinds_of_text_apart_at_any_length(length):
    known = texts("en", range(4), length=2_000)
    domain_shift = DomainShift(known, authors_of(known))
    assert np.mean([domain_shift.measure(text) for text in texts("en", [9], AUTHORS, length)]) < 0.5
    assert domain_shift.measure(recipe(0, length)) > 3


def test_a_text_shifts_less_from_its_author_than_from_most_other_candidates():
    known = texts("en", range(4), length=2_000)
    domain_shift = CandidateDomainShift(known, labels_of(known))
    for true_label, text in enumerate(texts("en", [9], length=2_000)):
        shifts = [domain_shift.measure_with_candidate(text, label) for label in range(len(AUTHORS))]
        assert shifts[true_label] < np.median(shifts)


def test_without_a_terminal_progress_goes_to_the_log(monkeypatch, caplog):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level(logging.INFO, "dtgrams"):
        assert list(progress.progress(iter("ab"), "parse", "text", 2)) == ["a", "b"]
    assert [re.findall(r"\d+", message) for message in caplog.messages] == [["1", "2"], ["2", "2"]]
