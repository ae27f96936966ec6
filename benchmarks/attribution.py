"""Measure attribution across languages on the writing and the speeches of true bilinguals, without Spark.

development  the two corpora on which the adapted method's settings are chosen
all          those and six others, and the mean over the first five
ingredients  what each step of the adapted method adds

The adapted method standardises each language's features by the statistics that are shipped with dtgrams. A background,
which is texts by people other than the candidates, moves those statistics.
"""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from benchmarks.common import print_table, run_command
from benchmarks.corpora import Split, authors_of, bilingual_splits, groups_of_four
from dtgrams import AdaptedClassifier
from dtgrams.document import Document
from dtgrams.evaluation.measures import measure
from dtgrams.evaluation.significance import author_interval
from dtgrams.evaluation.subject import misleading_comparisons, subject_scores
from dtgrams.features.segments import join_texts
from dtgrams.features.style.grams import style_grams
from dtgrams.methods.base import Attributor
from dtgrams.methods.catalog import method_named

DEVELOPMENT_CORPORA = ("bilinguals/blogs-en-fr", "parliaments/europarl-en-de")
# The mean is over the corpora that have nine or ten candidates.
LARGE_CORPORA = (
    *DEVELOPMENT_CORPORA,
    "parliaments/europarl-en-nl",
    "parliaments/europarl-en-fr",
    "parliaments/belgium-nl-fr",
)
SMALL_CORPORA = ("parliaments/quebec-en-fr", "parliaments/europarl-en-es", "parliaments/europarl-en-pt")
DRAWS = 10
_RESAMPLES = 2_000


class Tally:
    """Each author's total of some score, and the number of values in that total, over all problems of a corpus."""

    def __init__(self) -> None:
        self.totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))

    def add(self, authors: Sequence[str], sums: Any, counts: Any = 1) -> None:
        for author, value, count in zip(authors, *np.broadcast_arrays(sums, counts), strict=True):
            if count:
                self.totals[author] += (value, count)

    def add_f1(self, true_authors: Sequence[str], predicted: Any) -> None:
        """Add each author's F1 in one problem. The mean of these is macro-F1."""
        measures = measure(true_authors, predicted)
        self.add(measures.authors, measures.author_f1)

    def mean(self) -> float:
        sums, counts = np.sum(list(self.totals.values()), axis=0)
        return sums / counts

    def resampled_means(self, generator: np.random.Generator) -> np.ndarray:
        totals = np.array(list(self.totals.values()))
        sums, counts = generator.choice(totals, (_RESAMPLES, len(totals))).sum(axis=1).T
        return sums / counts

    def __str__(self) -> str:
        """Return the mean, with a bootstrap interval that resamples authors."""
        return _with_interval(self.mean(), *author_interval(*np.array(list(self.totals.values())).T))


class Scores(NamedTuple):
    """One corpus's row of the table. The first three are for the adapted method without a background."""

    one_text: Tally
    four_texts_accuracy: Tally
    against_subject: Tally
    subject_baseline: Tally
    with_background: Tally
    papers_recipe: Tally


_HEADER = (
    "corpus",
    "candidates",
    "one text",
    "four texts, accuracy",
    "right where the subject misleads",
    "subject baseline",
    "with a background",
    "paper's recipe",
)


def print_development_scores(arguments: Namespace) -> None:
    print_table(_HEADER, _rows(arguments, DEVELOPMENT_CORPORA, ()))


def print_all_scores(arguments: Namespace) -> None:
    print_table(_HEADER, _rows(arguments, LARGE_CORPORA, SMALL_CORPORA))


