import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from dtgrams.evaluation.fits import Fit, fit_on_documents, fit_on_weights
from dtgrams.evaluation.measures import calibration_error, measure
from dtgrams.evaluation.pan import pan_measures, randomization_test
from dtgrams.evaluation.significance import author_interval, holm, paired_test
from dtgrams.evaluation.trials import Entry, draw_trials
from dtgrams.features.encoded import encode
from dtgrams.features.vectorizers import GramVectorizer
from dtgrams.features.vectors.ids import Vector
from dtgrams.features.vectors.tfidf import Corpora, Member, Weighting
from dtgrams.methods.classifiers.svm import svm_coefficients
from support import occurrences, parsed


def entries(authors, documents=12):
    return [
        Entry(f"{a}-{side}-{n}", f"a{a}", side)
        for a in range(authors)
        for side in ("en", "de")
        for n in range(documents)
    ]


def mean_f1(model, feature, params, shuffled=False):
    documents = {each.id: each for each in parsed("en") + parsed("de")}
    scores = []
    for seed in range(10 if shuffled else 1):
        authors = [each.author for each in documents.values()]
        if shuffled:
            authors[:30] = random.Random(seed).sample(authors[:30], 30)
        listed = [
            Entry(each.id, author, each.language) for each, author in zip(documents.values(), authors, strict=True)
        ]
        fits = [
            Fit("", "", feature, model, params, trial) for trial in draw_trials(listed, draws=1, authors=6, documents=5)
        ]
        scores += fit_on_documents(fits, documents, 0)
    return np.mean([score["f1_macro"] for score in scores]), np.mean([score["chance"] for score in scores])


def test_no_test_document_and_no_candidate_reaches_training_or_background():
    trials = draw_trials(entries(18), draws=10, authors=10, documents=10)
    assert [(trial.train_domain, trial.test_domain) for trial in trials] == [("de", "en"), ("en", "de")] * 10
    assert len({trial.train for trial in trials}) == 20
    for trial in trials:
        assert len(set(trial.train)) == len(set(trial.test)) == 100
        assert {each.domain for each in trial.train} == {trial.train_domain} != {each.domain for each in trial.test}
        assert {each.author for each in trial.train} == {each.author for each in trial.test}
        assert len({each.author for each in trial.background} - {each.author for each in trial.train}) == 8
        assert not {each.author for each in trial.background} & {each.author for each in trial.train}


def test_trials_ignore_the_order_of_rows_and_more_draws_keep_the_first():
    five = draw_trials(entries(18), draws=5, authors=10, documents=10)
    assert draw_trials(entries(18)[::-1], draws=9, authors=10, documents=10)[:10] == five
    assert draw_trials(entries(18), draws=5, authors=10, documents=10, seed=1) != five


def test_other_authors_are_background_only_where_both_domains_have_enough():
    others = [Entry(f"other-{side}-{n}", f"other{n}", side) for side in ("en", "de") for n in range(20)]
    assert len(draw_trials(entries(10), others, draws=1, authors=10, documents=10)[0].background) == 40
    assert draw_trials(entries(10), others[:-1], draws=1, authors=10, documents=10)[0].background == ()
    assert len(draw_trials(entries(13), draws=1, authors=10, documents=10)[0].background) == 3 * 2 * 12


@pytest.mark.parametrize(
    ("model", "feature", "params"), [("adapted", "adapted", "{}"), ("svm", "pq-2-2-upos", '{"C": 1}')]
)
def test_planted_authors_are_found_and_shuffled_labels_give_chance(model, feature, params):
    assert mean_f1(model, feature, params)[0] > 0.8
    f1, chance = mean_f1(model, feature, params, shuffled=True)
    assert f1 == pytest.approx(chance, abs=0.06)


@pytest.mark.parametrize(("c", "columns"), [(0.1, 200), (1, 200), (10, 200), (10, 4)])
def test_the_kernel_svm_equals_linear_svc(c, columns):
    chance = np.random.default_rng(0)
    labels = np.arange(60) % 5
    rows = chance.normal(size=(60, columns)) / columns**0.5 + chance.normal(size=(5, columns))[labels] / 3
    train, test = rows[:40], rows[40:]
    expected = LinearSVC(C=c, tol=1e-10, max_iter=10**6).fit(train, labels[:40]).decision_function(test)
    np.testing.assert_allclose(
        (test @ train.T + 1) @ svm_coefficients(train @ train.T, labels[:40], c), expected, atol=1e-4
    )


