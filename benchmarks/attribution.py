"""Attribution by the paper's protocol, without Spark: what the adapted method's parts add, and calibration."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.common import parsed_corpus, print_table, run_chosen
from dtgrams import AdaptedClassifier, BlendClassifier, Document, GraphClassifier, read_corpus
from dtgrams.evaluation.measures import calibration_error, measure
from dtgrams.evaluation.trials import Entry, Trial, draw_trials
from dtgrams.features.style import style_blocks
from dtgrams.methods.attribution import attribute
from dtgrams.methods.calibration import fit_sharpness
from dtgrams.methods.recipes import make_method

Split = tuple[list[Document], list[Document], list[Document]]
Predict = Callable[[list[Document], list[Document], list[Document]], Sequence[str]]


def splits(documents: list[Document], domains: Sequence[str], draws: int) -> list[Split]:
    """Each trial's training, test and background documents."""
    by_id = {each.id: each for each in documents}
    entries = [Entry(each.id, str(each.author), domain) for each, domain in zip(documents, domains, strict=True)]

    def split(trial: Trial) -> Split:
        train, test, background = (
            [by_id[each.id] for each in side] for side in (trial.train, trial.test, trial.background)
        )
        return train, test, background

    return [split(trial) for trial in draw_trials(entries, draws=draws, authors=10, documents=10)]


def books(arguments: Namespace, pair: str, draws: int) -> list[Split]:
    documents = parsed_corpus(arguments.data / f"books/{pair}.jsonl", arguments)
    return splits(documents, [str(each.language) for each in documents], draws)


def subreddits(arguments: Namespace, draws: int) -> list[Split]:
    path = arguments.data / "reddit-topics/askreddit-worldnews.jsonl"
    return splits(
        read_corpus(str(path)), [json.loads(line)["subreddit"] for line in path.read_bytes().splitlines()], draws
    )


def authors(documents: list[Document]) -> list[str]:
    return [str(each.author) for each in documents]


def f1s(trials: list[Split], predict: Predict) -> list[float]:
    return [measure(authors(trial[1]), predict(*trial)).f1_macro for trial in trials]


def ingredients(arguments: Namespace) -> None:
    trials = books(arguments, "en-de", 50)
    blocks = [name for name, grams in style_blocks(trials[0][0][0]).items() if grams]
    syntax = ["trees", "ancestors", "tags", "relations", "distances"]
    words = ["function words", "function word pairs", "openings"]

    def adapted(use_background: bool = True, **params: object) -> float:
        def predict(train: list[Document], test: list[Document], background: list[Document]) -> Sequence[str]:
            return (
                AdaptedClassifier(background if use_background else None, **params)
                .fit(train, authors(train))
                .predict(test)
            )

        return fmean(f1s(trials, predict))

    def rows() -> Iterator[tuple[str, float]]:
        yield "syntactic blocks, square roots, grams of both languages", adapted(blocks=syntax, standardise=False)
        yield "+ standardising each language", adapted(blocks=syntax)
        yield "+ shared classes of function words", adapted(blocks=syntax + words)
        yield "+ punctuation", adapted(blocks=[*syntax, *words, "punctuation"])
        yield "+ word lengths", adapted(blocks=[*syntax, *words, "punctuation", "word lengths"])
        yield "+ repetition: the whole method", adapted(blocks=blocks)
        yield "the whole method without standardising", adapted(standardise=False)
        yield "the whole method without background (transductive)", adapted(use_background=False)

    print_table(["en-de, 50 draws", "macro-F1"], rows())


def topics(arguments: Namespace) -> None:
    def trigrams(train: list[Document], test: list[Document], _: object) -> Sequence[str]:
        peer = make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(3, 3), sublinear_tf=True), LinearSVC())
        return peer.fit([each.text for each in train], authors(train)).predict([each.text for each in test])

    trials = subreddits(arguments, 10)
    ours = f1s(trials, lambda train, test, _: BlendClassifier().fit(train, authors(train)).predict(test))
    theirs = f1s(trials, trigrams)
    ahead = f"{sum(a > b for a, b in zip(ours, theirs, strict=True))} of {len(trials)}"
    print_table(
        ["blend", "sublinear character trigrams", "trials in which the blend is ahead"],
        [(fmean(ours), fmean(theirs), ahead)],
    )


def sharpness(arguments: Namespace) -> None:
    """The constants in `dtgrams.methods.attribution`, for work across languages."""
    trials = books(arguments, "en-de", 3)
    methods = {
        "adapted": lambda background: AdaptedClassifier(background),
        "paper": lambda _: make_method("svm", "pq-2-3-upos", C=1),
        "isg": lambda _: GraphClassifier(),
        "blend": lambda _: BlendClassifier(),
    }

    def fitted(make: Callable) -> float:
        scores = [make(background).fit(train, authors(train)).scores(test) for train, test, background in trials]
        labels = [np.unique(authors(test), return_inverse=True)[1] for _, test, _ in trials]
        return fit_sharpness(np.vstack(scores), np.concatenate(labels))

    print_table(["method", "sharpness"], ((name, fitted(make)) for name, make in methods.items()))


def calibration(arguments: Namespace) -> None:
    """`dtgrams attribute`'s defaults, on trials that played no part in choosing them."""

    def row(name: str, trials: list[Split]) -> tuple[object, ...]:
        hidden = (
            (train, [replace(each, author=None) for each in test], background) for train, test, background in trials
        )
        answers = [answer for train, test, background in hidden for answer in attribute(train, test, list, background)]
        right = np.array([answer.author for answer in answers]) == [
            name for trial in trials for name in authors(trial[1])
        ]
        stated, thin = (
            np.array([answer.probability for answer in answers]),
            np.array([bool(each.caution) for each in answers]),
        )
        return (
            name,
            len(answers),
            right.mean(),
            stated.mean(),
            calibration_error(stated, right),
            thin.mean(),
            right[~thin].mean(),
        )

    def rows() -> Iterator[tuple[object, ...]]:
        for pair in ("en-fr", "en-es", "en-nl"):
            yield row(f"books, {pair}", books(arguments, pair, 5))
        yield row("reddit-topics", subreddits(arguments, 5))
        known, unknown = (
            read_corpus(str(arguments.data / "benchmarks/c10" / side)) for side in ("C10train", "C10test")
        )
        yield row("C10", [(known, unknown, [])])

    print_table(
        ["trials", "texts", "accuracy", "mean probability", "calibration error", "called thin", "accuracy of the rest"],
        rows(),
    )


if __name__ == "__main__":
    run_chosen(__doc__, [ingredients, topics, sharpness, calibration])
