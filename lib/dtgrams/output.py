"""Writing result files."""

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


def check_targets(*targets: str | None, inputs: Iterable[str | None] = ()) -> None:
    """Refuse at once what could not be written after the work, or would replace an input or another target.

    An input may be a file, a folder or a glob.
    """
    given = [os.path.expanduser(path) for path in inputs if path]
    read = [Path(match) for path in given for match in ([path] if os.path.exists(path) else glob.glob(path))]
    paths = [Path(target) for target in targets if target]
    for index, target in enumerate(paths):
        is_stream = target.exists() and not target.is_file()
        if not is_stream and any(_is_same_file(target, other) for other in paths[:index]):
            raise SettingsError(f"{target} is named for two outputs, and one would be lost; name another file")
        if target.is_file() and any(_is_or_holds(place, target) for place in read):
            raise SettingsError(f"{target} is also an input, or lies within one, and would be lost; name another file")
        if target.is_dir():
            raise DtgramsError(f"{target} is a folder; name a file to write")
        if not target.exists() or target.is_file():
            folder = next(parent for parent in target.resolve().parents if parent.exists())
            if not folder.is_dir() or not os.access(folder, os.W_OK):
                raise DtgramsError(f"{target}: cannot write in {folder}")


def is_folder(target: str) -> bool:
    """Whether a target is meant as a folder: it is one, or it is new and has no suffix."""
    path = Path(target)
    return path.is_dir() or (not path.exists() and (not path.suffix or target.endswith("/")))


def draft_of(target: Path) -> Path:
    """Where `replacing` has this process write first."""
    target = target.resolve()
    return target.with_name(f".{target.name}.{os.getpid()}.draft")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write to, which takes the target's place only if all goes well."""
    if target.is_dir():
        raise DtgramsError(f"{target} is a folder; name a file to write")
    if target.exists() and not target.is_file():
        # A pipe or a device such as /dev/stdout must stay what it is.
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
    with replacing(Path(target)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def write_csv(file: IO[str], header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(file)
    writer.writerow(map(_as_text, header))
    writer.writerows(map(_as_text, row) for row in rows)


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """A table of results, with six significant digits, and a blank for what is missing."""
    file = io.StringIO(newline="")
    write_csv(file, header, (map(_rounded, row) for row in rows))
    return file.getvalue()


def _is_same_file(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()


def _is_or_holds(place: Path, file: Path) -> bool:
    """A corpus may reach its files through links."""
    if not place.is_dir():
        return place.samefile(file)
    if file.resolve().is_relative_to(place.resolve()):
        return True
    below = (Path(folder, name) for folder, _, names in os.walk(place, followlinks=True) for name in names)
    return any(other.exists() and other.samefile(file) for other in below)


def _rounded(cell: object) -> object:
    return cell if not isinstance(cell, float) else None if math.isnan(cell) else float(f"{cell:.6g}")


def _as_text(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
