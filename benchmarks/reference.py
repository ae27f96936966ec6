"""Rebuild the language statistics that are shipped with dtgrams.

They say how often each style feature usually occurs in each language, and serve attribution across languages when the
user gives no background texts. lib/dtgrams/methods/background/REFERENCE.md credits the sources.
"""

import gzip
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import msgspec
import numpy as np

from benchmarks.common import add_data_options, read_and_parse
from dtgrams.corpus.files.opening import read_text
from dtgrams.document import Document
from dtgrams.methods.background.selection import group_by_language
from dtgrams.methods.background.statistics import SHIPPED_FILE, BackgroundStatistics, LanguageStatistics, statistics_of
from dtgrams.syntax.conllu import MAX_FILE_CHARS, sentence_texts
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents

PASSAGE_CHARS = 3_500
PARAGRAPH_SENTENCES = 4


def read_books(arguments: Namespace) -> list[Document]:
    """Return every parsed passage of the books once, although some English ones are in several files."""
    passages_by_id = {}
    for path in sorted(arguments.data.glob("books/*.jsonl")):
        for passage in read_and_parse(path, arguments):
            passages_by_id[passage.id] = passage
    return list(passages_by_id.values())


def read_treebank(arguments: Namespace, language: str) -> list[Document]:
    """Return a treebank's text as passages. It is parsed afresh, so that the trees have the parser's errors."""
    sentences: list[str] = []
    for path in sorted(arguments.data.glob(f"treebanks/{language}/*.conllu.gz")):
        sentences += sentence_texts(read_text(str(path), MAX_FILE_CHARS))
    passages = [Document(text, language) for text in _join_into_passages(sentences)]
    return parse_documents(passages, "compact", arguments.cache)


def estimate_book_statistics(
    news: LanguageStatistics, related_news: LanguageStatistics, related_books: LanguageStatistics
) -> LanguageStatistics:
    """Estimate the statistics of books in a language for which there is only news text.

    Each feature's mean is moved by as much as it differs between the books and the news of a related language.
    """
    blocks = {}
    for name, block in news.blocks.items():
        grams = np.array(block.grams, dtype=np.int64)
        book_means = related_books.blocks[name].values_of("means", grams)
        news_means = related_news.blocks[name].values_of("means", grams)
        means = block.means + book_means - news_means
        blocks[name] = msgspec.structs.replace(block, means=means.clip(0).round(5).tolist())
    return msgspec.structs.replace(news, blocks=blocks)


def _join_into_passages(sentences: list[str]) -> Iterator[str]:
    """Join sentences into paragraphs, and those into passages of about the length of the books' passages."""
    passage = ""
    for start in range(0, len(sentences), PARAGRAPH_SENTENCES):
        passage += " ".join(sentences[start : start + PARAGRAPH_SENTENCES]) + "\n\n"
        if len(passage) >= PASSAGE_CHARS:
            yield passage.strip()
            passage = ""


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_data_options(parser)
    parser.set_defaults(models="compact")
    arguments = parser.parse_args()

    books_by_language = group_by_language(read_books(arguments))
    by_language = {language: statistics_of(passages) for language, passages in books_by_language.items()}
    # The corpus has no Portuguese books.
    portuguese_news = statistics_of(read_treebank(arguments, "pt"))
    spanish_news = statistics_of(read_treebank(arguments, "es"))
    by_language["pt"] = estimate_book_statistics(portuguese_news, spanish_news, by_language["es"])

    # Statistics hold only for the parser that made them, so each language records the hash of its model's weights.
    compact = Models.named("compact")
    for language, statistics in by_language.items():
        by_language[language] = msgspec.structs.replace(statistics, parser=compact.weights(language))
    shipped_file = Path(str(files("dtgrams.methods.background") / SHIPPED_FILE))
    shipped_file.write_bytes(gzip.compress(BackgroundStatistics(by_language).to_json(), mtime=0))
    print({language: statistics.texts for language, statistics in by_language.items()})


if __name__ == "__main__":
    main()
