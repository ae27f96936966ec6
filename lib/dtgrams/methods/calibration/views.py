"""Views: the ways in which a text's similarity to the references is measured.

Within a language the views are kinds of n-gram, which need no parser. Across languages there is one view, of patterns
that languages share.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from dtgrams.document import Document
from dtgrams.features import surface
from dtgrams.features.blocks import SurfaceBlock
from dtgrams.features.vectors.ids import (
    Vector,
    all_ngram_ids,
    as_matrix,
    count_ids,
    document_frequencies,
    hash_label,
    hash_labels,
    look_up,
)
from dtgrams.features.vectors.products import row_products
from dtgrams.methods.background.style_space import Space
from dtgrams.methods.classifiers.standardised import SparseStandardiser
from dtgrams.methods.reasons import Reason, strongest_reasons

# The tokens that masked text leaves visible, which are the most widespread words and punctuation marks.
_VISIBLE_TOKENS = 150
# This is added to a cosine before its logarithm is taken, since short texts may have nothing in common.
MIN_COSINE = 0.002
# The kinds of n-gram whose plain cosines are views. The z-scores of word shapes make one more.
COSINE_VIEWS = ("character 7-grams", "words", "masked text", "word shapes")
# Each kind's share of the kernel of the discriminant, a ridge regression of each candidate against everyone else.
_KERNEL_SHARES = {"character 4-grams": 0.4, "words": 0.25, "masked text": 0.2, "word shapes": 0.15}
# The kinds whose n-grams an explanation can show in a text, with the names that it gives them.
_BLOCK_NAMES = {"character 4-grams": "characters", "words": "words and marks"}


class Similarities(NamedTuple):
    """Matrices with a row for each text and a column for each reference: one for each view, and the kernel."""

    views: dict[str, np.ndarray]
    kernel: np.ndarray


class Views(Protocol):
    """Measures texts against the references that it was made with."""

    def similarities(self, texts: Sequence[Document]) -> Similarities: ...

    def reasons(self, segments: Sequence[Document], coefficients: np.ndarray) -> Iterator[Reason]:
        """Yield the patterns that add most to the segments' mean of `kernel @ coefficients`, or take most from it."""


class LogCosine:
    """The logarithm of the cosine between texts' sublinear counts, which may be weighted by idf.

    An n-gram that no reference has still adds to a text's norm. Otherwise a text of any kind would seem to fit.
    """

    def __init__(self, references: Sequence[Vector], use_idf: bool) -> None:
        self.grams, frequencies = document_frequencies(references)
        self.unseen_weight = np.log(len(references) + 1) if use_idf else 1.0
        self.weights = self.unseen_weight - np.log(frequencies) if use_idf else np.ones(len(self.grams))
        self.reference_rows = self._unit_rows(references)

    def to_references(self, counts: Sequence[Vector] | None) -> np.ndarray:
        """Return each text's similarity to each reference. None stands for the references themselves."""
        rows = self.reference_rows if counts is None else self._unit_rows(counts)
        return np.log(row_products(rows, self.reference_rows) + MIN_COSINE)

    def _unit_rows(self, counts: Sequence[Vector]) -> sparse.csr_matrix:
        sublinear = [Vector(ids, 1 + np.log(values)) for ids, values in counts]
        rows = as_matrix(sublinear, self.grams)
        unseen_squares = np.array([values @ values for _, values in sublinear]) - row_norms(rows, squared=True)
        rows.data *= self.weights[rows.indices]
        norms = np.sqrt(row_norms(rows, squared=True) + self.unseen_weight**2 * np.maximum(unseen_squares, 0))
        rows.data /= np.repeat(norms, np.diff(rows.indptr))
        return rows


