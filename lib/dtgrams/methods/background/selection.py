"""Whose texts show what is usual in each language: the user's background, or else the shipped statistics."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from dtgrams.corpus.text.names import name_key
from dtgrams.document import Document
from dtgrams.errors import LanguageError
from dtgrams.features.segments import text_hash
from dtgrams.methods.background.statistics import (
    MIN_AUTHORS,
    MIN_TEXTS,
    BackgroundStatistics,
    LanguageStatistics,
    has_enough_texts,
    shipped_statistics,
    statistics_of,
)

# Other people's texts, or their statistics.
Background = Sequence[Document] | BackgroundStatistics
# For each language that is needed, the fingerprint of its parser.
ParserFingerprints = Mapping[str, str | None]

MAX_BACKGROUND_TEXTS = 1_000


def group_by_language(texts: Iterable[Document]) -> dict[str, list[Document]]:
    found = defaultdict(list)
    for text in texts:
        found[str(text.language)].append(text)
    return dict(sorted(found.items()))


def without_candidates(background: Background, candidates: Collection[object], known: Iterable[Document]) -> Background:
    """A candidate's texts would make their own style seem usual."""
    if isinstance(background, BackgroundStatistics):
        return background
    taken = {text.text for text in known}
    names = {name_key(str(each)) for each in candidates}
    return [text for text in background if name_key(text.author or "") not in names and text.text not in taken]


def background_sample(background: Background, languages: Collection[str]) -> list[Document]:
    """A bounded sample in each language, or none at all if one language has too few.

    One language's statistics are never mixed with another's from elsewhere: the difference in genre would stay in.
    """
    texts = {} if isinstance(background, BackgroundStatistics) else group_by_language(background)
    samples = [sorted(texts.get(language, []), key=text_hash)[:MAX_BACKGROUND_TEXTS] for language in sorted(languages)]
    return [text for sample in samples for text in sample] if all(map(has_enough_texts, samples)) else []


def statistics_source(background: Background, parsers: ParserFingerprints) -> str | None:
    """`background`, `shipped`, or None if neither has these languages. The texts need not be parsed yet."""
    if (
        background.covers(parsers)
        if isinstance(background, BackgroundStatistics)
        else background_sample(background, parsers)
    ):
        return "background"
    return "shipped" if shipped_statistics().covers(parsers) else None


def statistics_for(background: Background, parsers: ParserFingerprints) -> dict[str, LanguageStatistics]:
    """By language, from what `statistics_source` names."""
    if texts := background_sample(background, parsers):
        return {language: statistics_of(own) for language, own in group_by_language(texts).items()}
    has_all = isinstance(background, BackgroundStatistics) and background.covers(parsers)
    reference = background if isinstance(background, BackgroundStatistics) and has_all else shipped_statistics()
    if not reference.covers(parsers):
        raise LanguageError(missing_statistics_message(background, parsers))
    return {language: reference.languages[language] for language in sorted(parsers)}


def missing_statistics_message(background: Background, languages: Collection[str]) -> str:
    """For languages that have no source: what the user can pass."""
    names, shipped = " and ".join(f"'{language}'" for language in sorted(languages)), shipped_statistics().languages
    compact = (
        "Use --models compact, for which statistics are shipped, or give" if shipped.keys() >= {*languages} else "Give"
    )
    return (
        f"comparing texts in {names} needs statistics of what is usual in each{why_background_is_unusable(background, languages)}. "
        f"{compact} --background: {MIN_TEXTS} or more texts in each language by {MIN_AUTHORS} or more other "
        "people, or a file from `dtgrams export reference` that was made with the same models"
    )


def why_background_is_unusable(background: Background, languages: Collection[str]) -> str:
    """Why a background that was given does not serve, as the end of a sentence."""
    if isinstance(background, BackgroundStatistics):
        absent = sorted(set(languages) - background.languages.keys())
        return f", and the reference file {f'lacks {absent[0]!r}' if absent else 'was made with other models'}"
    texts = group_by_language(background)
    for language in sorted(languages) if background else ():
        if not has_enough_texts(own := texts.get(language, [])):
            authors = len({text.author or text.text for text in own})
            return f", and the background has only {len(own)} texts in '{language}', by {authors} other people"
    return ""
