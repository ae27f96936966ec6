"""The decision layer: references, evidence, likelihood ratios, Bayes's rule and abstention."""

import logging
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from benchmarks.bounds import empirical_bounds
from dtgrams import AdaptedClassifier, BlendClassifier, Calibrated, DeltaClassifier, Document, progress
from dtgrams.features.segments import excerpt
from dtgrams.methods.base import Attributor
from dtgrams.methods.calibration import calibrated
from dtgrams.methods.calibration.background import MAX_BACKGROUND_PEOPLE, BackgroundPeople
from dtgrams.methods.calibration.decision import DEFAULT_NAME_FROM, DecisionRule
from dtgrams.methods.calibration.logistic import Answers, fit_logistic
from dtgrams.methods.calibration.model import apply_soft_bounds
from dtgrams.methods.calibration.references import MAX_SEGMENTS_PER_CANDIDATE, make_references, segments_of
from dtgrams.methods.calibration.validation import validate
from support import AUTHORS, parsed, recipe, subtle_texts, texts

STRANGERS = [f"stranger_{number}" for number in range(20)]
OTHER_PEOPLE = [f"other_{number}" for number in range(15)]


class PrefersTheLast(Attributor):
    """Ranks the candidates in reverse order, whatever the text."""

    def _fit(self, documents, labels):
        pass

    def _scores(self, documents):
        return np.tile(np.arange(len(self.classes_)), (len(documents), 1))


def authors_of(documents):
    return [document.author for document in documents]


def fitted(known, method=None, **options):
    return Calibrated(method or BlendClassifier(), **options).fit(known, authors_of(known))


def share_named(model, unknown):
    return np.mean(model.predict_open_proba(unknown).max(axis=1) >= DEFAULT_NAME_FROM)


def test_bayes_rule_on_a_case_worked_by_hand():
    log_ratios = np.log([6.0, 2.0])
    assert DecisionRule(prior=0.5).probabilities(log_ratios) == pytest.approx([0.6, 0.2])
    assert DecisionRule(prior=1).probabilities(log_ratios) == pytest.approx([0.75, 0.25])
    assert DecisionRule(prior=0.5).probabilities(log_ratios[:1]) == pytest.approx([6 / 7])


@pytest.mark.parametrize("candidates", [2, 5])
def test_unseen_texts_by_candidates_are_named_and_those_by_strangers_seldom(candidates):
    outcomes = []
    # The rates vary much between two sets of candidates, so every set that the writers can fill is used.
    for start in range(0, len(AUTHORS) - candidates + 1, candidates):
        authors = AUTHORS[start : start + candidates]
        model = fitted(subtle_texts("en", range(8), authors))
        unseen = subtle_texts("en", range(10, 16), authors)
        strangers_named = share_named(model, subtle_texts("en", [10, 11], STRANGERS))
        outcomes.append((model.score(unseen, authors_of(unseen)), share_named(model, unseen), strangers_named))
    accuracy, candidates_named, strangers_named = np.mean(outcomes, axis=0)
    assert accuracy >= 0.8
    assert candidates_named >= 0.35
    # Synthetic styles have few traits, so some strangers come nearer to a candidate than people do.
    assert strangers_named <= 0.25


@pytest.mark.parametrize("cooks", [1, 2, 4])
def test_the_only_candidate_who_writes_a_kind_of_text_is_not_named_for_strangers_texts_of_that_kind(cooks):
    recipes = [replace(recipe(number, 3_000), author=f"cook {number % cooks}") for number in range(4 * cooks)]
    model = fitted(subtle_texts("en", range(6), AUTHORS[:1]) + recipes)
    assert share_named(model, subtle_texts("en", [10], STRANGERS)) == 0


def test_most_strangers_on_a_candidates_subject_get_no_name_where_everyone_keeps_to_one_subject():
    def on_subject(documents, subject):
        generator = np.random.default_rng(subject)
        terms = ["".join(generator.choice(list("bdegilmnoprstu"), 7)) for _ in range(100)]

        def with_terms(document):
            words = document.text.split(" ")
            for position in range(3, len(words), 8):
                words[position] = generator.choice(terms) + " " + words[position]
            return replace(document, text=" ".join(words))

        return list(map(with_terms, documents))

    known = [
        text
        for subject, author in enumerate(AUTHORS[:5])
        for text in on_subject(subtle_texts("en", range(8), [author]), subject)
    ]
    assert share_named(fitted(known), on_subject(subtle_texts("en", [10], STRANGERS), 0)) < 0.5


def test_beside_two_texts_by_a_single_rival_nobody_is_named():
    known = texts("en", range(8), AUTHORS[:1], 3_000)
    unseen = texts("en", range(10, 14), AUTHORS[:1], 3_000)
    assert share_named(fitted(known + texts("en", range(2), AUTHORS[1:2], 3_000)), unseen) == 0
    assert share_named(fitted(known + texts("en", range(6), AUTHORS[1:2], 3_000)), unseen) == 1


