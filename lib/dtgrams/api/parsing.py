"""Steps that `attribute`, `verify`, `crossval` and `explore` share: reading a background, and parsing texts.

A background shows a method what is usual in each language. It is other people's texts, or statistics of such texts.
"""

from collections.abc import Iterable, Sequence

from dtgrams.corpus.entries import Corpus, is_path
from dtgrams.corpus.languages import assign_languages
from dtgrams.corpus.reader import read_corpus
from dtgrams.corpus.repeats import describe_text
from dtgrams.document import CONLLU_PARSER, Document
from dtgrams.encoder.documents import encode_documents
from dtgrams.encoder.models import EncoderFiles, find_encoder
from dtgrams.errors import InputError
from dtgrams.methods.background.reference import BackgroundStatistics, is_reference_file, read_reference
from dtgrams.methods.background.selection import Background
from dtgrams.progress import log
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents

_MAX_REFUSALS_IN_LOG = 10
_CONLLU_LABEL = "the parser that wrote the CoNLL-U files"


class CorpusParser:
    """Parses documents, and remembers the parser models used, so that a result's note on its method can name them.

    Attributes:
        cache: A folder that keeps parses, and an encoder's states, for later calls.
        label: A description of the parser models used so far. It is empty if nothing was parsed.
    """

    def __init__(self, cache: str | None = None) -> None:
        self.cache = cache
        self.label = ""
        # One text for each language that has been seen, and for whether its trees are from a CoNLL-U file.
        self._text_by_source: dict[tuple[str | None, bool], str] = {}

    def parse(self, documents: Sequence[Document], models: str, encoder: str | None = None) -> list[Document]:
        """Return the documents with their dependency trees, and with the states of an encoder if one is named.

        `models` is a name such as `auto`, or a folder.
        """
        self.check_one_parser(documents)
        parsed = self._parse(documents, models)
        return self._encode(parsed, find_encoder(encoder)) if encoder else parsed

    def check_one_parser(self, documents: Iterable[Document]) -> None:
        """Raise if, together with the earlier ones, some texts of a language bring their trees and others do not."""
        for document in documents:
            is_conllu = document.parser == CONLLU_PARSER
            self._text_by_source.setdefault((document.language, is_conllu), describe_text(document))
            if (document.language, not is_conllu) in self._text_by_source:
                with_trees, without = (self._text_by_source[document.language, source] for source in (True, False))
                raise InputError(
                    f"{with_trees} has another parser's trees, and {without} has not. Two parsers' habits would be "
                    "mistaken for style, so give all texts of a language as CoNLL-U from one parser, or none"
                )

    def _encode(self, documents: Sequence[Document], encoder: EncoderFiles) -> list[Document]:
        return encode_documents(documents, encoder, self.cache)

    def _parse(self, documents: Sequence[Document], models: str) -> list[Document]:
        parsed = parse_documents(documents, models, self.cache)
        labels = [_CONLLU_LABEL] if any(text.parser == CONLLU_PARSER for text in parsed) else []
        if languages := {str(text.language) for text in parsed if text.parser != CONLLU_PARSER}:
            labels.append(Models.named(models).label_for(languages))
        for label in labels:
            if label not in self.label:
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
