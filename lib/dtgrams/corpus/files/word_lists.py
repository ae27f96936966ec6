"""Reading a user's list of words, such as a stop list."""

import re
from collections.abc import Iterable
from os import PathLike

from dtgrams.corpus.files.opening import read_text
from dtgrams.corpus.text.normal_form import normal_form
from dtgrams.corpus.text.words import word_list
from dtgrams.errors import InputError, SettingsError

# A file's path, or the words themselves.
WordList = str | PathLike[str] | Iterable[str]
MAX_WORD_LIST_CHARS = 10_000_000
# stylo's lists start a comment with `#`, and Snowball's with `|`.
_COMMENT = re.compile(r"(?:^|\s)[#|].*")


def read_word_list(source: WordList, option: str) -> tuple[str, ...]:
    """Return a list's distinct words in alphabetical order. `option` names a list that is not a file in errors.

    Entries are split into words as texts are, so `Don't` gives `don` and `t`. A file may have comments.
    """
    if isinstance(source, str | PathLike):
        name = str(source)
        lines = read_text(name, MAX_WORD_LIST_CHARS).splitlines()
        entries = [_COMMENT.sub("", line) for line in lines]
    else:
        name = option
        entries = list(source) if isinstance(source, Iterable) else [source]
    if not all(isinstance(entry, str) for entry in entries):
        raise SettingsError(f"{option} takes a file's path or a list of strings")

    # The entries are normalised together, since a whole list shows its language's rules for capitals.
    words = word_list(normal_form("\n\n".join(entries)))
    if not words:
        raise InputError(f"{name}: the list has no words")
    if 2 * sum(map(_has_word_and_number, entries)) > sum(bool(entry.strip()) for entry in entries) > 1:
        raise InputError(f"{name}: this looks like a table of words and numbers; give a list of the words alone")
    return tuple(sorted(set(words)))


def _has_word_and_number(entry: str) -> bool:
    return {word.isdecimal() for word in word_list(entry)} == {True, False}