def test_a_like_background_strengthens_the_evidence_and_an_unlike_one_is_left_out(caplog):
    known = subtle_texts("en", range(4), AUTHORS[:2])
    unseen = subtle_texts("en", range(10, 16), AUTHORS[:1])
    alone = fitted(known).scores(unseen)
    with_background = fitted(known, background=subtle_texts("en", range(3), OTHER_PEOPLE)).scores(unseen)
    assert with_background[:, 0].mean() > alone[:, 0].mean()
    assert not caplog.records

    recipes = [replace(recipe(number), author=f"cook {number % 8}") for number in range(24)]
    assert fitted(known, background=recipes).scores(unseen) == pytest.approx(alone)
    assert [record.levelname for record in caplog.records] == ["WARNING"]


def test_confidence_grows_with_length_and_does_not_exceed_accuracy():
    model = fitted(texts("en", range(6), length=3_000))
    unseen = texts("en", range(10, 20), length=3_000)
    confidence = {}
    for length in (100, 400, 3_000):
        excerpts = [excerpt(text, length) for text in unseen]
        confidence[length] = model.predict_proba(excerpts).max(axis=1).mean()
        assert confidence[length] < model.score(excerpts, authors_of(unseen)) + 0.05
    assert confidence[100] < confidence[400] < confidence[3_000]


def test_no_ratio_is_above_one_for_a_scrap_or_for_another_kind_of_text():
    known = texts("en", range(4), length=2_000)
    log_ratios, reasons = fitted(known).weigh(
        [known[0].text[:200], recipe(0, 2_000), texts("en", [9], length=2_000)[0]]
    )
    assert [bool(reason) for reason in reasons] == [True, True, False]
    assert log_ratios[:2].max() <= 0 < log_ratios[2].max()


@pytest.mark.usefixtures("any_cohort_across_languages")
def test_texts_in_another_language_get_even_probabilities_unless_they_are_parsed():
    german = [text.text for text in texts("de", [0], length=2_000)]
    model = fitted(texts("en", range(4), length=2_000))
    assert model.predict_proba(german) == pytest.approx(np.full((6, 6), 1 / 6))
    assert all(model.weigh(german)[1])

    across = fitted(parsed("en"), AdaptedClassifier())
    probabilities = across.predict_proba(parsed("de"))
    is_author = np.array(authors_of(parsed("de")))[:, None] == across.classes_
    assert probabilities[is_author].mean() > 1.2 / len(across.classes_)


def test_the_classifier_ranks_and_nobody_is_named_against_the_evidence():
    known = texts("en", range(4), AUTHORS[:3], 2_000)
    unseen = texts("en", [9], AUTHORS[:1], 2_000)
    model = fitted(known, PrefersTheLast())
    assert np.argsort(model.scores(unseen)[0]).tolist() == [0, 1, 2]
    assert share_named(model, unseen) == 0


def test_a_ratio_depends_neither_on_other_unknown_texts_nor_on_the_backgrounds_order():
    known = texts("en", range(3), AUTHORS[:3])
    background = texts("en", range(2), OTHER_PEOPLE)
    unseen = texts("en", [9])
    together = fitted(known, background=background).scores(unseen)
    assert fitted(known, background=background[::-1]).scores(unseen[:1]) == pytest.approx(together[:1])


def test_no_score_depends_on_which_method_counted_a_text_first():
    def scores(*methods):
        known, unseen = texts("en", range(3), AUTHORS[:3]), texts("en", [9], AUTHORS[:3])
        return np.array([method.fit(known, authors_of(known)).scores(unseen) for method in methods])

    calibration, delta = Calibrated(PrefersTheLast()), DeltaClassifier()
    assert scores(calibration, delta) == pytest.approx(scores(delta, calibration)[::-1])


def test_many_candidates_are_compared_in_groups(monkeypatch):
    monkeypatch.setattr(calibrated, "_MAX_CANDIDATES_PER_GROUP", 3)
    model = fitted(subtle_texts("en", range(6)))
    log_ratios = model.scores(subtle_texts("en", [9]))
    assert log_ratios.diagonal().mean() > 0 > log_ratios[~np.eye(6, dtype=bool)].mean()


@pytest.mark.parametrize("unknown", ["", "!", "a b", "字" * 300])
def test_the_smallest_known_texts_give_finite_ratios_and_no_name(unknown):
    model = Calibrated(BlendClassifier()).fit(["so, so, so it goes", "Well! It goes!"], ["ann", "bob"])
    assert -10 < model.scores([Document(unknown, "en")]).max() <= 0


