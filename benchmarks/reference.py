"""Rebuild the reference that is shipped with dtgrams: what is usual in each language, and how one author's texts vary.

It serves attribution across languages. lib/dtgrams/methods/background/REFERENCE.md describes and credits the sources.
"""

import gzip
from argparse import ArgumentParser, Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.common import add_data_options, print_table
from benchmarks.corpora import evenly_spaced_sample, group_by_author
from benchmarks.trials import corpora_in, kind_of, load
from dtgrams.corpus.files.opening import read_text
from dtgrams.corpus.text.names import name_key
from dtgrams.corpus.text.words import word_list
from dtgrams.document import Document
from dtgrams.features.style.counts import style_counts
from dtgrams.methods.background.learning import common_grams, learn_variation
from dtgrams.methods.background.reference import SHIPPED_FILE, BackgroundStatistics
from dtgrams.methods.background.statistics import (
    LanguageStatistics,
    count_authors,
    root_frequencies,
    rounded_block,
    statistics_of,
)
from dtgrams.methods.background.style_space import StyleSpace
from dtgrams.syntax.conllu import MAX_FILE_CHARS, sentence_texts
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import parse_documents

# These corpora in `authors/` have an open licence. `blogs-tech-fr` has one too, but is left out because its writers
# cannot be told apart from those of `bilinguals/blogs-en-fr`, on whom the method is tested.
OPEN_CORPORA = (
    "blogs-open-en",
    "blogs-tech-nl",
    "drama-de",
    "essays-learners-es",
    "letters-escher-de",
    "letters-escher-fr",
    "letters-schnitzler-de",
    "letters-tillich-de",
    "novels-18c-fr",
    "novels-eltec-de",
    "novels-eltec-en",
    "novels-eltec-es",
    "novels-eltec-fr",
    "novels-eltec-pt",
    "speeches-congreso-es",
    "technical-peps-en",
)
AUTHORS_PER_CORPUS = 60
TEXTS_PER_AUTHOR = 4
PASSAGES_PER_TREEBANK = 100
PASSAGE_CHARS = 3_500
PARAGRAPH_SENTENCES = 4
# The variance that the differences between kinds of text add to the covariance. That within an author's texts is 1.
KIND_VARIANCE = 0.3


class Cell(NamedTuple):
    """One kind of text in one language."""

    kind: str
    language: str