def test_trials_that_share_a_kernel_predict_as_if_fitted_alone():
    documents = parsed("en") + parsed("de")
    counts = GramVectorizer("upos-2").fit_transform(documents)
    matrix = TfidfTransformer().fit_transform(counts)
    rows = {each.id: row for row, each in enumerate(documents)}
    trials = draw_trials(
        [Entry(each.id, each.author, each.language) for each in documents], draws=3, authors=4, documents=3
    )
    drawn = {entry.id for trial in trials for entry in trial.train}
    assert len(drawn) < len(documents)
    members = (Member(each.id, "both", encode(each, "upos")) for each in documents)
    weighting = Corpora(members, drawn.__contains__).weighting("upos-2")
    results = fit_on_weights([Fit("", "", "upos-2", "svm", '{"C": 1}', trial) for trial in trials], weighting, 0)
    for trial, result in zip(trials, results, strict=True):
        train, test = (matrix[[rows[each.id] for each in side]] for side in (trial.train, trial.test))
        assert [predicted for _, _, predicted in result["predictions"]] == LinearSVC(tol=1e-8).fit(
            train, [each.author for each in trial.train]
        ).predict(test).tolist()


def test_each_trial_is_weighted_by_its_training_domain_even_if_that_is_called_both():
    """One gram tells the authors apart, and only the domain `both` has frequencies for it."""
    found = [Entry(f"{a}{side}{n}", f"a{a}", side) for a in range(2) for side in ("both", "other") for n in range(2)]
    grams = occurrences([[int(each.author[1])] for each in found])
    weighting = Weighting([each.id for each in found], ["both"] * len(found), grams)
    weighting.add("other", 4, Vector(np.array([7]), np.array([4])))
    fits = [Fit("", "", "", "svm", '{"C": 1}', each) for each in draw_trials(found, draws=1, authors=2, documents=2)]
    results = sorted((row["train"], row["statistics"], row["accuracy"]) for row in fit_on_weights(fits, weighting, 0))
    assert results == [("both", "training", 1), ("other", "training", 0.5)]


def test_xgboost_is_given_each_documents_weights():
    found = entries(3)
    weighting = Weighting(
        [x.id for x in found], ["both"] * len(found), occurrences([[int(x.author[1])] for x in found])
    )
    fits = [Fit("", "", "", "xgboost", "{}", each) for each in draw_trials(found, draws=1, authors=3, documents=12)]
    assert [row["accuracy"] for row in fit_on_weights(fits, weighting, 0)] == [1, 1]


def test_macro_f1_equals_scikit_learns():
    true, predicted = list("aabbccdd"), list("abbbaaca")
    assert measure(true, predicted).f1_macro == pytest.approx(f1_score(true, predicted, average="macro"))
    assert measure(true, true).chance == pytest.approx(1 / 4, abs=0.05)


def test_statistics_on_cases_worked_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert paired_test(np.ones(5)) == pytest.approx(2 / 2**5, abs=0.01)
    assert paired_test(np.zeros(5)) == 1
    assert author_interval(np.array([0.0, 4.0]), np.array([4, 4])) == (0, 1)
    assert calibration_error(np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 0, 1, 0])) == pytest.approx(0.25)


def test_pans_measures_on_a_case_worked_by_hand():
    scores, same = np.array([0.9, 0.8, 0.5, 0.2, 0.7, 0.1]), np.array([True, True, True, True, False, False])
    found = pan_measures(scores, same)
    expected = {
        "accuracy": 3 / 6,
        "auc": 6 / 8,
        "c@1": (3 + 3 / 6) / 6,
        "f1": 4 / 6,
        "f0.5u": 2.5 / (2.5 + 0.5 + 1),
        "brier": 1 - 1.44 / 6,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert randomization_test(scores, same.astype(float), same) == pytest.approx(2 / 2**3, abs=0.01)
