"""Giving every document a language. All commands and estimators do this by the one rule in `assign_languages`."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace

from dtgrams.corpus.text.language import detect, likeliest_among, sure_language
from dtgrams.document import Document
from dtgrams.language_codes import language_code

# The language of a longer text is detected from evenly spaced passages, which show it as well as the whole text does.
_MAX_CHARS_READ_WHOLE = 20_000
_PASSAGES = 10
_PASSAGE_CHARS = 1_000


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
    clear_languages = [stated_or_sure_language(document) for document in documents]
    counts = Counter(filter(None, clear_languages)) or Counter(set(expected))
    if documents and not counts:
        all_text = " ".join(document.text for document in documents)
        counts = Counter([detect(_sample_of(all_text))[0]])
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
    return document.language or sure_language(_sample_of(document.text))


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
