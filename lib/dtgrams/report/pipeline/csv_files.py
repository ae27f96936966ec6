"""Write the numbers behind each table and figure of the pipeline's report as CSV.

A pair is two domains (languages or subreddits) that are compared. A result is one method's mean score on a pair.
"""

from collections.abc import Mapping, Sequence

from dtgrams.output import csv_text
from dtgrams.report.grams.glosses import gloss
from dtgrams.report.pipeline.crosstab import Crosstab
from dtgrams.report.pipeline.curves import CurvePoint
from dtgrams.report.pipeline.findings import Details, Draws, Findings
from dtgrams.report.pipeline.summary import Result, SubjectRow

# These are fields of `Result`. `model` is the method's name, and `feature` is the kind of pattern that it counted.
_RESULT_COLUMNS = ("pair", "feature", "model", "params", "f1_macro", "ci_low", "ci_high", "accuracy", "chance", "p")
# `length` is a document's mean number of characters, and `fewest` is the fewest documents that any one author has.
_CORPUS_COLUMNS = ("pair", "domain", "authors", "documents", "length", "fewest")


def csv_files(
    findings: Findings,
    ranked_by_pair: Mapping[str, Sequence[Result]],
    paper: Mapping[str, Crosstab],
    subject_rows: Sequence[SubjectRow],
) -> dict[str, str]:
    """Return the content of each CSV file that the page links to, by the file's name.

    Args:
        findings: All that the report shows.
        ranked_by_pair: Each pair's results, best first, with their p-values.
        paper: The scores for each table and figure of Murauer and Specht 2021, by a name such as `table4`.
        subject_rows: The comparison of the leading results with the subject baseline.
    """
    # A draw is one random choice of a pair's authors and documents. `Draws` says how many there were, and how large.
    draw_rows = [[pair, *draws] for pair, draws in findings.draws.items()]
    corpus_rows = [[row[column] for column in _CORPUS_COLUMNS] for row in findings.corpus]
    files = {
        "results.csv": _results_csv(ranked_by_pair),
        "draws.csv": csv_text(("pair", *Draws._fields), draw_rows),
        "corpus.csv": csv_text(_CORPUS_COLUMNS, corpus_rows),
    }
    if subject_rows:
        files["subject.csv"] = csv_text(SubjectRow._fields, subject_rows)
    for name, table in paper.items():
        files[f"{name}.csv"] = _crosstab_csv(table)
    files["confusion.csv"] = _confusion_csv(findings.details)
    files["distinctive.csv"] = _distinctive_csv(findings.details)
    # The page has a section on the curves only if one of the ranked pairs has them.
    if any(point.pair in ranked_by_pair for point in findings.curves):
        files["curves.csv"] = csv_text(CurvePoint._fields, findings.curves)
    return files


def _results_csv(results_by_pair: Mapping[str, Sequence[Result]]) -> str:
    rows = []
    for results in results_by_pair.values():
        for result in results:
            rows.append([getattr(result, column) for column in _RESULT_COLUMNS])
    return csv_text(_RESULT_COLUMNS, rows)


def _crosstab_csv(table: Crosstab) -> str:
    """Return a two-way table of macro-F1 in long form, with a row for each cell."""
    rows = [[row, column, f1_macro] for (row, column), f1_macro in sorted(table.cells.items())]
    return csv_text((*table.axes, "f1_macro"), rows)


def _confusion_csv(details_by_pair: Mapping[str, Details]) -> str:
    rows = []
    for pair, details in details_by_pair.items():
        for (author, predicted), percent in sorted(details.confusion.items()):
            rows.append([pair, author, predicted, percent])
    return csv_text(("pair", "author", "predicted", "percent"), rows)


def _distinctive_csv(details_by_pair: Mapping[str, Details]) -> str:
    """Return the patterns (grams) that each author uses unusually often, each with its meaning in words.

    `lead` says by how many standard deviations the author's frequency exceeds the mean.
    """
    rows = []
    for pair, details in details_by_pair.items():
        for author, grams in sorted(details.distinctive.items()):
            for gram in grams:
                gram_text = " ".join(gram.labels)
                rows.append([pair, author, details.feature, gram_text, gloss(details.feature, gram_text), gram.lead])
    return csv_text(("pair", "author", "feature", "gram", "meaning", "lead"), rows)
