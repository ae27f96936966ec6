"""`StanzaParser`: a Spark ML `Transformer` from texts to dependency trees."""

from collections.abc import Sequence

from pyspark.ml import Transformer
from pyspark.ml.param import TypeConverters
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.errors import InputError, SettingsError
from dtgrams.lake.delta.sql import quote_identifier
from dtgrams.language_codes import MISSING_VALUES, language_code
from dtgrams.spark.params import StageParams, param, require_new_columns, require_string_column
from dtgrams.spark.parsing import PARSE_RESULT_TYPE, PicklableParser, clean_row_text, stated_or_detected_language
from dtgrams.spark.udfs import batched_udf
from dtgrams.syntax.models import Models

_RESULT_COLUMN = "_dtgrams_parsed"


class StanzaParser(Transformer, StageParams):
    """A Spark ML `Transformer` that cleans texts and parses them into dependency trees with Stanza.

    `transform` adds two columns. `outputCol` is a struct. Its arrays `words`, `lemmas`, `upos`, `feats`, `heads` and
    `deprels` have an entry for each word, as in CoNLL-U. It also has `sentence_lengths`, `language`, and in
    `cut_sentences` the number of sentences that were too long to parse whole. The trees are those that `dtgrams parse`
    would store. For a text that is null, empty or cannot be parsed, the struct is null and `errorCol` says why.

    Each partition is one task, so repartition a small table first.

    Args:
        inputCol: The column of texts, by default `text`.
        outputCol: The new column of trees, by default `trees`.
        languageCol: A column with each text's language. Where it is null, the language is detected.
        language: The language of all texts. By default each text's language is detected.
        languages: The only languages to parse. By default all are parsed.
        models: The parser models: `compact` (shipped with dtgrams), `official` (Stanza's own), `default_fast` (Stanza's
            faster package), or a folder in Stanza's layout. The default, `auto`, takes the compact ones where there
            are some, and otherwise downloads `default_fast`.
        errorCol: The new column that says why a row has no trees, by default `outputCol` with `_error` appended.

    Examples:
        >>> from dtgrams.spark import StanzaParser
        >>> texts = spark.createDataFrame([("The cat sleeps.",), (None,)], "text string").coalesce(1)
        >>> parsed, failed = StanzaParser(language="en", models="compact").transform(texts).collect()
        >>> parsed.trees.upos
        ['DET', 'NOUN', 'VERB', 'PUNCT']
        >>> failed.trees_error
        'the text is null'
    """

    inputCol = param("inputCol", "the column of texts")
    outputCol = param("outputCol", "the new column of trees")
    errorCol = param("errorCol", "the new column that says why a row has no trees; by default outputCol + '_error'")
    languageCol = param("languageCol", "a column with each text's language; where it is null, the language is detected")
    language = param("language", "the language of all texts; by default each text's language is detected")
    languages = param("languages", "the only languages to parse; by default all", TypeConverters.toListString)
    models = param("models", "auto, compact, official, default_fast, or a folder in Stanza's layout")

    def __init__(
        self,
        inputCol: str | None = None,
        outputCol: str | None = None,
        *,
        languageCol: str | None = None,
        language: str | None = None,
        languages: Sequence[str] | None = None,
        models: str | None = None,
        errorCol: str | None = None,
    ) -> None:
        super().__init__()
        self._setDefault(inputCol="text", outputCol="trees", models="auto")
        self.setParams(inputCol=inputCol, outputCol=outputCol, errorCol=errorCol, models=models)
        self.setParams(languageCol=languageCol, language=language, languages=languages)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        input_name = self._value("inputCol")
        output_name = self._value("outputCol")
        error_name = self._value("errorCol") or f"{output_name}_error"
        require_string_column(dataset, input_name)
        require_new_columns(dataset, output_name, error_name)

        texts = F.col(quote_identifier(input_name))
        stated_languages = self._stated_languages(dataset)
        languages = self._languages_to_set_up(dataset, texts, stated_languages)
        parser = PicklableParser.set_up(dataset.sparkSession, self._value("models"), languages)
        # Spark copies a deterministic UDF into a later filter on its result, and would parse every text twice.
        parse = batched_udf(parser.parse_rows, PARSE_RESULT_TYPE).asNondeterministic()

        result = F.col(_RESULT_COLUMN)
        trees = F.when(result["error"].isNull(), result.dropFields("error"))
        rows = dataset.withColumn(_RESULT_COLUMN, parse(texts, stated_languages))
        return rows.withColumns({output_name: trees, error_name: result["error"]}).drop(_RESULT_COLUMN)

    def _stated_languages(self, dataset: DataFrame) -> Column:
        """Return the language that the user stated for each text, which is null where it has to be detected."""
        language = self._value("language")
        column_name = self._value("languageCol")
        if language and column_name:
            raise SettingsError("give StanzaParser either language or languageCol, but not both")
        if column_name:
            require_string_column(dataset, column_name)
            return F.col(quote_identifier(column_name)).cast("string")
        return F.lit(language).cast("string")

    def _languages_to_set_up(self, dataset: DataFrame, texts: Column, stated_languages: Column) -> list[str] | None:
        """Return the languages whose models the workers need, or None for all that are on this machine.

        Workers never download. So if models may have to be downloaded, the driver must know the languages beforehand.
        """
        models = Models.named(self._value("models"))
        language = self._value("language")
        requested = [language] if language else self._value("languages")
        if requested:
            codes = [language_code(name) for name in requested]
            # This raises for a language without a parser, where `PicklableParser.set_up` would only warn.
            models.ensure_available(codes)
            return codes

        # Official models always come by download, and `auto` downloads them for languages that dtgrams does not ship.
        # A stream cannot be searched for its languages, so there `auto` makes do with the models that are present.
        may_download = models.are_official or (models.name == "auto" and not dataset.isStreaming)
        if not may_download:
            return None
        if dataset.isStreaming:
            raise SettingsError("the official models must be downloaded before a stream starts: set languages")
        return _find_languages(dataset, texts, stated_languages)


def _find_languages(dataset: DataFrame, texts: Column, stated_languages: Column) -> list[str]:
    """Run a Spark job that finds the distinct languages of the texts."""
    # Only the texts whose language has to be detected are sent to Python. `MISSING_VALUES` stand for no language.
    unlabelled_texts = F.when(F.coalesce(F.trim(stated_languages), F.lit("")).isin(*MISSING_VALUES), texts)
    languages = batched_udf(_row_languages, "string")(unlabelled_texts, stated_languages)
    rows = dataset.select(languages.alias("language")).distinct().dropna().collect()
    return sorted(row["language"] for row in rows)


def _row_languages(texts: Sequence[str | None], stated_languages: Sequence[str | None]) -> list[str | None]:
    """Return each row's language, or None if it has none. Parsing reports the reason for such a row later."""
    languages: list[str | None] = []
    for text, stated_language in zip(texts, stated_languages, strict=True):
        try:
            cleaned = "" if text is None else clean_row_text(text)
            languages.append(stated_or_detected_language(cleaned, stated_language))
        except InputError:
            languages.append(None)
    return languages