def print_ingredients(arguments: Namespace) -> None:
    """Print an ablation of the adapted method, in which each row adds a step or some blocks (groups of features)."""
    splits_by_corpus = [bilingual_splits(arguments, corpus, draws=5) for corpus in DEVELOPMENT_CORPORA]
    all_blocks = [name for name, grams in style_grams(splits_by_corpus[0][0].known[0]).items() if grams]
    syntactic_blocks = ["trees", "ancestors", "tags", "relations", "distances"]
    all_but_general_words = [name for name in all_blocks if name != "general words"]

    steps: dict[str, dict[str, Any]] = {
        "patterns of syntax": {"blocks": syntactic_blocks, "standardise": False, "whiten": False},
        "+ standardising each language": {"blocks": syntactic_blocks, "whiten": False},
        "+ function words, punctuation, word lengths, repetition": {"blocks": all_but_general_words, "whiten": False},
        "+ general words": {"whiten": False},
        "+ weights and whitening: the whole method": {},
    }

    def score(splits: list[Split], params: dict[str, Any]) -> Tally:
        tally = Tally()
        for known, unknown, _ in splits:
            tally.add_f1(authors_of(unknown), _fitted(AdaptedClassifier(**params), known).predict(unknown))
        return tally

    rows = ([step, *(score(splits, params) for splits in splits_by_corpus)] for step, params in steps.items())
    print_table(["the method uses", *map(_short_name, DEVELOPMENT_CORPORA)], rows)


def _rows(arguments: Namespace, averaged: Sequence[str], others: Sequence[str]) -> Iterator[list[object]]:
    """Yield a row for each corpus, with the mean of the `averaged` corpora after theirs."""
    all_scores = []
    for corpus in (*averaged, *others):
        splits = bilingual_splits(arguments, corpus, DRAWS)
        scores = Scores(*(Tally() for _ in Scores._fields))
        for split in splits:
            _add_problem(scores, split)
        yield [_short_name(corpus), len(set(authors_of(splits[0].known))), *scores]
        all_scores.append(scores)
        if corpus == averaged[-1]:
            yield ["**mean**", "", *map(_mean_over_corpora, zip(*all_scores, strict=True))]


def _add_problem(scores: Scores, split: Split) -> None:
    known, unknown, background = split
    true_authors = authors_of(unknown)
    adapted = _fitted(AdaptedClassifier(), known)
    by_style = adapted.scores(unknown)
    scores.one_text.add_f1(true_authors, adapted.classes_[by_style.argmax(axis=1)])

    joined = [join_texts(group) for group in groups_of_four(unknown)]
    scores.four_texts_accuracy.add(authors_of(joined), adapted.predict(joined) == authors_of(joined))

    by_subject = subject_scores(known, unknown)
    misleading = misleading_comparisons(by_style, by_subject, np.searchsorted(adapted.classes_, true_authors))
    scores.against_subject.add(true_authors, misleading.wins, misleading.counts)
    scores.subject_baseline.add_f1(true_authors, adapted.classes_[by_subject.argmax(axis=1)])

    scores.with_background.add_f1(true_authors, _fitted(AdaptedClassifier(background), known).predict(unknown))
    # This is the SVM on DT-grams of Murauer and Specht 2021.
    scores.papers_recipe.add_f1(true_authors, _fitted(method_named("paper").build(), known).predict(unknown))


def _fitted(classifier: Attributor, known: list[Document]) -> Attributor:
    return classifier.fit(known, authors_of(known))


def _mean_over_corpora(tallies: Sequence[Tally]) -> str:
    """Return the mean of the corpora's means, with an interval that resamples the authors within each corpus."""
    generator = np.random.default_rng(0)
    resampled = np.mean([tally.resampled_means(generator) for tally in tallies], axis=0)
    return _with_interval(np.mean([tally.mean() for tally in tallies]), *np.quantile(resampled, (0.025, 0.975)))


def _with_interval(mean: float, low: float, high: float) -> str:
    return f"{mean:.3f} ({low:.2f}–{high:.2f})"


def _short_name(corpus: str) -> str:
    return corpus.partition("/")[2]


if __name__ == "__main__":
    run_command(
        __doc__, {"development": print_development_scores, "all": print_all_scores, "ingredients": print_ingredients}
    )
