"""LambdaG (Nini et al. 2024): how much likelier a text is under the author's grammar than under other people's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtgrams.document import Document
from dtgrams.features.blocks import Occurrence
from dtgrams.features.vectors.ids import PLACES, Vector, count_ids, hash_of, hashes, look_up, sum_vectors
from dtgrams.methods.reasons import Reason, strongest_reasons

ORDER = 10
DISCOUNT = 0.75
REFERENCE_MODELS = 30
_CONTENT = {"NOUN", "PROPN", "VERB", "ADJ", "NUM", "SYM", "X"}


class Tokens(NamedTuple):
    """A row for each token. Column k has the id of the k tokens before it, and the id of those with the token."""

    contexts: np.ndarray
    grams: np.ndarray

    @classmethod
    def of(cls, sentence: Sequence[str], order: int = ORDER) -> "Tokens":
        labels = np.concatenate([np.full(order - 1, hash_of("<start>")), hashes([*sentence, "<end>"])])
        newest_first = np.lib.stride_tricks.sliding_window_view(labels, order)[:, ::-1]
        grams = (newest_first * PLACES[:order]).cumsum(axis=1)
        return cls(grams - grams[:, :1], grams)

    @classmethod
    def join(cls, parts: Sequence["Tokens"]) -> "Tokens":
        return cls(np.concatenate([part.contexts for part in parts]), np.concatenate([part.grams for part in parts]))


def probabilities(training: Tokens, text: Tokens, vocabulary: int) -> np.ndarray:
    """Each token's probability under an interpolated Kneser-Ney model of `training`."""
    levels, counted = [], np.arange(len(training.grams))
    for level in reversed(range(training.grams.shape[1])):
        grams, first, counts = np.unique(training.grams[counted, level], return_index=True, return_counts=True)
        totals = count_ids(training.contexts[counted, level])
        # The next level counts in how many distinct longer grams each gram occurs.
        counted = counted[first]
        levels.append((level, Vector(grams, counts), totals, count_ids(training.contexts[counted, level])))
    found = np.full(len(text.grams), 1 / vocabulary)
    live = np.arange(len(found))
    for level, counts, totals, followers in reversed(levels):
        seen = look_up(totals, text.contexts[live, level])
        # A context that training never had is the end of no longer one either.
        live, seen = live[seen > 0], seen[seen > 0]
        kept = np.maximum(look_up(counts, text.grams[live, level]) - DISCOUNT, 0)
        found[live] = (kept + DISCOUNT * look_up(followers, text.contexts[live, level]) * found[live]) / seen
    return found


def sentences(document: Document) -> list[Tokens]:
    return document.once("lambdag", lambda: list(map(Tokens.of, _masked(document))))


@dataclass(frozen=True)
class GrammarBlock:
    """Each token with the two before it, to which its part in the score is put down."""

    name: str = "grammar"

    def ids(self, document: Document) -> np.ndarray:
        return hashes(each.gram for each in self._all(document))

    def occurrences(self, document: Document, places: np.ndarray) -> list[Occurrence]:
        found = list(self._all(document))
        return [found[place] for place in places]

    def _all(self, document: Document) -> Iterator[Occurrence]:
        for sentence, (start, end) in zip(_masked(document), document.trees.spans(), strict=True):
            ended = [*sentence, "(end)"]
            for last in range(len(ended)):
                first = max(0, last - 2)
                yield Occurrence(" ".join(ended[first : last + 1]), range(start + first, min(start + last + 1, end)))


def token_reasons(unknown: Document, ratios: np.ndarray) -> Iterator[Reason]:
    """The tokens with the greatest parts in the mean of `lambda_g`."""
    return strongest_reasons(GrammarBlock(), sum_vectors([Vector(GrammarBlock().ids(unknown), ratios / len(ratios))]))


def _masked(document: Document) -> list[list[str]]:
    """Content words give way to their tags, which leaves the grammar and drops the topic."""
    parsed = document.trees.sentences()
    return [[word.upos if word.upos in _CONTENT else word.form.lower() for word in each] for each in parsed]


def lambda_g(known: Sequence[Document], unknown: Document, references: Sequence[Document], seed: int) -> np.ndarray:
    """Each token's log-likelihood ratio, against models of as many reference sentences as the author has."""
    own = [sentence for document in known for sentence in sentences(document)]
    pool = [sentence for document in references for sentence in sentences(document)]
    text, author = Tokens.join(sentences(unknown)), Tokens.join(own)
    vocabulary = len(np.union1d(text.grams[:, 0], author.grams[:, 0])) + 1
    random = np.random.default_rng(seed)
    size = min(len(own), len(pool))
    samples = (random.choice(len(pool), size, replace=False) for _ in range(REFERENCE_MODELS))
    others = [np.log(probabilities(Tokens.join([pool[i] for i in each]), text, vocabulary)) for each in samples]
    return np.log(probabilities(author, text, vocabulary)) - np.mean(others, axis=0)
