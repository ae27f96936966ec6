"""The commands `dtgrams crossval` and `dtgrams explore`. Each writes a folder with a page, figures and tables."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import dtgrams
from dtgrams.report.study.open_set import readable_rates
from dtgrams.report.study.result import PAGE, check_folder

# The parsed arguments that are not keywords of the Python functions.
_NOT_KEYWORDS = ("command", "handler", "session", "out")
_SUBJECT_HEADING = (
    "\nThe subject baseline, and each method's accuracy where the subject points to someone else (chance is 0.5):"
)


def crossval(arguments: Namespace) -> None:
    """Compare attribution methods on a corpus by cross-validation, and print their scores."""
    # Fail before the work if `--out` lies within an input, or has files that saving would wrongly replace.
    check_folder(arguments.out, "crossval", [arguments.corpus, arguments.background])
    study = dtgrams.crossval(**_keywords(arguments))
    study.save(arguments.out)
    print(study.scores.to_string(index=False, float_format="{:.3f}".format))
    if "subject" in study.tables:
        print(_SUBJECT_HEADING)
        print(study.subject.drop(columns="f1_macro").to_string(index=False, float_format="{:.3f}".format, na_rep="-"))
    if arguments.vocabulary_sizes:
        print("\nMacro-F1 by the number of most frequent words:")
        by_size = study.vocabulary.pivot(index="words", columns="method", values="f1_macro").reset_index()
        print(by_size.rename_axis(columns=None).to_string(index=False, float_format="{:.3f}".format))
    if arguments.open:
        print("\nHow often `attribute` gives a name, with 95% intervals:")
        print(readable_rates(study.open_set).to_string(index=False))
    print(f"Report: {Path(arguments.out, PAGE)}")


def explore(arguments: Namespace) -> None:
    """Draw pictures of how the texts of a corpus differ in style."""
    check_folder(arguments.out, "explore", [arguments.corpus, *(arguments.unknown or [])])
    dtgrams.explore(**_keywords(arguments)).save(arguments.out)
    print(f"Pictures: {Path(arguments.out, PAGE)}")


def _keywords(arguments: Namespace) -> dict[str, Any]:
    """Return the options that were given, as keywords for the Python function. It has the defaults for the rest."""
    return {name: value for name, value in vars(arguments).items() if name not in _NOT_KEYWORDS and value is not None}
