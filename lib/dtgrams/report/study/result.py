"""`Study`, the result of `crossval` and `explore`, and how it is saved as a folder of HTML, CSV and SVG files."""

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
from dtgrams.report.canvas import figure_style, render_svg
from dtgrams.report.citations import MethodNote
from dtgrams.report.pages import render

PAGE = "index.html"
# Every table that each command can produce. A table's name is also that of its CSV file, and of its figure's SVG file.
_TABLES_BY_COMMAND = {
    "crossval": (
        "scores",
        "subject",
        "predictions",
        "lengths",
        "confusion",
        "tests",
        "vocabulary",
        "open_set",
        "open_answers",
        "open_draws",
    ),
    "explore": ("frequencies", "distances", "dendrogram", "consensus", "groups", "pca", "loadings", "zeta", "rolling"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The tables and figures of a cross-validation or of an exploratory analysis, with an HTML page that shows them.

    `dtgrams.crossval` and `dtgrams.explore` return a study, and their documentation lists its tables. A notebook
    displays a study as its page. Figures are drawn only when they are needed.

    Attributes:
        tables: The DataFrames, by name. Each is also an attribute, so `study.scores` is `study.tables["scores"]`.
        note: A paragraph on the method that can be cited, with its references.
        remarks: Warnings about texts that were left out, and about anything that distorts the results.

    Examples:
        >>> study = dtgrams.crossval("tutorial/known", methods=["delta"])
        >>> list(study.tables)
        ['scores', 'subject', 'predictions', 'lengths', 'confusion']
        >>> study.scores[["method", "accuracy"]]
          method  accuracy
        0  delta       1.0
        >>> study.figure("confusion").savefig("confusion.pdf")
        >>> study.save("results")
        >>> from pathlib import Path
        >>> sorted(path.name for path in Path("results").glob("*.svg"))
        ['confusion.svg', 'lengths.svg', 'scores.svg']
    """

    tables: Mapping[str, pd.DataFrame]
    note: MethodNote
    remarks: list[str]
    # By each figure's name, a function that draws it.
    _figures: Mapping[str, Callable[[], Figure]]
    # `crossval` or `explore`, which is also the name of the page's template.
    _command: str
    # Further values that the template needs.
    _page_values: Mapping[str, Any] = field(default_factory=dict)

    def __getattr__(self, name: str) -> pd.DataFrame:
        # While a study is copied or unpickled it has no `tables` yet, and `self.tables` would call this method again.
        table_names = self.__dict__.get("tables", ())
        if name not in table_names:
            raise AttributeError(f"there is no '{name}'; the tables are {', '.join(table_names)}")
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        return f"Study(tables={list(self.tables)}, figures={list(self._figures)})"

    def _repr_html_(self) -> str:
        return self._render_page(notebook=True)

    def figure(self, name: str) -> Figure:
        """Draw one of the study's figures anew, so that it can be changed or saved in another format.

        Args:
            name: The name of the table that the figure shows, such as `scores` or `dendrogram`.

        Returns:
            A Matplotlib figure.

        Raises:
            SettingsError: If the study has no such figure. The message lists the figures that it has.
        """
        if name not in self._figures:
            raise SettingsError(f"there is no figure '{name}'; choose from {', '.join(self._figures)}")
        with figure_style():
            return self._figures[name]()

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write `index.html`, a CSV file for each table, and an SVG file for each figure.

        Args:
            folder: Where to write. If it holds an earlier study of the same kind, that study's files are replaced.

        Raises:
            SettingsError: If any other file in the folder has one of the names that such a study uses.
        """
        earlier_files = check_folder(folder, self._command)
        contents = {PAGE: self._render_page()}
        for name, svg in self._svgs.items():
            contents[f"{name}.svg"] = svg
        for name, table in self.tables.items():
            contents[f"{name}.csv"] = _as_csv(table)

        # A file that only the earlier study had would be mistaken for a part of this one.
        for file_name in earlier_files - contents.keys():
            Path(folder, file_name).unlink(missing_ok=True)
        for file_name, content in contents.items():
            with text_output(str(Path(folder, file_name))) as file:
                file.write(content)

    @cached_property
    def _svgs(self) -> dict[str, str]:
        """The SVG source of each figure, by name."""
        return {name: render_svg(draw) for name, draw in self._figures.items()}

    def _render_page(self, notebook: bool = False) -> str:
        return render(
            f"{self._command}.html",
            notebook=notebook,
            tables=self.tables,
            figures=self._svgs,
            note=self.note,
            remarks=self.remarks,
            command=self._command,
            **self._page_values,
        )


def check_folder(folder: str | os.PathLike[str], command: str, corpora: Iterable[Any] = ()) -> set[str]:
    """Raise if a study cannot be saved in a folder without harm, and return the files of an earlier study there.

    Args:
        folder: The folder to save in, which need not exist yet.
        command: `crossval` or `explore`. Only the files of this command's earlier study may be replaced.
        corpora: The paths of the command's inputs, which must not contain the folder. Empty values are ignored.
    """
    path = Path(folder).resolve()
    if path.exists() and not path.is_dir():
        raise DtgramsError(f"{folder} is a file; name a folder to write in")
    for corpus in corpora:
        if corpus and path.is_relative_to(Path(corpus).resolve()):
            raise SettingsError(f"{folder} is within the corpus {corpus}; name a folder outside it")
    # This raises if the page cannot be written.
    check_targets(str(path / PAGE))

    earlier_files = _files_of_earlier_study(path, command)
    possible_files = [PAGE]
    for table in _TABLES_BY_COMMAND[command]:
        possible_files += [f"{table}.csv", f"{table}.svg"]
    for file_name in possible_files:
        if file_name not in earlier_files and (path / file_name).exists():
            raise SettingsError(
                f"{Path(folder, file_name)} is not from `dtgrams {command}` and would be lost; name another folder"
            )
    return earlier_files


def _files_of_earlier_study(folder: Path, command: str) -> set[str]:
    """Return the names of the folder's page and of the files that it links to, if `command` wrote that page."""
    if not (folder / PAGE).is_file():
        return set()
    page = (folder / PAGE).read_text(encoding="utf-8", errors="replace")
    if f'<meta name="generator" content="dtgrams {command}">' not in page:
        return set()
    return {PAGE, *re.findall(r'<a href="(\w+\.(?:csv|svg))">', page)}


def _as_csv(table: pd.DataFrame) -> str:
    """Return a table as CSV text. Its index becomes the first column if the index has a name."""
    rows = table.to_numpy(dtype=object).tolist()
    if table.index.name is None:
        return csv_text(list(table.columns), rows)
    labelled_rows = ([row_label, *row] for row_label, row in zip(table.index, rows, strict=True))
    return csv_text([table.index.name, *table.columns], labelled_rows)
