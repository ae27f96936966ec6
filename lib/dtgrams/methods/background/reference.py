"""References: the statistics of several languages, as they are shipped with dtgrams or exported from a lake.

A reference says what is usual in each language, and how one author's texts vary. It is made of aggregates, and grams
are stored as hashes, so it contains no text and no names. A reference file holds it as JSON.
"""

import gzip
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import msgspec

from dtgrams.corpus.files.locations import locate
from dtgrams.corpus.files.opening import open_bytes, read_text
from dtgrams.errors import InputError
from dtgrams.features.style.counts import style_fingerprint
from dtgrams.methods.background.encoder_statistics import EncoderStatistics
from dtgrams.methods.background.statistics import LanguageStatistics
from dtgrams.methods.background.variation import Variation
from dtgrams.syntax.models import Models

SHIPPED_FILE = "compact_reference.json.gz"
SHIPPED_ENCODER_FILE = "default_encoder.msgpack"

_FILE_FORMAT = 1
_MAX_FILE_CHARS = 100_000_000
# A reference file starts with this key, perhaps after a byte order mark.
_FILE_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"dtgrams_reference"')


class _ReferenceFile(msgspec.Struct, omit_defaults=True):
    """The content of a reference file.

    Attributes:
        dtgrams_reference: The version of the file format.
        style: The fingerprint of the definitions of the style grams, which change between releases.
        languages: The statistics, by language code.
        variation: How one author's texts vary, if that is known.
        encoder: The statistics of an encoder's states, if the texts had any.
    """

    dtgrams_reference: int
    style: str
    languages: dict[str, LanguageStatistics]
    variation: Variation | None = None
    encoder: EncoderStatistics | None = None


@dataclass(frozen=True)
class BackgroundStatistics:
    """A reference. `read_reference` returns this.

    Attributes:
        languages: What is usual in each language, by language code.
        variation: How one author's texts vary, if that is known. It holds for all languages.
        encoder: The same for the states of an encoder, if the texts had any.
    """

    languages: Mapping[str, LanguageStatistics]
    variation: Variation | None = None
    encoder: EncoderStatistics | None = None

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
        return msgspec.json.encode(
            _ReferenceFile(_FILE_FORMAT, style_fingerprint(), dict(self.languages), self.variation, self.encoder)
        )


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
        >>> from dtgrams.methods.background.reference import shipped_statistics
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
    return BackgroundStatistics(languages, stored.variation)


@cache
def shipped_encoder_statistics() -> EncoderStatistics:
    """Return the statistics of the default encoder that come with dtgrams."""
    content = (files("dtgrams.methods.background") / SHIPPED_ENCODER_FILE).read_bytes()
    return msgspec.msgpack.decode(content, type=EncoderStatistics)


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
    return BackgroundStatistics(stored.languages, stored.variation, stored.encoder)
