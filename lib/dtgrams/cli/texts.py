"""The commands on one text, and what all commands without Spark share."""

import json
import logging
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dtgrams.corpus.cleaning import clean_text
from dtgrams.corpus.files import read_text, suffix_of
from dtgrams.corpus.language import language_code
from dtgrams.corpus.limits import MAX_TEXT_CHARS, check_text
from dtgrams.corpus.synthetic import write_dump
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.grams import Grams
from dtgrams.features.life import LIFE_NAMES, life
from dtgrams.features.names import expand_features, feature_named
from dtgrams.features.paths import graph_of
from dtgrams.features.synonyms import wordnet_synonyms
from dtgrams.output import text_output
from dtgrams.syntax.conllu import MAX_FILE_CHARS, read_conllu, sentence_texts
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents

log = logging.getLogger("dtgrams")


class Parsing:
    """Parses as the options say, and tells once which models it used."""

    def __init__(self, arguments: Namespace) -> None:
        self.models, self.cache = arguments.models, arguments.cache
        self.language = language_code(arguments.language) if arguments.language else None
        self.label = ""

    def __call__(self, documents: Sequence[Document]) -> list[Document]:
        parsed = parse_documents(documents, self.models, self.cache)
        if documents and not self.label:
            self.label = Models.named(self.models).label
            log.info(f"parsed with {self.label}")
        return parsed

    def in_language(self, documents: Sequence[Document]) -> list[Document]:
        return [replace(each, language=self.language or each.language) for each in documents]


def grams(arguments: Namespace) -> None:
    features = expand_features(name for names in arguments.feature for name in names.split(","))
    document = _document(arguments, any(feature_named(name).needs_parse for name in features))
    found = Grams(document)
    counts = {
        name: dict(zip(LIFE_NAMES, life(document.text).tolist(), strict=True))
        if name == "life"
        else found.named_counts(name)
        for name in features
    }
    print(json.dumps(counts, indent=1))


def graph(arguments: Namespace) -> None:
    from dtgrams.report.pages import graph_picture

    synonyms = wordnet_synonyms(arguments.wordnet) if arguments.wordnet else None
    picture = graph_picture(graph_of([_document(arguments, True).trees], arguments.feature_set, synonyms))
    with text_output(arguments.out) as file:
        file.write(picture)


def generate(arguments: Namespace) -> None:
    log.info(f"wrote {write_dump(Path(arguments.out)):,} synthetic comments to {arguments.out}")


def _document(arguments: Namespace, with_trees: bool) -> Document:
    path = arguments.file
    if suffix_of(path) in (".conllu", ".conll"):
        content = read_text(path, MAX_FILE_CHARS)
        parse = read_conllu(content, path)
        if not parse.words:
            raise InputError(f"{path}: the file has no sentences")
        return Document(" ".join(sentence_texts(content) or parse.words), parse=parse)
    text, parsing = clean_text(read_text(path, MAX_TEXT_CHARS)), Parsing(arguments)
    check_text(text, path)
    document = Document(text, parsing.language, id=path)
    return parsing([document])[0] if with_trees else document
