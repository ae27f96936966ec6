"""Writing result files so that a failure leaves no half-written file, and no input is overwritten."""

import csv
import glob
import io
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from dtgrams.errors import DtgramsError, SettingsError

_FORMULA_STARTS = ("=", "+", "-", "@")


def check_targets(*targets: str | None, inputs: Iterable[str | None] = ()) -> None:
    """Raise if an output file cannot be written, or would overwrite an input or another output.

    Call this before a long computation, so that the user hears of the problem at once.

    Args:
        targets: The files to be written. None stands for an output that was not asked for.
        inputs: The files, folders and globs that the command reads.
    """
    input_paths = _existing_paths(inputs)
    target_paths = [Path(target) for target in targets if target]
    for index, target in enumerate(target_paths):
        if target.is_dir():
            raise _folder_error(target)
        if _is_stream(target):
            continue
        if any(_is_same_file(target, earlier) for earlier in target_paths[:index]):
            raise SettingsError(f"{target} is named for two outputs, and one would be lost; name another file")
        if target.is_file() and any(_is_or_contains(input_path, target) for input_path in input_paths):
            raise SettingsError(f"{target} is also an input, or lies within one, and would be lost; name another file")
        nearest_parent = next(parent for parent in target.resolve().parents if parent.exists())
        if not nearest_parent.is_dir() or not os.access(nearest_parent, os.W_OK):
            raise DtgramsError(f"{target}: cannot write in {nearest_parent}")


def is_folder(target: str) -> bool:
    """Return whether an output path means a folder: it is one, or it is new and ends in a slash or has no suffix."""
    path = Path(target)
    if path.exists():
        return path.is_dir()
    return not path.suffix or target.endswith("/")


def draft_of(target: Path) -> Path:
    """Return the path of the hidden file that `writing_atomically` writes to, and then renames to `target`."""
    target = target.resolve()
    return target.with_name(f".{target.name}.{os.getpid()}.draft")


@contextmanager
def writing_atomically(target: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, and rename that file to `target` if the block raises no error."""
    if target.is_dir():
        raise _folder_error(target)
    if _is_stream(target):
        # Renaming would put a plain file in the place of the pipe or device.
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(target)
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def text_output(target: str) -> Iterator[IO[str]]:
    """Open a UTF-8 file for writing. It replaces `target` only if the block raises no error."""
    with writing_atomically(Path(target)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Write a table as CSV, escaping the cells that a spreadsheet would run as formulas."""
    writer = csv.writer(file)
    writer.writerow([_escape_formula(name) for name in header])
    for row in rows:
        writer.writerow([_escape_formula(cell) for cell in row])


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Return a table as CSV, with floats rounded to six significant digits, and an empty cell for None or NaN."""
    file = io.StringIO(newline="")
    rounded_rows = ([_round_if_float(cell) for cell in row] for row in rows)
    write_csv(file, header, rounded_rows)
    return file.getvalue()


def unescape_formula(cell: str) -> str:
    """Return a cell without the apostrophe that `write_csv` puts before a formula."""
    return cell[1:] if cell.startswith("'") and _escape_formula(cell[1:]) == cell else cell


def _existing_paths(inputs: Iterable[str | None]) -> list[Path]:
    """Return the files and folders that the inputs name. An input that does not exist is read as a glob."""
    paths = []
    for name in inputs:
        if not name:
            continue
        expanded = os.path.expanduser(name)
        matches = [expanded] if os.path.exists(expanded) else glob.glob(expanded)
        paths += [Path(match) for match in matches]
    return paths


def _folder_error(target: Path) -> DtgramsError:
    return DtgramsError(f"{target} is a folder; name a file to write")


def _is_stream(path: Path) -> bool:
    """Return whether the path is a pipe or a device, such as /dev/stdout."""
    return path.exists() and not path.is_file() and not path.is_dir()


def _is_same_file(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    return first.resolve() == second.resolve()


def _is_or_contains(input_path: Path, file: Path) -> bool:
    """Return whether `input_path` is the file, or is a folder that holds the file or a link to it."""
    if not input_path.is_dir():
        return input_path.samefile(file)
    if file.resolve().is_relative_to(input_path.resolve()):
        return True
    # A corpus folder may hold links to files that lie elsewhere.
    for folder, _, names in os.walk(input_path, followlinks=True):
        for name in names:
            entry = Path(folder, name)
            if entry.exists() and entry.samefile(file):
                return True
    return False


def _round_if_float(cell: object) -> object:
    if not isinstance(cell, float):
        return cell
    if math.isnan(cell):
        return None
    return float(f"{cell:.6g}")


def _escape_formula(cell: object) -> object:
    """Put an apostrophe before a text that starts like a formula, so that a spreadsheet does not run it."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return cell
