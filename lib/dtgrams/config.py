"""Settings: defaults, then one TOML file, then `--set`. docs/settings.md says what each one means.

pydantic-settings layers these too, but passes over a missing file, fails on a byte-order mark, and has no form for
Spark's dotted keys.
"""

import difflib
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from dtgrams.corpus.files.opening import read_text
from dtgrams.corpus.reddit.comments import Filters
from dtgrams.corpus.text.language import language_code
from dtgrams.corpus.text.names import name_key
from dtgrams.errors import InputError, SettingsError
from dtgrams.features.graphs.paths import feature_set_named
from dtgrams.features.names import RECIPE, expand_features, feature_named
from dtgrams.methods.catalog import METHODS, Method, method_named
from dtgrams.syntax.models import MODEL_NAMES
from dtgrams.translation import OPUS

Positive = Annotated[int, Meta(ge=1)]
Count = Annotated[int, Meta(ge=0)]
Names = tuple[str, ...]
_DEFAULT_DTGRAMS = ("pq-2-3-upos", "pq-2-2-upos", "inv-2-3-upos", "anc-3-upos")


class Bots(Struct, frozen=True):
    add: Names = ()
    exempt: Names = ()


class Select(Struct, frozen=True):
    domain: Literal["language", "subreddit"] = "language"
    language: str = "en"
    min_chars: Positive = 3_000
    min_documents: Positive = 20
    min_authors: Annotated[int, Meta(ge=2)] = 10
    max_documents: Positive = 100
    background: Count = 200
    join_short: bool = False


class Translate(Struct, frozen=True):
    directions: Names = ()
    translator: Literal["local", "deepl"] = "local"
    model: str = OPUS


class Parse(Struct, frozen=True):
    all: bool = False
    chars_per_commit: Positive = 2_000_000


class Stored(Struct, frozen=True):
    features: Names = _DEFAULT_DTGRAMS


class Weight(Struct, frozen=True):
    idf: Literal["training", "both"] = "training"


class Evaluate(Struct, frozen=True):
    authors: Annotated[int, Meta(ge=2)] = 10
    documents: Positive = 10
    draws: Positive = 10
    methods: Names = ("auto",)
    recipe: str = RECIPE
    candidates: tuple[Annotated[int, Meta(ge=2, le=5_000)], ...] = (10, 100, 1_000)
    known: Annotated[tuple[Positive, ...], Meta(min_length=1, max_length=10)] = (1, 2, 5, 10, 20)


class Svm(Struct, frozen=True):
    c: tuple[Annotated[float, Meta(gt=0, le=1e6)], ...] = (1.0,)


class Xgboost(Struct, frozen=True):
    features: Names = ()


class Doc2Vec(Struct, frozen=True):
    features: Names = ()
    dimensions: tuple[Positive, ...] = (100,)


class Cnn(Struct, frozen=True):
    features: Names = ()
    batch_sizes: tuple[Positive, ...] = (10,)
    epochs: Positive = 10


class Isg(Struct, frozen=True):
    feature_sets: Names = ()
    by: tuple[Literal["profile", "instance"], ...] = ("profile",)


class Report(Struct, frozen=True):
    names: bool = False
    examples: bool = False
    synthetic: bool = False


class Maintenance(Struct, frozen=True):
    every_days: Count = 7
    keep_versions_days: Count = 7
    keep_spare_days: Count = 90


class Spark(Struct, frozen=True):
    jars: str = ""
    repository: str = ""
    conf: dict[str, str | int | float | bool] = {}


class Settings(Struct, frozen=True):
    parser: Literal["stanza", "spark-nlp"] = "stanza"
    models: str = "auto"
    pairs: Names = ()
    features: Names = (*_DEFAULT_DTGRAMS, "char-3", "word-1", "upos-3")
    seed: int = 0
    ingest: Filters = field(default_factory=Filters)
    bots: Bots = Bots()
    select: Select = Select()
    translate: Translate = Translate()
    parse: Parse = Parse()
    store: Stored = Stored()
    weight: Weight = Weight()
    evaluate: Evaluate = Evaluate()
    svm: Svm = Svm()
    xgboost: Xgboost = Xgboost()
    doc2vec: Doc2Vec = Doc2Vec()
    cnn: Cnn = Cnn()
    isg: Isg = Isg()
    report: Report = Report()
    maintenance: Maintenance = Maintenance()
    spark: Spark = Spark()

    @property
    def counted(self) -> list[str]:
        """The features that the evaluation counts and weights."""
        needed = {feature for method, feature, _ in self.configurations() if method.needs_counts(feature)}
        return sorted(needed | {*self.features} - {"life"})

    def configurations(self, across_languages: bool = True) -> list[tuple[Method, str, dict[str, Any]]]:
        """Each method, feature and parameters to evaluate: those in `evaluate.methods` as they come, and the grid."""
        named = (method_named(name, across_languages) for name in self.evaluate.methods)
        found = [(method, method.feature or method.name, dict(method.params)) for method in named]
        found += [(method, *each) for method in METHODS for each in method.grid(self)]
        return list({(each[0].name, str(each[1:])): each for each in found}.values())

    def public(self) -> dict[str, Any]:
        """What the lake and its reports record. Spark's settings may hold credentials."""
        return {key: value for key, value in msgspec.to_builtins(self).items() if key != "spark"}

    def named(self, names: Iterable[str]) -> dict[str, Any]:
        """The values of some settings by their full names. A section's name stands for all settings in it."""
        wanted = set(names)
        return {key: value for key, value in _flat(self.public()) if {key, key.partition(".")[0]} & wanted}


