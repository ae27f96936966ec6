"""Turn a method's reasons for an answer into patterns that a reader can check against the texts.

A gram is a short run of characters, words or tags that a method counts, and a block is one kind of gram. A reason is
only a gram's numeric id and its weight in the answer. A pattern adds the gram's text, how often each candidate author
uses it, and a quotation. The unknown text is the one whose author is in question. `writers` are the candidate authors,
and the known texts are theirs.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dtgrams.corpus.text.words import WORD
from dtgrams.document import Document
from dtgrams.features.blocks import Block, FeatureBlock, SurfaceBlock
from dtgrams.features.segments import evenly_spaced, word_count
from dtgrams.features.vectors.ids import Vector, count_ids, look_up, sum_vectors
from dtgrams.methods.reasons import Reason, TextReasons, by_weight
from dtgrams.report.grams.examples import Example, example_of
from dtgrams.report.grams.fragments import is_fragment, whole_words
from dtgrams.report.grams.merging import join_fragments, merge_equal_patterns, without_overlaps
from dtgrams.report.grams.pattern import Pattern

# The two sides are for the answer and against it. More reasons are examined than shown, since some repeat others.
_MAX_PATTERNS_PER_SIDE = 6
_MAX_EXAMINED_PER_SIDE = 36
# A gram's example is chosen from up to this many of its occurrences in a text.
_MAX_OCCURRENCES = 12
# A character n-gram is shown with up to this many of the words that it is found in.
_MAX_WHOLE_WORDS = 4
_WORDS = FeatureBlock("words")


class _QuotedGram(NamedTuple):
    text: str
    example: Example | None
    found_in: Sequence[str]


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
            separate = list(self._patterns_for(_strongest_reasons(text_reasons.reasons), text_reasons, writers))
            # The patterns for whole words have no weight until fragments are joined to them.
            words = self._patterns_for(_reasons_for_words(separate), text_reasons, writers)
            patterns += join_fragments(separate, list(words))
        patterns = merge_equal_patterns(patterns)
        in_favour = without_overlaps([pattern for pattern in patterns if pattern.weight > 0])
        against = without_overlaps([pattern for pattern in patterns if pattern.weight <= 0])
        return in_favour[:_MAX_PATTERNS_PER_SIDE] + against[:_MAX_PATTERNS_PER_SIDE]

    def _patterns_for(
        self, chosen: Iterable[Reason], text_reasons: TextReasons, writers: Sequence[str]
    ) -> Iterator[Pattern]:
        """Yield a pattern for each of some reasons about one unknown text."""
        unknown = text_reasons.text
        texts_by_writer = {}
        for writer in writers:
            texts_by_writer[writer] = tuple(text for text in text_reasons.known if text.author == writer)
        # The unknown text comes first, so a candidate is quoted only for a gram that the unknown text lacks.
        all_texts = [unknown]
        for texts in texts_by_writer.values():
            all_texts += texts

        reasons_by_block = defaultdict(list)
        for reason in chosen:
            reasons_by_block[reason.block].append(reason)

        for block, reasons in reasons_by_block.items():
            unmasked_words = _unmasked_words(block)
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
                    found_in=quoted_grams[reason.gram].found_in,
                    unmasked_words=unmasked_words,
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


def _strongest_reasons(reasons: Iterable[Reason]) -> list[Reason]:
    """Return the reasons with the highest weights and those with the lowest."""
    highest_first = by_weight(reasons)
    the_rest = highest_first[_MAX_EXAMINED_PER_SIDE:]
    return highest_first[:_MAX_EXAMINED_PER_SIDE] + the_rest[-_MAX_EXAMINED_PER_SIDE:]


def _unmasked_words(block: Block) -> list[str]:
    return sorted(block.common) if isinstance(block, SurfaceBlock) and block.name == "masked text" else []


def _reasons_for_words(patterns: Iterable[Pattern]) -> list[Reason]:
    """Return a reason of no weight for each word that is the commonest among those that a fragment is found in."""
    words = {(pattern.found_in[0], pattern.language) for pattern in patterns if pattern.found_in}
    reasons = []
    for word, language in sorted(words):
        if WORD.fullmatch(word):
            reasons += [Reason(_WORDS, int(gram), 0.0) for gram in _WORDS.ids(Document(word, language))]
    return reasons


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
        gram = gram_occurrences[0].gram
        is_part_of_word = is_fragment(block.name) and any(character.isalpha() for character in gram)
        found_in = whole_words(text, gram_occurrences)[:_MAX_WHOLE_WORDS] if is_part_of_word else []
        quoted_grams[gram_id] = _QuotedGram(gram, example_of(text, gram_occurrences), found_in)
    return quoted_grams
