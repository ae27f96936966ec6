"""Measure the answers that `attribute` gives with its default settings.

names         how often it names the right author, a wrong one, or anyone at all for a stranger's text
names_across  the same rates across languages
peers         its accuracy on closed sets, beside two standard methods
pan19         its scores on the open-set problems of PAN 2019
growth        how its time grows with the number of candidates

A stranger is an author who is none of the candidates. Texts of another kind, such as speeches where the known texts
are news, are all by strangers and are counted apart.
"""

import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.common import format_percentage, print_table, run_command
from benchmarks.corpora import (
    Split,
    authors_of,
    bilingual_splits,
    evenly_spaced_sample,
    groups_of_four,
    subreddit_splits,
)
from benchmarks.development import closed_problems
from dtgrams import BlendClassifier, DeltaClassifier, Document, attribute, read_corpus
from dtgrams.evaluation.measures import calibration_error
from dtgrams.features.segments import excerpt, split_evenly
from dtgrams.methods.answers import Answer

TEXTS_PER_OTHER_KIND = 40
REDDIT_STRANGER_TEXTS = 40
NOVEL_PASSAGE_CHARS = 4_000
PASSAGES_PER_NOVEL = 30
EXCERPT_CHARS = 1_000
# The author that texts of other kinds are given, to tell them apart in the answers.
_OTHER_KIND_AUTHOR = "someone else"
_NAMING_HEADER = (
    "%",
    "candidates' texts",
    "named rightly",
    "named wrongly",
    "strangers of their kind named",
    "other kinds named",
    "calibration error",
)


class Outcome(NamedTuple):
    """The answer for one unknown text, with the truth about that text."""

    answer: Answer
    is_by_candidate: bool
    is_other_kind: bool


def print_naming_rates(arguments: Namespace) -> None:
    """Print who is named within one language. Each corpus is also asked about texts from all the other corpora."""
    splits_by_corpus = {
        "Federalist papers": [_federalist_split(arguments)],
        "C10": [_c10_split(arguments)],
        "`reddit-topics`": _reddit_splits(arguments),
        "novels, one known by each": [_novels_split(arguments)],
    }
    texts_by_corpus = {corpus: splits[0].unknown for corpus, splits in splits_by_corpus.items()}
    speeches = _read(arguments, "parliaments/quebec-en-fr.jsonl")
    texts_by_corpus["speeches"] = [speech for speech in speeches if speech.language == "en"]

    def rows() -> Iterator[list[object]]:
        all_outcomes = []
        for corpus, splits in splits_by_corpus.items():
            other_kinds = []
            for other_corpus, texts in texts_by_corpus.items():
                if other_corpus != corpus:
                    other_kinds += evenly_spaced_sample(texts, TEXTS_PER_OTHER_KIND)
            outcomes = [outcome for split in splits for outcome in _attribute_split(split, other_kinds)]
            yield _naming_row(corpus, outcomes)
            all_outcomes += outcomes
        yield _naming_row("all four", all_outcomes)
        yield _c10_excerpts_row(splits_by_corpus["C10"][0], texts_by_corpus)

    print_table(_NAMING_HEADER, rows())


def print_naming_rates_across_languages(arguments: Namespace) -> None:
    """Print who is named across languages, on two corpora to which nothing was fitted.

    Two of the ten speakers of each problem are made strangers, and passages of books are the other kind of text.
    """
    book_splits = bilingual_splits(arguments, "books/en-fr", 1) + bilingual_splits(arguments, "books/en-nl", 1)
    speech_splits = []
    for pair in ("en-fr", "en-nl"):
        speech_splits += bilingual_splits(arguments, f"parliaments/europarl-{pair}", draws=3)

    def row(has_background: bool, in_fours: bool) -> list[object]:
        outcomes = []
        for known, unknown, background in speech_splits:
            books = next(split.unknown for split in book_splits if split.unknown[0].language == unknown[0].language)
            if in_fours:
                unknown = _mark_groups_of_four(unknown)
                books = _mark_groups_of_four(books)
            candidates = sorted(set(authors_of(known)))[2:]
            open_split = Split([text for text in known if text.author in candidates], unknown, [])
            given_background = background if has_background else None
            outcomes += _attribute_split(open_split, books, background=given_background, models="compact")
        label = "with a background" if has_background else "shipped statistics"
        if in_fours:
            label += ", four together"
        return _naming_row(label, outcomes)

    rows = (row(has_background, in_fours) for has_background in (True, False) for in_fours in (False, True))
    print_table(_NAMING_HEADER, rows)


