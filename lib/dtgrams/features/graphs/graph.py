"""Integrated syntactic graphs (Gómez-Adorno et al. 2016): all of a text's trees merged into one graph."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from dtgrams.syntax.trees import Parse

# A word and its tag.
Node = tuple[str, str]
Synonyms = Callable[[Node], Iterable[str]]
ROOT: Node = ("", "ROOT")


class Step(NamedTuple):
    """The last edge of a node's shortest path."""

    head: Node
    relation: str
    distance: int


@dataclass(frozen=True)
class Graph:
    """`edges` counts each (head, dependent, relation)."""

    edges: Counter[tuple[Node, Node, str]]
    weighted: bool = True

    @classmethod
    def of(
        cls, parses: Iterable[Parse], nodes: str = "lemmas", weighted: bool = True, synonyms: Synonyms | None = None
    ) -> "Graph":
        """`nodes` says what names a node beside its tag: `words`, `lemmas`, or the relations of its `dependents`."""
        edges: Counter[tuple[Node, Node, str]] = Counter()
        for parse in parses:
            found = [*zip(_names(parse, nodes), parse.upos, strict=True), ROOT]
            edges.update(zip(map(found.__getitem__, parse.parents().tolist()), found, parse.deprels, strict=False))
        return cls(_with_synonyms(edges, synonyms) if synonyms else edges, weighted)

    def weights(self) -> dict[tuple[Node, Node, str], int]:
        """An edge weighs the count of its two nodes plus the count of its relation."""
        if not self.weighted:
            return dict.fromkeys(self.edges, 1)
        pairs: dict[tuple[Node, Node], int] = defaultdict(int)
        relations: dict[str, int] = defaultdict(int)
        for (head, dependent, relation), count in self.edges.items():
            pairs[head, dependent] += count
            relations[relation] += count
        return {edge: pairs[edge[:2]] + relations[edge[2]] for edge in self.edges}

    @cached_property
    def steps(self) -> dict[Node, Step]:
        """Dijkstra's shortest paths from the root; a head comes before its dependents.

        Of equally short paths, the one with fewer edges wins, then the one whose last head and relation sort first.
        """
        leaving = defaultdict(list)
        for (head, dependent, relation), weight in self.weights().items():
            leaving[head].append((dependent, relation, weight))
        steps: dict[Node, Step] = {}
        waiting = [(0, 0, ROOT, "", ROOT)]
        while waiting:
            distance, length, head, relation, node = heapq.heappop(waiting)
            if node not in steps:
                steps[node] = Step(head, relation, distance)
                for dependent, relation, weight in leaving.get(node, ()):
                    if dependent not in steps:
                        heapq.heappush(waiting, (distance + weight, length + 1, node, relation, dependent))
        del steps[ROOT]
        return steps

    def path_names(self, label: str) -> list[str]:
        """Each shortest path as a syntactic n-gram of `lemma`, `upos`, `dep` or `both` labels."""
        paths = {ROOT: ""}
        for (word, tag), (head, relation, _) in self.steps.items():
            name = {"lemma": word, "upos": tag, "dep": relation, "both": f"{tag}#{relation}"}[label]
            paths[word, tag] = f"{paths[head]} {name}".lstrip()
        return list(paths.values())[1:]


def _names(parse: Parse, nodes: str) -> list[str]:
    if nodes == "dependents":
        below: list[list[str]] = [[] for _ in range(len(parse.words) + 1)]
        for parent, relation in zip(parse.parents().tolist(), parse.deprels, strict=True):
            below[parent].append(relation.split(":")[0])
        return ["+".join(relations) for relations in below[:-1]]
    pairs = zip(getattr(parse, nodes), parse.words, strict=True)
    return [(word if name == "_" else name).lower() for name, word in pairs]


def _with_synonyms(edges: Counter[tuple[Node, Node, str]], synonyms: Synonyms) -> Counter[tuple[Node, Node, str]]:
    """A synonym inherits the edges of its word, in both directions."""
    expanded = edges.copy()
    for (head, dependent, relation), count in edges.items():
        for word in synonyms(head):
            expanded[(word, head[1]), dependent, relation] += count
        for word in synonyms(dependent):
            expanded[head, (word, dependent[1]), relation] += count
    return expanded
