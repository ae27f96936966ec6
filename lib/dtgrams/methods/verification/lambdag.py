"""LambdaG (Nini et al. 2024): how much likelier a text is under the known author's grammar than under other people's.

A grammar here is an n-gram language model of sentences whose content words are replaced with their part-of-speech
tags. Such a sentence is called masked. N-grams are stored as 64-bit ids, which are sums of their tokens' hashes times a
constant for each position.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.text.words import lower_case
from dtgrams.document import Document
from dtgrams.features.blocks import Occurrence
from dtgrams.features.vectors.ids import (
    POSITION_MULTIPLIERS,
    Vector,
    count_ids,
    hash_label,
    hash_labels,
    look_up,
    sum_vectors,
)
from dtgrams.hashing import seed_of
from dtgrams.methods.reasons import Reason, strongest_reasons
from dtgrams.trees import CONTENT_TAGS

# The longest n-gram of the language models, and their Kneser-Ney discount.
ORDER = 10
DISCOUNT = 0.75
# The number of language models of other people's texts that the known author's model is compared with.
REFERENCE_MODELS = 30
# An explanation shows each token together with this many tokens before it.
_SHOWN_CONTEXT = 2


class Tokens(NamedTuple):
    """The n-grams of some sentences. Both arrays have a row for each token, and for each sentence's end.

    Attributes:
        contexts: Column k has the id of the k tokens before the token.
        grams: Column k has the id of those k tokens followed by the token itself.
    """

    contexts: np.ndarray
    grams: np.ndarray

    @classmethod
    def of(cls, sentence: Sequence[str], order: int = ORDER) -> "Tokens":
        """Return the n-grams of one sentence, which is padded with start marks and ends in an end mark."""
        padding = np.full(order - 1, hash_label("<start>"))
        token_hashes = np.concatenate([padding, hash_labels([*sentence, "<end>"])])
        newest_first = np.lib.stride_tricks.sliding_window_view(token_hashes, order)[:, ::-1]
        grams = (newest_first * POSITION_MULTIPLIERS[:order]).cumsum(axis=1)
        # An id is a sum over the tokens, so taking away the newest token's term leaves the id of its context.
        return cls(contexts=grams - grams[:, :1], grams=grams)

    @classmethod
    def join(cls, sentences: Sequence["Tokens"]) -> "Tokens":
        contexts = np.concatenate([sentence.contexts for sentence in sentences])
        grams = np.concatenate([sentence.grams for sentence in sentences])
        return cls(contexts, grams)


class NgramCounts(NamedTuple):
    """A Kneser-Ney model's counts for contexts of one length.

    Attributes:
        grams: The count of each n-gram. Below the highest order this is its continuation count: the number of
            distinct longer n-grams that end in it.
        context_totals: For each context, the sum of those counts over the n-grams that begin with it.
        distinct_followers: For each context, the number of distinct tokens that follow it.
    """

    grams: Vector
    context_totals: Vector
    distinct_followers: Vector


def kneser_ney_probabilities(model: Sequence[NgramCounts], text: Tokens, vocabulary_size: int) -> np.ndarray:
    """Return the probability of each token of `text` under an interpolated Kneser-Ney model from `count_ngrams`."""
    # Start from the uniform distribution, and refine it with ever longer contexts.
    result = np.full(len(text.grams), 1 / vocabulary_size)
    active = np.arange(len(result))
    for context_length, counts in enumerate(model):
        totals = look_up(counts.context_totals, text.contexts[active, context_length])
        # If training never had a token's context, it had no longer one either, so that token's probability is final.
        is_seen = totals > 0
        active = active[is_seen]
        discounted_counts = np.maximum(look_up(counts.grams, text.grams[active, context_length]) - DISCOUNT, 0)
        freed_counts = DISCOUNT * look_up(counts.distinct_followers, text.contexts[active, context_length])
        result[active] = (discounted_counts + freed_counts * result[active]) / totals[is_seen]
    return result


def count_ngrams(training: Tokens) -> list[NgramCounts]:
    """Return the counts for each length of context, starting with the empty context."""
    longest_first = []
    rows = np.arange(len(training.grams))
    for context_length in reversed(range(training.grams.shape[1])):
        grams = training.grams[rows, context_length]
        distinct_grams, first_indices, counts = np.unique(grams, return_index=True, return_counts=True)
        context_totals = count_ids(training.contexts[rows, context_length])
        # Keeping one row for each distinct n-gram makes the next, shorter length get continuation counts.
        rows = rows[first_indices]
        distinct_followers = count_ids(training.contexts[rows, context_length])
        longest_first.append(NgramCounts(Vector(distinct_grams, counts), context_totals, distinct_followers))
    return longest_first[::-1]


class LambdaG:
    """A model of the known texts' grammar, and several of the references', which are other people's texts.

    Each of the latter is trained on a random sample of as many sentences as the known texts have. All the texts must
    be parsed.
    """

    def __init__(self, known: Sequence[Document], references: Sequence[Document]) -> None:
        known_sentences = _tokens_by_sentence(known)
        self.known_model = count_ngrams(Tokens.join(known_sentences))
        reference_sentences = _tokens_by_sentence(references)
        sample_size = min(len(known_sentences), len(reference_sentences))
        generator = np.random.default_rng(seed_of([text.text for text in known]))
        self.reference_models = []
        for _ in range(REFERENCE_MODELS):
            sample = generator.choice(len(reference_sentences), sample_size, replace=False)
            self.reference_models.append(count_ngrams(Tokens.join([reference_sentences[index] for index in sample])))

    def token_log_ratios(self, unknown: Document) -> np.ndarray:
        """Return each token's log probability under the known texts' model, less its mean under the others."""
        tokens = Tokens.join(_tokens_by_sentence([unknown]))
        # One more entry stands for every token that is in neither the known texts nor the unknown one.
        vocabulary_size = len(np.union1d(tokens.grams[:, 0], self.known_model[0].grams.ids)) + 1
        under_known, *under_references = (
            np.log(kneser_ney_probabilities(model, tokens, vocabulary_size))
            for model in (self.known_model, *self.reference_models)
        )
        return under_known - np.mean(under_references, axis=0)


def _tokens_by_sentence(documents: Sequence[Document]) -> list[Tokens]:
    """Return the n-grams of every masked sentence of the documents."""

    def tokens_of(document: Document) -> list[Tokens]:
        return document.once("lambdag", lambda: [Tokens.of(sentence) for sentence in _masked_sentences(document)])

    return [sentence for document in documents for sentence in tokens_of(document)]


def _masked_sentences(document: Document) -> list[list[str]]:
    """Return the sentences with content words replaced by their tags, which keeps the grammar and drops the topic."""
    masked = []
    for sentence in document.trees.sentences():
        masked.append([word.upos if word.upos in CONTENT_TAGS else lower_case(word.form) for word in sentence])
    return masked


@dataclass(frozen=True)
class GrammarBlock:
    """The patterns by which a LambdaG score is explained: each masked token, together with the two before it.

    There is one pattern for each value from `LambdaG.token_log_ratios`, in the same order. The class
    implements the protocol `Block`, through which a report finds a pattern in the text.
    """

    name: str = "grammar"

    def ids(self, document: Document) -> np.ndarray:
        """Return the id of every pattern in a text."""
        return hash_labels(occurrence.gram for occurrence in self._all_occurrences(document))

    def occurrences(self, document: Document, places: np.ndarray) -> list[Occurrence]:
        """Return the wording and the word positions of the patterns at some indices into `ids`."""
        all_occurrences = list(self._all_occurrences(document))
        return [all_occurrences[index] for index in places]

    def _all_occurrences(self, document: Document) -> Iterator[Occurrence]:
        for sentence, (start, end) in zip(_masked_sentences(document), document.trees.sentence_spans(), strict=True):
            tokens = [*sentence, "(end)"]
            for last in range(len(tokens)):
                first = max(0, last - _SHOWN_CONTEXT)
                # The end mark is no word of the text, so the positions stop at the sentence's end.
                word_positions = range(start + first, min(start + last + 1, end))
                yield Occurrence(" ".join(tokens[first : last + 1]), word_positions)


def token_reasons(unknown: Document, token_log_ratios: np.ndarray) -> Iterator[Reason]:
    """Return the patterns that contribute most to the mean of a text's log ratios from `LambdaG`."""
    block = GrammarBlock()
    by_occurrence = Vector(block.ids(unknown), token_log_ratios / len(token_log_ratios))
    # Summing merges the occurrences of each pattern.
    return strongest_reasons(block, sum_vectors([by_occurrence]))
