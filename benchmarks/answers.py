"""The answers of `attribute` under its defaults."""

import time
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.common import print_table, run_chosen, share
from benchmarks.corpora import Split, authors, bilingual, in_fours, subreddits
from benchmarks.development import closed_problems
from dtgrams import BlendClassifier, DeltaClassifier, Document, attribute, read_corpus
from dtgrams.evaluation.measures import calibration_error
from dtgrams.features.segments import evenly_spaced, excerpt, split_evenly
from dtgrams.methods.attribution import Answer

OUTSIDERS_OF_A_KIND = 40
_COLUMNS = ["candidates' texts", "named rightly", "named wrongly", "strangers of their kind named", "other kinds named"]


def trigram_svm() -> object:
    return make_pipeline(TfidfVectorizer(analyzer="char", ngram_range=(3, 3), sublinear_tf=True), LinearSVC())


def _read(arguments: Namespace, name: str) -> list[Document]:
    return read_corpus(str(arguments.data / name))


def _federalist(arguments: Namespace) -> Split:
    known, disputed = (_read(arguments, f"benchmarks/federalist/{side}") for side in ("known", "disputed"))
    return Split(known, [replace(text, author="Madison") for text in disputed], [])


def _c10(arguments: Namespace) -> Split:
    return Split(*(_read(arguments, f"benchmarks/c10/{side}") for side in ("C10train", "C10test")), [])


