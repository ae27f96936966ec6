"""Integrated syntactic graphs (Gómez-Adorno et al. 2016), and the shortest paths through them.

Such a graph merges all dependency trees of one or more texts. Words with the same lemma (or form) and part-of-speech
tag become one node, and the roots of all sentences hang from one artificial root.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dtgrams.corpus.text.words import lower_case
from dtgrams.trees import Parse

# Nodes and edges are plain tuples, because a graph makes one of each for every word of its texts.
# A node is (name, part-of-speech tag). The name is usually a lower-cased lemma.
Node = tuple[str, str]
# An edge is (head, dependent, dependency relation).
Edge = tuple[Node, Node, str]
# A function that returns the synonyms of a node's word.
Synonyms = Callable[[Node], Iterable[str]]
ROOT: Node = ("", "ROOT")


class Step(NamedTuple):
    """The last step of the shortest path from the root to a node.

    Attributes:
        head: The previous node on the path.
        relation: The dependency relation of the edge from `head`.
        distance: The total weight of the whole path.
    """

    head: Node
    relation: str
    distance: int


@dataclass(frozen=True)
class Graph:
    """An integrated syntactic graph.

    Attributes:
        edges: How often each edge occurs in the trees.
        weighted: Whether an edge's weight depends on frequencies. Otherwise every edge weighs 1.
    """

    edges: Counter[Edge]
    weighted: bool = True

    @classmethod
    def of(
        cls, parses: Iterable[Parse], nodes: str = "lemmas", weighted: bool = True, synonyms: Synonyms | None = None
    ) -> "Graph":
        """Merge the trees of one or more documents into a graph.

        Args:
            parses: The documents' trees.
            nodes: What names a word's node: its form (`words`), its lemma (`lemmas`), or the relations of its
                dependents (`dependents`).
            weighted: Whether an edge's weight depends on frequencies.
            synonyms: If given, the synonyms of each word are added as nodes with copies of the word's edges.
        """
        edges: Counter[Edge] = Counter()
        for parse in parses:
            word_nodes = list(zip(_node_names(parse, nodes), parse.upos, strict=True))
            head_nodes = [word_nodes[parent] if parent >= 0 else ROOT for parent in parse.parents().tolist()]
            edges.update(zip(head_nodes, word_nodes, parse.deprels, strict=True))
        if synonyms:
            edges = _with_synonyms(edges, synonyms)
        return cls(edges, weighted)

    def weights(self) -> dict[Edge, int]:
        """Return each edge's weight: how often its two nodes are linked, plus how often its relation occurs."""
        if not self.weighted:
            return dict.fromkeys(self.edges, 1)
        pair_counts: dict[tuple[Node, Node], int] = defaultdict(int)
        relation_counts: dict[str, int] = defaultdict(int)
        for (head, dependent, relation), count in self.edges.items():
            pair_counts[head, dependent] += count
            relation_counts[relation] += count
        weights = {}
        for edge in self.edges:
            head, dependent, relation = edge
            weights[edge] = pair_counts[head, dependent] + relation_counts[relation]
        return weights

    @cached_property
    def steps(self) -> dict[Node, Step]:
        """The last step of the shortest path from the root to each other node, by Dijkstra's algorithm.

        Every node is listed after the head of its step. Among equally short paths the one with fewer edges wins, and
        then the one whose last head and relation sort first.
        """
        outgoing = defaultdict(list)
        for (head, dependent, relation), weight in self.weights().items():
            outgoing[head].append((dependent, relation, weight))

        steps: dict[Node, Step] = {}
        # An entry is (distance, number of edges, head, relation, node), so that the heap's order breaks the ties.
        heap = [(0, 0, ROOT, "", ROOT)]
        while heap:
            distance, edge_count, head, relation, node = heapq.heappop(heap)
            if node in steps:
                continue
            steps[node] = Step(head, relation, distance)
            for dependent, next_relation, weight in outgoing.get(node, ()):
                if dependent not in steps:
                    heapq.heappush(heap, (distance + weight, edge_count + 1, node, next_relation, dependent))
        del steps[ROOT]
        return steps

    def path_names(self, label: str) -> list[str]:
        """Return the shortest path to each node as a syntactic n-gram, such as `VERB NOUN DET`.

        `label` says how a node is written: as its `lemma`, its tag (`upos`), its relation (`dep`), or tag and relation
        (`both`).
        """
        paths = {ROOT: ""}
        for node, step in self.steps.items():
            name, tag = node
            node_labels = {"lemma": name, "upos": tag, "dep": step.relation, "both": f"{tag}#{step.relation}"}
            paths[node] = f"{paths[step.head]} {node_labels[label]}".lstrip()
        del paths[ROOT]
        return list(paths.values())


def _node_names(parse: Parse, nodes: str) -> list[str]:
    """Return the name of each word's node. `Graph.of` describes `nodes`."""
    if nodes == "dependents":
        dependent_relations: list[list[str]] = [[] for _ in parse.words]
        for parent, relation in zip(parse.parents().tolist(), parse.deprels, strict=True):
            if parent >= 0:
                # Subtypes, as in `nmod:poss`, differ between languages.
                dependent_relations[parent].append(relation.split(":")[0])
        return ["+".join(relations) for relations in dependent_relations]
    names = {"words": parse.words, "lemmas": parse.lemmas}[nodes]
    # A parse has `_` where it lacks a lemma.
    return [lower_case(word if name == "_" else name) for name, word in zip(names, parse.words, strict=True)]


def _with_synonyms(edges: Counter[Edge], synonyms: Synonyms) -> Counter[Edge]:
    """Return the edges, and for each synonym of a word a copy of the word's incoming and outgoing edges."""
    expanded = edges.copy()
    for (head, dependent, relation), count in edges.items():
        _, head_tag = head
        _, dependent_tag = dependent
        for synonym in synonyms(head):
            expanded[(synonym, head_tag), dependent, relation] += count
        for synonym in synonyms(dependent):
            expanded[head, (synonym, dependent_tag), relation] += count
    return expanded
