"""The DT-grams that an author uses more than others do, in every domain alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.document import Document
from dtgrams.features.blocks import FeatureBlock
from dtgrams.features.grams import cached_gram_counts
from dtgrams.features.vectors.ids import as_matrix, document_frequencies
from dtgrams.report.grams.examples import example_of

GRAMS_PER_AUTHOR = 3
_CANDIDATES = 2_000


class DistinctiveGram(NamedTuple):
    """`lead` is in deviations, in the domain where it is least. `example` marks the gram's words in a sentence."""

    labels: list[str]
    lead: float
    example: list[tuple[str, bool]]


def distinctive_grams(
    documents: Sequence[Document], domains: Sequence[str], feature: str
) -> dict[str, list[DistinctiveGram]]:
    """Each author's most distinctive grams, best first.

    Args:
        documents: Parsed texts with their authors.
        domains: Each document's domain, such as its language.
        feature: The kind of DT-gram.

    Example:
        distinctive_grams(documents, [each.language for each in documents], "pq-2-3-upos")["ann"][0].labels
    """
    counts = [cached_gram_counts(document, feature) for document in documents]
    spread = document_frequencies(counts)
    grams = np.sort(spread.ids[np.argsort(-spread.values, kind="stable")[:_CANDIDATES]])
    totals = np.array([max(1, each.values.sum()) for each in counts])
    rows = np.sqrt(as_matrix(counts, grams).toarray() / totals[:, None])
    authors, sides = np.array([document.author for document in documents]), np.array(domains)
    for side in set(domains):
        own = rows[sides == side]
        rows[sides == side] = (own - own.mean(axis=0)) / (own.std(axis=0) + 1e-9)
    found = {}
    for author in sorted(set(authors.tolist())):
        mine = authors == author
        leads = np.min([rows[mine & (sides == side)].mean(axis=0) for side in set(sides[mine])], axis=0)
        texts = [documents[place] for place in np.flatnonzero(mine).tolist()]
        best = [place for place in np.argsort(-leads, kind="stable")[:GRAMS_PER_AUTHOR] if leads[place] > 1e-6]
        found[author] = [_shown(texts, feature, grams[place], float(leads[place])) for place in best]
    return found


def _shown(documents: Sequence[Document], feature: str, gram: int, lead: float) -> DistinctiveGram:
    """With an example from the first text that has the gram."""
    document, block = (
        next(each for each in documents if gram in cached_gram_counts(each, feature).ids),
        FeatureBlock(feature),
    )
    uses = block.occurrences(document, np.flatnonzero(block.ids(document) == gram))
    example = example_of(document, uses)
    return DistinctiveGram(uses[0].gram.split(" "), lead, example.quotation() if example else [])
