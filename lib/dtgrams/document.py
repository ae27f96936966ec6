"""A text, with its labels and, once it is parsed, its dependency trees."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from dtgrams.errors import InputError
from dtgrams.language_codes import stated_language

if TYPE_CHECKING:
    import numpy as np

    from dtgrams.encoder.states import EncoderStates
    from dtgrams.trees import Parse

T = TypeVar("T")
LABELS = ("id", "author", "language", "work", "group")
# The `parser` of a text whose trees were read from a CoNLL-U file.
CONLLU_PARSER = "CoNLL-U"


class WordShares(NamedTuple):
    """Some words, and the share that each has of all words in a text."""

    words: Sequence[str]
    shares: np.ndarray


@dataclass(frozen=True, eq=False)
class Document:
    """A text with its labels. Every function and estimator accepts a list of these in place of strings.

    Attributes:
        text: The text itself.
        language: Its language, which is detected if it is missing. `EN`, `en-GB` and `English` all become `en`.
        author: Its author's name, if that is known.
        id: A name for the text in answers and figures.
        parse: Its dependency trees, which `dtgrams.Parser` fills in.
        work: The novel or other whole that it is part of. Parts of one work are never tested against one another.
        group: A label for texts that have the same unknown author. A group is attributed as a whole.
        parser: A hash that identifies the parser models that made `parse`, or `CoNLL-U` if a file had the trees.
        source: The file or row that it was read from.
        columns: The other cells of its row in a table, by their columns' lower-cased names.
        states: A multilingual encoder's vectors for its sentences, which `dtgrams.Encoder` fills in.
        frequencies: If the text is known only from a table of frequencies, its row there. `text` is then empty.

    Examples:
        >>> letter = dtgrams.Document("Dear Ann, it rains.", language="English", author="bob", id="letter 1")
        >>> letter.language
        'en'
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
    states: EncoderStates | None = field(default=None, repr=False)
    frequencies: WordShares | None = field(default=None, repr=False)
    derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise InputError(f"a Document's text must be a string, not {self.text!r:.40}")
        if self.language is not None:
            object.__setattr__(self, "language", stated_language(self.language))

    @property
    def trees(self) -> Parse:
        """The dependency trees. Raises `InputError` if the text has not been parsed."""
        if self.parse is None:
            raise InputError("syntactic features need parsed documents: put dtgrams.Parser() first in the pipeline")
        return self.parse

    @property
    def word_shares(self) -> WordShares:
        """The `frequencies`. Raises `InputError` if the text is not from a table of them."""
        if self.frequencies is None:
            raise InputError("this text is not from a table of frequencies")
        return self.frequencies

    def label(self, name: str) -> str | None:
        """Return the `id`, `author`, `language`, `work` or `group`, or one of the other `columns`, as a string."""
        value = getattr(self, name) if name in LABELS else self.columns.get(name)
        return None if value is None else str(value)

    def once(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return `compute()`, cached on this document under `key`, since repeated fits need the same counts."""
        if key not in self.derived:
            self.derived[key] = compute()
        return self.derived[key]

    def __getstate__(self) -> dict[str, Any]:
        # `derived`, the cache of `once`, can be far larger than the document, so it is not pickled.
        return {**self.__dict__, "derived": {}}

    def __deepcopy__(self, memo: object) -> Document:
        # Documents never change, and for every fit scikit-learn deep-copies parameters, which may hold a whole corpus.
        return self
