"""All 120 DT-gram features against the `treegrams` package, which only counts in memory."""

from collections import Counter
from collections.abc import Iterator

from treegrams.hline import HLine
from treegrams.pqgram import PQGram
from treegrams.raingram import RainGram
from treegrams.stripes import Stripes
from treegrams.treegram import Node

from benchmarks.speed.bench import CORES, Bench, Row, rates, timed
from dtgrams.document import Document
from dtgrams.features.forest import node_labels
from dtgrams.features.grams import Grams
from dtgrams.features.names import DTGRAMS, LABELS, feature_named
from dtgrams.syntax.trees import Parse

TEXTS, REPEATS = 16, 10


def measure(bench: Bench) -> Iterator[Row]:
    sample = bench.documents[:TEXTS]
    words = sum(len(each.trees.words) for each in sample)
    ours, counts = timed(lambda: [_ours(each) for each in sample * REPEATS])
    theirs, reference = timed(lambda: [_treegrams(each.trees) for each in sample])
    assert [sorted(each.values) for each in counts[0]] == [sorted(each.values()) for each in reference[0]]
    assert [Grams(sample[0]).named_counts(name) for name in DTGRAMS] == reference[0]
    yield rates("count, one core", "treegrams", "words", words, ours / REPEATS, theirs)
    stage = bench.run(bench.fresh("counted", bench.parsed_lake), [], "count", "features=dtgrams")["count"]
    scaled = stage.seconds * CORES * words / sum(len(each.trees.words) for each in bench.documents)
    yield rates("count and write to Delta, for each core", "treegrams, writing nothing", "words", words, scaled, theirs)


def _ours(document: Document) -> list:
    return list(map(Grams(document).counts, DTGRAMS))


def _treegrams(parse: Parse) -> list[Counter[str]]:
    roots = {label: _roots(parse, label) for label in LABELS}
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