def load_settings(
    path: str | None = None, assignments: Iterable[str] = (), base: Mapping[str, Any] | None = None
) -> Settings:
    """Settings from the defaults, changed by `base`, then by the file, then by the assignments.

    Args:
        path: A TOML file.
        assignments: Such as `select.min_chars=2000`.
        base: Values by section, as in a lake's `settings.json`.

    Example:
        >>> load_settings(assignments=["svm.c=0.1,10"]).svm.c
        (0.1, 10.0)
    """
    values = msgspec.to_builtins(Settings())
    changes = [*_flat(base or {}), *_flat(_read_toml(path) if path else {}), *map(_split, assignments)]
    defaults = dict(_flat(values))
    for key, value in changes:
        if key.startswith("spark.conf."):
            values["spark"]["conf"][key.removeprefix("spark.conf.")] = value
        elif key in defaults:
            section, _, name = key.rpartition(".")
            (values[section] if section else values)[name] = _like(defaults[key], value)
        else:
            close = difflib.get_close_matches(key, defaults, 1) or [name for name in defaults if key in name]
            raise SettingsError(f"unknown setting '{key}'" + (f"; did you mean '{close[0]}'?" if close else ""))
    try:
        return _checked(msgspec.convert(_normalised(values), Settings))
    except msgspec.ValidationError as error:
        cause, _, key = str(error).partition(" - at `$.")
        raise SettingsError(f"wrong value for {key.rstrip('`')}: {cause}") from error
    except InputError as error:
        raise SettingsError(str(error)) from error


def pair_name(first: str, second: str) -> str:
    """One name for both orders, with English first as in the paper."""
    return "-".join(sorted((first, second), key=lambda domain: (domain != "en", domain)))


def _read_toml(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, 1_000_000))
    except InputError as error:
        raise SettingsError(str(error)) from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"{path}: not valid TOML ({error})") from error


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    for key, value in values.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [(prefix + key, value)]


def _split(assignment: str) -> tuple[str, str]:
    key, equals, value = assignment.partition("=")
    if not equals:
        raise SettingsError(f"--set {assignment}: expected key=value")
    return key.strip(), value.strip()


def _like(default: Any, value: Any) -> Any:
    """A value in its default's form, so that `a,b` will do for a list where a shell would eat the quotes."""
    if isinstance(default, tuple | list):
        if isinstance(value, str):
            parts = [part.strip() for part in value.strip("[]").split(",") if part.strip()]
            # A name such as 12_34 or 1e5 is no number.
            holds_numbers = bool(default) and not isinstance(default[0], str)
            return [_scalar(part) if holds_numbers else part.strip("\"'") for part in parts]
        return value if isinstance(value, tuple | list) else [value]
    if isinstance(value, str):
        return value.strip("\"'") if isinstance(default, str) else _scalar(value)
    return value


def _scalar(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _normalised(values: dict[str, Any]) -> dict[str, Any]:
    """Patterns expanded and names in one spelling, so that equal settings compare equal."""
    for section in (values, values["store"], values["xgboost"], values["doc2vec"], values["cnn"]):
        section["features"] = expand_features(map(str, section["features"]))
    for key, names in values["bots"].items():
        if not all(isinstance(name, str) for name in names):
            raise SettingsError(f"wrong value for bots.{key}: put each name in quotes, or TOML reads 12_34 as 1234")
    values["bots"] = {key: sorted({name_key(name) for name in names}) for key, names in values["bots"].items()}
    domain = str.lower if values["select"]["domain"] == "subreddit" else language_code
    values["pairs"] = sorted({pair_name(*map(domain, _two(pair))) for pair in values["pairs"]})
    directions = values["translate"]["directions"]
    values["translate"]["directions"] = sorted({"-".join(map(language_code, _two(each))) for each in directions})
    if isinstance(values["models"], str) and values["models"] not in MODEL_NAMES:
        # A lake stores it, and the next run may start in another folder.
        values["models"] = os.path.abspath(os.path.expanduser(values["models"]))
    values["select"]["language"] = language_code(str(values["select"]["language"]))
    return values


def _two(pair: object) -> list[str]:
    parts = str(pair).lower().split("-")
    if len(parts) != 2 or parts[0] == parts[1] or not all(re.fullmatch(r"\w+", part) for part in parts):
        raise SettingsError(f"'{pair}' is not a pair: expected two different names with a hyphen, such as en-de")
    return parts


def _checked(settings: Settings) -> Settings:
    feature_named(settings.evaluate.recipe)
    for name in settings.evaluate.methods:
        method_named(name)
    for name in settings.isg.feature_sets:
        feature_set_named(name)
    if "life" in (*settings.doc2vec.features, *settings.cnn.features):
        raise SettingsError("life is no sequence of grams, so Doc2Vec and the CNN cannot read it")
    if "life" in settings.store.features:
        raise SettingsError("life is a vector of statistics and has no grams, so store.features cannot name it")
    if not 0 <= settings.ingest.min_language_probability <= 1:
        raise SettingsError("wrong value for ingest.min_language_probability: expected a number from 0 to 1")
    if settings.translate.directions and settings.select.domain != "language":
        raise SettingsError("translate.directions needs select.domain = 'language'")
    # A document cannot be shorter than what ingest keeps, so lowering one threshold lowers both.
    shortest = min(settings.ingest.min_chars, settings.select.min_chars)
    return msgspec.structs.replace(settings, ingest=replace(settings.ingest, min_chars=shortest))