class NgramViews:
    """The views within one language. `excerpts` are short parts of the references, which show the effect of length."""

    def __init__(self, references: Sequence[Document], excerpts: Sequence[Document]) -> None:
        self.references = references
        self.visible_tokens = _most_widespread_tokens(references)
        counts = self._counts(references)
        excerpt_counts = self._counts(excerpts)
        self.cosines = {view: LogCosine(counts[view], use_idf=view == "words") for view in COSINE_VIEWS}
        self.standardised = {
            view: SparseStandardiser.fit(counts[view], excerpt_counts[view]) for view in _KERNEL_SHARES
        }

    def similarities(self, texts: Sequence[Document]) -> Similarities:
        # The references' own rows are at hand, and their products with themselves take half the time.
        counts = {} if texts is self.references else self._counts(texts)
        views = {view: cosine.to_references(counts.get(view)) for view, cosine in self.cosines.items()}
        standardised = {}
        for view, (standardiser, reference_rows) in self.standardised.items():
            rows = standardiser.rows(counts[view]) if counts else reference_rows
            standardised[view] = standardiser.cosines(rows, reference_rows)
        views["standardised shapes"] = standardised["word shapes"]
        return Similarities(views, np.sum([_KERNEL_SHARES[view] * standardised[view] for view in standardised], axis=0))

    def reasons(self, segments: Sequence[Document], coefficients: np.ndarray) -> Iterator[Reason]:
        counts = self._counts(segments)
        for view, block_name in _BLOCK_NAMES.items():
            standardiser, reference_rows = self.standardised[view]
            weights = standardiser.primal_weights(reference_rows, _KERNEL_SHARES[view] * coefficients[:, None])
            contributions = standardiser.contributions(counts[view], weights[:, 0])
            yield from strongest_reasons(SurfaceBlock(block_name), contributions)

    def _counts(self, texts: Sequence[Document]) -> dict[str, list[Vector]]:
        counts = {}
        for view, count in _COUNTERS.items():
            counts[view] = [text.once(("view", view), partial(count, text)) for text in texts]
        # Which tokens are masked depends on the references, so these counts cannot be cached.
        counts["masked text"] = [self._masked_counts(text) for text in texts]
        return counts

    def _masked_counts(self, text: Document) -> Vector:
        """Count the runs of one to three tokens, once all but the commonest are replaced with one mask."""
        tokens = _token_hashes(text)
        is_visible = look_up(self.visible_tokens, tokens) > 0
        return _ngram_counts(np.where(is_visible, tokens, hash_label("<mask>")), (1, 2, 3))


class StyleViews:
    """The view across languages: the cosine in a space where each language is z-scored by what is usual in it."""

    def __init__(self, space: Space, references: Sequence[Document], excerpts: Sequence[Document]) -> None:
        self.space = space
        self.reference_rows = space.rows(references)

    def similarities(self, texts: Sequence[Document]) -> Similarities:
        cosines = self.space.rows(texts) @ self.reference_rows.T
        return Similarities({"style": cosines}, cosines)

    def reasons(self, segments: Sequence[Document], coefficients: np.ndarray) -> Iterator[Reason]:
        return self.space.reasons(segments, coefficients @ self.reference_rows)


def word_counts(text: Document) -> Vector:
    """Return the counts of a text's words and marks, and of their pairs."""
    return text.once("word and pair counts", lambda: _ngram_counts(_token_hashes(text), (1, 2)))


def _phrase_counts(text: Document) -> Vector:
    """Return a 1 for each character 7-gram that the text has, however often."""
    ids = surface.characters(text.text, (7,)).counts().ids
    return Vector(ids, np.ones(len(ids), dtype=np.int32))


_COUNTERS: dict[str, Callable[[Document], Vector]] = {
    "character 4-grams": lambda text: surface.characters(text.text, (4,)).counts(),
    "character 7-grams": _phrase_counts,
    "words": word_counts,
    "word shapes": lambda text: surface.word_shapes(text.text).counts(),
}


def _token_hashes(text: Document) -> np.ndarray:
    return text.once("token hashes", lambda: hash_labels(surface.words(text.text).labels))


def _ngram_counts(tokens: np.ndarray, sizes: Sequence[int]) -> Vector:
    return count_ids(all_ngram_ids(tokens, sizes))


def _most_widespread_tokens(texts: Sequence[Document]) -> Vector:
    """Return the tokens that most texts have, with their numbers of texts. Ties go to the more frequent token."""
    tokens = [_token_hashes(text) for text in texts]
    ids, texts_with_token = document_frequencies([count_ids(text_tokens) for text_tokens in tokens])
    occurrences = count_ids(np.concatenate(tokens)).values
    best = np.sort(np.lexsort((-occurrences, -texts_with_token))[:_VISIBLE_TOKENS])
    return Vector(ids[best], texts_with_token[best])
