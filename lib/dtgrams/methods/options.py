"""Checking a user's options against the chosen method. An option that would have no effect is refused."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dtgrams.corpus.files.word_lists import WordList
from dtgrams.encoder.models import encoder_name
from dtgrams.errors import SettingsError
from dtgrams.features.graphs.paths import feature_set_named
from dtgrams.features.graphs.synonyms import wordnet_synonyms
from dtgrams.features.names import WORDS_FEATURE
from dtgrams.features.word_filter import WordFilter
from dtgrams.language_codes import language_code
from dtgrams.methods.catalog import METHODS, Method, delta_options, method_named


@dataclass(frozen=True)
class AttributionOptions:
    """What the user asked for.

    Attributes:
        method: A method's name, or `auto` to choose one by whether the texts are in one language or several.
        feature: What the method counts, such as `words` or `char-3`. None means the method's default.
        params: The method's other parameters.
        models: The name of the parser models. With None they are chosen to suit the statistics of what is usual in each
            language, if the method uses any.
        language: The language of all texts. None means that each text's is detected.
        encoder: The name or folder of the encoder that the adapted method uses across languages, if any.
        with_subject: Whether it also uses what the texts are about.
        word_filter: The words that are hidden from the method and from the calibration.
    """

    method: str = "auto"
    feature: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    models: str | None = None
    language: str | None = None
    encoder: str | None = None
    with_subject: bool = False
    word_filter: WordFilter = field(default_factory=WordFilter)


def attribution_options(
    method: str = "auto",
    *,
    feature: str | None = None,
    words: int | None = None,
    culling: float | None = None,
    sample: int | None = None,
    feature_set: str | None = None,
    by: str | None = None,
    wordnet: str | None = None,
    models: str | None = None,
    language: str | None = None,
    encoder: bool | str | None = None,
    with_subject: bool | None = None,
    word_list: WordList | None = None,
    stop_list: WordList | None = None,
    delete_pronouns: bool | None = None,
    mask_content: bool | None = None,
) -> AttributionOptions:
    """Check the options of `attribute`, and return them. None stands for an option that was not given.

    `words`, `culling` and `sample` are for Burrows's Delta and its relatives. `feature_set`, `by` and `wordnet` are for
    the method `isg`, which compares integrated syntactic graphs.
    """
    declaration = method_named(method)
    # Only the methods that take `--feature` leave it to the feature whether a parser is needed.
    if feature and declaration.needs_parser != "by feature":
        raise SettingsError(f"'{method}' has features of its own: --feature is for Delta, svm and similar methods")

    word_filter = WordFilter.of(word_list, stop_list, delete_pronouns, mask_content)
    params: dict[str, Any] = {}
    if declaration.is_delta:
        params = delta_options(word_filter.vocabulary_size(feature) if words is None else words, culling, sample)
    else:
        refuse_options(method, "Delta and its relatives", words=words, culling=culling, sample=sample)
    if declaration.name == "isg":
        check_graph_options(feature_set, by, wordnet)
        feature = feature_set
        params = {"by": by or "profile", "wordnet": wordnet}
    else:
        refuse_options(method, "--method isg", feature_set=feature_set, by=by, wordnet=wordnet)
    if method not in ("auto", "adapted"):
        refuse_encoder_options(method, "the adapted method", encoder, with_subject)
    language = language_code(language) if language else None
    encoder = encoder_name(encoder, with_subject)
    return AttributionOptions(method, feature, params, models, language, encoder, bool(with_subject), word_filter)


def refuse_encoder_options(method: str, meant_for: str, encoder: object, with_subject: bool | None) -> None:
    """Raise as `refuse_options` does if either option is on."""
    refuse_options(method, meant_for, encoder=encoder or None, with_subject=with_subject or None)


def check_graph_options(feature_set: str | None, by: str | None, wordnet: str | None) -> None:
    """Raise if an option of the integrated syntactic graphs is wrong, so that this shows before anything is parsed."""
    if feature_set:
        feature_set_named(feature_set)
    if by not in (None, "profile", "instance"):
        raise SettingsError(f"--by must be 'profile' or 'instance', not '{by}'")
    if wordnet:
        wordnet_synonyms(wordnet)


def require_delta_on_words(method: Method, feature: str | None) -> None:
    """Raise unless a method can work on a table of frequencies."""
    if not method.is_delta:
        names = ", ".join(method.name for method in METHODS if method.is_delta)
        raise SettingsError(f"'{method.name}' needs the texts themselves; a table of frequencies suits {names}")
    if feature not in (None, WORDS_FEATURE):
        raise SettingsError(f"'{feature}' cannot be counted in a table of frequencies, which is used as it is")


def refuse_with_frequencies(**options: object) -> None:
    """Raise if any of these options, which need the texts themselves, was given with a table of frequencies."""
    given = [f"--{name.replace('_', '-')}" for name, value in options.items() if value]
    if given:
        raise SettingsError(f"{' and '.join(given)} cannot go with a table of frequencies; give the texts themselves")


def refuse_options(method: str, meant_for: str, **options: object) -> None:
    """Raise if any of these options was given, saying that it is for `meant_for` and not the chosen `method`."""
    given = [f"--{name.replace('_', '-')}" for name, value in options.items() if value is not None]
    if given:
        verb = "is" if len(given) == 1 else "are"
        raise SettingsError(f"{' and '.join(given)} {verb} for {meant_for}, and not for '{method}'")
