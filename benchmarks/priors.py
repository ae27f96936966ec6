"""Fit the built-in constants that turn attribution scores into probabilities, and print them.

within     `WITHIN` and `ONE_WORK` of dtgrams.methods.calibration.priors, for texts in the known texts' language
across     `ACROSS` of the same module, for texts in another language
sharpness  each method's inverse temperature across languages, for dtgrams.methods.catalog

A prior has two models: a softmax over the candidates, and a logistic model of whether any candidate wrote the text.
The second is fitted on texts by strangers, who are none of the candidates, and on texts of other kinds.
"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from benchmarks.common import print_table, run_command
from benchmarks.corpora import Split, authors_of, bilingual_splits, group_by_author
from benchmarks.development import open_problems, samples_by_kind
from dtgrams import AdaptedClassifier, BlendClassifier, Calibrated, Document
from dtgrams.features.segments import excerpt, join_texts
from dtgrams.methods.base import balanced_weights
from dtgrams.methods.calibration.by_length import fit_log_inverse_temperature
from dtgrams.methods.calibration.logistic import fit_logistic
from dtgrams.methods.calibration.priors import ACROSS, ONE_WORK, P_STRANGER, WITHIN, Prior, in_set_features
from dtgrams.methods.catalog import METHODS, method_named

# The last length leaves the texts whole.
EXCERPT_CHARS = (300, 1_000, 10**6)
BILINGUAL_CORPORA = ("parliaments/europarl-en-de", "parliaments/belgium-nl-fr", "books/en-de")
# The cross-language problems keep these numbers of candidates in turn. Their other authors become strangers.
CANDIDATE_COUNTS = (8, 8, 2, 4, 3, 8)
# The total weight of a problem's texts of other kinds, where those of the known texts' kind weigh 1 together. It is
# this high for the sake of Reddit comments, which are so varied that other kinds of text pass among them.
OTHER_KINDS_WEIGHT = 2.2
# The standard deviation of the Gaussian prior on a fitted constant. It is wide, so that the data decide.
PRIOR_DEVIATION = 3.0
# The labels of texts that no candidate wrote. A candidate's text is labelled with the candidate's column.
STRANGER = -1
OTHER_KIND = -2


class ScoredTexts(NamedTuple):
    """One problem's unknown texts at one length, as a fitted model scores them.

    Attributes:
        scores: Standard scores before any inverse temperature, as a matrix of texts by candidates.
        typical_scores: The score that each candidate typically gets for their own unseen texts.
        lengths: Each text's number of characters.
        domain_shift: How far each text differs in kind from the known texts.
        labels: The column of each text's true author, or `STRANGER` or `OTHER_KIND`.
    """

    scores: np.ndarray
    typical_scores: np.ndarray
    lengths: np.ndarray
    domain_shift: np.ndarray
    labels: np.ndarray

    def sample_weights(self) -> np.ndarray:
        """Return each text's weight in the fit. All candidates weigh the same, however many texts they have."""
        weights = np.zeros(len(self.labels))
        is_by_candidate = self.labels >= 0
        weights[is_by_candidate] = (1 - P_STRANGER) * balanced_weights(self.labels[is_by_candidate])
        for label, total_weight in ((STRANGER, P_STRANGER), (OTHER_KIND, OTHER_KINDS_WEIGHT)):
            has_label = self.labels == label
            weights[has_label] = total_weight / max(1, int(has_label.sum()))
        return weights

    def logits(self, prior: Prior) -> np.ndarray:
        return self.scores * prior.inverse_temperature(self.scores, self.lengths)

    def in_set_features(self, prior: Prior) -> np.ndarray:
        """Return the inputs of the logistic model, with a row for each text."""
        typical_logits = self.typical_scores * prior.inverse_temperature(self.scores, self.lengths)
        return in_set_features(self.logits(prior), typical_logits, self.domain_shift, self.lengths)


def fit_same_language_priors(arguments: Namespace) -> None:
    """Fit each of the two same-language priors to the open development problems for which `Calibrated` chooses it."""
    samples = samples_by_kind(arguments)
    batches_by_prior: dict[Prior, list[ScoredTexts]] = {WITHIN: [], ONE_WORK: []}
    for problem in open_problems(arguments):
        texts = list(problem.unknown)
        for (kind, language), sample in samples.items():
            if kind != problem.kind and language == problem.known[0].language:
                texts += sample
        model = Calibrated(BlendClassifier()).fit(problem.known, authors_of(problem.known))
        for length in EXCERPT_CHARS:
            batches_by_prior[model.prior_].append(score_texts(model, [excerpt(text, length) for text in texts]))
    print(f"WITHIN = {fit_prior(batches_by_prior[WITHIN])}")
    print(f"ONE_WORK = {fit_prior(batches_by_prior[ONE_WORK])}")


