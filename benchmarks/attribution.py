"""Attribution across languages, without Spark: on true bilinguals, and what the adapted method's parts add."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from benchmarks.common import print_table, run_chosen
from benchmarks.corpora import Split, authors, bilingual, in_fours
from dtgrams import AdaptedClassifier, Document
from dtgrams.corpus.text.words import word_list
from dtgrams.evaluation.measures import measure
from dtgrams.evaluation.significance import author_interval
from dtgrams.features.segments import join_texts
from dtgrams.features.style.grams import style_grams
from dtgrams.methods.base import means_by_label
from dtgrams.methods.catalog import method_named

DEVELOPMENT = ("europarl-en-de", "belgium-nl-fr")
TEST = ("europarl-en-fr", "europarl-en-nl", "europarl-en-es", "europarl-en-pt", "quebec-en-fr")
# The true and the predicted authors of one trial.
Outcome = tuple[Sequence[str], Sequence[str]]


def macro_f1(outcomes: Sequence[Outcome]) -> str:
    """The mean over trials, with an interval that resamples authors."""
    found, by_author = [measure(*each) for each in outcomes], defaultdict(list)
    for each in found:
        for author, f1 in zip(each.authors, each.author_f1, strict=True):
            by_author[author].append(f1)
    low, high = author_interval(*(np.array(list(map(total, by_author.values()))) for total in (sum, len)))
    return f"{np.mean([each.f1_macro for each in found]):.3f} ({low:.2f}–{high:.2f})"


def shared_words(split: Split) -> Sequence[str]:
    """The topic baseline: only words spelt alike in both languages, such as names, by the nearest centroid."""
    others = [text for text in split.background if text.language == split.unknown[0].language]
    first, second = (
        {word for text in side for word in word_list(text.text)} for side in (split.known, split.unknown + others)
    )
    vectorizer = TfidfVectorizer(analyzer=word_list, vocabulary=sorted(first & second), binary=True)
    vectorizer.fit([text.text for side in split for text in side])
    known, unknown = (vectorizer.transform([text.text for text in side]).toarray() for side in split[:2])
    names, labels = np.unique(authors(split.known), return_inverse=True)
    return names[(unknown @ normalize(means_by_label(known, labels)).T).argmax(axis=1)]


def _row(arguments: Namespace, name: str, draws: int) -> list[object]:
    trials, columns = bilingual(arguments, f"parliaments/{name}", draws), defaultdict(list)
    for split in trials:
        known, true = authors(split.known), authors(split.unknown)
        fours = list(map(join_texts, in_fours(split.unknown)))
        for column, background in enumerate((split.background, None)):
            method = AdaptedClassifier(background).fit(split.known, known)
            columns[column, "alone"].append((true, method.predict(split.unknown)))
            columns[column, "together"].append((authors(fours), method.predict(fours)))
        columns["recipe"].append((true, method_named("paper").build().fit(split.known, known).predict(split.unknown)))
        columns["words"].append((true, shared_words(split)))
    return [name, len(set(known)), *map(macro_f1, columns.values())]


def _parliaments(arguments: Namespace, names: Sequence[str], draws: int) -> None:
    header = ["macro-F1", "candidates", "with background", "four together", "shipped statistics", "four together"]
    print_table([*header, "paper's recipe", "shared words"], (_row(arguments, name, draws) for name in names))


def development(arguments: Namespace) -> None:
    _parliaments(arguments, DEVELOPMENT, 20)


def parliaments(arguments: Namespace) -> None:
    _parliaments(arguments, TEST, 10)


def ingredients(arguments: Namespace) -> None:
    trials = bilingual(arguments, f"parliaments/{DEVELOPMENT[0]}", 5)
    blocks = [name for name, grams in style_grams(trials[0].known[0]).items() if grams]
    syntax = ["trees", "ancestors", "tags", "relations", "distances"]

    def adapted(**params: object) -> str:
        def outcome(known: list[Document], unknown: list[Document], background: list[Document]) -> Outcome:
            return authors(unknown), AdaptedClassifier(background, **params).fit(known, authors(known)).predict(unknown)

        return macro_f1([outcome(*split) for split in trials])

    def rows() -> Iterator[tuple[str, str]]:
        yield "syntactic blocks", adapted(blocks=syntax, standardise=False, whiten=False)
        yield "+ standardising each language", adapted(blocks=syntax, whiten=False)
        wordless = [name for name in blocks if name != "general words"]
        yield "+ function words, punctuation, word lengths, repetition", adapted(blocks=wordless, whiten=False)
        yield "+ general words", adapted(whiten=False)
        yield "+ whitening: the whole method", adapted()

    print_table([f"{DEVELOPMENT[0]}, 5 draws", "macro-F1"], rows())


if __name__ == "__main__":
    run_chosen(__doc__, [development, parliaments, ingredients])
