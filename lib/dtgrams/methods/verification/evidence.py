"""A problem's raw scores, each measured against other people's texts."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from dtgrams.corpus.problems import Problem
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features import surface
from dtgrams.hashing import digest, seed_of
from dtgrams.methods.standardised import Standardised
from dtgrams.methods.verification.impostors import Lineup
from dtgrams.methods.verification.lambdag import lambda_g

FEWEST_REFERENCES = 5
MOST_REFERENCES = 1_000


class References:
    """Texts in one language. `together` lists groups of texts that are known to share an author."""

    def __init__(self, texts: Iterable[Document], together: Iterable[Sequence[Document]], language: str | None) -> None:
        distinct = {text.text: text for text in texts if text.language == language}
        self.texts = [distinct[text] for text in sorted(distinct, key=digest)[:MOST_REFERENCES]]
        if len(self.texts) < FEWEST_REFERENCES:
            raise _too_few(len(self.texts), language)
        self.authors = DisjointSet(distinct)
        for first, *rest in together:
            for text in (first, *rest):
                self.authors.add(text.text)
                self.authors.merge(first.text, text.text)
        self.lineup = Lineup(self.texts)
        self.common = surface.common_words(text.text for text in self.texts)
        self.masked = Standardised([surface.masked(text.text, self.common).counts() for text in self.texts])

    def evidence(self, problem: Problem, kinds: Sequence[str]) -> list[float]:
        """`kinds` are among `lambdag`, `impostors`, `lead` and `masked`."""
        # PAN reuses texts, and an author must never be their own impostor.
        own = {self.authors[text.text] for text in problem.texts if text.text in self.authors}
        allowed = np.flatnonzero([self.authors[text.text] not in own for text in self.texts])
        if len(allowed) < FEWEST_REFERENCES:
            raise _too_few(len(allowed), problem.unknown.language)
        seed = seed_of([text.text for text in problem.texts])
        found = {}
        if "lambdag" in kinds:
            found["lambdag"] = lambda_g(problem.known, problem.unknown, [self.texts[i] for i in allowed], seed)
        if {"impostors", "lead"} & set(kinds):
            found["impostors"], found["lead"] = self.lineup.scores(problem.known, problem.unknown, allowed, seed)
        if "masked" in kinds:
            found["masked"] = self._masked_lead(problem, allowed)
        return [found[kind] for kind in kinds]

    def _masked_lead(self, problem: Problem, allowed: np.ndarray) -> float:
        """How far the two sides' cosine stands out from each side's cosines with the references."""
        rows = self.masked.rows([surface.masked(text.text, self.common).counts() for text in problem.texts])
        between = self.masked.cosines(rows[:1], rows[1:]).mean()
        others = self.masked.cosines(rows, self.masked.fitted)[:, allowed]
        sides = (others[0], others[1:].mean(axis=0))
        return float(np.mean([(between - side.mean()) / (side.std() + 1e-6) for side in sides]))


def _too_few(count: int, language: str | None) -> InputError:
    return InputError(
        f"verification compares with other people's texts: it needs {FEWEST_REFERENCES} in '{language}', and dozens to "
        f"do well, but there are {count}. Give some of a like kind with --background, or solved problems with --train"
    )
