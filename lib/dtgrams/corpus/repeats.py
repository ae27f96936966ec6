"""Finding texts that were given twice, in whole or in part, and known texts that are too short to use.

Known texts are by the candidate authors, and unknown texts are to be attributed to them. A text that two candidates
share is evidence for neither, and an unknown text that is also a known one tests nothing. A candidate's texts that
repeat one another make that candidate's style look far more uniform than it is.

Two texts are *exact copies* if they have the same words, whatever their punctuation and capitals. A text is a
*near-repeat* of a longer one that has most of its wording, as a book has a chapter's. A *stub* is a very short text by
an author whose other texts are far longer.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median

from dtgrams.corpus.reader import UnusableText
from dtgrams.corpus.shingles import SharedShingles, ShingleIndex
from dtgrams.corpus.text.words import WORD, lower_case, text_length, word_list
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.hashing import digest
from dtgrams.progress import log

_MAX_NAMED_IN_LOG = 50
_MAX_LISTED_IN_WARNING = 10
_OPENING_WORDS = 10

# Two authors' texts are the same but for small edits if this share of the longer one's shingles is in the shorter.
_MIN_SHARE_OF_SAME_TEXT = 0.8

# A stub is shorter than this many characters, and than this share of the median of its author's longer texts.
_STUB_CHARS = 200
_STUB_SHARE = 0.2
# An author writes short messages, and has no stubs, if even the longer texts are typically no longer than a tweet, or
# if the short texts are the majority and hold more than this share of the characters.
_MESSAGE_CHARS = 300
_MESSAGES_SHARE = 0.1


def without_repeats(known: Sequence[Document]) -> list[Document]:
    """Return the known texts without repeats and stubs, in their order. Whatever is left out is logged.

    Of one author's copies or near-repeats the longest is kept. A text that two authors share is kept for neither.

    Raises:
        InputError: If all of an author's texts are exact copies of other authors' texts.
    """
    index = _index_of(known)
    texts = _without_stubs(_without_exact_copies(index.texts))
    shared_shingles = index.shingles.shared_shingles()
    texts = _without_own_repeats(texts, index, shared_shingles)
    kept = set(_without_shared_texts(texts, index, shared_shingles))
    # The very same object may have been given twice.
    return [text for text in dict.fromkeys(known) if text in kept]


def copies_of_known(known: Sequence[Document], unknown: Sequence[Document]) -> list[UnusableText]:
    """Return the unknown texts that copy, nearly repeat, contain or are part of a known text.

    The known texts are indexed once, so further calls with the same ones cost little more than reading the unknown.
    """
    index = _index_of(known)
    copies = []
    for text in unknown:
        if reason := index.explain_copy(text):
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
    copies = copies_of_known(known, unknown)
    for copy in copies[:_MAX_NAMED_IN_LOG]:
        log.warning(f"{copy.where}: {copy.reason}")
    if len(copies) > _MAX_NAMED_IN_LOG:
        log.warning(f"{len(copies) - _MAX_NAMED_IN_LOG:,} more unknown texts repeat known ones")


def describe_text(text: Document) -> str:
    """Return how a message names a text: by its file or row, or else by its id or its first words."""
    if text.source:
        return text.source
    name = f"text {text.id or repr(text.text[:30])}"
    return f"{name} by {text.author}" if text.author else name


@dataclass(frozen=True)
class _KnownIndex:
    """The known texts, arranged for finding their repeats.

    Attributes:
        texts: The texts, with the longest first.
        numbers: Each text's position in `texts`, which is its number in `shingles`.
        openings: The first words of each text.
        by_copy_key: A text for each key of `_copy_keys`.
        shingles: The index of the texts' wording.
    """

    texts: list[Document]
    numbers: dict[Document, int]
    openings: set[str]
    by_copy_key: dict[str, Document]
    shingles: ShingleIndex

    @classmethod
    def of(cls, known: Sequence[Document]) -> "_KnownIndex":
        # Ties are broken by content, so that no result depends on the order of the input.
        texts = sorted(known, key=lambda text: (-len(text.text), text.text, text.author or "", text.id, text.source))
        numbers = {text: number for number, text in enumerate(texts)}
        openings = {_opening(text) for text in texts}
        by_copy_key = dict(zip(_copy_keys(texts), texts, strict=True))
        return cls(texts, numbers, openings, by_copy_key, ShingleIndex.of([text.text for text in texts]))

    def explain_copy(self, text: Document) -> str | None:
        """Return how an unknown text repeats a known one, or None if it is new."""
        if _opening(text) in self.openings:
            same = self.by_copy_key.get(_opening(text)) or self.by_copy_key.get(_hash_of_words(text))
            if same and _hash_of_words(same) == _hash_of_words(text):
                return f"it is the same text as the known {describe_text(same)}"
        overlap = self.shingles.find_repeat(text.text)
        if overlap is None:
            return None
        known = self.texts[overlap.number]
        if len(text.text) > 2 * len(known.text):
            return f"it contains all or most of the known {describe_text(known)}"
        if len(known.text) > 2 * len(text.text):
            return f"all or most of it is part of the known {describe_text(known)}"
        return f"it nearly repeats the known {describe_text(known)}"


def _index_of(known: Sequence[Document]) -> _KnownIndex:
    """Return the index of these texts, which is built only once if they come again, as they do in a Spark worker."""
    if not known:
        return _KnownIndex.of(known)
    # The latest index is cached on the first text, so that it is freed with the corpus and is never pickled.
    cache: dict[tuple[Document, ...], _KnownIndex] = known[0].once("index of known texts", dict)
    key = tuple(known)
    index = cache.get(key)
    if index is None:
        cache.clear()
        index = cache[key] = _KnownIndex.of(known)
    return index


def _without_exact_copies(known: Sequence[Document]) -> list[Document]:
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


def _without_stubs(texts: Sequence[Document]) -> list[Document]:
    """Return the texts that are not stubs, and warn of the others."""
    stubs = {stub for author_texts in _by_author(texts) for stub in _find_stubs(author_texts)}
    if stubs:
        names = _list_some(sorted(_name_with_author(stub) for stub in stubs), ", ")
        log.warning(f"known texts that are far shorter than their authors' other texts are left out: {names}")
    return [text for text in texts if text not in stubs]


def _find_stubs(author_texts: Sequence[Document]) -> list[Document]:
    """Return the stubs among one author's texts. They are never all of the texts."""
    lengths = [text_length(text.text) for text in author_texts]
    short_lengths = [length for length in lengths if length < _STUB_CHARS]
    long_lengths = [length for length in lengths if length >= _STUB_CHARS]
    if not long_lengths or median(long_lengths) <= _MESSAGE_CHARS:
        return []
    if len(short_lengths) > len(long_lengths) and sum(short_lengths) > _MESSAGES_SHARE * sum(lengths):
        return []
    min_length = min(_STUB_CHARS, _STUB_SHARE * median(long_lengths))
    return [text for text, length in zip(author_texts, lengths, strict=True) if length < min_length]


