"""The raw scores of a verification problem, before they are calibrated into a likelihood ratio.

A problem has two sides: one author's known texts, and a questioned text (`problem.unknown`). Each score measures the
two sides' similarity against references, which are texts by other people. The `allowed` references are those that are
not by an author of the problem's own texts.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.segments import segment_texts
from dtgrams.features.vectors.ids import Vector
from dtgrams.hashing import seed_of
from dtgrams.methods.background.adapted_space import build_adapted_space
from dtgrams.methods.background.selection import Background, background_sample, group_by_language
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS, BackgroundStatistics, parser_of
from dtgrams.methods.base import means_by_label
from dtgrams.methods.classifiers.standardised import SparseStandardiser
from dtgrams.methods.reasons import Reason
from dtgrams.methods.verification.impostors import Impostors
from dtgrams.methods.verification.lambdag import lambda_g, token_reasons
from dtgrams.methods.verification.references import AllowedReferences, ReferenceSet


class RawScores(NamedTuple):
    """The scores of one problem.

    Attributes:
        values: Each score, by the name of its kind.
        reasons: A function that returns the patterns behind the most important score. By default there are none.
    """

    values: dict[str, float]
    reasons: Callable[[], Iterable[Reason]] = list


class WithinLanguageScorer:
    """Scores problems whose texts are all in the language of one set of references.

    The kinds of score are:

    - `impostors`: the share of random rounds in which a known text is nearer the questioned text than some references.
    - `lead`: how much nearer it is than the average reference, in standard deviations.
    - `lambdag`: how much likelier the questioned text is under the known author's grammar than under the references'.
    - `masked`: the similarity of character n-grams once all but the commonest words are starred out to hide the topic.
    """

    def __init__(self, references: ReferenceSet) -> None:
        self.impostors = Impostors(references.texts)
        self.common_words = surface.common_words(text.text for text in references.texts)
        self.standardiser, self.reference_rows = SparseStandardiser.fit(self._masked_counts(references.texts))

    def scores(self, problem: Problem, allowed: AllowedReferences, kinds: Collection[str]) -> RawScores:
        """Return a problem's scores. `masked` and `lambdag` are computed only if they are among `kinds`."""
        # Seeding by the texts gives a problem the same answer whichever other problems come with it.
        seed = seed_of([text.text for text in problem.texts])
        values = {}
        values["impostors"], values["lead"] = self.impostors.scores(
            problem.known, problem.unknown, allowed.indices, seed
        )
        if "masked" in kinds:
            values["masked"] = self._masked_score(problem, allowed)
        if "lambdag" not in kinds:
            return RawScores(values)
        token_log_ratios = lambda_g(problem.known, problem.unknown, allowed.texts, seed)
        values["lambdag"] = float(token_log_ratios.mean())
        return RawScores(values, partial(token_reasons, problem.unknown, token_log_ratios))

    def _masked_score(self, problem: Problem, allowed: AllowedReferences) -> float:
        # The first row is the questioned text's, and the rest are the known texts'.
        rows = self.standardiser.rows(self._masked_counts([problem.unknown, *problem.known]))
        between_sides = self.standardiser.cosines(rows[:1], rows[1:]).mean()
        with_references = self.standardiser.cosines(rows, self.reference_rows)[:, allowed.indices]
        return _s_norm(between_sides, [with_references[0], with_references[1:].mean(axis=0)])

    def _masked_counts(self, texts: Sequence[Document]) -> list[Vector]:
        return [surface.masked(text.text, self.common_words).counts() for text in texts]


class CrossLanguageScorer:
    """Scores problems whose two sides are in different languages.

    Its one score, `style`, is a cosine in a space of patterns that languages share, such as sequences of tags. Each
    language is z-scored there by what is usual in it.

    Args:
        problem: Any problem whose texts have the languages and the parser models that the space is to be built for.
        background: Texts by other people, which show what is usual in each language. None may be by the problem's
            own author.
        statistics: Ready-made statistics of such texts, for when `background` has too few texts.
    """

    def __init__(
        self, problem: Problem, background: Sequence[Document], statistics: BackgroundStatistics | None
    ) -> None:
        parsers = {language: parser_of(texts) for language, texts in group_by_language(problem.texts).items()}
        chosen_background: Background = background
        if statistics is not None and not background_sample(background, parsers):
            chosen_background = statistics
        self.space = build_adapted_space(chosen_background, parsers).space
        self.reference_vectors_by_language: dict[str, np.ndarray] = {}

    def scores(self, problem: Problem, allowed_by_language: dict[str, AllowedReferences]) -> RawScores:
        """Return a problem's score, normalised by the references in one or both of its languages."""
        questioned_vector = self._vectors([problem.unknown])[0]
        known_vector = self._vectors(problem.known).mean(axis=0)
        reference_cosines = []
        for language, allowed in allowed_by_language.items():
            if language not in self.reference_vectors_by_language:
                self.reference_vectors_by_language[language] = self._vectors(allowed.reference_set.texts)
            reference_vectors = self.reference_vectors_by_language[language][allowed.indices]
            # The two sides are compared across languages, so each is also compared with references across languages.
            side_in_other_language = known_vector if language == problem.unknown.language else questioned_vector
            reference_cosines.append(reference_vectors @ side_in_other_language)
        score = _s_norm(questioned_vector @ known_vector, reference_cosines)
        return RawScores({"style": score}, partial(self._reasons, problem.unknown, known_vector))

    def _vectors(self, texts: Sequence[Document]) -> np.ndarray:
        """Return a row for each text, which is the mean of its segments' unit vectors."""
        segments, text_indices = segment_texts(texts, STYLE_SEGMENT_CHARS)
        return means_by_label(self.space.rows(segments), text_indices)

    def _reasons(self, questioned: Document, known_vector: np.ndarray) -> Iterable[Reason]:
        segments, _ = segment_texts([questioned], STYLE_SEGMENT_CHARS)
        return self.space.reasons(segments, known_vector)


def _s_norm(cosine: float, reference_cosines_by_side: Sequence[np.ndarray]) -> float:
    """Z-score the two sides' cosine among each side's cosines with the references, and return the mean (S-norm)."""
    z_scores = [(cosine - cosines.mean()) / (cosines.std() + 1e-6) for cosines in reference_cosines_by_side]
    return float(np.mean(z_scores))
