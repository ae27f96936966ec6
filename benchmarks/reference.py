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

import msgspec
import numpy as np

from benchmarks.common import add_data_options, encode, print_table
from benchmarks.corpora import evenly_spaced_sample, group_by_author
from benchmarks.trials import corpora_in, kind_of, load
from dtgrams.corpus.files.conllu import MAX_FILE_CHARS, sentence_texts
from dtgrams.corpus.files.opening import read_text
from dtgrams.corpus.text.names import name_key
from dtgrams.corpus.text.words import word_list
from dtgrams.document import Document
from dtgrams.encoder.states import POOLS
from dtgrams.features.style.counts import style_counts
from dtgrams.methods.background.encoder_statistics import (
    EncoderStatistics,
    PoolStatistics,
    encoder_statistics_of,
    without_single_texts,
)
from dtgrams.methods.background.learning import common_grams, learn_variation
from dtgrams.methods.background.reference import SHIPPED_ENCODER_FILE, SHIPPED_FILE, BackgroundStatistics
from dtgrams.methods.background.statistics import (
    LanguageStatistics,
    count_authors,
    root_frequencies,
    rounded_block,
    statistics_of,
)
from dtgrams.methods.background.style_space import StyleSpace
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


def balanced_means(cell_means: Mapping[Cell, np.ndarray]) -> dict[str, np.ndarray]:
    """Return each language's means for an even mixture of all kinds of text, although no language has them all.

    A mean in a cell is taken to be an effect of the language plus an effect of the kind, and least squares finds both.
    Without this, a language that happens to have more novels would seem to have more dialogue.
    """
    kinds = sorted({cell.kind for cell in cell_means})
    languages = sorted({cell.language for cell in cell_means})
    design = np.array([[name in cell for name in (*kinds, *languages)] for cell in cell_means], dtype=float)
    effects, *_ = np.linalg.lstsq(design, np.array(list(cell_means.values())), rcond=None)
    return dict(zip(languages, effects[len(kinds) :] + effects[: len(kinds)].mean(axis=0), strict=True))


def balanced_statistics(cells: Mapping[Cell, list[Document]]) -> dict[str, LanguageStatistics]:
    """Return each language's statistics. The shares and deviations are means over the kinds that the language has."""
    languages = sorted({cell.language for cell in cells})
    texts_in = {code: _texts_in(code, cells) for code in languages}
    pooled = {code: statistics_of(texts) for code, texts in texts_in.items()}

    blocks: dict[str, dict] = {code: {} for code in languages}
    for block in style_counts(texts_in[languages[0]][0]):
        grams = np.unique([gram for code in languages for gram in pooled[code].blocks[block].grams])
        rows = {cell: root_frequencies(texts, block, grams) for cell, texts in cells.items()}
        for code, balanced in balanced_means({cell: rows[cell].mean(axis=0) for cell in cells}).items():
            own_rows = [rows[cell] for cell in cells if cell.language == code]
            shares = np.mean([(cell_rows > 0).mean(axis=0) for cell_rows in own_rows], axis=0)
            means = balanced.clip(0)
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


def balanced_encoder_statistics(
    cells: Mapping[Cell, list[Document]], weighted_corpora: list[tuple[list[Document], float]]
) -> EncoderStatistics:
    """Return the statistics of encoded texts, by the same recipe as those of the patterns of style."""
    by_cell = {cell: encoder_statistics_of(texts) for cell, texts in cells.items()}
    by_corpus = [encoder_statistics_of(texts) for texts, _ in weighted_corpora]
    pools = {}
    for pool in POOLS:
        cell_means = {cell: np.array(own.pools[pool].means[cell.language]) for cell, own in by_cell.items()}
        means = balanced_means(cell_means)
        # Short texts vary more, so each corpus's covariance is brought to the same size before they are averaged.
        covariances = [own.pools[pool].covariance_matrix() for own in by_corpus]
        size = np.mean([covariance.trace() for covariance in covariances])
        scaled = [covariance * size / covariance.trace() for covariance in covariances]
        within = np.average(scaled, axis=0, weights=[weight for _, weight in weighted_corpora])
        differences = np.array([cell_means[cell] - means[cell.language] for cell in cells])
        between_kinds = differences.T @ differences
        pools[pool] = PoolStatistics.of(means, within + KIND_VARIANCE * size * between_kinds / between_kinds.trace())
    authors = {code: count_authors(_with_authors(_texts_in(code, cells))) for code in means}
    residuals = sum(own.residuals for own in by_corpus)
    return without_single_texts(EncoderStatistics(by_corpus[0].encoder, authors, residuals, pools))


def _texts_in(language: str, cells: Mapping[Cell, list[Document]]) -> list[Document]:
    return [text for cell, texts in cells.items() if cell.language == language for text in texts]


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

    corpora = {name: encode(texts, arguments.cache) for name, texts in read_corpora(arguments).items()}
    cells = defaultdict(list)
    for name, texts in corpora.items():
        cells[Cell(kind_of(name), name[-2:])] += texts
    for language in Models.named("compact").languages():
        cells[Cell("treebanks", language)] = encode(read_treebank(arguments, language), arguments.cache)

    statistics = balanced_statistics(cells)
    grams = common_grams(list(statistics.values()))
    corpora_per_kind = Counter(map(kind_of, corpora))
    weighted_corpora = [(texts, 1 / corpora_per_kind[kind_of(name)]) for name, texts in corpora.items()]
    variation = learn_variation(weighted_corpora, grams, kind_differences(cells, StyleSpace(statistics, grams)))

    folder = Path(str(files("dtgrams.methods.background")))
    (folder / SHIPPED_FILE).write_bytes(gzip.compress(BackgroundStatistics(statistics, variation).to_json(), mtime=0))
    encoder_statistics = balanced_encoder_statistics(cells, weighted_corpora)
    (folder / SHIPPED_ENCODER_FILE).write_bytes(msgspec.msgpack.encode(encoder_statistics))
    rows = [[name, count_authors(texts), len(texts)] for name, texts in corpora.items()]
    print_table(["corpus", "authors", "texts"], rows)


if __name__ == "__main__":
    main()
