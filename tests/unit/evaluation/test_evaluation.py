import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.svm import LinearSVC

from dtgrams.evaluation.fits import Fit, fit_on_documents, fit_on_weights
from dtgrams.evaluation.measures import attribution_measures, calibration_error, count_by_author, macro_f1, measure
from dtgrams.evaluation.pan import pan_measures, randomization_test
from dtgrams.evaluation.significance import author_interval, holm_correction, paired_test
from dtgrams.evaluation.trials import Entry, draw_trials
from dtgrams.features.encoded import encode
from dtgrams.features.vectorizers import GramVectorizer
from dtgrams.features.vectors.ids import Vector
from dtgrams.features.vectors.tfidf import CorpusDocument, EncodedCorpora, TfidfWeighting
from dtgrams.methods.classifiers.svm import svm_coefficients
from support import occurrences, parsed


def pair_entries(authors, documents=12, domains=("en", "de")):
    """Return entries for a pair whose authors are named a0, a1 and so on."""
    entries = []
    for author in range(authors):
        for domain in domains:
            entries += [Entry(f"{author}-{domain}-{number}", f"a{author}", domain) for number in range(documents)]
    return entries


def fits_on(trials, model, feature="", params="{}"):
    return [Fit(key="", pair="", feature=feature, model=model, params=params, trial=trial) for trial in trials]


def authors_of(entries):
    return {entry.author for entry in entries}


def weighting_with_a_gram_per_author(entries):
    """Return a weighting in which each document has one gram, its author's number, and is in the corpus `both`."""
    grams = occurrences([[int(entry.author.removeprefix("a"))] for entry in entries])
    return TfidfWeighting([entry.id for entry in entries], ["both"] * len(entries), grams)


def results_on_planted_authors(model, feature, params, shuffle_seed=None):
    """Return the results of one draw. With a seed, the authors of the English documents are shuffled first."""
    english = parsed("en")
    german = parsed("de")
    authors = [document.author for document in english]
    if shuffle_seed is not None:
        authors = random.Random(shuffle_seed).sample(authors, len(authors))
    entries = [Entry(document.id, author, "en") for document, author in zip(english, authors, strict=True)]
    entries += [Entry(document.id, document.author, "de") for document in german]
    fits = fits_on(draw_trials(entries, draws=1, authors=6, documents=5), model, feature, params)
    return list(fit_on_documents(fits, {document.id: document for document in english + german}, seed=0))


def mean_of(results, column):
    return np.mean([row[column] for row in results])


def test_no_test_document_and_no_candidate_reaches_training_or_background():
    trials = draw_trials(pair_entries(18), draws=10, authors=10, documents=10)
    assert [(trial.train_domain, trial.test_domain) for trial in trials] == [("de", "en"), ("en", "de")] * 10
    assert len({trial.train for trial in trials}) == 20
    for trial in trials:
        assert len(set(trial.train)) == len(set(trial.test)) == 100
        assert {entry.domain for entry in trial.train} == {trial.train_domain}
        assert {entry.domain for entry in trial.test} == {trial.test_domain}
        assert authors_of(trial.train) == authors_of(trial.test)
        assert len(authors_of(trial.background)) == 8
        assert authors_of(trial.background).isdisjoint(authors_of(trial.train))


def test_trials_ignore_the_order_of_rows_and_more_draws_keep_the_first():
    five_draws = draw_trials(pair_entries(18), draws=5, authors=10, documents=10)
    assert draw_trials(pair_entries(18)[::-1], draws=9, authors=10, documents=10)[:10] == five_draws
    assert draw_trials(pair_entries(18), draws=5, authors=10, documents=10, seed=1) != five_draws


def test_other_authors_are_background_only_where_both_domains_have_enough():
    def background_size(pair_authors, others):
        return len(draw_trials(pair_entries(pair_authors), others, draws=1, authors=10, documents=10)[0].background)

    others = [
        Entry(f"other-{domain}-{number}", f"other{number}", domain) for domain in ("en", "de") for number in range(20)
    ]
    assert background_size(10, others) == 40
    assert background_size(10, others[:-1]) == 0
    # Each of the pair's spare authors has 24 documents. With five spare authors, no outsider is needed.
    assert background_size(13, []) == 3 * 24
    assert background_size(15, others) == 5 * 24


@pytest.mark.parametrize(
    ("model", "feature", "params"), [("adapted", "adapted", "{}"), ("svm", "pq-2-2-upos", '{"C": 1}')]
)
def test_planted_authors_are_found_and_shuffled_labels_give_chance(model, feature, params):
    assert mean_of(results_on_planted_authors(model, feature, params), "f1_macro") > 0.8
    shuffled = []
    for seed in range(10):
        shuffled += results_on_planted_authors(model, feature, params, shuffle_seed=seed)
    assert mean_of(shuffled, "f1_macro") == pytest.approx(mean_of(shuffled, "chance"), abs=0.06)


@pytest.mark.parametrize(("c", "columns"), [(0.1, 200), (1, 200), (10, 200), (10, 4)])
def test_the_kernel_svm_equals_linear_svc(c, columns):
    generator = np.random.default_rng(0)
    labels = np.arange(60) % 5
    noise = generator.normal(size=(60, columns)) / columns**0.5
    class_means = generator.normal(size=(5, columns)) / 3
    train, test = np.split(noise + class_means[labels], [40])
    expected = LinearSVC(C=c, tol=1e-10, max_iter=10**6).fit(train, labels[:40]).decision_function(test)
    coefficients = svm_coefficients(train @ train.T, labels[:40], c)
    np.testing.assert_allclose((test @ train.T + 1) @ coefficients, expected, atol=1e-4)


