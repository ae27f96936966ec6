"""Attribution across languages. Most of a vector's variance is the language itself, and this method removes it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.preprocessing import normalize

from dtgrams.document import Document, as_documents
from dtgrams.errors import InputError
from dtgrams.features.ids import Vector, as_matrix, document_frequencies, hash_of, hashes, look_up, tally
from dtgrams.features.style import style_blocks
from dtgrams.methods.base import Attributor, Reason
from dtgrams.methods.svm import svm_coefficients

ENOUGH_TEXTS = 20
GRAMS_PER_BLOCK = 400
RAREST = 0.02
# A gram that hardly varies in one language would otherwise swamp the rest.
DEVIATION_FLOOR = 0.1


class _Block(NamedTuple):
    grams: np.ndarray
    known: np.ndarray
    unknown: np.ndarray


class AdaptedClassifier(Attributor):
    """A linear SVM over style blocks, each standardised by what is usual in the text's own language.

    `background` is parsed texts by other authors, 20 or more in each language. For a language that it lacks, the
    known texts supply the statistics, or else `fewest_texts` or more under test: see `is_transductive`. `blocks`
    names the blocks to use, all by default.
    """

    def __init__(
        self,
        background: Sequence[Document] | None = None,
        c: float = 1.0,
        blocks: Sequence[str] | None = None,
        standardise: bool = True,
        fewest_texts: int = ENOUGH_TEXTS,
    ) -> None:
        self.background = background
        self.c = c
        self.blocks = blocks
        self.standardise = standardise
        self.fewest_texts = fewest_texts

    def is_transductive(self, texts: Sequence[Document]) -> bool:
        """Whether these texts supply their own statistics, so that each one's result depends on the others."""
        return any(not self._usual(language) for language in {text.language for text in texts})

    def reasons(self, texts: Sequence[Document], contests: np.ndarray) -> list[list[Reason]]:
        blocks = self._blocks(list(texts))
        coefficients = self._coefficients(blocks)
        found = []
        for row, (text, (first, second)) in enumerate(zip(texts, contests, strict=True)):
            grams, reasons = style_blocks(text), []
            for name, block in blocks.items():
                pull = block.unknown[row] * ((coefficients[:, first] - coefficients[:, second]) @ block.known)
                weights = dict(zip(block.grams.tolist(), pull.tolist(), strict=True))
                reasons += [Reason(name, gram, weights.get(hash_of(gram), 0)) for gram in sorted(set(grams[name]))]
            found.append(reasons)
        return found

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        # The features depend on the languages of the unknown texts, so the SVM is fitted when those are seen.
        self.known_, self.labels_ = documents, labels
        candidates, texts = set(self.classes_.tolist()), {document.text for document in documents}
        given = as_documents(self.background or [])
        self.background_ = [each for each in given if each.author not in candidates and each.text not in texts]

    def _scores(self, documents: list[Document]) -> np.ndarray:
        blocks = self._blocks(documents)
        return (sum(block.unknown @ block.known.T for block in blocks.values()) + 1) @ self._coefficients(blocks)

    def _coefficients(self, blocks: dict[str, _Block]) -> np.ndarray:
        kernel = np.sum([block.known @ block.known.T for block in blocks.values()], axis=0)
        return svm_coefficients(kernel, self.labels_, self.c)

    def _usual(self, language: str | None) -> list[Document]:
        """The texts that tell what is usual in a language; none if only the texts under test could."""
        background = [each for each in self.background_ if each.language == language]
        known = [each for each in self.known_ if each.language == language]
        if len(background) >= ENOUGH_TEXTS:
            return background
        # One author's texts would take that author's style for the language.
        authors = {label for each, label in zip(self.known_, self.labels_, strict=True) if each.language == language}
        return background + known if len(authors) > 1 else []

    def _references(self, unknown: list[Document]) -> dict[str | None, list[Document]]:
        texts = [*self.known_, *unknown]
        references = {}
        for language in dict.fromkeys(each.language for each in texts):
            own = [each for each in (*self.background_, *texts) if each.language == language]
            if not self._usual(language) and len(own) < self.fewest_texts:
                raise InputError(
                    f"to compare across languages, {self.fewest_texts} texts must show what is usual in '{language}', "
                    f"and there are {len(own)}. Give texts of a like kind by other authors with --background"
                )
            references[language] = self._usual(language) or own
        return references

    def _blocks(self, unknown: list[Document]) -> dict[str, _Block]:
        references, texts = self._references(unknown), [*self.known_, *unknown]
        languages = np.array([text.language for text in texts], dtype=object)
        chosen = {name: _widespread(name, list(references.values())) for name in self.blocks or _counts(texts[0])}
        chosen = {name: grams for name, grams in chosen.items() if len(grams)}
        if not chosen:
            raise InputError("these texts are too short to have any pattern in common")
        blocks = {}
        for name, grams in chosen.items():
            rows = _rooted(texts, name, grams)
            for language, usual in references.items() if self.standardise else ():
                reference = _rooted(usual, name, grams)
                deviation = reference.std(axis=0)
                scale = deviation + DEVIATION_FLOOR * deviation.mean() + 1e-12
                rows[languages == language] = (rows[languages == language] - reference.mean(axis=0)) / scale
            rows = normalize(rows) / np.sqrt(len(chosen))
            blocks[name] = _Block(grams, rows[: len(self.known_)], rows[len(self.known_) :])
        return blocks


def _counts(document: Document) -> dict[str, Vector]:
    return document.once(
        "style", lambda: {name: tally(hashes(grams)) for name, grams in style_blocks(document).items()}
    )


def _widespread(block: str, references: list[list[Document]]) -> np.ndarray:
    """The grams that most texts have in the language where they are rarest."""
    spreads = [(document_frequencies([_counts(each)[block] for each in texts]), len(texts)) for texts in references]
    grams = spreads[0][0].ids
    shares = np.min([look_up(spread, grams) / texts for spread, texts in spreads], axis=0)
    best = np.argsort(-shares, kind="stable")[:GRAMS_PER_BLOCK]
    return np.sort(grams[best[shares[best] >= RAREST]])


def _rooted(documents: list[Document], block: str, grams: np.ndarray) -> np.ndarray:
    """Square roots of relative frequencies, under which rare and common grams vary about equally."""
    vectors = [_counts(document)[block] for document in documents]
    totals = np.array([max(1, vector.values.sum()) for vector in vectors])
    return np.sqrt(as_matrix(vectors, grams).toarray() / totals[:, None])
