"""Other people's texts, against which a problem's evidence is measured."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.corpus.text.names import name_key
from dtgrams.document import Document
from dtgrams.errors import LanguageError
from dtgrams.features.segments import text_hash
from dtgrams.methods.background.selection import group_by_language
from dtgrams.methods.calibration.likeness import Likeness

FEWEST_REFERENCES = 5
MOST_REFERENCES = 1_000


class ReferenceSet:
    """The references in one language. `writers` is equal for texts that are known to share an author."""

    def __init__(self, texts: list[Document], writers: list[str]) -> None:
        self.texts, self.writers = texts, writers

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness(self.texts, self.writers)


class AllowedReferences(NamedTuple):
    """The references of one language that one problem may use."""

    shelf: ReferenceSet
    allowed: np.ndarray

    @property
    def places(self) -> np.ndarray:
        return np.flatnonzero(self.allowed)

    @property
    def writers(self) -> int:
        return len({self.shelf.writers[at] for at in self.places})

    def unlikeness(self, texts: Iterable[Document]) -> float:
        return float(np.mean([self.shelf.likeness.unlikeness(text, self.allowed) for text in texts]))


class References:
    """Background texts and the texts of solved problems. None of them need be parsed yet."""

    def __init__(self, background: Sequence[Document], solved: Sequence[Problem], same: Sequence[bool]) -> None:
        texts = [*(text for problem in solved for text in problem.texts), *background]
        self.writers = DisjointSet(text.text for text in texts)
        self.by_name = {name_key(text.author): text.text for text in background if text.author}
        for text in background:
            self.writers.merge(text.text, self.by_name[name_key(text.author)] if text.author else text.text)
        for problem, is_same in zip(solved, same, strict=True):
            for text in problem.texts if is_same else problem.known:
                self.writers.merge(problem.known[0].text, text.text)
        self.shelves = {}
        for language, own in group_by_language({text.text: text for text in texts}.values()).items():
            own = sorted(own, key=text_hash)[:MOST_REFERENCES]
            self.shelves[language] = ReferenceSet(own, [self.writers[text.text] for text in own])

    def usable(self, problem: Problem) -> dict[str, AllowedReferences]:
        """For those of the problem's languages that have enough. Raises `LanguageError` if none has."""
        own, found = self.own_writers(problem), {}
        for language in problem.languages:
            shelf = self.shelves.get(language, ReferenceSet([], []))
            found[language] = AllowedReferences(
                shelf, np.array([writer not in own for writer in shelf.writers], dtype=bool)
            )
        if enough := {language: each for language, each in found.items() if len(each.places) >= FEWEST_REFERENCES}:
            return enough
        raise LanguageError(
            f"verification compares with other people's texts: it needs {FEWEST_REFERENCES} in "
            f"{' or '.join(map(repr, found))}, and dozens to do well, but there are "
            f"{max(len(each.places) for each in found.values())}. Give some of a like kind with --background, or "
            "solved problems with --train"
        )

    def own_writers(self, problem: Problem) -> frozenset[str]:
        """PAN reuses texts, a background may have the known author in it, and nobody may be their own impostor."""
        texts = [
            *(text.text for text in problem.texts),
            *(self.by_name.get(name_key(text.author or "")) for text in problem.known),
        ]
        return frozenset(self.writers[text] for text in texts if text in self.writers)