def _novels(arguments: Namespace) -> Split:
    """One novel by each author who has two is known, and passages of the other are asked about."""
    first, passages = {}, []
    for novel in _read(arguments, "benchmarks/british-fiction"):
        own = split_evenly(novel, len(novel.text) // 4_000)
        own = [own[at] for at in evenly_spaced(len(own), 30)]
        passages += own if first.setdefault(novel.author, own) is not own else []
    tested = set(authors(passages))
    known, strangers = (
        [x for own in first.values() for x in own if (x.author in tested) == side] for side in (True, False)
    )
    return Split(known, passages, strangers)


def _reddit(arguments: Namespace) -> list[Split]:
    def strangers(split: Split) -> list[Document]:
        return [split.background[at] for at in evenly_spaced(len(split.background), 40)]

    return [split._replace(background=strangers(split)) for split in subreddits(arguments, 2)]


def _row(name: str, answers: Sequence[Answer], candidates: Sequence[bool], is_other: Sequence[bool]) -> list[object]:
    own, other = np.array(candidates), np.array(is_other)
    named = np.array([each.author is not None for each in answers])
    right = np.array([each.closest == each.text.author for each in answers])
    error = calibration_error(np.array([each.probability or 0 for each in answers])[~other], right[~other])
    shares = ((named & right)[own], (named & ~right)[own], named[~own & ~other], named[other])
    return [name, int(own.sum()), *(share(each) if len(each) else "" for each in shares), error]


def _asked(split: Split, others: Sequence[Document], **options: object) -> tuple[list[Answer], list[bool], list[bool]]:
    """`split.background` has strangers of the known texts' kind."""
    unknown = [*split.unknown, *split.background, *(replace(text, author="someone else") for text in others)]
    answers = attribute(known=split.known, unknown=unknown, **options).answers
    candidates = set(authors(split.known))
    return answers, [x.text.author in candidates for x in answers], [x.text.author == "someone else" for x in answers]


def names(arguments: Namespace) -> None:
    """Who is named, within one language. Each corpus is asked about texts of all the other kinds too."""
    kinds = {
        "Federalist papers": [_federalist(arguments)],
        "C10": [_c10(arguments)],
        "`reddit-topics`": _reddit(arguments),
        "novels, one known by each": [_novels(arguments)],
    }
    samples = {name: own[0].unknown for name, own in kinds.items()}
    samples["speeches"] = [x for x in _read(arguments, "parliaments/quebec-en-fr.jsonl") if x.language == "en"]

    def rows() -> Iterator[list[object]]:
        everything = []
        for name, own in kinds.items():
            others = [
                x[at]
                for kind, x in samples.items()
                if kind != name
                for at in evenly_spaced(len(x), OUTSIDERS_OF_A_KIND)
            ]
            found = [row for split in own for row in zip(*_asked(split, others), strict=True)]
            yield _row(name, *zip(*found, strict=True))
            everything += found
        yield _row("all four", *zip(*everything, strict=True))
        split = kinds["C10"][0]
        others = [
            excerpt(text, 1_000) for kind, own in samples.items() if kind != "C10" for text in own[:OUTSIDERS_OF_A_KIND]
        ]
        yield _row(
            "C10, excerpts of 1,000 characters",
            *_asked(split._replace(unknown=[excerpt(x, 1_000) for x in split.unknown]), others),
        )

    print_table(["%", *_COLUMNS, "calibration error"], rows())


def names_across(arguments: Namespace) -> None:
    """The same across languages, on two corpora that nothing was fitted to. Two of the ten speakers are strangers."""
    books = bilingual(arguments, "books/en-fr", 1) + bilingual(arguments, "books/en-nl", 1)
    trials = [each for pair in ("en-fr", "en-nl") for each in bilingual(arguments, f"parliaments/europarl-{pair}", 3)]

    def row(has_background: bool, in_groups: bool) -> list[object]:
        def grouped(texts: list[Document]) -> list[Document]:
            return [replace(x, group=own[0].id) for own in in_fours(texts) for x in own] if in_groups else texts

        found = []
        for known, unknown, background in trials:
            others = next(each.unknown for each in books if each.unknown[0].language == unknown[0].language)
            kept = sorted(set(authors(known)))[2:]
            split = Split([text for text in known if text.author in kept], grouped(unknown), [])
            options = {"background": background if has_background else None, "models": "compact"}
            found += zip(*_asked(split, grouped(others), **options), strict=True)
        name = ("with a background" if has_background else "shipped statistics") + ", four together" * in_groups
        return _row(name, *zip(*found, strict=True))

    print_table(["%", *_COLUMNS, "calibration error"], (row(*each) for each in product((True, False), (False, True))))


def peers(arguments: Namespace) -> None:
    """Closed sets: the default beside Cosine Delta and an SVM on sublinear character trigrams."""
    problems = {
        "Federalist papers": [_federalist(arguments)],
        "C10": [_c10(arguments)],
        "`reddit-topics`": subreddits(arguments, 10),
    }
    for kind, known, unknown in (each for each in closed_problems(arguments) if each.kind != "comments"):
        problems.setdefault(f"development: {kind}", []).append(Split(known, unknown, []))

    def right(make: object, own: Sequence[Split]) -> str:
        def predict(split: Split) -> np.ndarray:
            known, unknown = ([x.text for x in side] if make is trigram_svm else side for side in split[:2])
            return make().fit(known, authors(split.known)).predict(unknown)

        return share(np.concatenate([predict(split) == authors(split.unknown) for split in own]))

    methods = (BlendClassifier, DeltaClassifier, trigram_svm)
    rows = ([name, *(right(make, own) for make in methods)] for name, own in problems.items())
    print_table(["accuracy, %", "blend", "Cosine Delta", "trigram SVM"], rows)


def pan19(arguments: Namespace) -> None:
    """The mean over its problems, which the interval resamples."""
    found = list(attribute(str(arguments.data / "benchmarks/pan19")).measures.values())

    def mean(name: str) -> str:
        values = [each[name] for each in found]
        low, high = stats.bootstrap((values,), np.mean, method="percentile", random_state=0).confidence_interval
        return f"{np.mean(values):.3f} ({low:.2f}–{high:.2f})"

    columns = ("f1_macro", "closest_accuracy", "strangers_named")
    print_table(["problems", *columns], [[len(found), *map(mean, columns)]])


def growth(arguments: Namespace) -> None:
    """Time for ever more candidates. Each is 20 passages from one stretch of a novel, and one more is asked about."""
    passages = [
        x
        for novel in _read(arguments, "benchmarks/british-fiction")
        for x in split_evenly(novel, len(novel.text) // 3_000)
    ]

    def seconds(count: int) -> float:
        texts = [Document(text.text, "en", str(at // 21), str(at)) for at, text in enumerate(passages[: 21 * count])]
        start = time.process_time()
        attribute(known=[text for at, text in enumerate(texts) if at % 21], unknown=texts[::21])
        return time.process_time() - start

    times = {count: seconds(count) for count in (50, 100, 200)}
    print_table(
        ["candidates", "seconds", "against 50"],
        ([count, round(each), each / times[50]] for count, each in times.items()),
    )


if __name__ == "__main__":
    run_chosen(__doc__, [names, names_across, peers, pan19, growth])
