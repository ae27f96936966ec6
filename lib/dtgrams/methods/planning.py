"""Planning how unknown texts in one language will be attributed, so that any error comes before the slow parsing."""

from collections.abc import Sequence
from dataclasses import dataclass

from dtgrams.corpus.repeats import describe_text
from dtgrams.document import CONLLU_PARSER, Document
from dtgrams.methods.background.reference import BackgroundStatistics
from dtgrams.methods.background.selection import (
    Background,
    background_in,
    background_sample,
    check_encoder,
    choose_background,
)
from dtgrams.methods.catalog import Method, method_named, with_encoder_variants
from dtgrams.methods.options import AttributionOptions
from dtgrams.progress import log
from dtgrams.syntax.models import Models

_MAX_NAMED_IN_LOG = 5


@dataclass(frozen=True)
class AttributionPlan:
    """How unknown texts in one language are attributed.

    Attributes:
        method: The method. If the user asked for `auto`, it is the one that was chosen.
        known: The known texts that it learns from.
        is_across: Whether some candidate has no known text in that language.
        models: The parser models, or None if neither the method nor the masking of content words needs a parser.
        background: The part of the user's background that will be used. A background is texts by people other than
            the candidates, or their statistics.
        encoder: The name of the encoder, if the method uses one.
    """

    method: Method
    known: Sequence[Document]
    is_across: bool
    models: str | None
    background: Background
    encoder: str | None = None


def plan_for(
    language: str, known: Sequence[Document], background: Background, options: AttributionOptions
) -> AttributionPlan:
    """Plan the attribution of texts in `language`. Raise `LanguageError` if there is no parser or background for it."""
    in_language = [text for text in known if text.language == language]
    is_across = {text.author for text in in_language} != {text.author for text in known}
    if not is_across:
        _warn_of_other_languages(known, language)
        known = in_language
    method = method_named(options.method, is_across)
    method.check_installed()
    languages = sorted({language, *(str(text.language) for text in known)})
    options.word_filter.check_comparison(languages, method.takes_background)
    # Across languages only parsed texts can be weighed, and only a background that has enough texts in each language.
    in_one_language = [] if is_across else background_in(language, background)
    if not method.needs_trees(options.feature) and not options.word_filter.mask_content:
        return AttributionPlan(method, known, is_across, models=None, background=in_one_language)

    models = options.models or "auto"
    if method.takes_background:
        models, background = choose_background(languages, background, options.models)
        background = background or in_one_language
    elif not is_across:
        background = in_one_language
    elif not isinstance(background, BackgroundStatistics):
        background = background_sample(background, languages)
    # This downloads the models if need be, and raises if a language has none. A user's own trees need no models.
    has_own_trees = all(text.parser == CONLLU_PARSER for text in known)
    Models.named(models).ensure_available([] if has_own_trees else languages)
    if not is_across or not options.encoder:
        return AttributionPlan(method, known, is_across, models, background)
    check_encoder(options.encoder, background, languages)
    fullest, *_ = with_encoder_variants(method, options.encoder, options.with_subject)
    return AttributionPlan(fullest, known, is_across, models, background, options.encoder)


def _warn_of_other_languages(known: Sequence[Document], language: str) -> None:
    """Name the known texts that are not used because every candidate has others in the unknown texts' language."""
    unused = [text for text in known if text.language != language]
    if not unused:
        return
    names = [f"{describe_text(text)} ({text.language})" for text in unused[:_MAX_NAMED_IN_LOG]]
    if len(unused) > len(names):
        names.append(f"and {len(unused) - len(names):,} more")
    log.warning(
        f"texts in '{language}' are compared only with the known texts in '{language}', which leaves out "
        f"{len(unused):,} of {len(known):,}: {'; '.join(names)}"
    )
