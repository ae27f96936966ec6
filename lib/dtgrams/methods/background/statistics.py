"""Statistics of what is usual in a language, computed from a background: texts by people who are not candidates.

A style gram is a pattern of tags, punctuation marks or word classes that occurs in many languages, and a block is one
kind of style gram. For each common gram, the statistics hold the share of texts that have it, and the mean and standard
deviation of its root frequency, which is the square root of its relative frequency.

The statistics are aggregates, and grams are stored as hashes, so they contain no text and no names. A reference file,
which `dtgrams export reference` writes, holds them as JSON.
"""

import gzip
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import msgspec
import numpy as np

from dtgrams.corpus.files.locations import locate
from dtgrams.corpus.files.opening import open_bytes, read_text
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.segments import segment_texts
from dtgrams.features.style.counts import style_counts, style_fingerprint
from dtgrams.features.vectors.ids import Vector, as_matrix, document_frequencies, look_up
from dtgrams.syntax.models import Models

# Fewer texts say too little about a language.
MIN_TEXTS = 20
# With fewer authors, their style would be mistaken for the language's.
MIN_AUTHORS = 3
# Root frequencies depend on a text's length, so long texts are read in segments of at least this many characters.
STYLE_SEGMENT_CHARS = 3_000
# A block keeps only the grams that are in at least this share of the texts, and of those only the most widespread.
MIN_SHARE_OF_TEXTS = 0.02
MAX_STORED_GRAMS_PER_BLOCK = 800
SHIPPED_FILE = "compact_reference.json.gz"

_STORED_DECIMALS = 5
_FILE_FORMAT = 1
_MAX_FILE_CHARS = 100_000_000
# A reference file starts with this key, perhaps after a byte order mark.
_FILE_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"dtgrams_reference"')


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
    """

    parser: str | None
    texts: int
    blocks: dict[str, BlockStatistics]


class _ReferenceFile(msgspec.Struct):
    """The content of a reference file.

    Attributes:
        dtgrams_reference: The version of the file format.
        style: The fingerprint of the definitions of the style grams, which change between releases.
        languages: The statistics, by language code.
    """

    dtgrams_reference: int
    style: str
    languages: dict[str, LanguageStatistics]


@dataclass(frozen=True)
class BackgroundStatistics:
    """The statistics of several languages, by language code. `read_reference` returns this."""

    languages: Mapping[str, LanguageStatistics]

    def __deepcopy__(self, memo: object) -> "BackgroundStatistics":
        # The statistics never change, and scikit-learn deep-copies an estimator's parameters for every fit.
        return self

    def covers(self, parsers: Mapping[str, str | None]) -> bool:
        """Return whether there are statistics for each language in `parsers`, made with that parser fingerprint.

        Statistics from another parser are of no use, because its habits would be mistaken for style.
        """
        return all(
            language in self.languages and parser is not None and self.languages[language].parser == parser
            for language, parser in parsers.items()
        )

    def to_json(self) -> bytes:
        """Return the content of a reference file with these statistics."""
        return msgspec.json.encode(_ReferenceFile(_FILE_FORMAT, style_fingerprint(), dict(self.languages)))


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
    return LanguageStatistics(parser_of(segments), len(segments), blocks)


def _block_statistics(segments: Sequence[Document], block: str) -> BlockStatistics:
    texts_per_gram = document_frequencies([style_counts(segment)[block] for segment in segments])
    most_widespread = np.argsort(-texts_per_gram.values, kind="stable")[:MAX_STORED_GRAMS_PER_BLOCK]
    is_common = texts_per_gram.values[most_widespread] >= MIN_SHARE_OF_TEXTS * len(segments)
    kept = np.sort(most_widespread[is_common])
    grams = texts_per_gram.ids[kept]
    shares = texts_per_gram.values[kept] / len(segments)
    rows = root_frequencies(segments, block, grams)
    return BlockStatistics(
        grams=grams.tolist(),
        shares=shares.round(_STORED_DECIMALS).tolist(),
        means=rows.mean(axis=0).round(_STORED_DECIMALS).tolist(),
        deviations=rows.std(axis=0).round(_STORED_DECIMALS).tolist(),
    )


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


def is_reference_file(path: str) -> bool:
    """Return whether a path is a reference file. This goes by the first bytes, since the file may have any name."""
    file_system, inner_path = locate(path)
    if not file_system.isfile(inner_path):
        return False
    with open_bytes(path) as file:
        return bool(_FILE_START.match(file.read(100)))


def read_reference(path: str) -> BackgroundStatistics:
    """Read background statistics from a file that `dtgrams export reference` wrote.

    The statistics say how frequent each pattern of style usually is in each language. They apply only to texts that
    were parsed with the same models as the texts that they were computed from.

    Args:
        path: The file.

    Returns:
        The statistics, for `AdaptedClassifier(background=...)` or `Verifier(statistics=...)`.

    Raises:
        DtgramsError: If the file is damaged, or was written by a release that counts other patterns.

    Examples:
        Here the statistics that come with dtgrams stand in for an export.

        >>> from pathlib import Path
        >>> from dtgrams.methods.background.statistics import shipped_statistics
        >>> _ = Path("reference.json").write_bytes(shipped_statistics().to_json())
        >>> reference = dtgrams.read_reference("reference.json")
        >>> sorted(reference.languages)
        ['de', 'en', 'es', 'fr', 'nl', 'pt']
        >>> classifier = dtgrams.AdaptedClassifier(background=reference)
    """
    return _decode_reference(read_text(str(path), _MAX_FILE_CHARS), str(path))


@cache
def shipped_statistics() -> BackgroundStatistics:
    """Return the statistics that come with dtgrams, which are for texts parsed by its own `compact` models.

    A fingerprint also changes with Stanza's version, so the stored ones are replaced with those models' present ones. A
    test checks that the statistics were made with the same weights.
    """
    compressed = (files("dtgrams.methods.background") / SHIPPED_FILE).read_bytes()
    stored = _decode_reference(gzip.decompress(compressed).decode(), SHIPPED_FILE)
    compact = Models.named("compact")
    languages = {
        language: msgspec.structs.replace(statistics, parser=compact.fingerprint(language))
        for language, statistics in stored.languages.items()
    }
    return BackgroundStatistics(languages)


def _decode_reference(content: str, file_name: str) -> BackgroundStatistics:
    """Return the statistics in a reference file's content. Raise if it is damaged or from an incompatible release."""
    try:
        stored = msgspec.json.decode(content, type=_ReferenceFile)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(
            f"{file_name}: not a whole file from `dtgrams export reference` ({error}); export it again"
        ) from error
    if stored.dtgrams_reference != _FILE_FORMAT or stored.style != style_fingerprint():
        raise InputError(f"{file_name}: another release of dtgrams wrote these statistics; export them again")
    return BackgroundStatistics(stored.languages)
