"""Building the pipeline's settings in layers: the defaults, then a TOML file, then assignments from `--set`.

A lake is the set of tables and files that the pipeline writes, and it stores the settings that it was built with. A
domain is a language or a subreddit, and a pair, such as `en-de`, is two domains in which the same authors write.

pydantic-settings can layer settings too. It is not used because it ignores a missing file, fails on a byte-order mark,
and has no form for Spark's dotted keys.
"""

import difflib
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from dtgrams.config.schema import Settings, flatten_sections
from dtgrams.corpus.files.opening import read_text
from dtgrams.corpus.text.names import name_key
from dtgrams.encoder.models import encoder_name, is_encoder_folder
from dtgrams.errors import InputError, SettingsError
from dtgrams.features.graphs.paths import feature_set_named
from dtgrams.features.names import expand_features, feature_named
from dtgrams.language_codes import language_code
from dtgrams.methods.catalog import method_named
from dtgrams.syntax.models import MODEL_NAMES

_MAX_FILE_CHARS = 1_000_000
_SPARK_CONF_PREFIX = "spark.conf."
_QUOTES = "\"'"


def load_settings(
    path: str | None = None, assignments: Iterable[str] = (), base: Mapping[str, Any] | None = None
) -> Settings:
    """Build the pipeline's settings from the defaults, changed by `base`, then by a file, then by assignments.

    This does not look at any lake. To start from the settings that a lake has stored, use `lake_settings`.

    Args:
        path: A TOML file of settings.
        assignments: Changes as `--set` takes them, such as `select.min_chars=2000`. Commas separate a list's items.
        base: Values by section, as in a lake's `settings.json`.

    Returns:
        The checked settings, for `run_pipeline`. Each section and each setting is a read-only attribute.

    Raises:
        DtgramsError: If the file cannot be read, or a setting is unknown or has a wrong value.

    Examples:
        >>> settings = dtgrams.load_settings(assignments=["svm.c=0.1,10", "pairs=de-en"])
        >>> settings.svm.c
        (0.1, 10.0)
        >>> settings.pairs
        ('en-de',)
        >>> settings.evaluate.draws
        10
    """
    file_values = read_settings_file(path) if path else {}
    return build_settings([base or {}, file_values], assignments)


def read_settings_file(path: str) -> dict[str, Any]:
    """Return the content of a TOML file, without checking the settings in it."""
    try:
        return tomllib.loads(read_text(path, _MAX_FILE_CHARS))
    except InputError as error:
        raise SettingsError(str(error)) from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"{path}: not valid TOML ({error})") from error


def build_settings(layers: Iterable[Mapping[str, Any]], assignments: Iterable[str] = ()) -> Settings:
    """Return the defaults, changed by each layer of values in turn and then by the `key=value` assignments."""
    changes: list[tuple[str, Any]] = []
    for layer in layers:
        changes.extend(flatten_sections(layer))
    changes.extend(_split_assignment(assignment) for assignment in assignments)
    values = _apply_to_defaults(changes)
    try:
        _normalise(values)
        settings = msgspec.convert(values, Settings)
        _check(settings)
    except msgspec.ValidationError as error:
        # msgspec's message has the form "Expected `int` >= 1 - at `$.evaluate.draws`".
        cause, _, key = str(error).partition(" - at `$.")
        raise SettingsError(f"wrong value for {key.rstrip('`')}: {cause}") from error
    except InputError as error:
        raise SettingsError(str(error)) from error
    # The select stage can use only the comments that the ingest stage keeps, so ingest's minimum must not be higher.
    min_chars = min(settings.ingest.min_chars, settings.select.min_chars)
    return msgspec.structs.replace(settings, ingest=replace(settings.ingest, min_chars=min_chars))


def pair_name(first: str, second: str) -> str:
    """Return the name of a pair of domains. English comes first, and otherwise the order is alphabetical."""
    return "-".join(sorted((first, second), key=lambda domain: (domain != "en", domain)))


def _split_assignment(assignment: str) -> tuple[str, str]:
    key, equals_sign, value = assignment.partition("=")
    if not equals_sign:
        raise SettingsError(f"--set {assignment}: expected key=value")
    return key.strip(), value.strip()


