"""A small two-way table of scores, which the pipeline's report shows as a table or draws as a figure."""

from typing import NamedTuple


class Crosstab(NamedTuple):
    """A score for each combination of two variables, such as the method and the pair of languages.

    Attributes:
        axes: The name of the rows' variable, and that of the columns' variable.
        rows: The rows' headings, in the order in which they are shown.
        columns: The columns' headings, in the order in which they are shown.
        cells: The scores, by (row, column). A combination that was not run has no entry.
    """

    axes: tuple[str, str]
    rows: list[str]
    columns: list[str]
    cells: dict[tuple[str, str], float]
