"""A baseline that sees what a text is about, and as little as possible of how it is written.

It needs no model. Across languages it sees only the terms that both languages share, which are names, numbers and
related words such as `energy` and `Energie`.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache, partial

import numpy as np
import regex
from scipy import sparse
from sklearn.preprocessing import normalize

from dtgrams.corpus.text.words import UNSPACED_CHARACTER, word_list
from dtgrams.document import Document
from dtgrams.features.style.function_words import read_lexicons
from dtgrams.features.vectors.ids import Vector, as_matrix, count_ids, document_frequencies, hash_labels
from dtgrams.methods.base import Attributor

# Words with fewer letters than this are ignored, since most are words such as "the" or "und", which have no subject.
_MIN_WORD_LETTERS = 4
# Words that start alike count as one term. That joins the forms of a word, and related words of two languages.
_TERM_LETTERS = 5
# Scripts without spaces do not show where a word ends, so every pair of neighbouring characters is a term.
_UNSPACED_PAIR = regex.compile(f"{UNSPACED_CHARACTER}{{2}}")


class SubjectClassifier(Attributor):
    """Attributes a text to the candidate whose known texts share most of its rare terms."""

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        self.terms_, frequencies = document_frequencies(list(map(_terms, documents)))
        # A term that every known text has gets no weight.
        self.idf_ = np.log(len(documents) / frequencies)
        is_by_candidate = sparse.csr_matrix((np.ones(len(labels)), (labels, np.arange(len(labels)))))
        self.centroids_ = _unit_rows(is_by_candidate @ self._rows(documents))

    def _scores(self, documents: list[Document]) -> np.ndarray:
        return (self._rows(documents) @ self.centroids_.T).toarray()

    def _rows(self, documents: Sequence[Document]) -> sparse.csr_matrix:
        rows = as_matrix(list(map(_terms, documents)), self.terms_).astype(float)
        rows.data = (1 + np.log(rows.data)) * self.idf_[rows.indices]
        return _unit_rows(rows)


def _unit_rows(rows: sparse.csr_matrix) -> sparse.csr_matrix:
    # scikit-learn refuses a matrix without columns, which known texts without any term give.
    return normalize(rows) if rows.shape[1] else rows


def _terms(document: Document) -> Vector:
    return document.once("subject terms", partial(_count_terms, document.text))


def _count_terms(text: str) -> Vector:
    terms = [term for term in map(_term_of, word_list(text)) if term]
    return count_ids(hash_labels(terms + _UNSPACED_PAIR.findall(text, overlapped=True)))


@lru_cache(maxsize=200_000)
def _term_of(word: str) -> str | None:
    """Return a lower-cased word's first letters without accents, or None if the word says nothing about a subject."""
    if len(word) < _MIN_WORD_LETTERS or word in _words_of_style():
        return None
    letters = [letter for letter in unicodedata.normalize("NFD", word) if not unicodedata.combining(letter)]
    return "".join(letters[:_TERM_LETTERS])


@cache
def _words_of_style() -> frozenset[str]:
    """Return the function words and the general words of all languages that have lists of them."""
    lexicons = [lexicon for name in ("function_words", "general_words") for lexicon in read_lexicons(name).values()]
    return frozenset(entry.partition("/")[0] for lexicon in lexicons for entry in lexicon)