def print_peer_accuracies(arguments: Namespace) -> None:
    """Print the default method's closed-set accuracy beside that of Cosine Delta and of a character trigram SVM."""
    splits_by_corpus = {
        "Federalist papers": [_federalist_split(arguments)],
        "C10": [_c10_split(arguments)],
        "`reddit-topics`": subreddit_splits(arguments, draws=10),
    }
    for kind, known, unknown in closed_problems(arguments):
        # The development comments are `reddit-topics`, which has a row already.
        if kind != "comments":
            splits_by_corpus.setdefault(f"development: {kind}", []).append(Split(known, unknown, []))

    def rows() -> Iterator[list[str]]:
        for corpus, splits in splits_by_corpus.items():
            yield [corpus, *(_accuracy(make, splits) for make in (BlendClassifier, DeltaClassifier, _trigram_svm))]

    print_table(["accuracy, %", "blend", "Cosine Delta", "trigram SVM"], rows())


def print_pan19_scores(arguments: Namespace) -> None:
    """Print each measure's mean over the PAN'19 problems, with a bootstrap interval that resamples the problems."""
    problem_measures: list[dict[str, Any]] = list(attribute(str(arguments.data / "benchmarks/pan19")).measures.values())
    measure_names = ("f1_macro", "closest_accuracy", "strangers_named")
    row: list[object] = [len(problem_measures)]
    for name in measure_names:
        values = [measures[name] for measures in problem_measures]
        low, high = stats.bootstrap((values,), np.mean, method="percentile", random_state=0).confidence_interval
        row.append(f"{np.mean(values):.3f} ({low:.2f}–{high:.2f})")
    print_table(["problems", *measure_names], [row])