def test_a_calibrated_classifier_gives_its_classifiers_reasons():
    known = texts("en", range(3), AUTHORS[:3])
    [text] = texts("en", [9], AUTHORS[:1])
    reasons = fitted(known, DeltaClassifier()).reasons(text, 0, 2)
    assert reasons[0].weight > 0
    assert reasons == DeltaClassifier().fit(known, authors_of(known)).reasons(text, 0, 2)


def test_a_long_work_does_not_crowd_out_a_persons_other_texts():
    novel = Document("A long story. " * 20_000, "en", work="novel")
    letters = [Document(f"Letter number {number}. " * 100, "en", work=f"letter {number}") for number in range(3)]
    works = [segment.work for segment in segments_of([novel, *letters], MAX_SEGMENTS_PER_CANDIDATE)]
    assert len(works) == MAX_SEGMENTS_PER_CANDIDATE
    assert len(set(works)) == 4


def test_background_texts_without_an_author_count_as_one_person():
    known = texts("en", range(2), AUTHORS[:1])
    background = texts("en", range(2), OTHER_PEOPLE)
    nameless = [replace(text, author=None) for text in background]
    assert make_references([known], BackgroundPeople(background).nearest(known)).distinct_people == 16
    assert make_references([known], BackgroundPeople(nameless).nearest(known)).distinct_people == 2


def test_a_large_background_gives_the_people_who_are_like_the_candidates():
    cooks = [replace(recipe(number), author=f"cook {number}") for number in range(2 * MAX_BACKGROUND_PEOPLE)]
    people = BackgroundPeople([*cooks, *texts("en", [0], OTHER_PEOPLE)])
    chosen = people.nearest(texts("en", range(2), AUTHORS[:1]), excluded={"other_0"})
    assert len(chosen) == MAX_BACKGROUND_PEOPLE
    assert {segments[0].author for segments in chosen} & set(OTHER_PEOPLE) == set(OTHER_PEOPLE[1:])


def test_the_fit_recovers_planted_weights_from_choices_among_candidates_and_a_stranger():
    generator = np.random.default_rng(0)
    features = np.dstack([generator.normal(size=(5_000, 3)), np.ones((5_000, 3))])
    probabilities = DecisionRule().probabilities(features @ [2.0, -1.0])
    choices = (generator.random((5_000, 1)) > probabilities.cumsum(axis=1)).sum(axis=1)
    answers = Answers(np.repeat(range(5_000), 3), (choices[:, None] == range(3)).ravel(), np.ones(15_000))
    weights = fit_logistic(features.reshape(-1, 2), answers, np.zeros(2), np.full(2, 10.0))
    assert weights == pytest.approx([2, -1], abs=0.12)


def test_solved_pairs_adjust_the_ratios_but_pairs_from_a_background_never_raise_them():
    same = np.arange(20_000) % 4 == 0
    # For two unit normals at 0 and 2, the log-likelihood ratio is 2x - 2, however rare one of them is.
    scores = np.random.default_rng(0).normal(2 * same)
    pairs = (scores, np.zeros(len(same), dtype=bool), same, np.arange(len(same)) % 5)
    trained = validate(*pairs, from_background=False)
    assert trained.adjustment[:2] == pytest.approx((2, -2), abs=0.1)
    assert special.expit(trained.log_ratios) == pytest.approx(special.expit(2 * scores - 2), abs=0.03)

    adjustment = validate(*pairs, from_background=True).adjustment
    assert adjustment.apply(np.array([0.5, 5.0]), np.array([False, False])) == pytest.approx([-1, 5], abs=0.1)
    assert adjustment.apply(np.array([-2.0, 5.0]), np.array([True, True])).tolist() == [-1, 0]


def test_no_ratio_is_larger_than_its_calibration_can_vouch_for():
    same = np.arange(60) < 20
    # With no error at all, one more misleading case in each class leaves (1 - 1/21) * 41 and (1 - 1/41) * 21.
    assert empirical_bounds(np.where(same, 20, -20), same) == pytest.approx((1 / 20.5, 39), rel=0.03)
    assert empirical_bounds(np.where(same, -1, 1), same) == (1, 1)
    bounded = apply_soft_bounds(np.array([-50, -3, -1, 0, 2, 3, 50]), (0.1, 20)).tolist()
    assert bounded[2:5] == [-1, 0, 2]
    assert np.all(np.diff([np.log(0.1), *bounded, np.log(20)]) > 0)
    assert apply_soft_bounds(np.array(3), (1, 1)) == 0


def test_without_a_terminal_progress_goes_to_the_log(monkeypatch, caplog):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level(logging.INFO, "dtgrams"):
        assert list(progress.progress(iter("ab"), "parse", "text", 2)) == ["a", "b"]
    assert [re.findall(r"\d+", message) for message in caplog.messages] == [["1", "2"], ["2", "2"]]
