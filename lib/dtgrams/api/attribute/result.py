"""The result of `attribute`, and its rows."""

import json
from dataclasses import dataclass, field
from typing import Any

from dtgrams.errors import SettingsError
from dtgrams.methods.answers import Answer
from dtgrams.report.citations import MethodNote
from dtgrams.report.explanation import MAX_RANKED_CANDIDATES, Explanation

COLUMNS = (
    "id",
    "author",
    "closest",
    "probability",
    "caution",
    "method",
    "ranking",
    "likelihood_ratio",
    "likelihood_ratios",
)


@dataclass(frozen=True)
class Attribution:
    """The result of `attribute`.

    Attributes:
        answers: An `Answer` for each unknown text, or for each group of texts that are marked as having one author.
            Texts that could not be read come after the others.
        by_problem: The same answers by the name of their problem, for a folder with several problems.
        measures: Accuracy, F1 and the like, for each problem whose unknown texts come with their true authors.
        note: A paragraph that describes the method, with references.
    """

    answers: list[Answer]
    by_problem: dict[str, list[Answer]]
    measures: dict[str, dict[str, object]]
    note: MethodNote
    _explanation: Explanation | None = field(repr=False)

    @property
    def table(self) -> Any:
        """The answers as a DataFrame, with the columns of the command's CSV file."""
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=COLUMNS)

    @property
    def explanation(self) -> str | None:
        """An HTML page with the reasons for each answer. It is None without `explain=True`."""
        return self._explanation.page() if self._explanation else None

    @property
    def patterns(self) -> Any:
        """A DataFrame of the patterns behind each answer, and how often the text and each candidate use them.

        It needs `explain=True`.
        """
        if not self._explanation:
            raise SettingsError("the patterns are found only with explain=True")
        return self._explanation.table()

    def rows(self) -> list[list[object]]:
        """Return the rows of `table` as lists."""
        return [answer_row(answer) for answer in self.answers]

    def _repr_html_(self) -> str:
        if self._explanation:
            return self._explanation.page(notebook=True)
        return self.table.to_html(index=False, na_rep="")


def answer_row(answer: Answer) -> list[object]:
    """Return an answer's cell for each of `COLUMNS`."""
    ranking = {author: round(probability, 4) for author, probability in answer.ranking[:MAX_RANKED_CANDIDATES]}
    # Ratios span many powers of ten, so they are rounded to significant digits.
    ratios = {author: float(f"{answer.ratios[author]:.4g}") for author in ranking}
    return [
        answer.text.id,
        answer.author,
        answer.closest,
        ranking[answer.closest] if answer.closest else None,
        answer.caution,
        answer.method,
        json.dumps(ranking, ensure_ascii=False),
        ratios[answer.closest] if answer.closest else None,
        json.dumps(ratios, ensure_ascii=False),
    ]