def test_trials_that_share_a_kernel_predict_as_if_fitted_alone():
    documents = parsed("en") + parsed("de")
    entries = [Entry(document.id, document.author, document.language) for document in documents]
    trials = draw_trials(entries, draws=3, authors=4, documents=3)
    drawn_ids = {entry.id for trial in trials for entry in trial.train}
    assert len(drawn_ids) < len(documents)
    members = (CorpusDocument(document.id, "both", encode(document, "upos")) for document in documents)
    weighting = EncodedCorpora(members, lambda document_id: document_id in drawn_ids).weighting("upos-2")
    results = fit_on_weights(fits_on(trials, "svm", "upos-2", '{"C": 1}'), weighting, seed=0)

    tfidf = TfidfTransformer().fit_transform(GramVectorizer("upos-2").fit_transform(documents))
    for trial, result in zip(trials, results, strict=True):
        train = tfidf[[entries.index(entry) for entry in trial.train]]
        test = tfidf[[entries.index(entry) for entry in trial.test]]
        expected = LinearSVC(tol=1e-8).fit(train, [entry.author for entry in trial.train]).predict(test)
        assert [predicted for _, _, predicted in result["predictions"]] == expected.tolist()


def test_each_trial_is_weighted_by_its_training_domain_even_if_that_is_called_both():
    """One gram tells the authors apart, and only the domain `both` has frequencies for it."""
    entries = pair_entries(2, documents=2, domains=("both", "other"))
    weighting = weighting_with_a_gram_per_author(entries)
    weighting.add("other", 4, Vector(np.array([7]), np.array([4])))
    fits = fits_on(draw_trials(entries, draws=1, authors=2, documents=2), "svm", params='{"C": 1}')
    results = sorted((row["train"], row["statistics"], row["accuracy"]) for row in fit_on_weights(fits, weighting, 0))
    assert results == [("both", "training", 1), ("other", "training", 0.5)]


def test_xgboost_is_given_each_documents_weights():
    entries = pair_entries(3)
    fits = fits_on(draw_trials(entries, draws=1, authors=3, documents=12), "xgboost")
    results = fit_on_weights(fits, weighting_with_a_gram_per_author(entries), seed=0)
    assert [row["accuracy"] for row in results] == [1, 1]


@pytest.mark.parametrize("seed", range(5))
def test_macro_f1_equals_scikit_learns_with_weights_and_for_chosen_authors(seed):
    generator = np.random.default_rng(seed)
    # Author 5 wrote nothing, author 0 is never predicted, and some texts have a weight of 0, as in a bootstrap.
    true = generator.integers(0, 5, size=30)
    predicted = generator.integers(1, 6, size=30)
    weights = generator.integers(0, 3, size=30)
    assert macro_f1(count_by_author(true, predicted)) == pytest.approx(f1_score(true, predicted, average="macro"))

    counts = count_by_author(true, predicted, weights)
    tested_authors = np.unique(true[weights > 0])
    expected = f1_score(true, predicted, labels=tested_authors, sample_weight=weights, average="macro")
    assert macro_f1(counts, is_included=counts.written > 0) == pytest.approx(expected)


def test_the_pipelines_measures_equal_scikit_learns_and_chance_is_one_in_the_number_of_authors():
    true = list("aabbccdd")
    predicted = list("abbbaaca")
    measures = measure(true, predicted)
    assert measures.f1_macro == pytest.approx(f1_score(true, predicted, average="macro"))
    assert measures.author_f1 == pytest.approx(f1_score(true, predicted, average=None))
    assert measure(true, true).chance == pytest.approx(1 / 4, abs=0.05)


def test_open_set_measures_average_over_the_candidates_who_wrote_a_text():
    true = ["ann", "ann", "bob", "bob", None, None]
    named = ["ann", "cy", "bob", None, "bob", None]
    expected = precision_recall_fscore_support(
        [name or "" for name in true], [name or "" for name in named], labels=["ann", "bob"], average="macro"
    )
    measures = attribution_measures(true, named)
    assert [measures["precision"], measures["recall"], measures["f1_macro"]] == pytest.approx(expected[:3], abs=1e-4)
    assert measures["strangers_named"] == 0.5


def test_statistics_on_cases_worked_by_hand():
    assert holm_correction([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert paired_test(np.ones(5)) == pytest.approx(2 / 2**5, abs=0.01)
    assert paired_test(np.zeros(5)) == 1
    assert author_interval(np.array([0.0, 4.0]), np.array([4, 4])) == (0, 1)
    assert calibration_error(np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 0, 1, 0])) == pytest.approx(0.25)


def test_pans_measures_on_a_case_worked_by_hand():
    scores = np.array([0.9, 0.8, 0.5, 0.2, 0.7, 0.1])
    same = np.array([True, True, True, True, False, False])
    measures = pan_measures(scores, same)
    expected = {
        "accuracy": 3 / 6,
        "auc": 6 / 8,
        "c@1": (3 + 3 / 6) / 6,
        "f1": 4 / 6,
        "f0.5u": 2.5 / (2.5 + 0.5 + 1),
        "brier": 1 - 1.44 / 6,
    }
    assert {name: measures[name] for name in expected} == pytest.approx(expected)
    assert randomization_test(scores, same.astype(float), same) == pytest.approx(2 / 2**3, abs=0.01)