def read_corpora(arguments: Namespace) -> dict[str, list[Document]]:
    """Return a parsed sample of each open corpus, without anyone who has the surname of a tested writer."""
    tested = corpora_in(arguments.data, "books", "bilinguals", "parliaments")
    tested_surnames = {_surname(str(text.author)) for corpus in tested for text in load(arguments.data, corpus)}
    corpora = {}
    for name in OPEN_CORPORA:
        by_author = group_by_author(load(arguments.data, f"authors/{name}"))
        # An author who is known only by a number has no surname.
        usable = [
            texts
            for author, texts in by_author.items()
            if author[-1].isdigit() or _surname(author) not in tested_surnames
        ]
        authors = evenly_spaced_sample(usable, AUTHORS_PER_CORPUS)
        # A corpus with few authors makes up for that with more texts by each.
        texts_per_author = max(TEXTS_PER_AUTHOR, AUTHORS_PER_CORPUS * TEXTS_PER_AUTHOR // len(authors))
        sample = [text for texts in authors for text in evenly_spaced_sample(texts, texts_per_author)]
        corpora[name] = parse_documents(sample, "compact", arguments.cache)
    return corpora


def read_treebank(arguments: Namespace, language: str) -> list[Document]:
    """Return a treebank's text as passages. It is parsed afresh, so that the trees have the parser's errors."""
    sentences: list[str] = []
    for path in sorted(arguments.data.glob(f"treebanks/{language}/*.conllu.gz")):
        sentences += sentence_texts(read_text(str(path), MAX_FILE_CHARS))
    passages = [Document(text, language) for text in _join_into_passages(sentences)]
    return parse_documents(evenly_spaced_sample(passages, PASSAGES_PER_TREEBANK), "compact", arguments.cache)


def balanced_statistics(cells: Mapping[Cell, list[Document]]) -> dict[str, LanguageStatistics]:
    """Return each language's statistics for an even mixture of all kinds of text, although no language has them all.

    A gram's mean in a cell is taken to be an effect of the language plus an effect of the kind, and least squares finds
    both. Without this, a language that happens to have more novels would seem to have more dialogue. The shares and
    deviations are means over the kinds that the language has.
    """
    kinds = sorted({cell.kind for cell in cells})
    languages = sorted({cell.language for cell in cells})
    design = np.array([[name in cell for name in (*kinds, *languages)] for cell in cells], dtype=float)
    texts_in = {code: [text for cell in cells if cell.language == code for text in cells[cell]] for code in languages}
    pooled = {code: statistics_of(texts) for code, texts in texts_in.items()}

    blocks: dict[str, dict] = {code: {} for code in languages}
    for block in style_counts(texts_in[languages[0]][0]):
        grams = np.unique([gram for code in languages for gram in pooled[code].blocks[block].grams])
        rows = {cell: root_frequencies(texts, block, grams) for cell, texts in cells.items()}
        effects, *_ = np.linalg.lstsq(design, np.array([rows[cell].mean(axis=0) for cell in cells]), rcond=None)
        for code, language_effect in zip(languages, effects[len(kinds) :], strict=True):
            own_rows = [rows[cell] for cell in cells if cell.language == code]
            shares = np.mean([(cell_rows > 0).mean(axis=0) for cell_rows in own_rows], axis=0)
            means = (language_effect + effects[: len(kinds)].mean(axis=0)).clip(0)
            deviations = np.mean([cell_rows.std(axis=0) for cell_rows in own_rows], axis=0)
            is_kept = np.isin(grams, pooled[code].blocks[block].grams)
            blocks[code][block] = rounded_block(grams[is_kept], shares[is_kept], means[is_kept], deviations[is_kept])

    # Statistics hold only for the parser that made them, so each language records the hash of its model's weights.
    compact = Models.named("compact")
    return {
        code: LanguageStatistics(compact.weights(code), len(texts), blocks[code], count_authors(_with_authors(texts)))
        for code, texts in texts_in.items()
    }


def kind_differences(cells: Mapping[Cell, list[Document]], space: StyleSpace) -> np.ndarray:
    """Return the direction in which each cell differs from its language as a whole.

    The user's texts are of some kind too, and differ from the shipped means in such directions, whoever wrote them.
    """
    means = np.array([space.standardised_rows(texts).mean(axis=0) for texts in cells.values()])
    return means * np.sqrt(KIND_VARIANCE) / np.linalg.norm(means)


def _with_authors(texts: list[Document]) -> list[Document]:
    return [text for text in texts if text.author]


def _surname(author: str) -> str:
    """Return the surname in a name such as `Dickens, Charles` or `Charles Dickens`."""
    return name_key(word_list(author.split(",")[0])[-1])


def _join_into_passages(sentences: list[str]) -> Iterator[str]:
    """Join sentences into paragraphs, and those into passages of about the length of the corpora's texts."""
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

    corpora = read_corpora(arguments)
    cells = defaultdict(list)
    for name, texts in corpora.items():
        cells[Cell(kind_of(name), name[-2:])] += texts
    for language in Models.named("compact").languages():
        cells[Cell("treebanks", language)] = read_treebank(arguments, language)

    statistics = balanced_statistics(cells)
    grams = common_grams(list(statistics.values()))
    corpora_per_kind = Counter(map(kind_of, corpora))
    weighted_corpora = [(texts, 1 / corpora_per_kind[kind_of(name)]) for name, texts in corpora.items()]
    variation = learn_variation(weighted_corpora, grams, kind_differences(cells, StyleSpace(statistics, grams)))

    shipped_file = Path(str(files("dtgrams.methods.background") / SHIPPED_FILE))
    shipped_file.write_bytes(gzip.compress(BackgroundStatistics(statistics, variation).to_json(), mtime=0))
    rows = [[name, count_authors(texts), len(texts)] for name, texts in corpora.items()]
    print_table(["corpus", "authors", "texts"], rows)


if __name__ == "__main__":
    main()
