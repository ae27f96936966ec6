"""Weight gram counts by TF-IDF with scikit-learn's default formula: raw counts, smoothed idf and L2 normalisation.

A gram is a short pattern of characters, words or tags. A corpus is a named set of documents whose document frequencies
give an idf. When the Spark pipeline measures accuracy across two languages or two subreddits, it has a corpus for each,
or one for both.

A feature is one kind of gram. An encoding is a compact form of a document, from which its grams can be listed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dtgrams.features.encoded import Encoding, EncodingBatch, GramOccurrences, batch_encodings
from dtgrams.features.vectors.counting import batch_document_frequencies, count_matrix
from dtgrams.features.vectors.ids import Vector
from dtgrams.features.vectors.products import VectorStack, entries_by_column


class CorpusDocument(NamedTuple):
    """A document's name, the corpus that it belongs to, and the encoding from which its grams are counted."""

    name: str
    corpus: str
    encoding: Encoding


class TfidfWeighting:
    """Computes the TF-IDF vectors of a fixed set of documents, under the idf of any of several corpora.

    The corpora may have many more documents, which `add` accounts for. Document frequencies are kept only for the
    grams of the fixed set, so that memory does not grow with the corpora.

    Args:
        names: The names of the documents to weight.
        corpora: The name of each document's corpus.
        occurrences: The documents' grams.

    Examples:
        >>> weighting = TfidfWeighting(["text"], ["de"], GramOccurrences(np.array([5, 7, 5]), np.array([0, 3])))
        >>> weighting.add("en", documents=2, frequencies=Vector(np.array([5, 6]), np.array([2, 1])))
        >>> weighting.weigh("en").by_rows().vector(0)
        Vector(ids=array([5]), values=array([1.]))
    """

    def __init__(self, names: Sequence[str], corpora: Sequence[str], occurrences: GramOccurrences) -> None:
        self.names = list(names)
        self._counts = count_matrix(occurrences)
        self._corpus_sizes = Counter(corpora)
        # Each corpus has a document frequency for each column of the counts.
        self._frequencies = {
            corpus: entries_by_column(self._counts.matrix, np.array(corpora) == corpus) for corpus in self._corpus_sizes
        }

    @property
    def corpora(self) -> list[str]:
        """The names of the corpora, sorted."""
        return sorted(self._frequencies)

    def add(self, corpus: str, documents: int, frequencies: Vector) -> None:
        """Add documents to a corpus, given their number and how many of them have each gram. They get no vectors."""
        self._corpus_sizes[corpus] += documents
        ids = self._counts.ids
        totals = self._frequencies.setdefault(corpus, np.zeros(len(ids), dtype=np.int64))
        if len(ids):
            columns = np.searchsorted(ids, frequencies.ids).clip(max=len(ids) - 1)
            has_column = ids.take(columns) == frequencies.ids
            totals[columns[has_column]] += frequencies.values[has_column]

    def weigh(self, corpus: str) -> VectorStack:
        """Return the TF-IDF vectors under one corpus's idf, as a CSC matrix with a row for each of `names`.

        Grams that the corpus lacks are dropped before the rows are normalised.
        """
        corpus_size = self._corpus_sizes[corpus]
        frequencies = self._frequencies[corpus]
        kept_columns = np.flatnonzero(frequencies)
        counts = self._counts.matrix[:, kept_columns]

        # There are far fewer possible frequencies than columns, so the idf is computed once for each frequency.
        idf_by_frequency = np.log((1 + corpus_size) / (1 + np.arange(corpus_size + 1))) + 1
        idf_by_column = idf_by_frequency.take(frequencies.take(kept_columns))
        weights = counts.data * np.repeat(idf_by_column, np.diff(counts.indptr))
        row_norms = np.sqrt(np.bincount(counts.indices, weights=weights * weights))
        weights /= row_norms.take(counts.indices)

        matrix = sparse.csc_matrix((weights, counts.indices, counts.indptr), shape=counts.shape)
        return VectorStack(matrix, self._counts.ids[kept_columns])


class EncodedCorpora:
    """Holds encoded documents in memory, to weight some of them for one feature after another.

    Args:
        documents: All documents of the corpora. Their encodings must be of one kind, such as trees or characters.
        is_chosen: Tells from a document's name whether it needs a vector. The others count only towards the idf.
    """

    def __init__(self, documents: Iterable[CorpusDocument], is_chosen: Callable[[str], bool]) -> None:
        chosen: list[CorpusDocument] = []

        # This is a generator so that the other documents, which may be many, are batched as they stream in.
        def set_chosen_aside(corpus_documents: Iterable[CorpusDocument]) -> Iterator[Encoding]:
            for document in corpus_documents:
                if is_chosen(document.name):
                    chosen.append(document)
                else:
                    yield document.encoding

        self._other_batches: list[tuple[str, EncodingBatch]] = []
        for corpus, corpus_documents in groupby(documents, key=lambda document: document.corpus):
            for batch in batch_encodings(set_chosen_aside(corpus_documents)):
                self._other_batches.append((corpus, batch))

        self._chosen_names = [document.name for document in chosen]
        self._chosen_corpora = [document.corpus for document in chosen]
        self._chosen_batches = list(batch_encodings(document.encoding for document in chosen))

    def weighting(self, feature: str) -> TfidfWeighting:
        """Return the weighting of the chosen documents for one feature, with the frequencies of all documents."""
        weighting = TfidfWeighting(self._chosen_names, self._chosen_corpora, self._chosen_occurrences(feature))
        for corpus, batch in self._other_batches:
            [occurrences] = batch.occurrences([feature])
            weighting.add(corpus, len(batch), batch_document_frequencies(occurrences))
        return weighting

    def _chosen_occurrences(self, feature: str) -> GramOccurrences:
        parts: list[GramOccurrences] = []
        for batch in self._chosen_batches:
            parts.extend(batch.occurrences([feature]))
        starts = np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum()
        return GramOccurrences(np.concatenate([part.ids for part in parts]), starts)
