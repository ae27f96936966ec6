"""Reading and parsing texts, for the functions that run without Spark."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from dtgrams.corpus.files.formats import suffix_of
from dtgrams.corpus.files.limits import check_text
from dtgrams.corpus.files.opening import read_text
from dtgrams.corpus.files.prose import read_prose
from dtgrams.corpus.reader import UnusableText, read_corpus, read_unknown, sift, with_one_spelling
from dtgrams.corpus.tables.frames import as_frame, is_frame
from dtgrams.corpus.text.cleaning import as_documents, clean_document
from dtgrams.corpus.text.language import language_code
from dtgrams.corpus.text.names import author_name, name_key, spellings
from dtgrams.document import LABELS, Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.methods.background.selection import Background
from dtgrams.methods.background.statistics import BackgroundStatistics, is_reference_file, read_reference
from dtgrams.syntax.conllu import MAX_FILE_CHARS, read_conllu, sentence_texts
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents, with_languages

log = logging.getLogger("dtgrams")

# A path, a DataFrame with a table's columns, or a list of `Document`s.
Corpus = Any


def known_texts(corpus: Corpus) -> list[Document]:
    """Cleaned texts, each with its author."""
    if _is_read(corpus):
        return read_corpus(corpus, authors=True)
    if not all(isinstance(text, Document) and author_name(text.author) for text in corpus):
        raise InputError("each known text must be a Document with an author")
    return with_one_spelling(list(map(clean_document, corpus)))


def any_texts(corpus: Corpus) -> list[Document]:
    """Cleaned texts, with or without authors."""
    return read_corpus(corpus) if _is_read(corpus) else with_one_spelling(list(map(clean_document, _numbered(corpus))))


def unknown_texts(corpus: Corpus) -> tuple[list[Document], list[UnusableText]]:
    """The texts that can be used, and the others."""
    return read_unknown(corpus) if _is_read(corpus) else sift(_numbered(corpus))


def column_of(texts: Sequence[Document], name: str) -> list[str | None]:
    """Each text's value in a column that some have, or its work. Values that differ only in form get one spelling."""
    values = [text.label(name) for text in texts]
    if not any(values) and name != "work":
        present = {each for text in texts for each in (*LABELS, *text.columns) if text.label(each)}
        raise SettingsError(f"no text has a value for '{name}'; this corpus has {', '.join(sorted(present))}")
    chosen = spellings(values)
    return [chosen.get(name_key(value or "")) for value in values]


def read_table(path: str | PathLike[str]) -> Any:
    """A corpus as a DataFrame: `id`, `author`, `work` and any other columns that it has, and the cleaned `text`.

    Args:
        path: A folder of texts, one text, or a table's file.

    Example:
        novels = read_table("novels")
        explore(novels[novels.author != "Sterne"])
    """
    return as_frame(read_corpus(path))


def _numbered(corpus: Corpus) -> list[Document]:
    """Plain strings get ids, as a table's rows do."""
    given: Any = corpus if isinstance(corpus, Document) else list(corpus)
    pairs = enumerate(zip(as_documents(given), given, strict=True), start=1)
    return [text if text is each else replace(text, id=str(number)) for number, (text, each) in pairs]


def _is_read(corpus: Corpus) -> bool:
    return isinstance(corpus, str | PathLike) or is_frame(corpus)


class Parsing:
    """A callable that parses documents. It logs which models it used, and keeps that as `label`.

    Args:
        models: `auto`, `compact`, `official`, or a folder in Stanza's layout.
        language: The language that `in_language` gives to all texts. By default each one's is detected.
        cache: A folder that keeps parses for later calls.

    Example:
        parsing = Parsing("compact", language="en")
        parsed = parsing(parsing.in_language(read_corpus("texts")))
    """

    def __init__(self, models: str = "auto", language: str | None = None, cache: str | None = None) -> None:
        self.models, self.cache = models, cache
        self.language = language_code(language) if language else None
        self.label = ""

    def __call__(self, documents: Sequence[Document]) -> list[Document]:
        return self.using(documents, self.models)

    def using(self, documents: Sequence[Document], models: str) -> list[Document]:
        parsed = parse_documents(documents, models, self.cache)
        label = Models.named(models).label_for({str(text.language) for text in parsed})
        if documents and label not in self.label:
            self.label = f"{self.label} and {label}" if self.label else label
            log.info(f"parsed with {label}")
        return parsed

    def read_background(self, given: Corpus | BackgroundStatistics | None) -> Background:
        """Other people's texts with their languages, or the statistics in a file from `export reference`."""
        if isinstance(given, str | PathLike) and is_reference_file(str(given)):
            return read_reference(str(given))
        if isinstance(given, BackgroundStatistics):
            return given
        return with_languages(self.in_language([] if given is None else any_texts(given)))

    def in_language(self, documents: Sequence[Document]) -> list[Document]:
        """The documents, marked as being in `language` if one was given."""
        return [replace(each, language=self.language) if self.language else each for each in documents]


def read_document(
    path: str, *, trees: bool = True, models: str = "auto", language: str | None = None, cache: str | None = None
) -> Document:
    """One document, from a file with one text, or from CoNLL-U.

    Args:
        path: The file. One that ends in `.conllu` or `.conll` brings its own trees.
        trees: Whether to parse a text file.
        models, language, cache: How to parse it; see `Parsing`.

    Example:
        read_document("letter.txt", models="compact").trees.upos
    """
    if suffix_of(path) in (".conllu", ".conll"):
        content = read_text(path, MAX_FILE_CHARS)
        parse = read_conllu(content, path)
        if not parse.words:
            raise InputError(f"{path}: the file has no sentences")
        return Document(" ".join(sentence_texts(content) or parse.words), parse=parse)
    text, parsing = read_prose(path), Parsing(models, language, cache)
    check_text(text, path)
    document = Document(text, parsing.language, id=path)
    return parsing([document])[0] if trees else document