def _without_own_repeats(texts: Sequence[Document], index: _KnownIndex, shingles: SharedShingles) -> list[Document]:
    """Return the texts that are no near-repeats of a longer one by the same author, and warn of the others."""
    collections = [[index.numbers[text] for text in author_texts] for author_texts in _by_author(texts)]
    repeats: set[Document] = set()
    notes = []
    for number, overlaps in shingles.group_repeats(collections).items():
        original = index.texts[number]
        group = [index.texts[overlap.number] for overlap in overlaps]
        repeats.update(group)
        names = _list_some([_short_name(text) for text in group], ", ")
        notes.append(f"{_name_with_author(original)} is kept in place of {names}")
    if notes:
        summary = "known texts that nearly repeat or contain one another count once"
        _warn_with_list(f"{summary}, which leaves out {len(repeats):,} of {len(texts):,}", notes)
    return [text for text in texts if text not in repeats]


def _without_shared_texts(texts: Sequence[Document], index: _KnownIndex, shingles: SharedShingles) -> list[Document]:
    """Warn of near-repeats under different authors, and return the texts without those that are almost identical.

    A looser overlap is normal where one author quotes another, or two rewrite one source, so those texts are kept. So
    are the texts of an author who has no others.
    """
    groups = []
    almost_identical: set[Document] = set()
    for number, overlaps in shingles.group_repeats([[index.numbers[text] for text in texts]]).items():
        original = index.texts[number]
        foreign = [overlap for overlap in overlaps if index.texts[overlap.number].author != original.author]
        if foreign:
            groups.append([original, *(index.texts[overlap.number] for overlap in foreign)])
        for overlap in foreign:
            if overlap.shared >= _MIN_SHARE_OF_SAME_TEXT * shingles.sizes[number]:
                almost_identical.update((original, index.texts[overlap.number]))
    authors_with_others = {text.author for text in texts if text not in almost_identical}
    left_out = {text for text in almost_identical if text.author in authors_with_others}

    def name_with_outcome(text: Document) -> str:
        return f"{_name_with_author(text)} ({'left out' if text in left_out else 'kept'})"

    if groups:
        notes = [_list_some([name_with_outcome(text) for text in group], ", ") for group in groups]
        _warn_with_list("known texts of different authors nearly repeat or contain one another", notes)
    return [text for text in texts if text not in left_out]


def _by_author(texts: Iterable[Document]) -> list[list[Document]]:
    texts_by_author = defaultdict(list)
    for text in texts:
        texts_by_author[text.author].append(text)
    return list(texts_by_author.values())


def _short_name(text: Document) -> str:
    """Return a text's name for a list, in which whole paths would be hard to read."""
    return f"text {text.id or text.source or repr(text.text[:30])}"


def _name_with_author(text: Document) -> str:
    return f"{_short_name(text)} by {text.author}" if text.author else _short_name(text)


def _list_some(names: Sequence[str], separator: str) -> str:
    listed = list(names[:_MAX_LISTED_IN_WARNING])
    if len(names) > len(listed):
        listed.append(f"{len(names) - len(listed):,} more")
    return separator.join(listed)


def _warn_with_list(summary: str, notes: Sequence[str]) -> None:
    log.warning(f"{summary}:\n  " + _list_some(notes, "\n  "))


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
        return lower_case(" ".join(match[0] for match in matches))

    return text.once("opening", first_words)


def _hash_of_words(text: Document) -> str:
    return text.once("words key", lambda: digest(" ".join(word_list(text.text)) or text.text))
