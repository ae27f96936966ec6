"""Choosing the methods that `crossval` compares."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from dtgrams.corpus.entries import Corpus
from dtgrams.errors import SettingsError
from dtgrams.features.graphs.paths import feature_set_named
from dtgrams.features.names import feature_named
from dtgrams.methods.catalog import METHODS, Method, method_named
from dtgrams.methods.options import AttributionOptions, refuse_options

_DEFAULT_METHODS_WITHIN_LANGUAGE = ("blend", "delta", "burrows", "svm:char-3")
_DEFAULT_METHODS_ACROSS_LANGUAGES = ("adapted", "paper", "blend", "delta")


class MethodChoice(NamedTuple):
    """A method with the user's settings for it. A `feature` of None means the method's default."""

    method: Method
    feature: str | None
    params: dict[str, Any]

    def attribution_options(self, models: str | None) -> AttributionOptions:
        return AttributionOptions(self.method.name, self.feature, self.params, models)


def method_names(methods: str | Sequence[str] | None) -> list[str]:
    if isinstance(methods, str):
        methods = methods.split(",")
    return [name.strip() for name in methods or ()]


def choose_methods(
    names: Sequence[str], delta_params: dict[str, Any], across_languages: bool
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
        chosen[label] = MethodChoice(method, feature or None, delta_params if method.is_delta else {})
    return chosen


def refuse_unused_options(
    chosen: Mapping[str, MethodChoice], words: int | None, culling: float | None, background: Corpus | None
) -> None:
    """Raise if the user gave an option that none of the chosen methods takes."""
    chosen_names = ",".join(chosen)
    if not any(choice.method.is_delta for choice in chosen.values()):
        delta_names = ", ".join(method.name for method in METHODS if method.is_delta)
        refuse_options(chosen_names, f"Delta and its relatives ({delta_names})", words=words, culling=culling)
    if not any(choice.method.takes_background for choice in chosen.values()):
        refuse_options(chosen_names, "the adapted method or --open", background=background)
