"""Verification by the similarity of integrated syntactic graphs, with the two rules of Gómez-Adorno et al. (2016).

Such a graph merges the dependency trees of all the sentences in one or more texts. A problem asks whether a questioned
text is by the author of some known texts.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.features.vectors.products import dot_products
from dtgrams.methods.calibration.views import MIN_COSINE, NgramViews, Similarities
from dtgrams.methods.classifiers.graphs import Compare, Profile, graph_vector, similarities, split_profiles

# Similarities that differ by less than this are a tie.
_TIE_TOLERANCE = 1e-9
# Every score is at least this far from 0.5, which would mean "don't know".
_MIN_MARGIN = 0.001


class GraphViews(NgramViews):
    """Adds the graphs' similarity to the views of `Verifier`, whose calibration for `isg` uses no other.

    The published similarity is a sum over shared nodes, and so grows with the size of both graphs. Here it is divided
    by the geometric mean of their similarities to themselves, which makes it a cosine.
    """

    def __init__(
        self, feature_set: str, wordnet: str | None, references: Sequence[Document], excerpts: Sequence[Document]
    ) -> None:
        super().__init__(references, excerpts)
        self.feature_set = feature_set
        self.wordnet = wordnet

    def similarities(self, texts: Sequence[Document]) -> Similarities:
        sides = [
            [graph_vector([text], self.feature_set, self.wordnet) for text in side] for side in (texts, self.references)
        ]
        norms = [np.array([np.linalg.norm(vector.values) + _TIE_TOLERANCE for vector in side]) for side in sides]
        views, kernel = super().similarities(texts)
        return Similarities({**views, "graphs": np.log(dot_products(*sides) / np.outer(*norms) + MIN_COSINE)}, kernel)


class GraphVerifier(ClassifierMixin, BaseEstimator):
    """Verifies authorship by the similarity of integrated syntactic graphs (Gómez-Adorno et al. 2016).

    Its scores rank the problems, and lie above 0.5 for "same author", but they are not probabilities. `Verifier("isg")`
    gives calibrated answers. All texts must be parsed first; see `Parser`.

    Args:
        rule: `extrinsic` says yes if no other author's graph is more similar to the questioned text than the known
            author's. The other authors are those of the problems that are answered together, and any in `background`.
            `intrinsic` says yes if the similarity to the known author is above its mean over the training problems.
        by: `profile` to build one graph of all of an author's texts, or `instance` to take their most similar text.
        feature_set: What the graph's nodes are, and what is counted along its shortest paths; see `GraphClassifier`.
        background: Texts by other people, for the extrinsic rule.
        wordnet: A WordNet folder. If it is given, each word's synonyms are added to the graph.
        compare: The function that computes the similarities, which may be replaced with one that uses Spark.

    Attributes:
        classes_: `[False, True]`, where True means "same author".
        threshold_: The training problems' mean similarity. Only the intrinsic rule has it.

    Examples:
        >>> texts = ["The old cat sleeps in the garden.", "We quickly sold our house.", "The cat eats in the garden."]
        >>> by_ann, by_bob, questioned = dtgrams.Parser(models="compact", language="en").transform(texts)
        >>> problems = [
        ...     dtgrams.Problem.of("Is it Ann?", [by_ann], questioned),
        ...     dtgrams.Problem.of("Is it Bob?", [by_bob], questioned),
        ... ]
        >>> dtgrams.GraphVerifier(rule="extrinsic").fit([]).predict(problems).tolist()
        [True, False]
    """

    def __init__(
        self,
        rule: str = "extrinsic",
        by: str = "profile",
        feature_set: str = DEFAULT_FEATURE_SET,
        background: Sequence[Document] | None = None,
        wordnet: str | None = None,
        compare: Compare = similarities,
    ) -> None:
        self.rule = rule
        self.by = by
        self.feature_set = feature_set
        self.background = background
        self.wordnet = wordnet
        self.compare = compare

    def fit(self, X: Iterable[Problem], y: Any = None) -> Self:
        """Learn the intrinsic rule's threshold from the problems `X`. The extrinsic rule needs none. `y` is ignored."""
        self.classes_ = np.array([False, True])
        if self.rule == "intrinsic":
            problems = list(X)
            if not problems:
                raise InputError(
                    "the intrinsic rule takes its threshold from training problems: give some with --train"
                )
            to_known_author, _ = self._similarities(problems)
            self.threshold_ = float(to_known_author.mean())
        return self

    def predict_proba(self, X: Iterable[Problem]) -> np.ndarray:
        """Return two scores for each problem, which sum to 1: for "different authors" and for "same author"."""
        check_is_fitted(self)
        to_known_author, to_best_rival = self._similarities(list(X))
        if self.rule == "intrinsic":
            thresholds = np.full(len(to_known_author), self.threshold_)
            is_same = to_known_author > thresholds
        else:
            if np.isinf(to_best_rival).any():
                raise InputError(
                    "the extrinsic rule needs other authors: give more problems, or texts with --background"
                )
            thresholds = to_best_rival
            is_same = to_known_author >= thresholds - _TIE_TOLERANCE
        # A score lies farther from 0.5 the farther the similarity lies from its threshold, relative to their sum.
        relative_gaps = np.abs(to_known_author - thresholds) / (to_known_author + thresholds + _TIE_TOLERANCE)
        margins = np.maximum(relative_gaps / 2, _MIN_MARGIN)
        scores = 0.5 + np.where(is_same, margins, -margins)
        return np.column_stack([1 - scores, scores])

    def predict(self, X: Iterable[Problem]) -> np.ndarray:
        """Return for each problem whether its texts have one author."""
        return self.predict_proba(X)[:, 1] > 0.5

    def _similarities(self, problems: Sequence[Problem]) -> tuple[np.ndarray, np.ndarray]:
        """Return each questioned text's similarity to its problem's known author, and to the nearest other author.

        The second is minus infinity if there is no other author.
        """
        texts_by_author = self._texts_by_author(problems)
        profiles, starts = split_profiles(list(texts_by_author.values()), self.by)
        questioned = [problem.unknown for problem in problems]
        to_profiles = self.compare(questioned, profiles, self.feature_set, self.wordnet)
        to_authors = np.maximum.reduceat(to_profiles, starts, axis=1)  # (problems, authors)

        column_of_author = {key: column for column, key in enumerate(texts_by_author)}
        known_columns = np.array([column_of_author[_author_key(problem.known)] for problem in problems])
        is_known_author = known_columns[:, None] == np.arange(len(texts_by_author))
        return to_authors[is_known_author], np.where(is_known_author, -np.inf, to_authors).max(axis=1)

    def _texts_by_author(self, problems: Sequence[Problem]) -> dict[tuple[str, ...], Profile]:
        """Return the known texts of each problem, and the texts of each background author that are in no problem."""
        texts_in_problems = {text.text for problem in problems for text in problem.texts}
        background_by_author = defaultdict(list)
        for text in self.background or ():
            if text.text not in texts_in_problems:
                background_by_author[text.author or text.text].append(text)
        profiles: list[Profile] = [problem.known for problem in problems]
        profiles += background_by_author.values()
        return {_author_key(profile): profile for profile in profiles}


def _author_key(profile: Profile) -> tuple[str, ...]:
    """Identify an author by their texts. Problems often share their known texts, whose graph is then built once."""
    return tuple(text.text for text in profile)
