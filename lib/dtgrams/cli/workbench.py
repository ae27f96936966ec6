"""The commands `dtgrams crossval` and `dtgrams explore`. Each writes a folder with a page, figures and tables."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import dtgrams
from dtgrams.report.study.result import PAGE, check_folder

# The parsed arguments that are not keywords of the Python functions.
_NOT_KEYWORDS = ("command", "handler", "session", "out")


def crossval(arguments: Namespace) -> None:
    check_folder(arguments.out, "crossval", [arguments.corpus, arguments.background])
    study = dtgrams.crossval(**_keywords(arguments))
    study.save(arguments.out)
    print(study.scores.to_string(index=False, float_format="{:.3f}".format))
    print(f"Report: {Path(arguments.out, PAGE)}")


def explore(arguments: Namespace) -> None:
    check_folder(arguments.out, "explore", [arguments.corpus, *(arguments.unknown or [])])
    dtgrams.explore(**_keywords(arguments)).save(arguments.out)
    print(f"Pictures: {Path(arguments.out, PAGE)}")


def _keywords(arguments: Namespace) -> dict[str, Any]:
    """Return the options that were given. Each has its keyword's name, and the others keep the function's defaults."""
    return {name: value for name, value in vars(arguments).items() if name not in _NOT_KEYWORDS and value is not None}
