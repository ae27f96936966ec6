"""The likelihood ratios of `verify`: its built-in calibration, unlike backgrounds, and pairs across languages."""

from argparse import Namespace
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.common import parsed_corpus, print_table, run_chosen, share
from benchmarks.pairs import Pairs, english, pairs_of, sample
from benchmarks.verification import SETS, solved
from dtgrams import Document, Verifier
from dtgrams.evaluation.pan import cllr
from dtgrams.features.segments import evenly_spaced
from dtgrams.methods.background.selection import group_by_language
from dtgrams.methods.calibration.ratios import (
    BUILT_IN_CALIBRATIONS,
    WEIGHT_DEVIATIONS,
    Calibration,
    Evidence,
    answer_scores,
    calibrate,
)
from dtgrams.methods.verification.verifier import VERIFICATION_METHODS

DEVELOPMENT = {
    "news": "benchmarks/c10/C10train",
    "books": "books/en-de.jsonl",
    "speeches": "parliaments/europarl-en-de.jsonl",
}
TEST = {
    "news": "benchmarks/c10/C10test",
    "Reddit": "reddit-topics/askreddit-worldnews.jsonl",
    "novels": "books/en-es.jsonl",
    "speeches": "parliaments/quebec-en-fr.jsonl",
}
SMALL_SIZES = (6, 12, 25)
Solved = tuple[list[Evidence], Sequence[bool]]


def weights(arguments: Namespace) -> None:
    """`BUILT_IN_CALIBRATIONS`, from PAN's three training sets and pairs from the development corpora. No test text is read."""
    # The evidence of `combined` has that of the other two methods in it.
    for methods, source in ((["across"], _across), (VERIFICATION_METHODS, _within)):
        found = list(source(arguments))
        evidence, same = [each for own, _ in found for each in own], np.concatenate([same for _, same in found])
        for method in methods:
            nothing = Calibration(dict.fromkeys(BUILT_IN_CALIBRATIONS[method].weights, 0.0), (1, 1))
            fitted = calibrate(
                evidence, same, nothing, {kind: 10 * spread for kind, spread in WEIGHT_DEVIATIONS.items()}
            )
            rounded = {kind: round(weight, 2) for kind, weight in fitted.weights.items()}
            print(method, len(same), rounded, [float(f"{bound:.2g}") for bound in fitted.bounds], flush=True)


def _within(arguments: Namespace) -> Iterator[Solved]:
    sets = {name: pairs_of(english(arguments, path), 90) for name, path in DEVELOPMENT.items()}
    for name, pairs in sets.items():
        yield _evidence(pairs, sample(pairs.others, 150))
        sets[name] = few = pairs._replace(problems=pairs.problems[:30], same=pairs.same[:30])
        yield from (_evidence(few, sample(pairs.others, size)) for size in SMALL_SIZES)
    for name in SETS:
        problems, same = solved(arguments, name, "train")
        yield Verifier().fit(problems, same).training_evidence_, same
        chosen = evenly_spaced(len(problems), 30)
        sets[name] = Pairs([problems[at] for at in chosen], same[chosen].tolist(), [each.unknown for each in problems])
    for name, pairs in sets.items():
        yield _evidence(pairs, [text for other in sets if other != name for text in sample(sets[other].others, 25)])


def _across(arguments: Namespace) -> Iterator[Solved]:
    names = ("parliaments/europarl-en-de", "parliaments/belgium-nl-fr", "books/en-de")
    for name in names:
        for pairs in bilingual_pairs(arguments, name):
            known = [text for text in pairs.others if text.language == pairs.problems[0].known[0].language]
            yield from (_evidence(pairs, sample(pairs.others, size)) for size in (24, 60, 600))
            if not name.startswith("books"):
                yield _evidence(pairs, sample(known, 100))
    speeches, books = (bilingual_pairs(arguments, names[at]) for at in (0, 2))
    for first, second in (*zip(speeches, books, strict=True), *zip(books, speeches, strict=True)):
        yield _evidence(first, sample(second.others, 200))


def bilingual_pairs(arguments: Namespace, name: str) -> list[Pairs]:
    """In each direction."""
    first, second = group_by_language(parsed_corpus(arguments.data / f"{name}.jsonl", arguments)).values()
    return [pairs_of(first, 60, second), pairs_of(second, 60, first)]


def _evidence(pairs: Pairs, background: list[Document]) -> Solved:
    return Verifier(background=background).fit([], []).evidence(pairs.problems), pairs.same


def _scores(pairs: Pairs, background: list[Document]) -> np.ndarray:
    """A row of scores, and one of what they would be without the bounds, which alone keep most below 0.9."""
    evidence = _evidence(pairs, background)[0]
    bounded = BUILT_IN_CALIBRATIONS[evidence[0].calibration]
    calibrations = (bounded, bounded._replace(bounds=(1e-9, 1e9)))
    return answer_scores(np.exp([[each.log_ratio(calibration) for each in evidence] for calibration in calibrations]))


def backgrounds(arguments: Namespace) -> None:
    """The defaults, without training problems, on corpora that played no part in setting them."""
    sets = {name: pairs_of(english(arguments, path), 20) for name, path in TEST.items()}

    def unlike(name: str) -> list[list[Document]]:
        return [sample(pairs.others, 60) for other, pairs in sets.items() if other != name]

    kinds = {
        "60 texts of their kind": lambda name: [sample(sets[name].others, 60)],
        "8 texts of their kind": lambda name: [sample(sets[name].others, 8)],
        "60 texts of one other kind": unlike,
        "60 texts of each other kind": lambda name: [[text for own in unlike(name) for text in own]],
    }

    def rows() -> Iterator[tuple[object, ...]]:
        for kind, choose in kinds.items():
            found = [(_scores(pairs, each), pairs.same) for name, pairs in sets.items() for each in choose(name)]
            (scores, unbounded), same = map(np.hstack, zip(*found, strict=True))
            sure = (share(each >= 0.9) for each in (scores[~same], unbounded[~same], scores[same]))
            yield kind, len(same), *sure, share(scores == 0.5), cllr(scores, same)

    sure = ["two authors at 0.9 or more", "without the bounds", "one author at 0.9 or more"]
    print_table(["background", "pairs", *sure, "don't know", "Cllr"], rows())


def across(arguments: Namespace) -> None:
    """With the speakers who are in no problem as the background."""

    def row(name: str) -> tuple[object, ...]:
        found = [
            (_scores(each, each.others)[0], each.same) for each in bilingual_pairs(arguments, f"parliaments/{name}")
        ]
        scores, same = map(np.concatenate, zip(*found, strict=True))
        low, high = stats.bootstrap(
            (same, scores),
            roc_auc_score,
            paired=True,
            n_resamples=500,
            method="percentile",
            random_state=0,
            vectorized=False,
        ).confidence_interval
        auc = f"{roc_auc_score(same, scores):.2f} ({low:.2f}–{high:.2f})"
        return name, len(same), auc, cllr(scores, same)

    names = ("europarl-en-de", "belgium-nl-fr", "europarl-en-fr", "europarl-en-nl")
    print_table(["across languages", "pairs", "AUC", "Cllr"], map(row, names))


if __name__ == "__main__":
    run_chosen(__doc__, [weights, backgrounds, across])
