"""Choosing the background: the texts or statistics that show what is usual in each language.

A method that compares texts across languages standardises each language by its background. The user may give texts by
people other than the candidate authors, or a reference file, which has the means and deviations of patterns of style in
such texts. Either moves the statistics that are shipped with dtgrams, as far as its size warrants. Statistics only hold
for the parser models that made them, so choosing a background also chooses the parser models. The shipped statistics
are for `compact`, the small models that come with dtgrams.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, Protocol

from dtgrams.corpus.text.names import name_key
from dtgrams.document import CONLLU_PARSER, Document
from dtgrams.encoder.models import find_encoder
from dtgrams.errors import LanguageError
from dtgrams.features.segments import text_hash
from dtgrams.features.word_filter import WordFilter
from dtgrams.methods.background.reference import BackgroundStatistics, shipped_encoder_statistics, shipped_statistics
from dtgrams.methods.background.statistics import (
    MIN_AUTHORS,
    MIN_TEXTS,
    LanguageStatistics,
    has_enough_texts,
    mix_statistics,
    statistics_of,
)
from dtgrams.progress import log
from dtgrams.syntax.models import Models

# Other people's texts, or their statistics.
Background = Sequence[Document] | BackgroundStatistics
# For each language that is needed, the fingerprint (a hash) of the models that parse it.
ParserFingerprints = Mapping[str, str | None]
MAX_BACKGROUND_TEXTS = 1_000
# A background's statistics are averaged with the shipped ones, and get half of the weight if it has this many authors.
# The number is small because a background is usually of the same kind as the texts under study.
SHIPPED_AUTHORS = 4


class ParseFunction(Protocol):
    """Returns documents with their trees from the named parser models, and with the states of an encoder if named."""

    def __call__(self, documents: Sequence[Document], models: str, encoder: str | None = None) -> list[Document]: ...


class BackgroundChoice(NamedTuple):
    """The name of the parser models to use, and the part of the user's background that will be used with them."""

    models: str
    background: Background


def choose_background(languages: Sequence[str], background: Background, models: str | None) -> BackgroundChoice:
    """Choose the background and the parser models for comparing texts in these languages. Nothing is parsed yet.

    Args:
        languages: The languages of the texts to compare.
        background: What the user gave, which may be empty.
        models: The parser models that the user asked for. None means `auto`, which prefers the compact models, unless
            the user's statistics were made with Stanza's `official` ones.

    Raises:
        LanguageError: If neither the background nor the shipped statistics cover the languages.
    """
    sample = background_sample(background, languages)
    used = background if isinstance(background, BackgroundStatistics) else sample
    # Any parser models will do if there is only one language, or if the statistics are yet to be computed from texts.
    if len(languages) == 1 or sample:
        return BackgroundChoice(models or "auto", used)

    options = [models or "auto"]
    if isinstance(background, BackgroundStatistics) and background.languages.keys() >= set(languages):
        if not models:
            options.append("official")
        for option in options:
            if background.covers(_fingerprints(option, languages, download=True)):
                return BackgroundChoice(option, used)
    for option in options:
        if shipped_statistics().covers(_fingerprints(option, languages, download=False)):
            _log_use_of_shipped_statistics(background, languages)
            return BackgroundChoice(option, used)
    raise LanguageError(missing_statistics_message(background, languages))


def parse_background(
    background: Background, models: str, parse: ParseFunction, encoder: str | None = None
) -> Background:
    """Parse a background of texts, and encode it if an encoder is named. Statistics are returned as they are."""
    return background if isinstance(background, BackgroundStatistics) else parse(background, models, encoder)


def hide_in_background(background: Background, word_filter: WordFilter) -> Background:
    """Hide words in a background of texts. Statistics are returned as they are."""
    if isinstance(background, BackgroundStatistics):
        return background
    return [word_filter.apply(text) for text in background]


def group_by_language(texts: Iterable[Document]) -> dict[str, list[Document]]:
    """Return the texts of each language, with the languages in alphabetical order."""
    groups = defaultdict(list)
    for text in texts:
        groups[str(text.language)].append(text)
    return dict(sorted(groups.items()))


def without_candidates(background: Background, candidates: Collection[object], known: Iterable[Document]) -> Background:
    """Remove the candidates' texts from a background, where they would make a candidate's style seem usual."""
    if isinstance(background, BackgroundStatistics):
        return background
    known_texts = {text.text for text in known}
    names = {name_key(str(candidate)) for candidate in candidates}
    return [text for text in background if name_key(text.author or "") not in names and text.text not in known_texts]


def background_in(language: str, background: Background) -> list[Document]:
    """Return up to `MAX_BACKGROUND_TEXTS` background texts in a language. Statistics have none."""
    if isinstance(background, BackgroundStatistics):
        return []
    return sorted((text for text in background if text.language == language), key=text_hash)[:MAX_BACKGROUND_TEXTS]


def background_sample(background: Background, languages: Collection[str]) -> list[Document]:
    """Return up to `MAX_BACKGROUND_TEXTS` background texts in each language, or none if any language has too few.

    It is all or nothing because statistics from two sources differ in genre, which would be taken for style.
    """
    sample = []
    for language in sorted(languages):
        texts = background_in(language, background)
        if not has_enough_texts(texts):
            return []
        sample += texts
    return sample


