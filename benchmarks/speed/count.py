"""All 120 DT-gram features against the `treegrams` package, which only counts in memory."""

from collections import Counter
from collections.abc import Iterator

from treegrams.hline import HLine
from treegrams.pqgram import PQGram
from treegrams.raingram import RainGram
from treegrams.stripes import Stripes
from treegrams.treegram import Node

from benchmarks.speed.bench import Bench, Row, rates, timed
from dtgrams.document import Document
from dtgrams.features.encoded import batch_encodings, encode
from dtgrams.features.forest import node_labels
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.names import DTGRAMS, NODE_LABELS, TREE_LAYER, feature_named
from dtgrams.syntax.trees import Parse

TEXTS = 16


def measure(bench: Bench) -> Iterator[Row]:
    sample = bench.documents[:TEXTS]
    words, all_words = (sum(len(each.trees.words) for each in own) for own in (sample, bench.documents))
    theirs, reference = timed(lambda: [_treegrams(each.trees) for each in sample])
    assert [DocumentGrams(sample[0]).named_counts(name) for name in DTGRAMS] == reference[0]
    assert _sizes(sample) == sum(len(counts) for each in reference for counts in each)
    ours, _ = timed(lambda: _sizes(bench.documents))
    yield rates("count 120 features, one core", "treegrams", "words", words, ours * words / all_words, theirs)


def _sizes(documents: list[Document]) -> int:
    """Counts every document's grams, and gives the number of counts."""
    encoded = batch_encodings(encode(each, TREE_LAYER) for each in documents)
    return sum(len(grams.counts_by_document()[0].ids) for batch in encoded for grams in batch.occurrences(DTGRAMS))


def _treegrams(parse: Parse) -> list[Counter[str]]:
    roots = {label: _roots(parse, label) for label in NODE_LABELS}
    found = []
    for feature in map(feature_named, DTGRAMS):
        v, h = feature.vertical, feature.horizontal
        shape, *sizes = {"anc": (Stripes, v), "sib": (HLine, h), "pq": (PQGram, v, h), "inv": (RainGram, h, v)}[
            feature.kind
        ]
        # treegrams sees a family only below a node, so a root needs one above it to be a family of one.
        tops = (root.parent if feature.kind in ("sib", "inv") else root for root in roots[feature.label])
        found.append(Counter(" ".join(gram) for top in tops for gram in shape(top, *sizes)))
    return found


def _roots(parse: Parse, label: str) -> list[Node]:
    nodes = list(map(Node, node_labels(parse, label)))
    for node, parent in zip(nodes, parse.parents().tolist(), strict=True):
        (nodes[parent] if parent >= 0 else Node("")).addkid(node)
    return [node for node in nodes if not node.parent.label]
