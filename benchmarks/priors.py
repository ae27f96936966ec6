"""Fits the constants that turn attribution scores into probabilities."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from benchmarks.common import print_table, run_chosen
from benchmarks.corpora import authors, bilingual, by_author
from benchmarks.development import open_problems, outsiders
from dtgrams import AdaptedClassifier, BlendClassifier, Calibrated, Document
from dtgrams.features.segments import excerpt, join_texts
from dtgrams.methods.base import balanced_weights
from dtgrams.methods.calibration.by_length import fit_log_inverse_temperature
from dtgrams.methods.calibration.logistic import fit_logistic
from dtgrams.methods.calibration.priors import ACROSS, ONE_WORK, P_STRANGER, WITHIN, Prior, in_set_features
from dtgrams.methods.catalog import METHODS, method_named

LENGTHS = (300, 1_000, 10**6)
BILINGUAL = ("parliaments/europarl-en-de", "parliaments/belgium-nl-fr", "books/en-de")
# Beside the texts of the known ones' kind, which count 1 in all. It is this high for the sake of Reddit comments,
# which are so varied that other kinds of text pass among them.
OTHER_KINDS = 2.2
CANDIDATES = (8, 8, 2, 4, 3, 8)
STRANGER, OTHER_KIND = -1, -2


class Tested(NamedTuple):
    """One problem's unknown texts at one length. `scores` are not yet sharpened."""

    scores: np.ndarray
    typical: np.ndarray
    lengths: np.ndarray
    unlikeness: np.ndarray
    truth: np.ndarray

    @classmethod
    def of(cls, model: Calibrated, texts: Sequence[Document]) -> "Tested":
        columns = {author: column for column, author in enumerate(model.classes_)} | {None: OTHER_KIND}
        lengths = np.array([len(text.text) for text in texts])
        truth = np.array([columns.get(text.author, STRANGER) for text in texts])
        return cls(
            model.standard_scores(texts),
            model.calibration_for(texts).typical_scores,
            lengths,
            model.predict_open_set(texts).domain_shift,
            truth,
        )

    @property
    def counts(self) -> np.ndarray:
        counts = np.zeros(len(self.truth))
        counts[self.truth >= 0] = (1 - P_STRANGER) * balanced_weights(self.truth[self.truth >= 0])
        for label, share in ((STRANGER, P_STRANGER), (OTHER_KIND, OTHER_KINDS)):
            counts[self.truth == label] = share / max(1, np.sum(self.truth == label))
        return counts

    def sharpened(self, prior: Prior) -> np.ndarray:
        return self.scores * prior.inverse_temperature(self.scores, self.lengths)

    def evidence(self, prior: Prior) -> np.ndarray:
        typical = self.typical * prior.inverse_temperature(self.scores, self.lengths)
        return in_set_features(self.sharpened(prior), typical, self.unlikeness, self.lengths)


def fitted(tests: list[Tested]) -> Prior:
    def loss(values: np.ndarray) -> float:
        prior, total = Prior(*values, ()), 0.0
        for each in tests:
            hits = np.flatnonzero(each.truth >= 0)
            total -= each.counts[hits] @ special.log_softmax(each.sharpened(prior), axis=1)[hits, each.truth[hits]]
        return total

    prior = Prior(*optimize.minimize(loss, np.zeros(3)).x.round(2).tolist(), ())
    evidence = np.vstack([each.evidence(prior) for each in tests])
    is_present, counts = (
        np.concatenate([each.truth >= 0 for each in tests]),
        np.concatenate([each.counts for each in tests]),
    )
    presence = fit_logistic(evidence, is_present, counts, np.zeros(5), np.full(5, 3.0))
    return prior._replace(in_set_weights=tuple(presence.round(2).tolist()))


def within_models(arguments: Namespace) -> Iterator[tuple[str, Calibrated, list[Document]]]:
    others = outsiders(arguments)
    for kind, known, unknown in open_problems(arguments):
        language = known[0].language
        unlike = [text for key, texts in others.items() if key[0] != kind and key[1] == language for text in texts]
        yield kind, Calibrated(BlendClassifier()).fit(known, authors(known)), unknown + unlike


def within(arguments: Namespace) -> None:
    tests: dict[Prior, list[Tested]] = {WITHIN: [], ONE_WORK: []}
    for _, model, texts in within_models(arguments):
        tests[model.prior_] += [Tested.of(model, [excerpt(text, length) for text in texts]) for length in LENGTHS]
    print(f"WITHIN = {fitted(tests[WITHIN])}\nONE_WORK = {fitted(tests[ONE_WORK])}")


def across_models(arguments: Namespace) -> Iterator[tuple[str, Calibrated, list[list[Document]]]]:
    """With a background of the candidates' kind; from excerpts to an author's eight texts together."""
    trials = {name: bilingual(arguments, name, 6) for name in BILINGUAL}
    french = bilingual(arguments, "books/en-fr", 1)
    for name, own in trials.items():
        other = trials[BILINGUAL[0]] if name.startswith("books") else trials[BILINGUAL[2]] + french
        for number, (known, unknown, background) in enumerate(own):
            unlike = next((each.unknown for each in other if each.unknown[0].language == unknown[0].language), [])
            kept = list(by_author(known).values())[: CANDIDATES[number % len(CANDIDATES)]]
            texts = [text for each in kept for text in each]
            model = Calibrated(AdaptedClassifier(background), method_named("adapted").sharpness)
            yield name, model.fit(texts, authors(texts)), list(_at_each_length(unknown, unlike))


def _at_each_length(unknown: list[Document], unlike: list[Document]) -> Iterator[list[Document]]:
    groups = [
        *by_author(unknown).values(),
        *([replace(x, author=None) for x in own[:8]] for own in by_author(unlike).values()),
    ]
    yield [excerpt(text, 1_000) for own in groups for text in own[:4]]
    for size in (1, 4, 8):
        yield [join_texts(own[start : start + size]) for own in groups for start in range(0, len(own) - size + 1, size)]


def across(arguments: Namespace) -> None:
    tests = [Tested.of(model, texts) for _, model, lengths in across_models(arguments) for texts in lengths]
    print(f"ACROSS = {fitted(tests)}")


def sharpness(arguments: Namespace) -> None:
    """For the catalog. One draw of each corpus, since the CNN takes minutes."""
    trials = [bilingual(arguments, name, 1)[at % 2] for at, name in enumerate(BILINGUAL)]

    def rows() -> Iterator[tuple[str, float]]:
        for method in (each for each in METHODS if each.name != "adapted"):
            found = (method.build(background=c).fit(a, authors(a)).scores(b) for a, b, c in trials)
            labels = np.concatenate([np.unique(authors(each.unknown), return_inverse=True)[1] for each in trials])
            scores = np.vstack(list(found))
            scores *= ACROSS.inverse_temperature(scores, [len(text.text) for each in trials for text in each.unknown])
            yield method.name, np.exp(fit_log_inverse_temperature(scores, labels, np.ones(len(labels)), spread=3))

    print_table(["method", "sharpness"], rows())


if __name__ == "__main__":
    run_chosen(__doc__, [within, across, sharpness])
