"""`dtgrams crossval` and `dtgrams explore`."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import dtgrams
from dtgrams.report.study.result import PAGE, Study, check_folder

_NOT_OPTIONS = ("command", "handler", "session", "out")


def crossval(arguments: Namespace) -> None:
    study = _saved(dtgrams.crossval, arguments, [arguments.background])
    print(study.scores.to_string(index=False, float_format="{:.3f}".format))
    print(f"Report: {Path(arguments.out, PAGE)}")


def explore(arguments: Namespace) -> None:
    _saved(dtgrams.explore, arguments, arguments.unknown or [])
    print(f"Pictures: {Path(arguments.out, PAGE)}")


def _saved(make: Callable[..., Study], arguments: Namespace, others: list) -> Study:
    """An option has its keyword's name. One that was not given keeps the function's default."""
    check_folder(arguments.out, arguments.command, [arguments.corpus, *others])
    study = make(
        **{name: value for name, value in vars(arguments).items() if name not in _NOT_OPTIONS and value is not None}
    )
    study.save(arguments.out)
    return study
