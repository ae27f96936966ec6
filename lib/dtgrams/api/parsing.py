"""Steps that `attribute`, `verify`, `crossval` and `explore` share: reading a background, and parsing texts.

A background shows a method what is usual in each language. It is other people's texts, or statistics of such texts.
"""

from collections.abc import Iterable, Sequence

from dtgrams.corpus.entries import Corpus, is_path
from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.reader import read_corpus
from dtgrams.document import Document
from dtgrams.encoder.documents import encode_documents
from dtgrams.encoder.models import EncoderFiles, find_encoder
from dtgrams.methods.background.reference import BackgroundStatistics, is_reference_file, read_reference
from dtgrams.methods.background.selection import Background
from dtgrams.progress import log
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents

_MAX_REFUSALS_IN_LOG = 10


class CorpusParser:
    """Parses documents, and remembers the parser models used, so that a result's note on its method can name them.

    Attributes:
        cache: A folder that keeps parses, and an encoder's states, for later calls.
        label: A description of the parser models used so far. It is empty if nothing was parsed.
    """

    def __init__(self, cache: str | None = None) -> None:
        self.cache = cache
        self.label = ""

    def parse(self, documents: Sequence[Document], models: str, encoder: str | None = None) -> list[Document]:
        """Return the documents with their dependency trees, and with the states of an encoder if one is named.

        `models` is a name such as `auto`, or a folder.
        """
        parsed = self._parse(documents, models)
        return self._encode(parsed, find_encoder(encoder)) if encoder else parsed

    def _encode(self, documents: Sequence[Document], encoder: EncoderFiles) -> list[Document]:
        return encode_documents(documents, encoder, self.cache)

    def _parse(self, documents: Sequence[Document], models: str) -> list[Document]:
        parsed = parse_documents(documents, models, self.cache)
        label = Models.named(models).label_for({str(text.language) for text in parsed})
        if documents and label not in self.label:
            self.label = f"{self.label} and {label}" if self.label else label
            log.info(f"parsed with {label}")
        return parsed


def read_background(background: Corpus | BackgroundStatistics | None, language: str | None = None) -> Background:
    """Return other people's texts with their languages, or the statistics in a file from `dtgrams export reference`.

    `language` is the language of all texts, if the user stated one.
    """
    if background is None:
        return []
    if isinstance(background, BackgroundStatistics):
        return background
    if is_path(background) and is_reference_file(str(background)):
        return read_reference(str(background))
    return assign_languages(read_corpus(background), language)


def warn_of_refusals(reasons: Iterable[str]) -> None:
    """Log why some texts will not be answered, before the long work starts."""
    for reason in list(dict.fromkeys(reasons))[:_MAX_REFUSALS_IN_LOG]:
        log.warning(f"will not be answered: {reason}")
