"""Choosing the methods that `crossval` compares."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dtgrams.corpus.entries import Corpus
from dtgrams.errors import SettingsError
from dtgrams.features.graphs.paths import feature_set_named
from dtgrams.features.names import feature_named
from dtgrams.features.word_filter import WordFilter
from dtgrams.methods.catalog import ADAPTED, METHODS, Method, delta_options, method_named, with_encoder_variants
from dtgrams.methods.options import AttributionOptions, refuse_encoder_options, refuse_options, require_delta_on_words

_DEFAULT_METHODS_WITHIN_LANGUAGE = ("blend", "delta", "burrows", "svm:char-3")
_DEFAULT_METHODS_ACROSS_LANGUAGES = ("adapted", "paper", "blend", "delta")
_DEFAULT_METHODS_FOR_FREQUENCIES = ("delta", "burrows", "eder")


class DeltaOptions(NamedTuple):
    """The user's options for Delta and its relatives. None stands for one that was not given."""

    words: int | None
    culling: float | None
    sample: int | None


class MethodChoice(NamedTuple):
    """A method with the user's settings for it. A `feature` of None means the method's default."""

    method: Method
    feature: str | None
    params: dict[str, Any]

    def attribution_options(self, models: str | None, encoder: str | None) -> AttributionOptions:
        if self.method.encoder:
            return AttributionOptions(
                ADAPTED.name, models=models, encoder=encoder, with_subject=self.method.with_subject
            )
        return AttributionOptions(self.method.name, self.feature, self.params, models)


def method_names(methods: str | Sequence[str] | None) -> list[str]:
    if isinstance(methods, str):
        methods = methods.split(",")
    return [name.strip() for name in methods or ()]


def methods_for_frequencies(names: Sequence[str]) -> list[str]:
    """Return the names of the methods to compare on a table of frequencies. Raise if one needs the texts."""
    chosen = ["delta" if name == "auto" else name for name in names or _DEFAULT_METHODS_FOR_FREQUENCIES]
    for full_name in chosen:
        name, _, feature = full_name.partition(":")
        require_delta_on_words(method_named(name), feature or None)
    return chosen


def choose_methods(
    names: Sequence[str], delta: DeltaOptions, word_filter: WordFilter, across_languages: bool
) -> dict[str, MethodChoice]:
    """Look up methods by names such as `delta` or `burrows:char-4`. The keys of the result label them in the tables."""
    if not names:
        names = _DEFAULT_METHODS_ACROSS_LANGUAGES if across_languages else _DEFAULT_METHODS_WITHIN_LANGUAGE
    chosen = {}
    for full_name in names:
        name, _, feature = full_name.partition(":")
        method = method_named(name, across_languages)
        method.check_installed()
        if feature and not method.feature:
            raise SettingsError(f"{full_name}: '{name}' has features of its own, so leave out ':{feature}'")
        # These look-ups raise for an unknown name. The graph method, `isg`, takes a named set of features.
        if feature and method.name == "isg":
            feature_set_named(feature)
        elif feature:
            feature_named(feature)
        label = method.name if name == "auto" else full_name
        words = word_filter.vocabulary_size(feature or None) if delta.words is None else delta.words
        # Delta's options are checked whatever the method, so that a wrong value is reported as such.
        delta_params = delta_options(words, delta.culling, delta.sample)
        chosen[label] = MethodChoice(method, feature or None, delta_params if method.is_delta else {})
    return chosen


def add_encoder(
    chosen: Mapping[str, MethodChoice], encoder: str | None, with_subject: bool, across_languages: bool
) -> dict[str, MethodChoice]:
    """Put the adapted method's variants with the encoder before it, so that the tables show what each adds."""
    if encoder and not across_languages:
        raise SettingsError("--encoder and --with-subject are for texts in two languages; see --train and --test")
    if not any(choice.method is ADAPTED for choice in chosen.values()):
        refuse_encoder_options(",".join(chosen), "the adapted method", encoder, with_subject)
    with_variants = {}
    for label, choice in chosen.items():
        for method in with_encoder_variants(choice.method, encoder, with_subject):
            with_variants[method.name if method.encoder else label] = choice._replace(method=method)
    return with_variants


def refuse_unused_options(
    chosen: Mapping[str, MethodChoice], background: Corpus | None, **options_for_delta: object
) -> None:
    """Raise if the user gave an option that none of the chosen methods takes."""
    chosen_names = ",".join(chosen)
    if not any(choice.method.is_delta for choice in chosen.values()):
        delta_names = ", ".join(method.name for method in METHODS if method.is_delta)
        refuse_options(chosen_names, f"Delta and its relatives ({delta_names})", **options_for_delta)
    if not any(choice.method.takes_background for choice in chosen.values()):
        refuse_options(chosen_names, "the adapted method or --open", background=background)
