"""Giving every document a language. All commands and estimators do this by the one rule in `assign_languages`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from dtgrams.corpus.text.language import detect, likeliest_among, relatives_of, sure_language
from dtgrams.document import Document
from dtgrams.language_codes import language_code

# The language of a longer text is detected from evenly spaced passages, which show it as well as the whole text does.
_MAX_CHARS_READ_WHOLE = 20_000
_PASSAGES = 10
_PASSAGE_CHARS = 1_000
# With less text than this, the detector often takes a language for a close relative, such as Chinese for Wu.
_MIN_CHARS_TO_TELL_RELATIVES = 200


def assign_languages(
    documents: Iterable[Document], language: str | None = None, expected: Collection[str] = ()
) -> list[Document]:
    """Return the documents, each with a language.

    A document keeps its `language` if it has one, and otherwise gets the detected one. If it is too short or unusual
    to tell, it gets the likeliest of the languages that the other documents are in.

    Args:
        documents: Texts that belong together, such as a corpus.
        language: The language of all documents, if the user gave one. It overrides each document's own.
        expected: The languages to choose from if no document's language is clear. If this is empty too, one language
            is detected from all documents together.
    """
    if language:
        return [replace(document, language=language_code(language)) for document in documents]
    documents = list(documents)
    found = [document.language or sure_language(_sample_of(document.text)) for document in documents]
    clear_languages = _settle_relatives(documents, found, expected)
    counts = Counter(filter(None, clear_languages)) or Counter(set(expected))
    if documents and not counts:
        counts = Counter([_language_of_all(documents)])
    labelled = []
    for document, clear_language in zip(documents, clear_languages, strict=True):
        if document.language:
            labelled.append(document)
        else:
            chosen = clear_language or likeliest_among(_sample_of(document.text), counts)
            labelled.append(replace(document, language=chosen))
    return labelled


def stated_or_sure_language(document: Document) -> str | None:
    """Return a document's `language`, or else the detected language if the detector is sure of it, or else None."""
    language = document.language or sure_language(_sample_of(document.text))
    return None if _may_be_relative(document, language) else language


def _may_be_relative(document: Document, language: str | None) -> bool:
    """Return whether a language was detected in a text that is too short to tell it from its close relatives."""
    if document.language or not language:
        return False
    return len(document.text) < _MIN_CHARS_TO_TELL_RELATIVES and len(relatives_of(language)) > 1


def _settle_relatives(
    documents: Sequence[Document], found: Sequence[str | None], expected: Collection[str]
) -> list[str | None]:
    """Return the languages that were found, with each doubtful one replaced by a relative that other texts are in.

    If no other text is in one, it is the language of all the doubtful texts together.
    """
    doubtful = defaultdict(list)
    certain = Counter(expected)
    for index, (document, language) in enumerate(zip(documents, found, strict=True)):
        if _may_be_relative(document, language):
            doubtful[relatives_of(str(language))].append(index)
        elif language:
            certain[language] += 1
    settled = list(found)
    for relatives, indices in doubtful.items():
        counts = {language: certain[language] for language in relatives if certain[language]}
        counts = counts or {_language_of_all([documents[index] for index in indices]): 1}
        for index in indices:
            settled[index] = likeliest_among(documents[index].text, counts)
    return settled


def _language_of_all(documents: Sequence[Document]) -> str:
    return detect(_sample_of(" ".join(document.text for document in documents)))[0]


def most_common_language(documents: Iterable[Document]) -> str:
    """Return the commonest language, or in a tie the alphabetically first. Every document must have a language."""
    counts = Counter(str(document.language) for document in documents)
    return max(sorted(counts), key=lambda language: counts[language])


def _sample_of(text: str) -> str:
    """Return a short text whole, and evenly spaced passages of a long one."""
    if len(text) < _MAX_CHARS_READ_WHOLE:
        return text
    starts = range(0, len(text), len(text) // _PASSAGES)
    return " ".join(text[start : start + _PASSAGE_CHARS] for start in starts)
