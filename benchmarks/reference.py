"""Rebuilds the shipped language statistics. methods/background/REFERENCE.md credits the sources."""

import gzip
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.common import add_data_options, parsed_corpus
from dtgrams.corpus.files.opening import read_text
from dtgrams.document import Document
from dtgrams.methods.background.selection import group_by_language
from dtgrams.methods.background.statistics import SHIPPED_FILE, BackgroundStatistics, LanguageStatistics, statistics_of
from dtgrams.syntax.conllu import MAX_FILE_CHARS, sentence_texts
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents

PASSAGE_CHARS = 3_500
PARAGRAPH_SENTENCES = 4


def books(arguments: Namespace) -> list[Document]:
    """Some English passages are in several files."""
    texts = (text for path in sorted(arguments.data.glob("books/*.jsonl")) for text in parsed_corpus(path, arguments))
    return list({text.id: text for text in texts}.values())


def treebank(arguments: Namespace, language: str) -> list[Document]:
    """A treebank's sentences as passages, parsed again, since the statistics must have the parser's own habits."""
    paths = sorted(arguments.data.glob(f"treebanks/{language}/*.conllu.gz"))
    sentences = [each for path in paths for each in sentence_texts(read_text(str(path), MAX_FILE_CHARS))]
    return parse_documents([Document(text, language) for text in _passages(sentences)], "compact", arguments.cache)


def as_books(news: LanguageStatistics, like: LanguageStatistics, books: LanguageStatistics) -> LanguageStatistics:
    """A language that has no books: its means, moved by as much as a related language's books differ from its news."""
    blocks = {}
    for name, block in news.blocks.items():
        grams = np.array(block.grams, dtype=np.int64)
        means = block.means + books.blocks[name].values_of("means", grams) - like.blocks[name].values_of("means", grams)
        blocks[name] = msgspec.structs.replace(block, means=means.clip(0).round(5).tolist())
    return msgspec.structs.replace(news, blocks=blocks)


def _passages(sentences: list[str]) -> Iterator[str]:
    passage = ""
    for start in range(0, len(sentences), PARAGRAPH_SENTENCES):
        passage += " ".join(sentences[start : start + PARAGRAPH_SENTENCES]) + "\n\n"
        if len(passage) >= PASSAGE_CHARS:
            yield passage.strip()
            passage = ""


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_data_options(parser)
    arguments = parser.parse_args()
    arguments.models = "compact"
    statistics = {language: statistics_of(texts) for language, texts in group_by_language(books(arguments)).items()}
    portuguese, spanish = (statistics_of(treebank(arguments, language)) for language in ("pt", "es"))
    statistics["pt"] = as_books(portuguese, spanish, statistics["es"])
    compact = Models.named("compact")
    marked = {code: msgspec.structs.replace(each, parser=compact.weights(code)) for code, each in statistics.items()}
    Path(str(files("dtgrams.methods.background") / SHIPPED_FILE)).write_bytes(
        gzip.compress(BackgroundStatistics(marked).to_json(), mtime=0)
    )
    print({language: each.texts for language, each in statistics.items()})


if __name__ == "__main__":
    main()
