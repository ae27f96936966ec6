"""How unknown texts in one language will be attributed. Whatever can be refused is refused here, before any parsing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from dtgrams.corpus.text.language import detect, sure_language
from dtgrams.document import Document
from dtgrams.errors import LanguageError
from dtgrams.methods.background.selection import (
    Background,
    ParserFingerprints,
    background_sample,
    missing_statistics_message,
    statistics_source,
    why_background_is_unusable,
)
from dtgrams.methods.background.statistics import BackgroundStatistics
from dtgrams.methods.catalog import Method, method_named
from dtgrams.progress import log
from dtgrams.syntax.models import Models


@dataclass(frozen=True)
class AttributionOptions:
    """What the user asked for. `params` has each method's parameters by its name; None leaves the choice to us."""

    method: str = "auto"
    feature: str | None = None
    params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    models: str | None = None


@dataclass(frozen=True)
class AttributionPlan:
    """`models` is None if the method needs no parser. `background` is only what it will use."""

    method: Method
    known: Sequence[Document]
    is_across: bool
    models: str | None
    background: Background


def plan_for(
    language: str, known: Sequence[Document], background: Background, choices: AttributionOptions
) -> AttributionPlan:
    """Raises `LanguageError` if there is no parser for these languages, or nothing to show what is usual in them."""
    alike = [text for text in known if text.language == language]
    is_across = {text.author for text in alike} != {text.author for text in known}
    method, known = method_named(choices.method, is_across), known if is_across else alike
    method.check_installed()
    if not method.needs_trees(choices.feature):
        return AttributionPlan(method, known, is_across, None, ())
    languages = sorted({language, *(str(text.language) for text in known)})
    models = choices.models or "auto"
    if method.background:
        models = models_with_statistics(languages, background, choices.models)
    Models.named(models).stage(languages)
    used = background if isinstance(background, BackgroundStatistics) else background_sample(background, languages)
    return AttributionPlan(method, known, is_across, models, used if method.background else ())


def models_with_statistics(languages: Sequence[str], background: Background, chosen: str | None) -> str:
    """The chosen models. Without a choice `auto`, or `official` if only those fit the user's file of statistics."""
    if len(languages) == 1 or background_sample(background, languages):
        return chosen or "auto"
    has_file = isinstance(background, BackgroundStatistics) and background.languages.keys() >= set(languages)
    options = [chosen] if chosen else ["auto", "official"] if has_file else ["auto"]
    for wanted in ("background", "shipped") if has_file else ("shipped",):
        for models in options:
            if statistics_source(background, _parsers(models, languages, fetch=wanted == "background")) != wanted:
                continue
            if wanted == "shipped":
                _say_shipped(" and ".join(languages), why_background_is_unusable(background, languages))
            return models
    raise LanguageError(missing_statistics_message(background, languages))


def with_languages(texts: Sequence[Document], usual: str | None = None) -> list[Document]:
    """A text too short or too odd to tell is taken to be in the language of most of the others, or else in `usual`."""
    found = list(map(stated_or_sure_language, texts))
    usual = commonest(found) or usual or detect(_glimpse(" ".join(text.text for text in texts)))[0]
    return [
        text if text.language else replace(text, language=each or usual)
        for text, each in zip(texts, found, strict=True)
    ]


def stated_or_sure_language(text: Document) -> str | None:
    return text.language or sure_language(_glimpse(text.text))


def commonest(languages: Iterable[str | None]) -> str | None:
    counts = Counter(filter(None, languages))
    return max(sorted(counts), key=counts.__getitem__, default=None)


def _glimpse(text: str) -> str:
    """Ten passages tell a novel's language as well as all of it."""
    return (
        text if len(text) < 20_000 else " ".join(text[at : at + 1_000] for at in range(0, len(text), len(text) // 10))
    )


def _say_shipped(languages: str, why: str) -> None:
    (log.warning if why else log.info)(f"using the compact models' shipped statistics of {languages}{why}")


def _parsers(name: str, languages: Sequence[str], fetch: bool) -> ParserFingerprints:
    """Official models are downloaded only where their fingerprints may show that a reference file fits."""
    models = Models.named(name).stage([])
    if fetch:
        with suppress(LanguageError):
            models.stage(languages)
    return {language: models.fingerprint(language) if models.has(language) else None for language in languages}
