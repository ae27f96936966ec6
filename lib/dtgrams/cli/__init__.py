"""The command line. Progress goes to standard error and results to standard output."""

import logging
import signal
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from dtgrams.cli.arguments import argument_parser
from dtgrams.errors import DtgramsError
from dtgrams.lake.versions import require_pyspark

# Shells report a process that a signal has ended as 128 plus the signal's number.
_EXIT_STATUS_AFTER_CTRL_C = 128 + signal.SIGINT.value


def main(argv: Sequence[str] | None = None, spark: Any = None) -> None:
    """Run one `dtgrams` command.

    This calls `sys.exit` only on failure, because Databricks takes any exit for a failure.

    Args:
        argv: The command and its options. By default, those of this process.
        spark: A Spark session to use. Without one, a command that needs Spark starts a session.
    """
    arguments = argument_parser().parse_args(argv)
    arguments.session = spark
    with _logging_to_standard_error():
        try:
            _call_handler(arguments)
        except (DtgramsError, OSError) as error:
            print(f"dtgrams: {error}", file=sys.stderr)
            sys.exit(error.exit_status if isinstance(error, DtgramsError) else 1)
        except KeyboardInterrupt:
            sys.exit(_EXIT_STATUS_AFTER_CTRL_C)


def _call_handler(arguments: Namespace) -> None:
    """Call the command's function. Its module is imported only now, so that no command loads another's libraries."""
    module_name, function_name = arguments.handler.split(":")
    if module_name in ("lake", "export"):
        # These modules import Spark, which would fail obscurely if Spark were missing or too old.
        require_pyspark()
    handler = getattr(import_module(f"dtgrams.cli.{module_name}"), function_name)
    handler(arguments)


@contextmanager
def _logging_to_standard_error() -> Iterator[None]:
    log = logging.getLogger("dtgrams")
    handler = logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    # Otherwise a program that calls `main` and has set up logging would print each line twice.
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.propagate = True
