"""Turn a method's reasons for an answer into patterns that a reader can check against the texts.

A gram is a short run of characters, words or tags that a method counts, and a block is one kind of gram. A reason is
only a gram's numeric id and its weight in the answer. A pattern adds the gram's text, how often each candidate author
uses it, and a quotation. The unknown text is the one whose author is in question. `writers` are the candidate authors,
and the known texts are theirs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dtgrams.document import Document
from dtgrams.features.blocks import Block
from dtgrams.features.segments import evenly_spaced, word_count
from dtgrams.features.vectors.ids import Vector, count_ids, look_up, sum_vectors
from dtgrams.methods.reasons import Reason, TextReasons, by_weight
from dtgrams.report.grams.examples import Example, example_of
from dtgrams.report.grams.glosses import gloss

# The two sides are for the answer and against it. More reasons are examined than shown, since some repeat others.
_MAX_PATTERNS_PER_SIDE = 6
_MAX_EXAMINED_PER_SIDE = 18
# A gram's example is chosen from up to this many of its occurrences in a text.
_MAX_OCCURRENCES = 12
# The blocks of character n-grams. In `masked text`, the letters of rarer words are replaced by `*`. `char` stands for
# `char-3` and the like.
_CHARACTER_BLOCKS = ("characters", "masked text", "char")


@dataclass(frozen=True)
class Pattern:
    """One gram that weighs for an answer or against it. All rates are occurrences per 1,000 words.

    Attributes:
        block: The name of the kind of gram.
        gram: The gram's text.
        weight: The gram's contribution to the answer's score. It is negative if the gram speaks against the answer.
        language: The language of the unknown text.
        rate: The rate in the unknown text.
        writer_rates: The rate in each candidate's known texts.
        usual_rates: The rate in other people's texts, by language. It is empty unless the method knows it.
        example: A passage that shows the gram, unless the gram has no location in a text.
    """

    block: str
    gram: str
    weight: float
    language: str
    rate: float
    writer_rates: Mapping[str, float]
    usual_rates: Mapping[str, float]
    example: Example | None

    @property
    def gloss(self) -> str:
        """A description of the gram in English."""
        return gloss(self.block, self.gram)


class _QuotedGram(NamedTuple):
    text: str
    example: Example | None


class PatternFinder:
    """Finds the patterns behind answers. It caches the candidates' gram counts, so use one finder for all answers."""

    def __init__(self) -> None:
        self._cached_counts: dict[tuple[Block, tuple[Document, ...]], Vector] = {}

    def patterns(self, reasons: Sequence[TextReasons], writers: Sequence[str]) -> list[Pattern]:
        """Return the strongest patterns for an answer, followed by the strongest against it.

        Args:
            reasons: The method's reasons, for each unknown text that the answer is based on.
            writers: The candidates whose rates are shown, and whose known texts may be quoted.
        """
        patterns: list[Pattern] = []
        for text_reasons in reasons:
            patterns += self._patterns_for_text(text_reasons, writers)
        patterns = _strongest_first(patterns)
        in_favour = _without_repeats([pattern for pattern in patterns if pattern.weight > 0])
        against = _without_repeats([pattern for pattern in patterns if pattern.weight <= 0])
        return in_favour[:_MAX_PATTERNS_PER_SIDE] + against[:_MAX_PATTERNS_PER_SIDE]

    def _patterns_for_text(self, text_reasons: TextReasons, writers: Sequence[str]) -> Iterator[Pattern]:
        """Yield a pattern for each of the strongest reasons about one unknown text."""
        unknown = text_reasons.text
        texts_by_writer = {}
        for writer in writers:
            texts_by_writer[writer] = tuple(text for text in text_reasons.known if text.author == writer)
        # The unknown text comes first, so a candidate is quoted only for a gram that the unknown text lacks.
        all_texts = [unknown]
        for texts in texts_by_writer.values():
            all_texts += texts

        for block, reasons in _strongest_reasons_by_block(text_reasons.reasons).items():
            gram_ids = np.array([reason.gram for reason in reasons])
            writer_rates = {writer: self._rates(block, gram_ids, texts) for writer, texts in texts_by_writer.items()}
            quoted_grams = _quote_grams(block, gram_ids, all_texts)
            unknown_rates = self._rates(block, gram_ids, (unknown,))
            for index, reason in enumerate(reasons):
                # An id is a hash, so a gram that none of these texts contains cannot be named.
                if reason.gram not in quoted_grams:
                    continue
                yield Pattern(
                    block=block.name,
                    gram=quoted_grams[reason.gram].text,
                    weight=reason.weight,
                    language=str(unknown.language),
                    rate=unknown_rates[index],
                    writer_rates={writer: rates[index] for writer, rates in writer_rates.items()},
                    usual_rates=_usual_rates(reason, all_texts),
                    example=quoted_grams[reason.gram].example,
                )

    def _rates(self, block: Block, gram_ids: np.ndarray, texts: tuple[Document, ...]) -> list[float]:
        """Return how often each gram occurs per 1,000 words in the texts taken together."""
        counts = look_up(self._total_counts(block, texts), gram_ids)
        return (1_000 * counts / _total_words(texts)).tolist()

    def _total_counts(self, block: Block, texts: tuple[Document, ...]) -> Vector:
        """Return the counts of a block's grams, summed over the texts."""
        if len(texts) == 1:
            return _gram_counts(block, texts[0])
        if (block, texts) not in self._cached_counts:
            self._cached_counts[block, texts] = sum_vectors([_gram_counts(block, text) for text in texts])
        return self._cached_counts[block, texts]


