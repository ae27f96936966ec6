"""Errors that a user can put right. The command line prints their message without a traceback."""

import importlib
from types import ModuleType


class DtgramsError(Exception):
    """The base class of the errors that dtgrams raises when it cannot do what was asked.

    The message names the cause and, where there is one, the remedy. An error about wrong input or a wrong setting is
    also a `ValueError`.

    Attributes:
        exit_status: The status with which the command line exits: 2 for a wrong call or setting, and otherwise 1.

    Examples:
        >>> try:
        ...     dtgrams.load_settings(assignments=["evaluate.drows=20"])
        ... except dtgrams.DtgramsError as error:
        ...     print(error.exit_status, error)
        2 unknown setting 'evaluate.drows'; did you mean 'evaluate.draws'?
    """

    exit_status = 1


class InputError(DtgramsError, ValueError):
    """An input file or text is missing, malformed or unsuitable."""


class UnreadableError(InputError):
    """A file could not be read. Its content may be fine, so a later attempt may succeed."""


class LanguageError(InputError):
    """A language has no parser, or no background statistics (what is usual in it, from other people's texts)."""


class SettingsError(DtgramsError, ValueError):
    """An argument, an option or a setting is wrong."""

    exit_status = 2


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional library. If it is missing, raise an error that names the pip extra to install."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise DtgramsError(
            f"this needs {module}, which comes with the '{extra}' extra: "
            f"run pip install '.[{extra}]' in a clone of dtgrams ({error})"
        ) from error
