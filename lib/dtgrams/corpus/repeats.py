"""One text that was given twice. Under two names it speaks for neither, and a known text is no test."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice

from dtgrams.corpus.reader import UnusableText
from dtgrams.corpus.text.words import WORD, word_list
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.hashing import digest
from dtgrams.progress import log

_MOST_NAMED = 50


def without_repeats(known: Sequence[Document]) -> list[Document]:
    """The known texts: each once, and none that two authors have."""
    copies = defaultdict(list)
    for text, key in zip(known, _keys(known), strict=True):
        copies[key].append(text)
    kept = [own[0] for own in copies.values() if len({text.author for text in own}) == 1]
    left, notes = {text.author for text in kept}, []
    for own in (own for own in copies.values() if len(own) > 1):
        same, authors = " and ".join(map(_place, own[:_MOST_NAMED])), {text.author for text in own}
        if bare := authors - left:
            raise InputError(f"{same} are the same text under different names, and {min(map(str, bare))} has no other")
        notes.append(f"{same} are the same text, so it " + ("is left out" if len(authors) > 1 else "counts once"))
    for note in notes[:_MOST_NAMED]:
        log.warning(note)
    if len(notes) > _MOST_NAMED:
        log.warning(f"{len(notes) - _MOST_NAMED:,} more known texts are repeated")
    return kept


def already_known(known: Sequence[Document], unknown: Sequence[Document], refuse: bool) -> list[UnusableText]:
    """The unknown texts that are among the known ones. Unless they are to be refused, they are only named."""
    keys = _keys([*known, *unknown])
    places = dict(zip(keys, map(_place, known), strict=False))
    found = [
        UnusableText(text, _place(text), f"it is the same text as the known {place}")
        for text, key in zip(unknown, keys[len(known) :], strict=True)
        if (place := places.get(key))
    ]
    for each in [] if refuse else found[:_MOST_NAMED]:
        log.warning(f"{each.where}: {each.reason}")
    return found if refuse else []


def _keys(texts: Sequence[Document]) -> list[str]:
    """Equal for two copies, which may differ in punctuation and capitals. Only texts that open alike are read whole."""
    openings = list(map(_opening, texts))
    shared = Counter(openings)
    return [_words_key(text) if shared[each] > 1 else each for text, each in zip(texts, openings, strict=True)]


def _opening(text: Document) -> str:
    return text.once("opening", lambda: " ".join(word[0].lower() for word in islice(WORD.finditer(text.text), 10)))


def _words_key(text: Document) -> str:
    return text.once("words key", lambda: digest(" ".join(word_list(text.text)) or text.text))


def _place(text: Document) -> str:
    return text.source or f"text {text.id or repr(text.text[:30])}" + f" by {text.author}" * bool(text.author)