def statistics_source(background: Background, parsers: ParserFingerprints) -> str | None:
    """Return the source of these languages' statistics: `background`, `shipped`, or None if neither has them."""
    if isinstance(background, BackgroundStatistics) and background.covers(parsers):
        return "background"
    if background_sample(background, parsers):
        return "background"
    return "shipped" if shipped_statistics().covers(parsers) else None


def statistics_for(background: Background, parsers: ParserFingerprints) -> dict[str, LanguageStatistics]:
    """Return each language's statistics: the background's, the shipped ones, or a mixture if both have them.

    Texts must be parsed.
    """
    own: Mapping[str, LanguageStatistics] = {}
    if sample := background_sample(background, parsers):
        own = {language: statistics_of(texts) for language, texts in group_by_language(sample).items()}
    elif isinstance(background, BackgroundStatistics) and background.covers(parsers):
        own = {language: background.languages[language] for language in sorted(parsers)}
    if not shipped_statistics().covers(parsers):
        if not own:
            raise LanguageError(missing_statistics_message(background, parsers, CONLLU_PARSER in parsers.values()))
        return dict(own)

    shipped = {language: shipped_statistics().languages[language] for language in sorted(parsers)}
    if not own:
        return shipped
    # All languages get the same share, since a difference in the kind of text between them would be taken for style.
    share = share_of_own_authors(min(statistics.authors for statistics in own.values()))
    return {language: mix_statistics(own[language], shipped[language], share) for language in shipped}


def share_of_own_authors(count: int) -> float:
    """Return the weight of statistics from so many people, when they are averaged with the shipped ones."""
    return count / (count + SHIPPED_AUTHORS)


def encoder_statistics_source(background: Background, languages: Sequence[str], encoder: str) -> str | None:
    """Return the source of an encoder's statistics in these languages: `background`, `shipped`, or None.

    `encoder` is the encoder's fingerprint.
    """
    exported = background.encoder if isinstance(background, BackgroundStatistics) else None
    if background_sample(background, languages) or (exported and exported.covers(encoder, languages)):
        return "background"
    return "shipped" if shipped_encoder_statistics().covers(encoder, languages) else None


def check_encoder(name: str, background: Background, languages: Sequence[str]) -> None:
    """Download an encoder if need be, and raise `LanguageError` if it has no statistics in these languages."""
    if not encoder_statistics_source(background, languages, find_encoder(name).fingerprint):
        raise LanguageError(missing_encoder_statistics_message(languages))


def missing_encoder_statistics_message(languages: Collection[str]) -> str:
    names = " and ".join(f"'{language}'" for language in sorted(languages))
    return (
        f"comparing texts in {names} with this encoder needs statistics of its usual states in each, and those are "
        f"shipped only for the default encoder and the compact models' languages. Give --background: {MIN_TEXTS} or "
        f"more texts in each language by {MIN_AUTHORS} or more other people, or a file from `dtgrams export reference` "
        "on a lake that was built with the same encoder"
    )


def missing_statistics_message(background: Background, languages: Collection[str], is_conllu: bool = False) -> str:
    """Return the error message for languages without statistics, which says what the user can pass."""
    names = " and ".join(f"'{language}'" for language in sorted(languages))
    problem = f"comparing texts in {names} needs statistics of what is usual in each"
    if reason := _why_background_is_unusable(background, languages):
        problem += f", and {reason}"
    if is_conllu:
        return (
            f"{problem}. For the trees of your own parser, give --background as CoNLL-U from that parser: "
            f"{MIN_TEXTS} or more texts in each language by {MIN_AUTHORS} or more other people"
        )
    remedy = "Give --background"
    if shipped_statistics().languages.keys() >= set(languages):
        remedy = "Use --models compact, for which statistics are shipped, or give --background"
    return (
        f"{problem}. {remedy}: {MIN_TEXTS} or more texts in each language by {MIN_AUTHORS} or more other "
        "people, or a file from `dtgrams export reference` that was made with the same models"
    )


def _why_background_is_unusable(background: Background, languages: Collection[str]) -> str | None:
    """Say why the user's background does not cover these languages. Return None if they gave none."""
    if isinstance(background, BackgroundStatistics):
        if absent := sorted(set(languages) - background.languages.keys()):
            return f"the reference file lacks {absent[0]!r}"
        return "the reference file was made with other models"
    if not background:
        return None
    texts_by_language = group_by_language(background)
    for language in sorted(languages):
        texts = texts_by_language.get(language, [])
        if not has_enough_texts(texts):
            authors = len({text.author or text.text for text in texts})
            return f"the background has only {len(texts)} texts in '{language}', by {authors} other people"
    return None


def _log_use_of_shipped_statistics(background: Background, languages: Sequence[str]) -> None:
    message = f"using the compact models' shipped statistics of {' and '.join(languages)}"
    if reason := _why_background_is_unusable(background, languages):
        log.warning(f"{message}, as {reason}")
    else:
        log.info(message)


def _fingerprints(models_name: str, languages: Sequence[str], download: bool) -> ParserFingerprints:
    """Return each language's parser fingerprint, or None if it has no models. `download` fetches them first."""
    # With no languages, `ensure_available` only checks the name.
    models = Models.named(models_name).ensure_available([])
    if download:
        with suppress(LanguageError):
            models.ensure_available(languages)
    return {language: models.fingerprint(language) if models.has(language) else None for language in languages}
