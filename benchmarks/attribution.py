"""Measure attribution across languages on the speeches of true bilinguals, without Spark.

development  macro-F1 on the two corpora on which the adapted method was designed
parliaments  macro-F1 on five corpora that played no part in its design
ingredients  what each step of the adapted method adds

The adapted method standardises each language's features by a background, which is texts by people other than the
candidates. Without one, it uses the statistics that are shipped with dtgrams.
"""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from benchmarks.common import print_table, run_command
from benchmarks.corpora import Split, authors_of, bilingual_splits, groups_of_four
from dtgrams import AdaptedClassifier
from dtgrams.corpus.text.words import word_list
from dtgrams.evaluation.measures import measure
from dtgrams.evaluation.significance import author_interval
from dtgrams.features.segments import join_texts
from dtgrams.features.style.grams import style_grams
from dtgrams.methods.base import means_by_label
from dtgrams.methods.catalog import method_named

DEVELOPMENT_CORPORA = ("europarl-en-de", "belgium-nl-fr")
TEST_CORPORA = ("europarl-en-fr", "europarl-en-nl", "europarl-en-es", "europarl-en-pt", "quebec-en-fr")
# The columns, in the order of `_predict_by_every_method`.
_METHOD_COLUMNS = (
    "with background",
    "four together",
    "shipped statistics",
    "four together",
    "paper's recipe",
    "shared words",
)


class Predictions(NamedTuple):
    """The true and the predicted authors of one problem's unknown texts."""

    true: Sequence[str]
    predicted: Any


def print_development_scores(arguments: Namespace) -> None:
    _print_scores(arguments, DEVELOPMENT_CORPORA, draws=20)


def print_test_scores(arguments: Namespace) -> None:
    _print_scores(arguments, TEST_CORPORA, draws=10)


def print_ingredients(arguments: Namespace) -> None:
    """Print an ablation of the adapted method, in which each row adds a step or some blocks (groups of features)."""
    corpus = DEVELOPMENT_CORPORA[0]
    splits = bilingual_splits(arguments, f"parliaments/{corpus}", draws=5)
    all_blocks = [name for name, grams in style_grams(splits[0].known[0]).items() if grams]
    syntactic_blocks = ["trees", "ancestors", "tags", "relations", "distances"]
    all_but_general_words = [name for name in all_blocks if name != "general words"]

    def score(**params: Any) -> str:
        predictions = []
        for known, unknown, background in splits:
            classifier = AdaptedClassifier(background, **params).fit(known, authors_of(known))
            predictions.append(Predictions(authors_of(unknown), classifier.predict(unknown)))
        return _format_macro_f1(predictions)

    def rows() -> Iterator[tuple[str, str]]:
        yield "syntactic blocks", score(blocks=syntactic_blocks, standardise=False, whiten=False)
        yield "+ standardising each language", score(blocks=syntactic_blocks, whiten=False)
        yield (
            "+ function words, punctuation, word lengths, repetition",
            score(blocks=all_but_general_words, whiten=False),
        )
        yield "+ general words", score(whiten=False)
        yield "+ whitening: the whole method", score()

    print_table([f"{corpus}, 5 draws", "macro-F1"], rows())


def _print_scores(arguments: Namespace, corpora: Sequence[str], draws: int) -> None:
    rows = (_corpus_row(arguments, corpus, draws) for corpus in corpora)
    print_table(["macro-F1", "candidates", *_METHOD_COLUMNS], rows)


def _corpus_row(arguments: Namespace, corpus: str, draws: int) -> list[object]:
    splits = bilingual_splits(arguments, f"parliaments/{corpus}", draws)
    columns: list[list[Predictions]] = [[] for _ in _METHOD_COLUMNS]
    for split in splits:
        for column, predictions in zip(columns, _predict_by_every_method(split), strict=True):
            column.append(predictions)
    candidate_count = len(set(authors_of(splits[-1].known)))
    return [corpus, candidate_count, *(_format_macro_f1(column) for column in columns)]


def _predict_by_every_method(split: Split) -> Iterator[Predictions]:
    """Yield one problem's predictions for each of `_METHOD_COLUMNS`."""
    known_authors = authors_of(split.known)
    true_authors = authors_of(split.unknown)
    joined_fours = [join_texts(group) for group in groups_of_four(split.unknown)]
    for background in (split.background, None):
        adapted = AdaptedClassifier(background).fit(split.known, known_authors)
        yield Predictions(true_authors, adapted.predict(split.unknown))
        yield Predictions(authors_of(joined_fours), adapted.predict(joined_fours))
    # The SVM on DT-grams of Murauer and Specht 2021.
    recipe = method_named("paper").build().fit(split.known, known_authors)
    yield Predictions(true_authors, recipe.predict(split.unknown))
    yield Predictions(true_authors, _predict_by_shared_words(split))


def _predict_by_shared_words(split: Split) -> np.ndarray:
    """Predict by the nearest centroid, from only the words that are spelt alike in both languages.

    Those words are mostly names, so this baseline shows how far the topic alone identifies a speaker.
    """
    unknown_language = split.unknown[0].language
    in_unknown_language = split.unknown + [text for text in split.background if text.language == unknown_language]
    known_words = {word for text in split.known for word in word_list(text.text)}
    other_language_words = {word for text in in_unknown_language for word in word_list(text.text)}
    vectorizer = TfidfVectorizer(analyzer=word_list, vocabulary=sorted(known_words & other_language_words), binary=True)
    vectorizer.fit([text.text for text in split.known + split.unknown + split.background])
    known_rows = vectorizer.transform([text.text for text in split.known]).toarray()
    unknown_rows = vectorizer.transform([text.text for text in split.unknown]).toarray()
    candidates, labels = np.unique(authors_of(split.known), return_inverse=True)
    centroids = normalize(means_by_label(known_rows, labels))
    return candidates[(unknown_rows @ centroids.T).argmax(axis=1)]


def _format_macro_f1(problems: Sequence[Predictions]) -> str:
    """Return the mean macro-F1 over the problems, with a bootstrap interval that resamples authors."""
    problem_measures = [measure(true, predicted) for true, predicted in problems]
    f1s_by_author = defaultdict(list)
    for measures in problem_measures:
        for author, f1 in zip(measures.authors, measures.author_f1, strict=True):
            f1s_by_author[author].append(f1)
    f1_sums = np.array([sum(f1s) for f1s in f1s_by_author.values()])
    problem_counts = np.array([len(f1s) for f1s in f1s_by_author.values()])
    low, high = author_interval(f1_sums, problem_counts)
    mean = np.mean([measures.f1_macro for measures in problem_measures])
    return f"{mean:.3f} ({low:.2f}–{high:.2f})"


if __name__ == "__main__":
    run_command(
        __doc__,
        {"development": print_development_scores, "parliaments": print_test_scores, "ingredients": print_ingredients},
    )