def _strongest_reasons_by_block(reasons: Iterable[Reason]) -> dict[Block, list[Reason]]:
    """Return the reasons with the highest weights and those with the lowest, grouped by block."""
    highest_first = by_weight(reasons)
    highest = highest_first[:_MAX_EXAMINED_PER_SIDE]
    the_rest = highest_first[_MAX_EXAMINED_PER_SIDE:]
    lowest = the_rest[-_MAX_EXAMINED_PER_SIDE:]
    reasons_by_block = defaultdict(list)
    for reason in highest + lowest:
        reasons_by_block[reason.block].append(reason)
    return reasons_by_block


def _usual_rates(reason: Reason, texts: list[Document]) -> dict[str, float]:
    """Return how often other people use a reason's gram per 1,000 words, in each language that the texts are in.

    `reason.usual` has only the gram's share of all grams in its block. That share is multiplied by the number of the
    block's grams per 1,000 words, which is estimated from `texts`.
    """
    rates = {}
    for language, share in (reason.usual or {}).items():
        texts_in_language = [text for text in texts if text.language == language]
        if texts_in_language:
            gram_count = sum(len(reason.block.ids(text)) for text in texts_in_language)
            rates[language] = 1_000 * share * gram_count / _total_words(texts_in_language)
    return rates


def _total_words(texts: Iterable[Document]) -> int:
    """Return the number of words in the texts, but at least 1, so that it can be divided by."""
    return max(1, sum(word_count(text) for text in texts))


def _gram_counts(block: Block, text: Document) -> Vector:
    """Return the counts of a block's grams in one text. They are cached on the text."""
    return text.once(block, lambda: count_ids(block.ids(text)))


def _quote_grams(block: Block, gram_ids: np.ndarray, texts: list[Document]) -> dict[int, _QuotedGram]:
    """Return, by id, each gram's text and an example, both from the first of the texts that contains the gram."""
    quoted_grams: dict[int, _QuotedGram] = {}
    remaining_ids = gram_ids
    for text in texts:
        is_present = look_up(_gram_counts(block, text), remaining_ids) > 0
        if is_present.any():
            quoted_grams.update(_quote_from_text(block, remaining_ids[is_present], text))
        remaining_ids = remaining_ids[~is_present]
        if len(remaining_ids) == 0:
            break
    return quoted_grams


def _quote_from_text(block: Block, gram_ids: np.ndarray, text: Document) -> dict[int, _QuotedGram]:
    """Return, by id, the text and an example of each of some grams that all occur in one text."""
    all_ids = block.ids(text)
    indices_by_gram = []
    for gram_id in gram_ids:
        indices = np.flatnonzero(all_ids == gram_id)
        indices_by_gram.append(indices[evenly_spaced(len(indices), _MAX_OCCURRENCES)])
    # One call locates all the grams, because every call goes through the whole text.
    occurrences = iter(block.occurrences(text, np.concatenate(indices_by_gram)))

    quoted_grams = {}
    for gram_id, indices in zip(gram_ids.tolist(), indices_by_gram, strict=True):
        gram_occurrences = [next(occurrences) for _ in indices]
        quoted_grams[gram_id] = _QuotedGram(gram_occurrences[0].gram, example_of(text, gram_occurrences))
    return quoted_grams


def _without_repeats(patterns: list[Pattern]) -> list[Pattern]:
    """Drop each pattern that tells a reader nothing beyond a stronger one. The patterns must come strongest first.

    Of patterns with the same description, as when two blocks both count a word, only the strongest is kept. A weaker
    one adds its weight to it only if its block's name starts with `words`. A character n-gram is dropped if a stronger
    pattern contains it.
    """
    kept: dict[tuple[str, str], Pattern] = {}
    for pattern in patterns:
        key = (pattern.language, pattern.gloss)
        if key in kept:
            if pattern.block.startswith("words"):
                kept[key] = replace(kept[key], weight=kept[key].weight + pattern.weight)
            continue
        is_character_gram = pattern.block.split("-")[0] in _CHARACTER_BLOCKS
        if is_character_gram and any(_bare_text(pattern) in _bare_text(stronger) for stronger in kept.values()):
            continue
        kept[key] = pattern
    return _strongest_first(kept.values())


def _bare_text(pattern: Pattern) -> str:
    """Return a pattern's gram in lower case, without spaces or masked letters at its ends."""
    return pattern.gram.strip(" *").lower()


def _strongest_first(patterns: Iterable[Pattern]) -> list[Pattern]:
    return sorted(patterns, key=lambda pattern: -abs(pattern.weight))
