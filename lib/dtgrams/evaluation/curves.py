"""Accuracy curves: the adapted method's accuracy against the number of candidates and the amount of known text.

The adapted method (`AdaptedClassifier`) compares texts across languages. It z-scores each text's style by the
statistics of its language, which are means and deviations from other people's texts. It then attributes the text to the
author whose centroid, the mean vector of their known texts, is nearest.

The method scores each candidate without regard to the others. So one ranking of all authors for a text tells exactly
how often its author would come first among any number of randomly chosen candidates, without sampling any such sets.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.stats import hypergeom

from dtgrams.document import Document
from dtgrams.features.segments import segment_texts
from dtgrams.methods.background.adapted_space import EncoderUse, build_adapted_space, unit_centroids
from dtgrams.methods.background.selection import ParserFingerprints, group_by_language
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS
from dtgrams.methods.background.style_space import Space
from dtgrams.methods.base import means_by_label


class ComparisonSpace(NamedTuple):
    """The space in which known and test texts are compared.

    Attributes:
        space: Turns texts into vectors.
        source: Where its statistics came from: "background", "shipped" or "transductive". See `comparison_space`.
        background_means: The mean vector of each language's background texts, or None if there are none.
    """

    space: Space
    source: str
    background_means: dict[str, np.ndarray | None]

    def vectors(self, texts: Sequence[Document]) -> np.ndarray:
        """Return a row for each parsed text, which is the sum of its segments' unit vectors.

        A segment is a piece of a long text, or all of a short one. The adapted method's centroid is the mean over all
        of an author's segments, so the sum of the author's rows points in the same direction as that centroid.
        """
        segments, text_indices = segment_texts(texts, STYLE_SEGMENT_CHARS)
        means = means_by_label(self.space.rows(segments), text_indices)
        return (means * np.bincount(text_indices)[:, None]).astype(np.float32)


class TextVector(NamedTuple):
    """A known text or a test text, with its length in characters and its row from `ComparisonSpace.vectors`."""

    author: str
    is_test: bool
    length: int
    vector: np.ndarray


class AuthorAccuracy(NamedTuple):
    """One author's accuracy at one point of the curves. The fields are columns of the pipeline's `curves` table.

    Attributes:
        candidates: The number of candidates, counting this author.
        known: The number of known texts of each candidate.
        author: The author.
        known_chars: The total length of this author's known texts.
        documents: The number of this author's test texts.
        accuracy: The expected share of those test texts that are attributed to this author.
    """

    candidates: int
    known: int
    author: str
    known_chars: int
    documents: int
    accuracy: float


class _KnownAuthors(NamedTuple):
    """What is kept of the known texts. An amount is an index into the numbers of known texts that are tried.

    Attributes:
        indices: Each author's index, by name.
        centroids: For each amount, a matrix with a row for each author.
        chars: For each author, the total length of their known texts at each amount.
    """

    indices: dict[str, int]
    centroids: list[np.ndarray]
    chars: list[list[int]]


def comparison_space(
    background: Sequence[Document],
    parsers: ParserFingerprints,
    load_evaluated_texts: Callable[[], Sequence[Document]],
    encoder: EncoderUse | None = None,
) -> ComparisonSpace:
    """Build the space for some languages, each given in `parsers` with the fingerprint (a hash) of its parser models.

    What is usual in each language comes from the background, which is texts by people who are not evaluated, and
    from the statistics shipped with dtgrams. If neither covers these languages and parser models, it comes from the
    evaluated texts themselves, without regard to their authors. That is transductive: test texts then shape the space.
    """
    adapted = build_adapted_space(
        background, parsers, encoder=encoder, fallback=lambda: group_by_language(load_evaluated_texts())
    )
    background_means = {language: adapted.background_mean(language) for language in parsers}
    return ComparisonSpace(adapted.space, adapted.source or "transductive", background_means)


def accuracies(
    texts: Iterable[TextVector],
    background_mean: np.ndarray | None,
    candidates: Sequence[int],
    known: Sequence[int],
) -> Iterator[AuthorAccuracy]:
    """Yield every author's accuracy for every number of candidates and of known texts.

    The texts are read as a stream, and only the centroids are held in memory.

    Args:
        texts: All the known texts, followed by all the test texts. Within each part, an author's texts are adjacent.
        background_mean: The mean vector of the background texts in the test texts' language, if there are any.
        candidates: The numbers of candidates to try.
        known: The numbers of known texts to try. Each author's first texts are used.
    """
    parts = groupby(texts, attrgetter("is_test"))
    _, known_texts = next(parts)
    authors = _learn_authors(known_texts, background_mean, known)
    author_count = len(authors.indices)
    # If r other authors beat the true one, the true one wins only if none of those r is drawn as a rival. Entry r of
    # each array is the probability of that, from the hypergeometric distribution.
    win_probabilities = {
        count: hypergeom.pmf(0, author_count - 1, np.arange(author_count), count - 1) for count in candidates
    }

    _, test_texts = next(parts)
    for author, author_texts in groupby(test_texts, attrgetter("author")):
        vectors = np.array([text.vector for text in author_texts])
        author_index = authors.indices[author]
        for amount, known_count in enumerate(known):
            scores = vectors @ authors.centroids[amount].T  # (test texts, authors)
            # A tie counts as a loss. The 1 that is subtracted is the true author's tie with themselves.
            better_authors = (scores >= scores[:, [author_index]]).sum(axis=1) - 1
            known_chars = authors.chars[author_index][amount]
            for count in candidates:
                accuracy = float(win_probabilities[count][better_authors].mean())
                yield AuthorAccuracy(count, known_count, author, known_chars, len(vectors), accuracy)


def _learn_authors(
    known_texts: Iterable[TextVector], background_mean: np.ndarray | None, known: Sequence[int]
) -> _KnownAuthors:
    """Compute each author's centroid from their first k texts, for each k in `known`."""
    last_texts = np.array(known) - 1
    indices: dict[str, int] = {}
    vector_sums = []
    chars = []
    for author, group in groupby(known_texts, attrgetter("author")):
        author_texts = list(group)
        indices[author] = len(indices)
        vector_sums.append(np.cumsum([text.vector for text in author_texts], axis=0)[last_texts])
        chars.append(np.cumsum([text.length for text in author_texts])[last_texts].tolist())

    centroids_by_amount = []
    for amount in range(len(known)):
        sums = np.array([author_sums[amount] for author_sums in vector_sums])
        centroids_by_amount.append(unit_centroids(sums, background_mean).astype(np.float32))
    return _KnownAuthors(indices, centroids_by_amount, chars)
