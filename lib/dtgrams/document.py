"""A text, with what is known about it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

from dtgrams.errors import InputError

if TYPE_CHECKING:
    from dtgrams.syntax.trees import Parse

T = TypeVar("T")
LABELS = ("id", "author", "language", "work", "group")


@dataclass(frozen=True, eq=False)
class Document:
    """What every estimator takes. `Parser` fills in `language`, `parse` and `parser`.

    Attributes:
        work: Known texts of one work, such as a novel's chapters, are never tested against one another.
        group: Unknown texts of one group are by one writer, and are attributed together.
        parser: The fingerprint of the models that made `parse`.
        source: The file or row that it was read from.
        columns: The other cells of its row in a table, by their columns' lower-cased names.
    """

    text: str
    language: str | None = None
    author: str | None = None
    id: str = ""
    parse: Parse | None = field(default=None, repr=False)
    work: str | None = None
    group: str | None = None
    parser: str | None = field(default=None, repr=False)
    source: str = field(default="", repr=False)
    columns: Mapping[str, Any] = field(default_factory=dict, repr=False)
    derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def trees(self) -> Parse:
        if self.parse is None:
            raise InputError("syntactic features need parsed documents: put dtgrams.Parser() first in the pipeline")
        return self.parse

    def label(self, name: str) -> str | None:
        """Its `id`, `author`, `language`, `work` or `group`, or one of its `columns`, as text."""
        value = getattr(self, name) if name in LABELS else self.columns.get(name)
        return None if value is None else str(value)

    def once(self, name: Hashable, compute: Callable[[], T]) -> T:
        """Keep something derived from this document, since many trials and folds ask for the same."""
        if name not in self.derived:
            self.derived[name] = compute()
        return self.derived[name]

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "derived": {}}

    def __deepcopy__(self, memo: object) -> Document:
        # Documents never change, and scikit-learn deep-copies parameters such as a background for every fit.
        return self
