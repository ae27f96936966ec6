"""Whose texts show what is usual in each language: the user's background, or else the shipped statistics."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from dtgrams.corpus.text.names import name_key
from dtgrams.document import Document
from dtgrams.errors import LanguageError
from dtgrams.features.segments import text_key
from dtgrams.methods.background.statistics import (
    FEWEST_AUTHORS,
    FEWEST_TEXTS,
    LanguageStatistics,
    Reference,
    is_enough,
    shipped_reference,
    statistics_of,
)

# Other people's texts, or their statistics.
Background = Sequence[Document] | Reference
# For each language that is needed, the fingerprint of its parser.
Parsers = Mapping[str, str | None]

MOST_TEXTS = 1_000


def by_language(texts: Iterable[Document]) -> dict[str, list[Document]]:
    found = defaultdict(list)
    for text in texts:
        found[str(text.language)].append(text)
    return dict(sorted(found.items()))


def without_candidates(background: Background, candidates: Collection[object], known: Iterable[Document]) -> Background:
    """A candidate's texts would make their own style seem usual."""
    if isinstance(background, Reference):
        return background
    taken = {text.text for text in known}
    names = {name_key(str(each)) for each in candidates}
    return [text for text in background if name_key(text.author or "") not in names and text.text not in taken]


def usable_texts(background: Background, languages: Collection[str]) -> list[Document]:
    """A bounded sample in each language, or none at all if one language has too few.

    One language's statistics are never mixed with another's from elsewhere: the difference in genre would stay in.
    """
    texts = {} if isinstance(background, Reference) else by_language(background)
    samples = [sorted(texts.get(language, []), key=text_key)[:MOST_TEXTS] for language in sorted(languages)]
    return [text for sample in samples for text in sample] if all(map(is_enough, samples)) else []


def source_of(background: Background, parsers: Parsers) -> str | None:
    """`background`, `shipped`, or None if neither has these languages. The texts need not be parsed yet."""
    if background.covers(parsers) if isinstance(background, Reference) else usable_texts(background, parsers):
        return "background"
    return "shipped" if shipped_reference().covers(parsers) else None


def statistics_for(background: Background, parsers: Parsers) -> dict[str, LanguageStatistics]:
    """By language, from what `source_of` names."""
    if texts := usable_texts(background, parsers):
        return {language: statistics_of(own) for language, own in by_language(texts).items()}
    has_all = isinstance(background, Reference) and background.covers(parsers)
    reference = background if isinstance(background, Reference) and has_all else shipped_reference()
    if not reference.covers(parsers):
        raise LanguageError(what_is_missing(background, parsers))
    return {language: reference.languages[language] for language in sorted(parsers)}


def what_is_missing(background: Background, languages: Collection[str]) -> str:
    """For languages that have no source: what the user can pass."""
    names, shipped = " and ".join(f"'{language}'" for language in sorted(languages)), shipped_reference().languages
    compact = (
        "Use --models compact, for which statistics are shipped, or give" if shipped.keys() >= {*languages} else "Give"
    )
    return (
        f"comparing texts in {names} needs statistics of what is usual in each{shortfall(background, languages)}. "
        f"{compact} --background: {FEWEST_TEXTS} or more texts in each language by {FEWEST_AUTHORS} or more other "
        "people, or a file from `dtgrams export reference` that was made with the same models"
    )


def shortfall(background: Background, languages: Collection[str]) -> str:
    """Why a background that was given does not serve, as the end of a sentence."""
    if isinstance(background, Reference):
        absent = sorted(set(languages) - background.languages.keys())
        return f", and the reference file {f'lacks {absent[0]!r}' if absent else 'was made with other models'}"
    texts = by_language(background)
    for language in sorted(languages) if background else ():
        if not is_enough(own := texts.get(language, [])):
            authors = len({text.author or text.text for text in own})
            return f", and the background has only {len(own)} texts in '{language}', by {authors} other people"
    return ""
