"""Find the DT-grams that an author uses more than other authors do, in every domain that the author writes in.

A DT-gram is a small pattern of labels in a dependency tree. A domain is a kind of text: a language or a subreddit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.document import Document
from dtgrams.features.blocks import FeatureBlock
from dtgrams.features.grams import cached_gram_counts
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies
from dtgrams.report.grams.examples import example_of

GRAMS_PER_AUTHOR = 3
# Only this many grams are compared: those that occur in the most documents.
_MAX_GRAMS_COMPARED = 2_000
# A smaller lead is only rounding error.
_MIN_LEAD = 1e-6


class DistinctiveGram(NamedTuple):
    """A gram that an author uses unusually often.

    Attributes:
        labels: The labels of the gram's nodes, with `*` for a place that no word fills.
        lead: By how many standard deviations the author's mean frequency exceeds the mean of all documents, in the
            domain where that lead is smallest.
        example: A passage by the author, as pieces of text that are each marked true if they belong to the gram. It
            is empty if no passage was found.
    """

    labels: list[str]
    lead: float
    example: list[tuple[str, bool]]


def distinctive_grams(
    documents: Sequence[Document], domains: Sequence[str], feature: str
) -> dict[str, list[DistinctiveGram]]:
    """Return each author's most distinctive grams, with the largest lead first.

    Frequencies are z-scored within each domain, and a gram is ranked by the author's lowest mean z-score in any
    domain. So a habit that shows in only one language does not count.

    Args:
        documents: Parsed texts with their authors.
        domains: Each document's domain, such as its language.
        feature: The kind of DT-gram, such as `pq-2-3-upos`, which names its shape, two sizes and type of label.
    """
    counts = [cached_gram_counts(document, feature) for document in documents]
    gram_ids = _most_widespread_grams(counts)
    domain_of_row = np.array(domains)
    author_of_row = np.array([document.author for document in documents])
    z_scores = _z_scores_within_domains(counts, gram_ids, domain_of_row)

    grams_by_author = {}
    for author in sorted(set(author_of_row.tolist())):
        is_by_author = author_of_row == author
        domain_means = [
            z_scores[is_by_author & (domain_of_row == domain)].mean(axis=0)
            for domain in set(domain_of_row[is_by_author])
        ]
        leads = np.min(domain_means, axis=0)
        best_columns = np.argsort(-leads, kind="stable")[:GRAMS_PER_AUTHOR]
        author_documents = [documents[row] for row in np.flatnonzero(is_by_author).tolist()]
        grams_by_author[author] = [
            _describe_gram(author_documents, feature, gram_ids[column], float(leads[column]))
            for column in best_columns
            if leads[column] > _MIN_LEAD
        ]
    return grams_by_author


def _most_widespread_grams(counts: Sequence[Vector]) -> np.ndarray:
    """Return the sorted ids of the grams that occur in the most documents."""
    frequencies = document_frequencies(counts)
    most_widespread = np.argsort(-frequencies.values, kind="stable")[:_MAX_GRAMS_COMPARED]
    return np.sort(frequencies.ids[most_widespread])


def _z_scores_within_domains(counts: Sequence[Vector], gram_ids: np.ndarray, domain_of_row: np.ndarray) -> np.ndarray:
    """Return the square roots of the relative frequencies, z-scored within each domain, as (documents, grams)."""
    totals = np.array([max(1, document_counts.values.sum()) for document_counts in counts])
    rows = np.sqrt(as_matrix(counts, gram_ids).toarray() / totals[:, None])
    for domain in np.unique(domain_of_row):
        is_in_domain = domain_of_row == domain
        domain_rows = rows[is_in_domain]
        # The small constant avoids dividing by zero for a gram whose frequency never varies.
        rows[is_in_domain] = (domain_rows - domain_rows.mean(axis=0)) / (domain_rows.std(axis=0) + 1e-9)
    return rows


def _describe_gram(documents: Sequence[Document], feature: str, gram_id: int, lead: float) -> DistinctiveGram:
    """Return the gram with this id, taking its labels and an example from the first document that contains it."""
    document = next(candidate for candidate in documents if gram_id in cached_gram_counts(candidate, feature).ids)
    # The block lists the id of each gram in a document, and can locate the grams at chosen positions of that list.
    block = FeatureBlock(feature)
    positions = np.flatnonzero(block.ids(document) == gram_id)
    occurrences = block.occurrences(document, positions)
    example = example_of(document, occurrences)
    return DistinctiveGram(occurrences[0].gram.split(" "), lead, example.quotation() if example else [])