def print_time_by_candidates(arguments: Namespace) -> None:
    """Print the CPU time of `attribute` for 50, 100 and 200 candidates.

    No corpus has that many authors, so a candidate is 21 consecutive passages of fiction. The first is the unknown
    text, and the other 20 are known.
    """
    passages_per_candidate = 21
    passages = []
    for novel in _read(arguments, "benchmarks/british-fiction"):
        passages += split_evenly(novel, len(novel.text) // 3_000)

    seconds_by_count = {}
    for count in (50, 100, 200):
        texts = [
            Document(passage.text, "en", str(index // passages_per_candidate), str(index))
            for index, passage in enumerate(passages[: passages_per_candidate * count])
        ]
        known = [text for index, text in enumerate(texts) if index % passages_per_candidate != 0]
        start = time.process_time()
        attribute(known=known, unknown=texts[::passages_per_candidate])
        seconds_by_count[count] = time.process_time() - start
    rows = [[count, round(seconds), seconds / seconds_by_count[50]] for count, seconds in seconds_by_count.items()]
    print_table(["candidates", "seconds", "against 50"], rows)


def _attribute_split(split: Split, other_kinds: Sequence[Document], **options: Any) -> list[Outcome]:
    """Attribute a split's unknown texts, its background as strangers of the same kind, and the texts of other kinds."""
    relabelled = [replace(text, author=_OTHER_KIND_AUTHOR) for text in other_kinds]
    result = attribute(known=split.known, unknown=[*split.unknown, *split.background, *relabelled], **options)
    candidates = set(authors_of(split.known))
    return [
        Outcome(answer, answer.text.author in candidates, answer.text.author == _OTHER_KIND_AUTHOR)
        for answer in result.answers
    ]


def _naming_row(label: str, outcomes: Sequence[Outcome]) -> list[object]:
    """Return the cells under `_NAMING_HEADER`. A rate is left empty if there are no texts to take it over."""
    answers = [outcome.answer for outcome in outcomes]
    is_by_candidate = np.array([outcome.is_by_candidate for outcome in outcomes])
    is_other_kind = np.array([outcome.is_other_kind for outcome in outcomes])
    is_named = np.array([answer.author is not None for answer in answers])
    is_closest_right = np.array([answer.closest == answer.text.author for answer in answers])
    probabilities = np.array([answer.probability or 0 for answer in answers])

    named_rightly = (is_named & is_closest_right)[is_by_candidate]
    named_wrongly = (is_named & ~is_closest_right)[is_by_candidate]
    strangers_named = is_named[~is_by_candidate & ~is_other_kind]
    other_kinds_named = is_named[is_other_kind]
    rates = [
        format_percentage(flags) if len(flags) else ""
        for flags in (named_rightly, named_wrongly, strangers_named, other_kinds_named)
    ]
    error = calibration_error(probabilities[~is_other_kind], is_closest_right[~is_other_kind])
    return [label, int(is_by_candidate.sum()), *rates, error]


def _c10_excerpts_row(c10: Split, texts_by_corpus: dict[str, list[Document]]) -> list[object]:
    """Return the naming rates on C10 when every unknown text is cut to a short excerpt."""
    other_kinds = []
    for corpus, texts in texts_by_corpus.items():
        if corpus != "C10":
            other_kinds += [excerpt(text, EXCERPT_CHARS) for text in texts[:TEXTS_PER_OTHER_KIND]]
    shortened = c10._replace(unknown=[excerpt(text, EXCERPT_CHARS) for text in c10.unknown])
    return _naming_row(f"C10, excerpts of {EXCERPT_CHARS:,} characters", _attribute_split(shortened, other_kinds))


def _mark_groups_of_four(texts: list[Document]) -> list[Document]:
    """Return the texts with a `group` for every four by one author, so that `attribute` judges those together."""
    return [replace(text, group=group[0].id) for group in groups_of_four(texts) for text in group]


def _trigram_svm() -> Pipeline:
    return make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(3, 3), sublinear_tf=True), LinearSVC())


def _accuracy(make_classifier: Callable[[], Any], splits: Sequence[Split]) -> str:
    """Return a classifier's accuracy over the unknown texts of all the splits, as a table cell."""
    is_right = []
    for split in splits:
        known: list[Any] = split.known
        unknown: list[Any] = split.unknown
        if make_classifier is _trigram_svm:
            # scikit-learn's vectorizer takes strings, not documents.
            known = [document.text for document in known]
            unknown = [document.text for document in unknown]
        predicted = make_classifier().fit(known, authors_of(split.known)).predict(unknown)
        is_right.append(predicted == authors_of(split.unknown))
    return format_percentage(np.concatenate(is_right))


def _read(arguments: Namespace, name: str) -> list[Document]:
    return read_corpus(str(arguments.data / name))


def _federalist_split(arguments: Namespace) -> Split:
    """Return the disputed Federalist papers as a problem. Scholars agree that Madison wrote them."""
    known = _read(arguments, "benchmarks/federalist/known")
    disputed = _read(arguments, "benchmarks/federalist/disputed")
    return Split(known, [replace(text, author="Madison") for text in disputed], [])


def _c10_split(arguments: Namespace) -> Split:
    return Split(_read(arguments, "benchmarks/c10/C10train"), _read(arguments, "benchmarks/c10/C10test"), [])


def _novels_split(arguments: Namespace) -> Split:
    """Return a problem in which each author's first novel is known, and passages of their others are unknown.

    An author with only one novel is a stranger.
    """
    first_novels: dict[str | None, list[Document]] = {}
    unknown = []
    for novel in _read(arguments, "benchmarks/british-fiction"):
        all_passages = split_evenly(novel, len(novel.text) // NOVEL_PASSAGE_CHARS)
        passages = evenly_spaced_sample(all_passages, PASSAGES_PER_NOVEL)
        if novel.author in first_novels:
            unknown += passages
        else:
            first_novels[novel.author] = passages
    candidates = set(authors_of(unknown))
    first_passages = [passage for passages in first_novels.values() for passage in passages]
    known = [passage for passage in first_passages if passage.author in candidates]
    strangers = [passage for passage in first_passages if passage.author not in candidates]
    return Split(known, unknown, strangers)


def _reddit_splits(arguments: Namespace) -> list[Split]:
    """Return cross-topic problems, each with a sample of the other authors' comments as its strangers."""
    return [
        split._replace(background=evenly_spaced_sample(split.background, REDDIT_STRANGER_TEXTS))
        for split in subreddit_splits(arguments, draws=2)
    ]


if __name__ == "__main__":
    run_command(
        __doc__,
        {
            "names": print_naming_rates,
            "names_across": print_naming_rates_across_languages,
            "peers": print_peer_accuracies,
            "pan19": print_pan19_scores,
            "growth": print_time_by_candidates,
        },
    )
