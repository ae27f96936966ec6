"""Cleaning, language detection, parsing and grams as SQL functions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pyspark.sql import SparkSession

from dtgrams.corpus.files.limits import MAX_TEXT_CHARS
from dtgrams.corpus.text.cleaning import clean_comment, clean_text
from dtgrams.corpus.text.language import language_code, sure_language
from dtgrams.errors import InputError, SettingsError
from dtgrams.spark.grams import grams_of
from dtgrams.spark.parsing import PARSED, WorkerParsers
from dtgrams.spark.udfs import batched_udf
from dtgrams.syntax.models import Models


def register_functions(spark: SparkSession, models: str = "auto", languages: Sequence[str] | None = None) -> list[str]:
    """Add our SQL functions to a session, and give their names. Each gives null for a row that it cannot use.

    Args:
        spark: The session.
        models: For `dtgrams_parse`: `auto`, `compact`, `official`, or a folder in Stanza's layout.
        languages: The languages to parse. By default all that the models have; official ones are downloaded only
            for languages that are named here.

    Example:
        register_functions(spark, models="compact")
        spark.sql("SELECT dtgrams_grams(dtgrams_parse('The cat sleeps.', 'en'), 'anc-2-upos')").show()
    """
    codes = (
        None
        if languages is None
        else list(map(language_code, [languages] if isinstance(languages, str) else languages))
    )
    Models.named(models).stage(codes or [])
    parsers = WorkerParsers.for_workers(spark, models, codes)
    functions = {
        "dtgrams_clean": batched_udf(partial(_each_text, clean_text), "string"),
        "dtgrams_clean_comment": batched_udf(partial(_each_text, clean_comment), "string"),
        "dtgrams_language": batched_udf(partial(_each_text, sure_language), "string"),
        "dtgrams_parse": batched_udf(partial(_parse, parsers), PARSED),
        "dtgrams_grams": batched_udf(_grams, "array<string>"),
    }
    for name, function in functions.items():
        spark.udf.register(name, function)
    return list(functions)


def _each_text(function: Callable[[str], str | None], texts: Sequence[str | None]) -> list[str | None]:
    _require_strings(texts)
    return [None if text is None or len(text) > MAX_TEXT_CHARS else _or_null(function, text) for text in texts]


def _parse(
    parsers: WorkerParsers, texts: Sequence[str | None], languages: Sequence[str | None] | None = None
) -> list[Any]:
    if not parsers.shared:
        raise SettingsError("no models are downloaded yet: call register_functions with languages, or other models")
    _require_strings(texts)
    return parsers.parse_rows(texts, languages)


def _grams(values: Sequence[Any], features: Sequence[str]) -> list[list[str] | None]:
    return [_or_null(grams_of, value, feature) for value, feature in zip(values, features, strict=True)]


def _or_null(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except InputError:
        return None


def _require_strings(values: Sequence[Any]) -> None:
    if not all(value is None or isinstance(value, str) for value in values):
        raise SettingsError("this dtgrams function takes a column of strings")
