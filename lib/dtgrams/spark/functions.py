"""`register_functions`: text cleaning, language detection, parsing and gram extraction as Spark SQL functions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pyspark.sql import SparkSession

from dtgrams.corpus.files.limits import MAX_TEXT_CHARS
from dtgrams.corpus.text.cleaning import clean_comment, clean_text
from dtgrams.corpus.text.language import sure_language
from dtgrams.errors import InputError, SettingsError
from dtgrams.language_codes import language_code
from dtgrams.spark.grams import extract_grams
from dtgrams.spark.parsing import PARSE_RESULT_TYPE, PicklableParser
from dtgrams.spark.udfs import batched_udf
from dtgrams.syntax.models import Models


def register_functions(spark: SparkSession, models: str = "auto", languages: Sequence[str] | None = None) -> list[str]:
    """Add dtgrams' SQL functions to a Spark session.

    - `dtgrams_clean(text)` normalises typography, masks web addresses, and drops quoted lines. It removes tags only
      from a text that says that it is markup, as by starting with `<html>`.
    - `dtgrams_clean_comment(body)` cleans a Reddit comment, and also removes its Markdown, quotations and code.
    - `dtgrams_language(text)` returns the ISO 639 code of the text's language, or null if the detector is not sure.
    - `dtgrams_parse(text[, language])` cleans and parses the text. It returns a struct with the fields of the
      dependency trees, and also `language` and `error`.
    - `dtgrams_grams(trees or text, feature)` returns an array with every occurrence of a feature's grams. A gram is a
      short pattern of characters, words or tags, and a feature is a kind of gram, such as `char-3` or `upos-1`.

    For a row that it cannot use, `dtgrams_parse` fills in `error` and leaves the trees null. The others return null.

    Args:
        spark: The session.
        models: The parser models for `dtgrams_parse`: `compact` (shipped with dtgrams), `official` (Stanza's own),
            `default_fast` (Stanza's faster package), or a folder in Stanza's layout. `auto` uses the compact models
            for their languages, and `default_fast` for the rest.
        languages: The languages to parse. By default these are all whose models are on this machine. Stanza's models
            are downloaded only for languages that are named here.

    Returns:
        The names of the functions.

    Examples:
        >>> from dtgrams.spark import register_functions
        >>> register_functions(spark, models="compact")
        ['dtgrams_clean', 'dtgrams_clean_comment', 'dtgrams_language', 'dtgrams_parse', 'dtgrams_grams']
        >>> spark.sql("SELECT dtgrams_grams(dtgrams_parse('The cat sleeps.', 'en'), 'upos-1') AS grams").collect()
        [Row(grams=['DET', 'NOUN', 'VERB', 'PUNCT'])]
    """
    if isinstance(languages, str):
        languages = [languages]
    codes = None if languages is None else [language_code(language) for language in languages]
    # This raises for a language without a parser, where `PicklableParser.set_up` would only warn.
    Models.named(models).ensure_available(codes or [])
    parser = PicklableParser.set_up(spark, models, codes)
    functions = {
        "dtgrams_clean": batched_udf(partial(_apply_to_texts, clean_text), "string"),
        "dtgrams_clean_comment": batched_udf(partial(_apply_to_texts, clean_comment), "string"),
        "dtgrams_language": batched_udf(partial(_apply_to_texts, sure_language), "string"),
        "dtgrams_parse": batched_udf(partial(_parse_texts, parser), PARSE_RESULT_TYPE),
        "dtgrams_grams": batched_udf(_list_grams, "array<string>"),
    }
    for name, function in functions.items():
        spark.udf.register(name, function)
    return list(functions)


def _apply_to_texts(function: Callable[[str], str | None], texts: Sequence[str | None]) -> list[str | None]:
    """Return the function's result for each text, or None for a text that is null, too long or unusable."""
    _require_strings(texts)
    results: list[str | None] = []
    for text in texts:
        if text is None or len(text) > MAX_TEXT_CHARS:
            results.append(None)
        else:
            results.append(_call_or_none(function, text))
    return results


def _parse_texts(
    parser: PicklableParser, texts: Sequence[str | None], languages: Sequence[str | None] | None = None
) -> list[Any]:
    """Return the struct of `dtgrams_parse` for each text. A language that `languages` does not give is detected."""
    if not parser.models_by_language:
        raise SettingsError("no models are downloaded yet: call register_functions with languages, or other models")
    _require_strings(texts)
    return parser.parse_rows(texts, languages)


def _list_grams(values: Sequence[Any], feature_names: Sequence[str]) -> list[list[str] | None]:
    """Return the grams of each row's trees or text, or None where those are unusable."""
    return [_call_or_none(extract_grams, value, name) for value, name in zip(values, feature_names, strict=True)]


def _call_or_none(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return the function's result, or None if it raises `InputError`, so that one bad row does not fail a query."""
    try:
        return function(*arguments)
    except InputError:
        return None


def _require_strings(values: Sequence[Any]) -> None:
    if not all(value is None or isinstance(value, str) for value in values):
        raise SettingsError("this dtgrams function takes a column of strings")
