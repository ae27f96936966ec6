"""The references of verification: texts by other people, against which a problem's similarities are measured.

A problem asks whether a questioned text is by the author of some known texts. References come from the background,
which is a corpus that the user gives for this purpose, and from training problems whose answers are known. A problem
must never be compared with its own author's texts, so this module tracks writers. A writer is a set of texts that are
known to share an author, who may have no name.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from scipy.cluster.hierarchy import DisjointSet

from dtgrams.corpus.pan.verification_problems import Problem
from dtgrams.corpus.text.names import name_key
from dtgrams.document import Document
from dtgrams.errors import LanguageError
from dtgrams.features.segments import text_hash
from dtgrams.methods.background.selection import background_in
from dtgrams.methods.calibration.background import person_of

MIN_REFERENCES = 5


class ReferencePool:
    """All the references. The texts need their languages, but need not be parsed yet.

    Args:
        background: Texts by other people.
        solved: Training problems, all of whose texts become references.
        same: For each training problem, whether its questioned text is by its known author.

    Attributes:
        texts: The references. Those of one writer have the same made-up author. A text that had no author, and is not
            a training problem's known text, still has none.
    """

    def __init__(self, background: Sequence[Document], solved: Sequence[Problem], same: Sequence[bool]) -> None:
        # Copies of one text are one reference.
        distinct = {text.text: text for problem in solved for text in problem.texts}
        distinct |= {text.text: text for text in background}
        writers = DisjointSet(distinct)
        text_by_name = {name_key(text.author): text.text for text in background if text.author}
        for text in background:
            if text.author:
                writers.merge(text.text, text_by_name[name_key(text.author)])
        for problem, is_same in zip(solved, same, strict=True):
            for text in problem.texts if is_same else problem.known:
                writers.merge(problem.known[0].text, text.text)

        with_author = {*text_by_name.values(), *(problem.known[0].text for problem in solved)}
        self.texts = []
        for contents in writers.subsets():
            author = None if with_author.isdisjoint(contents) else min(text_hash(distinct[text]) for text in contents)
            self.texts += [replace(distinct[text], author=author) for text in contents]
        self.texts.sort(key=text_hash)
        self._person_by_text = {text.text: person_of(text) for text in self.texts}
        self._person_by_name = {name: self._person_by_text[text] for name, text in text_by_name.items()}
        self._by_language: dict[str, list[Document]] = {}

    def people_in(self, problem: Problem) -> frozenset[str]:
        """Return the keys of the people whom a problem must not be compared with, as `person_of` gives them.

        They wrote one of its texts, or have its known author's name. There can be such people because the corpora of
        the PAN shared tasks reuse texts between problems, and because a background may include the known author.
        """
        people = {self._person_by_text.get(text.text) for text in problem.texts}
        people |= {self._person_by_name.get(name_key(text.author or "")) for text in problem.known}
        return frozenset(filter(None, people))

    def in_language(self, language: str, excluded: Collection[str] = ()) -> list[Document]:
        """Return the references that are used in a language, less those by the excluded people."""
        if language not in self._by_language:
            self._by_language[language] = background_in(language, self.texts)
        return [text for text in self._by_language[language] if self._person_by_text[text.text] not in excluded]

    def check_enough(self, problem: Problem) -> None:
        """Raise `LanguageError` unless a problem has enough references in one of its languages."""
        count = max(len(self.in_language(language, self.people_in(problem))) for language in problem.languages)
        if count < MIN_REFERENCES:
            languages = " or ".join(repr(language) for language in problem.languages)
            raise LanguageError(
                f"verification compares with other people's texts: it needs {MIN_REFERENCES} in {languages}, and "
                f"dozens to do well, but there are {count}. Give texts of a similar kind with --background, or "
                "solved problems with --train"
            )
