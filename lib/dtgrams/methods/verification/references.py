"""The references of verification: texts by other people, against which a problem's similarities are measured.

A problem asks whether a questioned text is by the author of some known texts. References come from the background,
which is a corpus that the user gives for this purpose, and from training problems whose answers are known. A problem
must never be compared with its own author's texts, so this module tracks writers. A writer is a set of texts that are
known to share an author, who may have no name.
"""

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
from dtgrams.methods.calibration.token_shift import DomainShift

# Both limits are for one language.
MIN_REFERENCES = 5
MAX_REFERENCES = 1_000


class ReferenceSet:
    """The references in one language.

    Attributes:
        texts: The references.
        writers: A key for each text, which is equal for texts that are known to share an author.
    """

    def __init__(self, texts: list[Document], writers: list[str]) -> None:
        self.texts = texts
        self.writers = writers

    @cached_property
    def domain_shift(self) -> DomainShift:
        """Measures how far a text differs in kind, such as genre, from these references."""
        return DomainShift(self.texts, self.writers)


class AllowedReferences(NamedTuple):
    """The references in one language that one problem may use. `is_allowed` has an entry for each text of the set."""

    reference_set: ReferenceSet
    is_allowed: np.ndarray

    @property
    def indices(self) -> np.ndarray:
        return np.flatnonzero(self.is_allowed)

    @property
    def texts(self) -> list[Document]:
        return [self.reference_set.texts[index] for index in self.indices]

    @property
    def writer_count(self) -> int:
        return len({self.reference_set.writers[index] for index in self.indices})

    def mean_domain_shift(self, texts: Iterable[Document]) -> float:
        """Return how far some texts differ in kind from these references on average, in standard deviations."""
        return float(np.mean([self.reference_set.domain_shift.measure(text, self.is_allowed) for text in texts]))


class References:
    """All the references, by language. The texts need their languages, but need not be parsed yet.

    Args:
        background: Texts by other people.
        solved: Training problems, all of whose texts become references.
        same: For each training problem, whether its questioned text is by its known author.
    """

    def __init__(self, background: Sequence[Document], solved: Sequence[Problem], same: Sequence[bool]) -> None:
        texts = [text for problem in solved for text in problem.texts]
        texts += background
        # The elements are the texts' contents, so that copies of one text are one element.
        self._writers = DisjointSet(text.text for text in texts)
        # One text by each named background author, through which their writer is found.
        self._text_by_name = {name_key(text.author): text.text for text in background if text.author}
        for text in background:
            if text.author:
                self._writers.merge(text.text, self._text_by_name[name_key(text.author)])
        for problem, is_same in zip(solved, same, strict=True):
            by_known_author = problem.texts if is_same else problem.known
            for text in by_known_author:
                self._writers.merge(problem.known[0].text, text.text)

        distinct_texts = {text.text: text for text in texts}.values()
        self._sets_by_language = {}
        for language, language_texts in group_by_language(distinct_texts).items():
            sample = sorted(language_texts, key=text_hash)[:MAX_REFERENCES]
            self._sets_by_language[language] = ReferenceSet(sample, [self.writer_of(text) for text in sample])

    def writer_of(self, reference: Document) -> str:
        """Return the key of the writer of a background or training text."""
        return self._writers[reference.text]

    def writers_in(self, problem: Problem) -> frozenset[str]:
        """Return the keys of the writers whom a problem must not be compared with.

        They wrote one of its texts, or have its known author's name. There can be such writers because the corpora of
        the PAN shared tasks reuse texts between problems, and because a background may include the known author.
        """
        contents: list[str | None] = [text.text for text in problem.texts]
        contents += [self._text_by_name.get(name_key(text.author or "")) for text in problem.known]
        return frozenset(self._writers[content] for content in contents if content in self._writers)

    def allowed_for(self, problem: Problem) -> dict[str, AllowedReferences]:
        """Return the references that a problem may use, for each of its languages that has enough of them.

        Raises:
            LanguageError: If none of its languages has enough.
        """
        excluded_writers = self.writers_in(problem)
        allowed_by_language = {}
        largest_count = 0
        for language in problem.languages:
            reference_set = self._sets_by_language.get(language, ReferenceSet([], []))
            is_allowed = np.array([writer not in excluded_writers for writer in reference_set.writers], dtype=bool)
            count = int(is_allowed.sum())
            largest_count = max(largest_count, count)
            if count >= MIN_REFERENCES:
                allowed_by_language[language] = AllowedReferences(reference_set, is_allowed)
        if not allowed_by_language:
            languages = " or ".join(repr(language) for language in problem.languages)
            raise LanguageError(
                f"verification compares with other people's texts: it needs {MIN_REFERENCES} in {languages}, and "
                f"dozens to do well, but there are {largest_count}. Give texts of a similar kind with --background, or "
                "solved problems with --train"
            )
        return allowed_by_language
