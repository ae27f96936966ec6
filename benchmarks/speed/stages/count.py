"""Time the counting of all 120 DT-gram features, against the `treegrams` package.

A DT-gram is a small piece of a dependency tree, and a feature is one shape and size of such pieces with one kind of
node label. Both sides count in memory, on one core.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from treegrams.hline import HLine
from treegrams.pqgram import PQGram
from treegrams.raingram import RainGram
from treegrams.stripes import Stripes
from treegrams.treegram import Node

from benchmarks.speed.bench import Bench, Comparison, compare_rates, timed
from dtgrams.document import Document
from dtgrams.features.encoded import batch_encodings, encode
from dtgrams.features.forest import node_labels
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.names import DTGRAMS, NODE_LABELS, TREE_LAYER, Feature, feature_named
from dtgrams.trees import Parse

# treegrams is so slow that it gets only this many documents. dtgrams is timed on all, and its time is scaled down.
SAMPLE_DOCUMENTS = 16


def measure(bench: Bench) -> Iterator[Comparison]:
    documents = bench.parsed_documents
    sample = documents[:SAMPLE_DOCUMENTS]
    sample_words = sum(len(document.trees.words) for document in sample)
    all_words = sum(len(document.trees.words) for document in documents)
    theirs, their_counts = timed(lambda: [_count_with_treegrams(document.trees) for document in sample])

    # Both sides must find the same grams.
    assert [DocumentGrams(sample[0]).named_counts(name) for name in DTGRAMS] == their_counts[0]
    assert _count_with_dtgrams(sample) == sum(len(counts) for by_feature in their_counts for counts in by_feature)

    seconds_for_all, _ = timed(lambda: _count_with_dtgrams(documents))
    ours = seconds_for_all * sample_words / all_words
    yield compare_rates("count 120 features, one core", "treegrams", "words", sample_words, ours, theirs)


def _count_with_dtgrams(documents: list[Document]) -> int:
    """Count every document's grams, and return the number of distinct grams summed over documents and features."""
    total = 0
    for batch in batch_encodings(encode(document, TREE_LAYER) for document in documents):
        for occurrences in batch.occurrences(DTGRAMS):
            counts, _ = occurrences.counts_by_document()
            total += len(counts.ids)
    return total


def _count_with_treegrams(parse: Parse) -> list[Counter[str]]:
    """Return a document's gram counts for each feature."""
    roots_by_label = {label: _treegrams_roots(parse, label) for label in NODE_LABELS}
    counts = []
    for name in DTGRAMS:
        feature = feature_named(name)
        roots = roots_by_label[feature.label]
        counts.append(Counter(" ".join(gram) for root in roots for gram in _treegrams_grams(root, feature)))
    return counts


def _treegrams_grams(root: Node, feature: Feature) -> Iterable[Sequence[str]]:
    """Return one sentence's grams, from the class of treegrams that has the feature's shape."""
    if feature.kind == "anc":
        return Stripes(root, feature.vertical)
    if feature.kind == "pq":
        return PQGram(root, feature.vertical, feature.horizontal)
    # treegrams sees siblings only below a node, so it must start above the root to count that as an only child.
    if feature.kind == "sib":
        return HLine(root.parent, feature.horizontal)
    return RainGram(root.parent, feature.horizontal, feature.vertical)


def _treegrams_roots(parse: Parse, label: str) -> list[Node]:
    """Build each sentence's tree from treegrams' nodes, and return the roots. Each has an unlabelled node above it."""
    nodes = [Node(text) for text in node_labels(parse, label)]
    for node, parent_index in zip(nodes, parse.parents().tolist(), strict=True):
        parent = nodes[parent_index] if parent_index >= 0 else Node("")
        parent.addkid(node)
    return [node for node in nodes if not node.parent.label]
