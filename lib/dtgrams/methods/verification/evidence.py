"""A problem's raw scores, each measured against other people's texts."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.segments import segment_texts
from dtgrams.hashing import seed_of
from dtgrams.methods.background.selection import background_sample, group_by_language, statistics_for
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS, BackgroundStatistics, parser_of
from dtgrams.methods.background.style_space import StyleSpace
from dtgrams.methods.base import means_by_label
from dtgrams.methods.classifiers.standardised import Standardised
from dtgrams.methods.reasons import Reason
from dtgrams.methods.verification.impostors import Lineup
from dtgrams.methods.verification.lambdag import lambda_g, token_reasons
from dtgrams.methods.verification.references import AllowedReferences, ReferenceSet


class Scores(NamedTuple):
    """By kind, and a function that gives the grams behind the weightiest kind."""

    values: dict[str, float]
    reasons: Callable[[], Iterable[Reason]] = list


class WithinLanguage:
    """`lambdag`, `impostors`, `lead` and `masked`, against the references of one language."""

    def __init__(self, shelf: ReferenceSet) -> None:
        self.lineup = Lineup(shelf.texts)
        self.common = surface.common_words(text.text for text in shelf.texts)
        self.masked, self.masked_rows = Standardised.fit(self._masked_counts(shelf.texts))

    def scores(self, problem: Problem, usable: AllowedReferences, kinds: Collection[str]) -> Scores:
        seed, values = seed_of([text.text for text in problem.texts]), {}
        values["impostors"], values["lead"] = self.lineup.scores(problem.known, problem.unknown, usable.places, seed)
        if "masked" in kinds:
            rows = self.masked.rows(self._masked_counts(problem.texts))
            others = self.masked.cosines(rows, self.masked_rows)[:, usable.places]
            values["masked"] = _lead(
                self.masked.cosines(rows[:1], rows[1:]).mean(), [others[0], others[1:].mean(axis=0)]
            )
        if "lambdag" not in kinds:
            return Scores(values)
        ratios = lambda_g(problem.known, problem.unknown, [usable.shelf.texts[at] for at in usable.places], seed)
        return Scores(values | {"lambdag": float(ratios.mean())}, partial(token_reasons, problem.unknown, ratios))

    def _masked_counts(self, texts: Sequence[Document]) -> list:
        return [surface.masked(text.text, self.common).counts() for text in texts]


class AcrossLanguages:
    """`style`: the adapted method's cosine. `background` must not have the problem's own author in it."""

    def __init__(
        self, problem: Problem, background: Sequence[Document], statistics: BackgroundStatistics | None
    ) -> None:
        parsers = {language: parser_of(texts) for language, texts in group_by_language(problem.texts).items()}
        others = background_sample(background, parsers)
        self.space = StyleSpace(statistics_for(others or statistics or background, parsers))
        if others:
            self.space.whiten_by(others)
        self.shelved: dict[str, np.ndarray] = {}

    def scores(self, problem: Problem, usable: dict[str, AllowedReferences]) -> Scores:
        questioned, known = self._rows([problem.unknown])[0], self._rows(problem.known).mean(axis=0)
        sides = []
        for language, each in usable.items():
            if language not in self.shelved:
                self.shelved[language] = self._rows(each.shelf.texts)
            # Each side meets the references in the other's language, as it meets the other.
            sides.append(
                self.shelved[language][each.places] @ (known if language == problem.unknown.language else questioned)
            )
        return Scores({"style": _lead(questioned @ known, sides)}, partial(self._reasons, problem.unknown, known))

    def _rows(self, texts: Sequence[Document]) -> np.ndarray:
        parts, owners = segment_texts(texts, STYLE_SEGMENT_CHARS)
        return means_by_label(self.space.rows(parts), owners)

    def _reasons(self, text: Document, known: np.ndarray) -> Iterable[Reason]:
        return self.space.reasons(segment_texts([text], STYLE_SEGMENT_CHARS)[0], known)


def _lead(between: float, sides: Sequence[np.ndarray]) -> float:
    """How far the two sides' cosine stands out from each side's cosines with the references (S-norm)."""
    return float(np.mean([(between - side.mean()) / (side.std() + 1e-6) for side in sides]))
