"""One document's dependency trees, stored as flat columns, and functions that check and repair trees.

The terms are those of Universal Dependencies (UD). A word is a syntactic word, so the German token `im` is the two
words `in` and `dem`. A word's head is the word that it depends on, numbered from 1 within the sentence. The head of a
sentence's root is 0.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

T = TypeVar("T")

# Longer sentences are cut before they are parsed. Text without punctuation is a single sentence, and the time to
# parse a sentence grows with the cube of its length.
MAX_PARSED_SENTENCE_WORDS = 300
UNIVERSAL_TAGS = frozenset("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split())  # noqa: SIM905
# The tags of the words that carry a text's subject.
CONTENT_TAGS = frozenset({"NOUN", "PROPN", "VERB", "ADJ", "NUM", "SYM", "X"})
# The fields of `Parse` that hold one value for each word.
_WORD_COLUMNS = ("words", "lemmas", "upos", "feats", "heads", "deprels")


class Word(NamedTuple):
    """A syntactic word. The fields are named after the columns of the CoNLL-U format.

    Attributes:
        form: The word as it is written.
        lemma: The dictionary form, or `_` if unknown.
        upos: The universal part-of-speech tag, such as `NOUN`.
        feats: The morphological features, such as `Case=Nom|Number=Sing`, or `_` if there are none.
        head: The number of the word that this word depends on, or 0 for the root.
        deprel: The dependency relation to the head, such as `nsubj`.
    """

    form: str
    lemma: str
    upos: str
    feats: str
    head: int
    deprel: str


@dataclass(frozen=True)
class Parse:
    """The dependency trees of all sentences of one document.

    The first six fields have one value for each word, in text order, and correspond to the fields of `Word`.

    Attributes:
        sentence_lengths: The number of words in each sentence.
        cut_sentences: How many of the text's sentences were too long to parse whole, and were cut into several.
    """

    words: Sequence[str]
    lemmas: Sequence[str]
    upos: Sequence[str]
    feats: Sequence[str]
    heads: Sequence[int]
    deprels: Sequence[str]
    sentence_lengths: Sequence[int]
    cut_sentences: int = 0

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sequence[Word]], cut_sentences: int = 0) -> "Parse":
        """Build a parse from sentences of words, leaving out empty sentences."""
        non_empty = [sentence for sentence in sentences if sentence]
        words = [word for sentence in non_empty for word in sentence]
        return cls(
            words=[word.form for word in words],
            lemmas=[word.lemma for word in words],
            upos=[word.upos for word in words],
            feats=[word.feats for word in words],
            heads=[word.head for word in words],
            deprels=[word.deprel for word in words],
            sentence_lengths=[len(sentence) for sentence in non_empty],
            cut_sentences=cut_sentences,
        )

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Parse":
        """Build a parse from a row that has a column for each field, such as a row of the pipeline's `parses` table."""
        return cls(**{field.name: row[field.name] for field in fields(cls)})

    @classmethod
    def joined(cls, parses: Sequence["Parse"]) -> "Parse":
        """Concatenate the sentences of several parses into one parse."""
        columns = {}
        for name in (*_WORD_COLUMNS, "sentence_lengths"):
            columns[name] = [value for parse in parses for value in getattr(parse, name)]
        return cls(**columns, cut_sentences=sum(parse.cut_sentences for parse in parses))

    def slice_sentences(self, first: int, end: int) -> "Parse":
        """Return the parse of the sentences `[first:end]`, which are counted from 0."""
        first_word = sum(self.sentence_lengths[:first])
        end_word = sum(self.sentence_lengths[:end])
        return self.slice_words(first_word, end_word, self.sentence_lengths[first:end])

    def slice_words(self, first: int, end: int, sentence_lengths: Sequence[int]) -> "Parse":
        """Return the parse of the words `[first:end]`, which must be whole sentences of these lengths."""
        columns = {name: getattr(self, name)[first:end] for name in _WORD_COLUMNS}
        return Parse(**columns, sentence_lengths=sentence_lengths)

    def sentence_spans(self) -> Iterator[tuple[int, int]]:
        """Return the `(start, end)` of each sentence, such that `words[start:end]` are its words."""
        return pairwise(accumulate(self.sentence_lengths, initial=0))

    def sentences(self) -> list[list[Word]]:
        rows = zip(self.words, self.lemmas, self.upos, self.feats, self.heads, self.deprels, strict=True)
        words = [Word(*row) for row in rows]
        return [words[start:end] for start, end in self.sentence_spans()]

    def parents(self) -> np.ndarray:
        """Return the index of each word's head in the whole document's `words`, or -1 for a sentence's root."""
        lengths = np.asarray(self.sentence_lengths, dtype=np.int64)
        heads = np.asarray(self.heads, dtype=np.int64)
        sentence_start_of_word = np.repeat(lengths.cumsum() - lengths, lengths)
        return np.where(heads > 0, heads - 1 + sentence_start_of_word, -1)


def cut_long_sentence(words: list[T]) -> list[list[T]]:
    """Cut a sentence into the fewest parts of about equal length each of at most `MAX_PARSED_SENTENCE_WORDS`."""
    part_count = math.ceil(len(words) / MAX_PARSED_SENTENCE_WORDS)
    part_length = math.ceil(len(words) / part_count)
    return [words[start : start + part_length] for start in range(0, len(words), part_length)]


def force_single_root(heads: Sequence[int], relations: Sequence[str]) -> tuple[list[int], list[str]]:
    """Return a sentence's heads and relations, changed so that the sentence has exactly one root.

    Spark NLP's parser may leave several roots. The root with the most dependents stays, and the others are attached
    to it. They get UD's unspecified relation `dep`, as does any other word that is labelled `root` or has no label
    (which Spark NLP writes as `<no-type>`).
    """
    roots = [number for number, head in enumerate(heads, start=1) if not head]
    main_root = max(roots, key=heads.count)
    new_heads = []
    new_relations = []
    for number, (head, relation) in enumerate(zip(heads, relations, strict=True), start=1):
        if number == main_root:
            new_heads.append(0)
            new_relations.append("root")
        elif not head:
            new_heads.append(main_root)
            new_relations.append("dep")
        else:
            new_heads.append(head)
            new_relations.append("dep" if relation in ("root", "<no-type>") else relation)
    return new_heads, new_relations


def is_tree(heads: Sequence[int]) -> bool:
    """Return whether the heads of a sentence's words form a tree: all in range, with one root and no cycle."""
    in_range = min(heads) >= 0 and max(heads) <= len(heads)
    return in_range and heads.count(0) == 1 and not find_cycle([0, *heads])


def find_cycle(heads: Sequence[int]) -> list[int]:
    """Return the nodes of one cycle, or an empty list if there is no cycle.

    `heads[node]` is the head of `node`. Node 0 is the artificial root above the sentence, so `heads[0]` is ignored.
    """
    # Walk up from every node, and mark each node with the start of the first walk to reach it (0 is unvisited).
    # A walk that runs into its own marks has gone round a cycle.
    visited_from = [0] * len(heads)
    visited_from[0] = -1
    for start in range(1, len(heads)):
        node = start
        while not visited_from[node]:
            visited_from[node] = start
            node = heads[node]
        if visited_from[node] == start:
            cycle = [node]
            while heads[cycle[-1]] != node:
                cycle.append(heads[cycle[-1]])
            return cycle
    return []
