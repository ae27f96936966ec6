"""Reproduce the tables of Gómez-Adorno et al. 2016, on syntactic graphs, beside the published figures.

table3  attribution on C10
table5  verification on PAN'13
table6  verification on PAN'14
length  how much of the graphs' similarity is the texts' length, and what is left once that is taken out
"""

from argparse import Namespace
from collections.abc import Mapping
from functools import cache

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from benchmarks.common import format_percentage, print_table, read_and_parse, run_command
from dtgrams import GraphClassifier, GraphVerifier, Problem, Verifier, read_problems
from dtgrams.corpus.pan.answers import read_answers
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.methods.classifiers.graphs import similarities
from dtgrams.syntax.parsing import parse_documents

PAN_SETS = ("pan13", "pan14-essays", "pan14-novels")
# The published accuracy, precision, recall and F1 of each of the paper's feature sets, in percent.
TABLE_3 = {
    "MorSyn": (43.0, 63.0, 36.4, 46.1),
    "LemFreq": (55.0, 65.2, 51.2, 57.4),
    "LemFreqLexMor": (67.0, 71.2, 66.8, 68.9),
    "LemFreqLexMorVocSuf": (68.0, 72.1, 68.0, 70.0),
}
VERIFICATION_FEATURE_SETS = ("LemFreq", "LemFreqLexMor", "LemFreqLexMorVocSuf")
# The published accuracy of each of those feature sets, in percent. A key is the PAN set, whether an author has one
# graph ("profile") or one for each text ("instance"), and the decision rule.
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


def print_table_3(arguments: Namespace) -> None:
    known = read_and_parse(arguments.data / "benchmarks/c10/C10train", arguments, "en")
    unknown = read_and_parse(arguments.data / "benchmarks/c10/C10test", arguments, "en")
    true_authors = np.array([text.author for text in unknown])

    def row(feature_set: str) -> list[str]:
        predicted = GraphClassifier(feature_set).fit(known, [text.author for text in known]).predict(unknown)
        precision, recall, f1, _ = precision_recall_fscore_support(
            true_authors, predicted, average="macro", zero_division=0
        )
        figures = [format_percentage(predicted == true_authors)]
        figures += [f"{100 * value:.1f}" for value in (precision, recall, f1)]
        cells = [f"{ours} / {published}" for ours, published in zip(figures, TABLE_3[feature_set], strict=True)]
        return [feature_set, *cells]

    print_table(["ours / paper", "accuracy", "precision", "recall", "F1"], (row(name) for name in TABLE_3))


def print_table_5(arguments: Namespace) -> None:
    _print_verification_table(arguments, TABLE_5)


def print_table_6(arguments: Namespace) -> None:
    _print_verification_table(arguments, TABLE_6)


def print_effect_of_length(arguments: Namespace) -> None:
    """Print how the published similarity follows the texts' lengths, and compare it with the calibrated one."""

    def row(name: str) -> list[object]:
        problems, is_same_author = read_pan_set(arguments, name, "test")
        published = [
            similarities([problem.unknown], [problem.known], DEFAULT_FEATURE_SET).item() for problem in problems
        ]
        sizes = [len(problem.unknown.text) * sum(len(text.text) for text in problem.known) for problem in problems]
        log_ratios = Verifier("isg").fit(*read_pan_set(arguments, name, "train")).decision_function(problems)
        return [
            name,
            spearmanr(published, sizes).statistic,
            roc_auc_score(is_same_author, published),
            spearmanr(log_ratios, sizes).statistic,
            roc_auc_score(is_same_author, log_ratios),
            format_percentage((log_ratios > 0) == is_same_author),
        ]

    measures = ["correlation with length", "AUC"]
    header = [f"{rule}: {measure}" for rule in ("published", "calibrated") for measure in measures]
    print_table(["data", *header, "calibrated: accuracy, %"], map(row, PAN_SETS))


def read_pan_set(arguments: Namespace, name: str, part: str) -> tuple[list[Problem], np.ndarray]:
    """Return the parsed problems of a PAN set's "train" or "test" part, and whether each has one author."""
    return _read_pan_folder(str(arguments.data / "benchmarks" / name / part), arguments.models, arguments.cache)


@cache
def _read_pan_folder(folder: str, models: str, parse_cache: str) -> tuple[list[Problem], np.ndarray]:
    problems = read_problems(folder)
    answers = read_answers(f"{folder}/truth.txt")
    documents = [document for problem in problems for document in problem.texts]
    # A text that is in several problems becomes one document, which they share.
    parsed_by_text = {document.text: document for document in parse_documents(documents, models, parse_cache)}
    parsed_problems = []
    for problem in problems:
        known = tuple(parsed_by_text[document.text] for document in problem.known)
        parsed_problems.append(Problem(problem.name, known, parsed_by_text[problem.unknown.text]))
    return parsed_problems, np.array([answers[problem.name] == 1 for problem in problems])


def _print_verification_table(arguments: Namespace, table: Mapping[tuple[str, str, str], tuple[float, ...]]) -> None:
    def row(name: str, by: str, rule: str) -> list[str]:
        training_problems, _ = read_pan_set(arguments, name, "train")
        test_problems, is_same_author = read_pan_set(arguments, name, "test")
        cells = [f"{name}, {by}, {rule}"]
        for feature_set, published in zip(VERIFICATION_FEATURE_SETS, table[name, by, rule], strict=True):
            predicted = GraphVerifier(rule, by, feature_set).fit(training_problems).predict(test_problems)
            cells.append(f"{format_percentage(predicted == is_same_author)} / {published}")
        return cells

    print_table(["accuracy: ours / paper", *VERIFICATION_FEATURE_SETS], (row(*key) for key in table))


if __name__ == "__main__":
    tables = {"table3": print_table_3, "table5": print_table_5, "table6": print_table_6}
    run_command(__doc__, {**tables, "length": print_effect_of_length})