def fit_cross_language_prior(arguments: Namespace) -> None:
    """Fit the cross-language prior for the adapted method, with a background of the candidates' kind."""
    splits_by_corpus = {corpus: bilingual_splits(arguments, corpus, draws=6) for corpus in BILINGUAL_CORPORA}
    speech_splits = splits_by_corpus["parliaments/europarl-en-de"]
    book_splits = splits_by_corpus["books/en-de"] + bilingual_splits(arguments, "books/en-fr", draws=1)
    batches = []
    for corpus, splits in splits_by_corpus.items():
        other_kind_splits = speech_splits if corpus.startswith("books") else book_splits
        for number, split in enumerate(splits):
            model = _fit_adapted(split, CANDIDATE_COUNTS[number % len(CANDIDATE_COUNTS)])
            other_kind = _unknown_texts_in(split.unknown[0].language, other_kind_splits)
            batches += [score_texts(model, texts) for texts in _texts_at_each_length(split.unknown, other_kind)]
    print(f"ACROSS = {fit_prior(batches)}")


def fit_sharpness(arguments: Namespace) -> None:
    """Fit the `sharpness` of every method but the adapted one, whose value is fixed.

    Each corpus gives only one problem, since the CNN takes minutes. The direction alternates between the corpora.
    """
    splits = [bilingual_splits(arguments, corpus, 1)[index % 2] for index, corpus in enumerate(BILINGUAL_CORPORA)]
    labels = np.concatenate([np.unique(authors_of(split.unknown), return_inverse=True)[1] for split in splits])
    lengths = [len(text.text) for split in splits for text in split.unknown]

    def rows() -> Iterator[tuple[str, float]]:
        for method in METHODS:
            if method.name == "adapted":
                continue
            split_scores = []
            for known, unknown, background in splits:
                split_scores.append(method.build(background=background).fit(known, authors_of(known)).scores(unknown))
            scores = np.vstack(split_scores)
            scores *= ACROSS.inverse_temperature(scores, lengths)
            logarithm = fit_log_inverse_temperature(scores, labels, np.ones(len(labels)), spread=PRIOR_DEVIATION)
            yield method.name, np.exp(logarithm)

    print_table(["method", "sharpness"], rows())


def score_texts(model: Calibrated, texts: list[Document]) -> ScoredTexts:
    """Score texts with a fitted model. A text without an author counts as one of another kind."""
    label_by_author = {author: column for column, author in enumerate(model.classes_)}
    label_by_author[None] = OTHER_KIND
    return ScoredTexts(
        scores=model.standard_scores(texts),
        typical_scores=model.calibration_for(texts).typical_scores,
        lengths=np.array([len(text.text) for text in texts]),
        domain_shift=model.predict_open_set(texts).domain_shift,
        labels=np.array([label_by_author.get(text.author, STRANGER) for text in texts]),
    )


def fit_prior(batches: Sequence[ScoredTexts]) -> Prior:
    """Fit the softmax by weighted maximum likelihood on the candidates' texts, and then the logistic model on all."""

    def softmax_prior(constants: Sequence[float]) -> Prior:
        log_inverse_temperature, length_slope, candidates_slope = constants
        return Prior(log_inverse_temperature, length_slope, candidates_slope, in_set_weights=())

    def cross_entropy(constants: Sequence[float]) -> float:
        total = 0.0
        for batch in batches:
            rows = np.flatnonzero(batch.labels >= 0)
            log_probabilities = special.log_softmax(batch.logits(softmax_prior(constants)), axis=1)
            total -= batch.sample_weights()[rows] @ log_probabilities[rows, batch.labels[rows]]
        return total

    prior = softmax_prior(optimize.minimize(cross_entropy, np.zeros(3)).x.round(2).tolist())
    features = np.vstack([batch.in_set_features(prior) for batch in batches])
    is_by_candidate = np.concatenate([batch.labels >= 0 for batch in batches])
    sample_weights = np.concatenate([batch.sample_weights() for batch in batches])
    prior_means = np.zeros(features.shape[1])
    prior_deviations = np.full(features.shape[1], PRIOR_DEVIATION)
    in_set_weights = fit_logistic(features, is_by_candidate, sample_weights, prior_means, prior_deviations)
    return prior._replace(in_set_weights=tuple(in_set_weights.round(2).tolist()))


def _fit_adapted(split: Split, candidate_count: int) -> Calibrated:
    """Fit the calibrated adapted method to the first `candidate_count` authors of a problem."""
    candidates_texts = list(group_by_author(split.known).values())[:candidate_count]
    known = [text for texts in candidates_texts for text in texts]
    model = Calibrated(AdaptedClassifier(split.background), method_named("adapted").sharpness)
    return model.fit(known, authors_of(known))


def _unknown_texts_in(language: str | None, splits: Sequence[Split]) -> list[Document]:
    """Return the unknown texts of the first problem that has them in this language, or none."""
    for split in splits:
        if split.unknown[0].language == language:
            return split.unknown
    return []


def _texts_at_each_length(unknown: list[Document], other_kind: list[Document]) -> Iterator[list[Document]]:
    """Yield the texts as short excerpts, then whole, and then joined in fours and in eights by one author."""
    authors_texts = list(group_by_author(unknown).values())
    for texts in group_by_author(other_kind).values():
        authors_texts.append([replace(text, author=None) for text in texts[:8]])
    yield [excerpt(text, 1_000) for texts in authors_texts for text in texts[:4]]
    for size in (1, 4, 8):
        joined = []
        for texts in authors_texts:
            joined += [join_texts(texts[start : start + size]) for start in range(0, len(texts) - size + 1, size)]
        yield joined


if __name__ == "__main__":
    run_command(
        __doc__, {"within": fit_same_language_priors, "across": fit_cross_language_prior, "sharpness": fit_sharpness}
    )
