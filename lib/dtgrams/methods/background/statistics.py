"""What is usual in a language: for each style gram its spread, mean and deviation over other people's texts.

These are aggregates. A gram is a pattern of tags, marks and word classes, stored as a hash, so no text or name is kept.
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

# Fewer texts say too little about a language, and fewer authors' style would be taken for the language's.
MIN_TEXTS, MIN_AUTHORS = 20, 3
# Rooted frequencies depend on a text's length, so long texts are read in pieces of at least this one.
STYLE_SEGMENT_CHARS = 3_000
RAREST = 0.02
KEPT_PER_BLOCK = 800
SHIPPED_FILE = "compact_reference.json.gz"
_MOST_FILE_CHARS = 100_000_000
_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"dtgrams_reference"')


class BlockStatistics(msgspec.Struct, frozen=True):
    """By rising gram id: the share of texts that have the gram, and the mean and deviation of `rooted`."""

    grams: list[int]
    shares: list[float]
    means: list[float]
    deviations: list[float]

    def __post_init__(self) -> None:
        sizes = {len(self.grams), len(self.shares), len(self.means), len(self.deviations)}
        if len(sizes) > 1 or self.grams != sorted(set(self.grams)):
            raise ValueError("a block's lists do not fit together")

    def at(self, column: str, grams: np.ndarray) -> np.ndarray:
        """The `shares`, `means` or `deviations` of some grams, and 0 for those that are absent."""
        return look_up(Vector(np.array(self.grams, dtype=np.int64), np.array(getattr(self, column))), grams)

    def mean_share(self, gram: int) -> float:
        """Its mean relative frequency, which is the mean square of the rooted one."""
        return float(sum(self.at(column, np.array([gram]))[0] ** 2 for column in ("means", "deviations")))


class LanguageStatistics(msgspec.Struct, frozen=True):
    """`parser` is the fingerprint of the models that parsed the texts, if they all had the same."""

    parser: str | None
    texts: int
    blocks: dict[str, BlockStatistics]


class _File(msgspec.Struct):
    dtgrams_reference: int
    style: str
    languages: dict[str, LanguageStatistics]


@dataclass(frozen=True)
class BackgroundStatistics:
    """Statistics by language. `read_reference` gives one."""

    languages: Mapping[str, LanguageStatistics]

    def __deepcopy__(self, memo: object) -> "BackgroundStatistics":
        # It never changes, and scikit-learn deep-copies parameters for every fit.
        return self

    def covers(self, parsers: Mapping[str, str | None]) -> bool:
        """Whether it has these languages, parsed by these models: another parser's habits would pass for style."""
        return all(
            language in self.languages and parser is not None and self.languages[language].parser == parser
            for language, parser in parsers.items()
        )

    def to_json(self) -> bytes:
        return msgspec.json.encode(_File(1, style_fingerprint(), dict(self.languages)))


def has_enough_texts(texts: Sequence[Document]) -> bool:
    """Whether texts in one language can show what is usual in it. One without an author counts as another's."""
    return has_enough_authors([text.author or text.text for text in texts])


def has_enough_authors(authors: Sequence[str]) -> bool:
    """The same, given the author of each text."""
    return len(authors) >= MIN_TEXTS and len(set(authors)) >= MIN_AUTHORS


def statistics_of(texts: Sequence[Document]) -> LanguageStatistics:
    """Of parsed texts in one language."""
    texts, blocks = segment_texts(texts, STYLE_SEGMENT_CHARS)[0], {}
    for name in style_counts(texts[0]):
        spread = document_frequencies([style_counts(text)[name] for text in texts])
        kept = np.argsort(-spread.values, kind="stable")[:KEPT_PER_BLOCK]
        kept = np.sort(kept[spread.values[kept] >= RAREST * len(texts)])
        rows = root_frequencies(texts, name, spread.ids[kept])
        numbers = (spread.values[kept] / len(texts), rows.mean(axis=0), rows.std(axis=0))
        blocks[name] = BlockStatistics(spread.ids[kept].tolist(), *(each.round(5).tolist() for each in numbers))
    return LanguageStatistics(parser_of(texts), len(texts), blocks)


def parser_of(texts: Sequence[Document]) -> str | None:
    parsers = {text.parser for text in texts}
    return parsers.pop() if len(parsers) == 1 else None


def root_frequencies(documents: Sequence[Document], block: str, grams: np.ndarray) -> np.ndarray:
    """Square roots of relative frequencies, under which rare and common grams vary about equally."""
    vectors = [style_counts(document)[block] for document in documents]
    totals = np.array([max(1, vector.values.sum()) for vector in vectors])
    return np.sqrt(as_matrix(vectors, grams).toarray() / totals[:, None])


def is_reference_file(path: str) -> bool:
    """By its content, since it may have any name."""
    fs, inner = locate(path)
    if not fs.isfile(inner):
        return False
    with open_bytes(path) as file:
        return bool(_START.match(file.read(100)))


def read_reference(path: str) -> BackgroundStatistics:
    """The statistics that `dtgrams export reference` wrote.

    Args:
        path: The file.

    Example:
        AdaptedClassifier(background=read_reference("reference.json"))
    """
    return _decoded(read_text(str(path), _MOST_FILE_CHARS), str(path))


@cache
def shipped_statistics() -> BackgroundStatistics:
    """The statistics that come with the compact models. A test holds them to those models' weights."""
    content = gzip.decompress((files("dtgrams.methods.background") / SHIPPED_FILE).read_bytes()).decode()
    compact = Models.named("compact")
    return BackgroundStatistics(
        {
            language: msgspec.structs.replace(statistics, parser=compact.fingerprint(language))
            for language, statistics in _decoded(content, SHIPPED_FILE).languages.items()
        }
    )


def _decoded(content: str, name: str) -> BackgroundStatistics:
    try:
        found = msgspec.json.decode(content, type=_File)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name}: not a whole file of `dtgrams export reference` ({error})") from error
    if (found.dtgrams_reference, found.style) != (1, style_fingerprint()):
        raise InputError(f"{name}: another release of dtgrams wrote these statistics; export them again")
    return BackgroundStatistics(found.languages)
