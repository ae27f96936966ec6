"""Finding texts that were given twice.

Known texts are by the candidate authors, and unknown texts are to be attributed to them. A text that two candidates
share is evidence for neither, and an unknown text that is also a known one tests nothing.

Two texts are copies if they have the same words, whatever their punctuation and capitals.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice

from dtgrams.corpus.reader import UnusableText
from dtgrams.corpus.text.words import WORD, word_list
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.hashing import digest
from dtgrams.progress import log

_MAX_NAMED_IN_LOG = 50
_OPENING_WORDS = 10


def without_repeats(known: Sequence[Document]) -> list[Document]:
    """Return one copy of each known text, but none of a text that two authors share. Every repeat is logged."""
    copies_by_key = defaultdict(list)
    for text, key in zip(known, _copy_keys(known), strict=True):
        copies_by_key[key].append(text)
    kept = [copies[0] for copies in copies_by_key.values() if len({text.author for text in copies}) == 1]
    kept_authors = {text.author for text in kept}

    notes = []
    for copies in copies_by_key.values():
        if len(copies) == 1:
            continue
        names = " and ".join(describe_text(text) for text in copies[:_MAX_NAMED_IN_LOG])
        authors = {text.author for text in copies}
        if lost_authors := authors - kept_authors:
            lost = min(str(author) for author in lost_authors)
            raise InputError(f"{names} are the same text under different names, and {lost} has no other")
        outcome = "is left out" if len(authors) > 1 else "counts once"
        notes.append(f"{names} are the same text, so it {outcome}")
    for note in notes[:_MAX_NAMED_IN_LOG]:
        log.warning(note)
    if len(notes) > _MAX_NAMED_IN_LOG:
        log.warning(f"{len(notes) - _MAX_NAMED_IN_LOG:,} more known texts are repeated")
    return kept


def copies_of_known(known: Sequence[Document], unknown: Sequence[Document]) -> list[UnusableText]:
    """Return the unknown texts that are copies of known ones."""
    keys = _copy_keys([*known, *unknown])
    known_by_key = dict(zip(keys[: len(known)], known, strict=True))
    copies = []
    for text, key in zip(unknown, keys[len(known) :], strict=True):
        if key in known_by_key:
            reason = f"it is the same text as the known {describe_text(known_by_key[key])}"
            copies.append(UnusableText(text, describe_text(text), reason))
    return copies


def split_off_copies(
    known: Sequence[Document], unknown: Sequence[Document]
) -> tuple[list[Document], list[UnusableText]]:
    """Return the unknown texts that are new, and those that are copies of known ones."""
    copies = copies_of_known(known, unknown)
    copied = {copy.text for copy in copies}
    return [text for text in unknown if text not in copied], copies


def warn_of_copies(known: Sequence[Document], unknown: Sequence[Document]) -> None:
    """Only warn of unknown texts that are copies of known ones. This is for benchmarks, whose results count them."""
    for copy in copies_of_known(known, unknown)[:_MAX_NAMED_IN_LOG]:
        log.warning(f"{copy.where}: {copy.reason}")


def describe_text(text: Document) -> str:
    """Return how a message names a text: by its file or row, or else by its id or its first words."""
    if text.source:
        return text.source
    name = f"text {text.id or repr(text.text[:30])}"
    return f"{name} by {text.author}" if text.author else name


def _copy_keys(texts: Sequence[Document]) -> list[str]:
    """Return a key for each text that is equal for copies.

    The key is the text's first words. Only if another text has the same first words is it a hash of all the words.
    """
    openings = [_opening(text) for text in texts]
    counts = Counter(openings)
    return [
        _hash_of_words(text) if counts[opening] > 1 else opening for text, opening in zip(texts, openings, strict=True)
    ]


def _opening(text: Document) -> str:
    def first_words() -> str:
        matches = islice(WORD.finditer(text.text), _OPENING_WORDS)
        return " ".join(match[0].lower() for match in matches)

    return text.once("opening", first_words)


def _hash_of_words(text: Document) -> str:
    return text.once("words key", lambda: digest(" ".join(word_list(text.text)) or text.text))
