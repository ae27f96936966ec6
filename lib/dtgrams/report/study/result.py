"""The result of `crossval` or `explore` as a folder: a page, and each figure beside its numbers."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.output import check_targets, csv_text, text_output
from dtgrams.report.canvas import styled, svg_of
from dtgrams.report.citations import MethodNote
from dtgrams.report.pages import render

PAGE = "index.html"
_TABLES = {
    "crossval": ("scores", "predictions", "lengths", "confusion", "tests"),
    "explore": ("frequencies", "distances", "dendrogram", "consensus", "groups", "pca", "loadings", "zeta", "rolling"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """Tables, figures and a page. In a notebook it shows as that page.

    Attributes:
        tables: DataFrames by name. Each is also an attribute, such as `study.scores`.
        note: A paragraph on the method, with references.
        remarks: What was left out, and what else a reader must know.
    """

    tables: Mapping[str, pd.DataFrame]
    note: MethodNote
    remarks: list[str]
    _figures: Mapping[str, Callable[[], Figure]]
    _command: str
    _facts: Mapping[str, Any] = field(default_factory=dict)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in self.__dict__.get("tables", ()):
            raise AttributeError(f"there is no '{name}'; the tables are {', '.join(self.__dict__.get('tables', ()))}")
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"Study(tables={list(self.tables)}, figures={list(self._figures)})"

    def _repr_html_(self) -> str:
        return self._page(notebook=True)

    def figure(self, name: str) -> Figure:
        """A new Matplotlib figure of the table of that name, to change or to save in another format."""
        if name not in self._figures:
            raise SettingsError(f"there is no figure '{name}'; choose from {', '.join(self._figures)}")
        with styled():
            return self._figures[name]()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `index.html`, a CSV file for each table, and an SVG file for each figure."""
        earlier = check_folder(folder, self._command)
        files = {PAGE: self._page()} | {f"{name}.svg": svg for name, svg in self._svgs.items()}
        files |= {f"{name}.csv": _as_csv(table) for name, table in self.tables.items()}
        # A figure of an earlier run would pass for one of this.
        for name in earlier - files.keys():
            Path(folder, name).unlink(missing_ok=True)
        for name, content in files.items():
            with text_output(str(Path(folder, name))) as file:
                file.write(content)

    @cached_property
    def _svgs(self) -> dict[str, str]:
        return {name: svg_of(draw) for name, draw in self._figures.items()}

    def _page(self, notebook: bool = False) -> str:
        values = {
            "tables": self.tables,
            "figures": self._svgs,
            "note": self.note,
            "remarks": self.remarks,
            "command": self._command,
        }
        return render(f"{self._command}.html", notebook=notebook, **values, **self._facts)


def check_folder(folder: str | os.PathLike[str], command: str, corpora: Iterable[Any] = ()) -> set[str]:
    """Refuse at once a folder that cannot be written without loss. Gives the files of the command's last run there."""
    place = Path(folder).resolve()
    if place.exists() and not place.is_dir():
        raise DtgramsError(f"{folder} is a file; name a folder to write in")
    for corpus in filter(None, corpora):
        if place.is_relative_to(Path(corpus).resolve()):
            raise SettingsError(f"{folder} is within the corpus {corpus}; name a folder outside it")
    check_targets(str(place / PAGE))
    page = (place / PAGE).read_text(encoding="utf-8", errors="replace") if (place / PAGE).is_file() else ""
    is_ours = f'<meta name="generator" content="dtgrams {command}">' in page
    earlier = {PAGE, *re.findall(r'<a href="(\w+\.(?:csv|svg))">', page)} if is_ours else set()
    for name in (PAGE, *(f"{table}.{suffix}" for table in _TABLES[command] for suffix in ("csv", "svg"))):
        if name not in earlier and (place / name).exists():
            raise SettingsError(
                f"{Path(folder, name)} is not from `dtgrams {command}` and would be lost; name another folder"
            )
    return earlier


def _as_csv(table: pd.DataFrame) -> str:
    """An index with a name is the first column."""
    has_index = table.index.name is not None
    header = [table.index.name] * has_index + list(table.columns)
    rows = table.to_numpy(dtype=object).tolist()
    return csv_text(header, ([name] * has_index + row for name, row in zip(table.index, rows, strict=True)))
