"""Statistics of what is usual in a language, computed from a background: texts by people who are not candidates.

A style gram is a pattern of tags, punctuation marks or word classes that occurs in many languages, and a block is one
kind of style gram. For each common gram, the statistics hold the share of texts that have it, and the mean and standard
deviation of its root frequency, which is the square root of its relative frequency.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from dtgrams.document import Document
from dtgrams.features.segments import number_keys, segment_texts, work_of
from dtgrams.features.style.counts import style_counts
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies, look_up

# Fewer texts say too little about a language.
MIN_TEXTS = 20
# With fewer authors, their style would be mistaken for the language's.
MIN_AUTHORS = 3
# Root frequencies depend on a text's length, so long texts are read in segments of at least this many characters.
STYLE_SEGMENT_CHARS = 3_000
# A block keeps only the grams that are in at least this share of the texts, and of those only the most widespread.
MIN_SHARE_OF_TEXTS = 0.02
MAX_STORED_GRAMS_PER_BLOCK = 800

_STORED_DECIMALS = 5


class BlockStatistics(msgspec.Struct, frozen=True):
    """The statistics of one block in one language, as four lists with an entry for each gram.

    Attributes:
        grams: The grams' ids, in ascending order.
        shares: The share of texts that have each gram.
        means: The mean of each gram's root frequency.
        deviations: The standard deviation of each gram's root frequency.
    """

    grams: list[int]
    shares: list[float]
    means: list[float]
    deviations: list[float]

    def __post_init__(self) -> None:
        lengths = {len(self.grams), len(self.shares), len(self.means), len(self.deviations)}
        if len(lengths) > 1 or self.grams != sorted(set(self.grams)):
            raise ValueError("a block's lists differ in length, or its grams are not in ascending order")

    def values_of(self, column: str, grams: np.ndarray) -> np.ndarray:
        """Return the `shares`, `means` or `deviations` of some grams, with 0 for a gram that the block lacks."""
        stored = Vector(np.array(self.grams, dtype=np.int64), np.array(getattr(self, column)))
        return look_up(stored, grams)

    def mean_frequency(self, gram: int) -> float:
        """Return a gram's mean relative frequency, which is the mean square of its root frequency."""
        grams = np.array([gram])
        mean = self.values_of("means", grams)[0]
        deviation = self.values_of("deviations", grams)[0]
        return float(mean**2 + deviation**2)


class LanguageStatistics(msgspec.Struct, frozen=True):
    """The statistics of one language.

    Attributes:
        parser: The fingerprint (a hash) of the models that parsed the texts, or None if the texts had different ones.
        texts: The number of texts, where each segment of a long text counts as one.
        blocks: The statistics of each block, by its name.
        authors: The number of people who wrote the texts. The default is for reference files that do not say.
    """

    parser: str | None
    texts: int
    blocks: dict[str, BlockStatistics]
    authors: int = 20


def has_enough_texts(texts: Sequence[Document]) -> bool:
    """Return whether texts in one language are numerous and varied enough to show what is usual in it.

    Each text without an author is taken to be by a different person.
    """
    return has_enough_authors([text.author or text.text for text in texts])


def has_enough_authors(authors: Sequence[str]) -> bool:
    """Return whether there are enough texts, by enough people, for statistics. `authors` has each text's author."""
    return len(authors) >= MIN_TEXTS and len(set(authors)) >= MIN_AUTHORS


def statistics_of(texts: Sequence[Document]) -> LanguageStatistics:
    """Compute the statistics of parsed texts that are all in one language."""
    segments, _ = segment_texts(texts, STYLE_SEGMENT_CHARS)
    blocks = {block: _block_statistics(segments, block) for block in style_counts(segments[0])}
    return LanguageStatistics(parser_of(segments), len(segments), blocks, count_authors(texts))


def author_labels(texts: Sequence[Document]) -> np.ndarray:
    """Number the texts' authors from 0. Each work without an author, such as an anonymous novel, counts as one."""
    return number_keys([text.author or work_of(text) for text in texts])


def count_authors(texts: Sequence[Document]) -> int:
    return len(set(author_labels(texts)))


def mix_statistics(first: LanguageStatistics, second: LanguageStatistics, share: float) -> LanguageStatistics:
    """Return the weighted mean of two sets of statistics for one language and parser. `first` weighs `share`."""
    blocks = {}
    for name, block in first.blocks.items():
        other = second.blocks[name]
        grams = np.array(sorted({*block.grams, *other.grams}), dtype=np.int64)
        columns = [
            share * block.values_of(column, grams) + (1 - share) * other.values_of(column, grams)
            for column in ("shares", "means", "deviations")
        ]
        blocks[name] = BlockStatistics(grams.tolist(), *(values.tolist() for values in columns))
    return LanguageStatistics(first.parser, first.texts + second.texts, blocks, first.authors + second.authors)


def _block_statistics(segments: Sequence[Document], block: str) -> BlockStatistics:
    texts_per_gram = document_frequencies([style_counts(segment)[block] for segment in segments])
    most_widespread = np.argsort(-texts_per_gram.values, kind="stable")[:MAX_STORED_GRAMS_PER_BLOCK]
    is_common = texts_per_gram.values[most_widespread] >= MIN_SHARE_OF_TEXTS * len(segments)
    kept = np.sort(most_widespread[is_common])
    grams = texts_per_gram.ids[kept]
    shares = texts_per_gram.values[kept] / len(segments)
    rows = root_frequencies(segments, block, grams)
    return rounded_block(grams, shares, rows.mean(axis=0), rows.std(axis=0))


def rounded_block(grams: np.ndarray, shares: np.ndarray, means: np.ndarray, deviations: np.ndarray) -> BlockStatistics:
    """Return a block's statistics with no more decimals than are worth storing."""
    columns = [values.round(_STORED_DECIMALS).tolist() for values in (shares, means, deviations)]
    return BlockStatistics(grams.tolist(), *columns)


def parser_of(texts: Sequence[Document]) -> str | None:
    """Return the fingerprint of the models that parsed the texts, or None if the texts had different ones."""
    parsers = {text.parser for text in texts}
    return parsers.pop() if len(parsers) == 1 else None


def root_frequencies(documents: Sequence[Document], block: str, grams: np.ndarray) -> np.ndarray:
    """Return the square roots of relative frequencies, with a row for each document and a column for each gram.

    The square root stabilises the variance, so that rare and common grams vary about equally.
    """
    counts = [style_counts(document)[block] for document in documents]
    totals = np.array([max(1, vector.values.sum()) for vector in counts])
    return np.sqrt(as_matrix(counts, grams).toarray() / totals[:, None])