def _apply_to_defaults(changes: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Return the default values by section, with each change of a dotted key applied in turn."""
    values = msgspec.to_builtins(Settings())
    defaults = dict(flatten_sections(values))
    for key, value in changes:
        if key.startswith(_SPARK_CONF_PREFIX):
            values["spark"]["conf"][key.removeprefix(_SPARK_CONF_PREFIX)] = value
        elif key in defaults:
            section_name, _, name = key.rpartition(".")
            section = values[section_name] if section_name else values
            section[name] = _convert_like(defaults[key], value)
        else:
            raise _unknown_setting_error(key, defaults)
    return values


def _unknown_setting_error(key: str, known_keys: Collection[str]) -> SettingsError:
    similar_keys = difflib.get_close_matches(key, known_keys, 1)
    if not similar_keys:
        similar_keys = [known_key for known_key in known_keys if key in known_key]
    if similar_keys:
        return SettingsError(f"unknown setting '{key}'; did you mean '{similar_keys[0]}'?")
    return SettingsError(f"unknown setting '{key}'")


def _convert_like(default: Any, value: Any) -> Any:
    """Convert a value to the kind of the setting's default: a list, a string, or a number or boolean."""
    if isinstance(default, tuple | list):
        if isinstance(value, str):
            holds_numbers = bool(default) and not isinstance(default[0], str)
            return _parse_list(value, holds_numbers)
        return value if isinstance(value, tuple | list) else [value]
    if not isinstance(value, str):
        return value
    if isinstance(default, str):
        return value.strip(_QUOTES)
    return _parse_scalar(value)


def _parse_list(text: str, holds_numbers: bool) -> list[Any]:
    """Parse `a,b` as well as TOML's `["a", "b"]`, since a shell removes the quotes."""
    items = [item.strip() for item in text.strip("[]").split(",") if item.strip()]
    if holds_numbers:
        return [_parse_scalar(item) for item in items]
    # A user name such as 12_34 or 1e5 must not be read as a number.
    return [item.strip(_QUOTES) for item in items]


def _parse_scalar(text: str) -> Any:
    """Return the number or boolean that the text is in TOML. Other text is returned as it is, to be refused later."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _normalise(values: dict[str, Any]) -> None:
    """Rewrite the values in place, so that equivalent settings compare equal.

    Patterns of feature names, such as `pq-*`, are expanded. Users, languages, pairs and paths get one spelling each.
    """
    for section in (values, values["store"], values["xgboost"], values["doc2vec"], values["cnn"]):
        section["features"] = expand_features(str(name) for name in section["features"])

    for key, user_names in values["bots"].items():
        if not all(isinstance(name, str) for name in user_names):
            raise SettingsError(f"wrong value for bots.{key}: put each name in quotes, or TOML reads 12_34 as 1234")
        values["bots"][key] = sorted({name_key(name) for name in user_names})

    normalise_domain = str.lower if values["select"]["domain"] == "subreddit" else language_code
    values["pairs"] = sorted({pair_name(*_split_pair(pair, normalise_domain)) for pair in values["pairs"]})
    directions = {"-".join(_split_pair(direction, language_code)) for direction in values["translate"]["directions"]}
    values["translate"]["directions"] = sorted(directions)

    if isinstance(values["models"], str) and values["models"] not in MODEL_NAMES:
        # A lake stores this path, and the next run may start in another working folder.
        values["models"] = os.path.abspath(os.path.expanduser(values["models"]))
    values["encoder"] = _normalise_encoder(values["encoder"], values["with_subject"] is True)
    values["select"]["language"] = language_code(str(values["select"]["language"]))


def _normalise_encoder(value: Any, with_subject: bool) -> str:
    """Return the encoder's name or absolute path, or an empty string for none. `true` stands for the default one."""
    name = encoder_name({"true": True, "false": False}.get(str(value), value), with_subject)
    if name and is_encoder_folder(name):
        return os.path.abspath(name)
    return name or ""


def _split_pair(pair: object, normalise_domain: Callable[[str], str]) -> tuple[str, str]:
    """Return the two normalised domains of a name such as `en-de`."""
    names = str(pair).lower().split("-")
    if len(names) == 2 and all(re.fullmatch(r"\w+", name) for name in names):
        first, second = (normalise_domain(name) for name in names)
        # Two names may stand for one language, as `de` and `german` do.
        if first != second:
            return first, second
    raise SettingsError(f"'{pair}' is not a pair: expected two different names with a hyphen, such as en-de")


def _check(settings: Settings) -> None:
    """Raise for the mistakes that the settings' types cannot catch."""
    # Each of these look-ups raises if the name is unknown. A feature is a kind of gram, a pattern that is counted in
    # texts. `recipe` is the feature that the report leads with, and `isg` is the method of integrated syntactic graphs.
    feature_named(settings.evaluate.recipe)
    for name in settings.evaluate.methods:
        method_named(name)
    for name in settings.isg.feature_sets:
        feature_set_named(name)

    # The feature `life` is a few measures of vocabulary richness.
    if "life" in (*settings.doc2vec.features, *settings.cnn.features):
        raise SettingsError("the feature life is no sequence of grams, so Doc2Vec and the CNN cannot read it")
    if "life" in settings.store.features:
        raise SettingsError("life is a vector of statistics and has no grams, so store.features cannot name it")
    if not 0 <= settings.ingest.min_language_probability <= 1:
        raise SettingsError("wrong value for ingest.min_language_probability: expected a number from 0 to 1")
    if settings.translate.directions and settings.select.domain != "language":
        raise SettingsError("translate.directions needs select.domain = 'language'")
    if settings.encoder and settings.select.domain != "language":
        raise SettingsError(
            "encoder and with_subject are for pairs of languages, so they need select.domain = 'language'"
        )
    if (
        settings.encoder
        and not settings.evaluate.candidates
        and {"auto", "adapted"}.isdisjoint(settings.evaluate.methods)
    ):
        raise SettingsError("encoder and with_subject are for the adapted method, which evaluate.methods leaves out")
