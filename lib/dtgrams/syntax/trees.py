"""One document's dependency trees, as flat arrays."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

# Text without punctuation is one sentence, and a sentence's cost grows with the cube of its length.
LONGEST_SENTENCE = 300
UNIVERSAL_TAGS = frozenset("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split())  # noqa: SIM905
_BY_WORD = ("words", "lemmas", "upos", "feats", "heads", "deprels")


class Word(NamedTuple):
    form: str
    lemma: str
    upos: str
    feats: str
    head: int
    deprel: str


@dataclass(frozen=True)
class Parse:
    """Syntactic words in text order. As in CoNLL-U, a head counts from 1 within its sentence and 0 is the root."""

    words: Sequence[str]
    lemmas: Sequence[str]
    upos: Sequence[str]
    feats: Sequence[str]
    heads: Sequence[int]
    deprels: Sequence[str]
    sentence_lengths: Sequence[int]
    cut_sentences: int = 0

    @classmethod
    def of(cls, sentences: Iterable[Sequence[Word]], cut_sentences: int = 0) -> "Parse":
        kept = [sentence for sentence in sentences if sentence]
        words = [word for sentence in kept for word in sentence]
        return cls(
            [word.form for word in words],
            [word.lemma for word in words],
            [word.upos for word in words],
            [word.feats for word in words],
            [word.head for word in words],
            [word.deprel for word in words],
            [len(sentence) for sentence in kept],
            cut_sentences,
        )

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Parse":
        """Read the columns of the `parses` table."""
        return cls(**{field.name: row[field.name] for field in fields(cls)})

    @classmethod
    def joined(cls, parses: Sequence["Parse"]) -> "Parse":
        """The sentences of several parses, one after another."""
        columns = {name: [value for each in parses for value in getattr(each, name)] for name in _BY_WORD}
        lengths = [length for each in parses for length in each.sentence_lengths]
        return cls(**columns, sentence_lengths=lengths, cut_sentences=sum(each.cut_sentences for each in parses))

    def part(self, first: int, end: int) -> "Parse":
        """The sentences from number `first` up to `end`."""
        words = slice(sum(self.sentence_lengths[:first]), sum(self.sentence_lengths[:end]))
        columns = {name: getattr(self, name)[words] for name in _BY_WORD}
        return Parse(**columns, sentence_lengths=self.sentence_lengths[first:end])

    def spans(self) -> Iterator[tuple[int, int]]:
        """Where each sentence starts and ends."""
        return pairwise(accumulate(self.sentence_lengths, initial=0))

    def sentences(self) -> list[list[Word]]:
        columns = zip(self.words, self.lemmas, self.upos, self.feats, self.heads, self.deprels, strict=True)
        words = [Word(*values) for values in columns]
        return [words[start:end] for start, end in self.spans()]

    def parents(self) -> np.ndarray:
        """Each word's head as a position in the whole document; -1 for a sentence's root."""
        lengths = np.asarray(self.sentence_lengths, dtype=np.int64)
        heads = np.asarray(self.heads, dtype=np.int64)
        return np.where(heads > 0, heads - 1 + np.repeat(lengths.cumsum() - lengths, lengths), -1)


def one_tree(heads: Sequence[int], relations: Sequence[str]) -> tuple[list[int], list[str]]:
    """Spark NLP's parser may leave several roots. The one with the most dependents stays, and takes the others."""
    roots = [place for place, head in enumerate(heads, start=1) if not head]
    root = max(roots, key=heads.count)
    labels = (
        "root" if place == root else "dep" if not head or label in ("root", "<no-type>") else label
        for place, (head, label) in enumerate(zip(heads, relations, strict=True), start=1)
    )
    return [0 if place == root else head or root for place, head in enumerate(heads, start=1)], list(labels)


def is_tree(heads: Sequence[int]) -> bool:
    """Whether a sentence's heads, counted from 1, have one root and no cycle."""
    in_range = min(heads) >= 0 and max(heads) <= len(heads)
    return in_range and heads.count(0) == 1 and not find_cycle([0, *heads])


def find_cycle(heads: Sequence[int]) -> list[int]:
    """The nodes of one cycle, or none. Node 0 is the root, and `heads[0]` is ignored."""
    walk = [0] * len(heads)
    walk[0] = -1
    for start in range(1, len(heads)):
        node = start
        while not walk[node]:
            walk[node] = start
            node = heads[node]
        if walk[node] == start:
            cycle = [node]
            while heads[cycle[-1]] != node:
                cycle.append(heads[cycle[-1]])
            return cycle
    return []
