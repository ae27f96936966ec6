"""The graph paper's tables beside its published figures."""

from argparse import Namespace
from collections.abc import Iterator
from functools import cache

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from benchmarks.common import parsed_corpus, print_table, run_chosen, share
from dtgrams import GraphClassifier, GraphVerifier, Problem, read_problems
from dtgrams.corpus.pan.answers import read_answers
from dtgrams.syntax.parsing import parse_documents

SETS = ("pan13", "pan14-essays", "pan14-novels")
# Gómez-Adorno et al. 2016, in percent.
TABLE_3 = {
    "MorSyn": (43.0, 63.0, 36.4, 46.1),
    "LemFreq": (55.0, 65.2, 51.2, 57.4),
    "LemFreqLexMor": (67.0, 71.2, 66.8, 68.9),
    "LemFreqLexMorVocSuf": (68.0, 72.1, 68.0, 70.0),
}
WITH_LEMMAS = list(TABLE_3)[1:]
TABLE_5 = {
    ("pan13", "instance", "extrinsic"): (53.3, 66.6, 66.6),
    ("pan13", "profile", "extrinsic"): (73.3, 83.3, 83.3),
    ("pan13", "profile", "intrinsic"): (76.6, 76.6, 76.6),
}
TABLE_6 = {
    ("pan14-essays", "profile", "intrinsic"): (48.8, 48.5, 48.0),
    ("pan14-essays", "profile", "extrinsic"): (51.5, 52.0, 49.5),
    ("pan14-essays", "instance", "intrinsic"): (52.7, 52.2, 51.2),
    ("pan14-essays", "instance", "extrinsic"): (57.0, 60.0, 53.0),
    ("pan14-novels", "profile", "intrinsic"): (66.5, 66.5, 62.5),
    ("pan14-novels", "profile", "extrinsic"): (60.0, 61.0, 54.9),
}


def solved(arguments: Namespace, name: str, side: str) -> tuple[list[Problem], np.ndarray]:
    return _solved(str(arguments.data / "benchmarks" / name / side), arguments.models, arguments.cache)


@cache
def _solved(folder: str, models: str, parses: str) -> tuple[list[Problem], np.ndarray]:
    problems, truth = read_problems(folder), read_answers(f"{folder}/truth.txt")
    ready = {
        each.text: each for each in parse_documents((text for each in problems for text in each.texts), models, parses)
    }
    shared = [
        Problem(each.name, tuple(ready[text.text] for text in each.known), ready[each.unknown.text])
        for each in problems
    ]
    return shared, np.array([truth[each.name] == 1 for each in problems])


def table3(arguments: Namespace) -> None:
    known, unknown = (
        parsed_corpus(arguments.data / "benchmarks/c10" / side, arguments, "en") for side in ("C10train", "C10test")
    )
    true = np.array([each.author for each in unknown])

    def row(name: str) -> list[str]:
        predicted = GraphClassifier(name).fit(known, [each.author for each in known]).predict(unknown)
        others = precision_recall_fscore_support(true, predicted, average="macro", zero_division=0)[:3]
        ours = [share(predicted == true), *(f"{100 * value:.1f}" for value in others)]
        return [name, *(f"{mine} / {theirs}" for mine, theirs in zip(ours, TABLE_3[name], strict=True))]

    print_table(["ours / paper", "accuracy", "precision", "recall", "F1"], map(row, TABLE_3))


def table5(arguments: Namespace) -> None:
    print_table(["accuracy: ours / paper", *WITH_LEMMAS], _rules(arguments, TABLE_5))


def table6(arguments: Namespace) -> None:
    print_table(["accuracy: ours / paper", *WITH_LEMMAS], _rules(arguments, TABLE_6))


def _rules(arguments: Namespace, published: dict) -> Iterator[list[str]]:
    for (name, by, rule), figures in published.items():
        (training, _), (test, same) = (solved(arguments, name, side) for side in ("train", "test"))
        ours = (GraphVerifier(rule, by, features).fit(training).predict(test) == same for features in WITH_LEMMAS)
        yield [
            f"{name}, {by}, {rule}",
            *(f"{share(mine)} / {theirs}" for mine, theirs in zip(ours, figures, strict=True)),
        ]


if __name__ == "__main__":
    run_chosen(__doc__, [table3, table5, table6])
