"""Measure attribution across languages on the writing and the speeches of true bilinguals, without Spark.

development  the two corpora on which the adapted method's settings are chosen
all          those and the three others that have ten candidates, and the mean over the five
small        three corpora with fewer candidates
ingredients  what each step of the adapted method adds

The adapted method standardises each language's features by the statistics that are shipped with dtgrams. A background,
which is texts by people other than the candidates, moves those statistics.
"""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.common import print_table, run_command
from benchmarks.corpora import Split, authors_of, bilingual_splits, groups_of_four
from benchmarks.subject import encoder_subject_scores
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
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "`--encoder`": {"encoder": True},
    "`--with-subject`": {"with_subject": True},
}
_ONE_TEXT = "macro-F1, one text"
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


# A tally for each row of the table, by the row's measure and method.
Tallies = dict[tuple[str, str], Tally]


def print_development_scores(arguments: Namespace) -> None:
    _print_scores(arguments, DEVELOPMENT_CORPORA)


def print_all_scores(arguments: Namespace) -> None:
    _print_scores(arguments, LARGE_CORPORA)


def print_small_scores(arguments: Namespace) -> None:
    _print_scores(arguments, SMALL_CORPORA)


def print_ingredients(arguments: Namespace) -> None:
    """Print an ablation of the adapted method, in which each row adds a step or some blocks (groups of features)."""
    splits_by_corpus = [bilingual_splits(arguments, corpus, draws=5) for corpus in DEVELOPMENT_CORPORA]
    all_blocks = [name for name, grams in style_grams(splits_by_corpus[0][0].known[0]).items() if grams]
    syntactic_blocks = ["trees", "ancestors", "tags", "relations", "distances"]
    all_but_general_words = [name for name in all_blocks if name != "general words"]
    without_word_lists = [name for name in all_but_general_words if "function word" not in name and name != "openings"]

    steps: dict[str, dict[str, Any]] = {
        "patterns of syntax": {"blocks": syntactic_blocks, "standardise": False, "whiten": False},
        "+ standardising each language": {"blocks": syntactic_blocks, "whiten": False},
        "+ function words, punctuation, word lengths, repetition": {"blocks": all_but_general_words, "whiten": False},
        "+ general words": {"whiten": False},
        "+ weights and whitening: the whole method": {},
        "+ the encoder": {"encoder": True},
        "the whole method without word lists": {"blocks": without_word_lists},
        "the same with the encoder": {"blocks": without_word_lists, "encoder": True},
    }

    def score(splits: list[Split], params: dict[str, Any]) -> Tally:
        tally = Tally()
        for known, unknown, _ in splits:
            tally.add_f1(authors_of(unknown), _fitted(AdaptedClassifier(**params), known).predict(unknown))
        return tally

    rows = ([step, *(score(splits, params) for splits in splits_by_corpus)] for step, params in steps.items())
    print_table(["the method uses", *map(_short_name, DEVELOPMENT_CORPORA)], rows)


def _print_scores(arguments: Namespace, corpora: Sequence[str]) -> None:
    """Print a row for each measure and method, with a column for each corpus and one for their mean."""
    by_corpus = []
    header = ["measure", "method"]
    for corpus in corpora:
        splits = bilingual_splits(arguments, corpus, DRAWS)
        tallies: Tallies = defaultdict(Tally)
        for split in splits:
            _add_problem(tallies, split)
        by_corpus.append(tallies)
        header.append(f"{_short_name(corpus)} ({len(set(authors_of(splits[0].known)))})")
    measures = list(dict.fromkeys(measure for measure, _ in by_corpus[0]))
    rows = []
    for row in sorted(by_corpus[0], key=lambda row: measures.index(row[0])):
        in_row = [tallies[row] for tallies in by_corpus]
        rows.append([*row, *in_row, _mean_over_corpora(in_row)])
    print_table([*header, "mean"], rows)


def _add_problem(tallies: Tallies, split: Split) -> None:
    known, unknown, background = split
    true_authors = authors_of(unknown)
    candidates = np.unique(authors_of(known))
    true_columns = np.searchsorted(candidates, true_authors)
    joined = [join_texts(group) for group in groups_of_four(unknown)]
    by_subject = {"shared words": subject_scores(known, unknown), "the encoder": encoder_subject_scores(known, unknown)}

    for method, params in VARIANTS.items():
        adapted = _fitted(AdaptedClassifier(**params), known)
        scores = adapted.scores(unknown)
        tallies[_ONE_TEXT, method].add_f1(true_authors, candidates[scores.argmax(axis=1)])
        is_right = adapted.predict(joined) == authors_of(joined)
        tallies["accuracy, four texts", method].add(authors_of(joined), is_right)
        for source, subject in by_subject.items():
            misleading = misleading_comparisons(scores, subject, true_columns)
            tallies[f"right where subject by {source} misleads", method].add(
                true_authors, misleading.wins, misleading.counts
            )
        with_background = _fitted(AdaptedClassifier(background, **params), known)
        tallies["macro-F1, with a background", method].add_f1(true_authors, with_background.predict(unknown))

    for source, subject in by_subject.items():
        tallies[_ONE_TEXT, f"subject by {source}"].add_f1(true_authors, candidates[subject.argmax(axis=1)])
    # This is the SVM on DT-grams of Murauer and Specht 2021.
    recipe = _fitted(method_named("paper").build(), known)
    tallies[_ONE_TEXT, "paper's recipe"].add_f1(true_authors, recipe.predict(unknown))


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
    parts = {
        "development": print_development_scores,
        "all": print_all_scores,
        "small": print_small_scores,
        "ingredients": print_ingredients,
    }
    run_command(__doc__, parts)
