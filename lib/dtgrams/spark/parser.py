"""`StanzaParser`: a Spark ML `Transformer` from texts to dependency trees."""

from collections.abc import Sequence
from contextlib import suppress

from pyspark.ml import Transformer
from pyspark.ml.param import TypeConverters
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.text.language import language_code
from dtgrams.errors import InputError, SettingsError
from dtgrams.lake.input_tables import quoted
from dtgrams.spark.params import StageParams, param, require_new, require_strings
from dtgrams.spark.parsing import PARSED, WorkerParsers, cleaned_text, language_of
from dtgrams.spark.udfs import batched_udf
from dtgrams.syntax.models import Models

_RESULT = "_dtgrams_parsed"


class StanzaParser(Transformer, StageParams):
    """Cleans and parses texts, as the pipeline's parse stage does.

    The output is a struct with the tree columns of the lake's `parses`, and the `language`. For a text that is null,
    empty or cannot be parsed, it is null and `errorCol` says why. Every partition is one task, so repartition first.

    Example:
        parsed = StanzaParser(inputCol="text", outputCol="trees", language="en", models="compact").transform(texts)
        parsed.select("trees.upos", "trees_error").show()
    """

    inputCol = param("inputCol", "the column of texts")
    outputCol = param("outputCol", "the new column of trees")
    errorCol = param("errorCol", "the new column that says why a row has no trees; by default outputCol + '_error'")
    languageCol = param("languageCol", "a column with each text's language; where it is null, that is detected")
    language = param("language", "the language of all texts; by default each one's is detected")
    languages = param("languages", "the only languages to parse; by default all", TypeConverters.toListString)
    models = param("models", "auto, compact, official, or a folder in Stanza's layout")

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
        output = self._value("outputCol")
        error = self._value("errorCol") or f"{output}_error"
        require_strings(dataset, self._value("inputCol"))
        require_new(dataset, output, error)
        texts, stated = F.col(quoted(self._value("inputCol"))), self._stated_language(dataset)
        parsers = WorkerParsers.for_workers(
            dataset.sparkSession, self._value("models"), self._needed(dataset, texts, stated)
        )
        # Spark would otherwise copy the UDF into a later filter on its result, and parse every text twice.
        parse = batched_udf(parsers.parse_rows, PARSED).asNondeterministic()
        result = F.col(_RESULT)
        columns = {output: F.when(result["error"].isNull(), result.dropFields("error")), error: result["error"]}
        return dataset.withColumn(_RESULT, parse(texts, stated)).withColumns(columns).drop(_RESULT)

    def _stated_language(self, dataset: DataFrame) -> Column:
        language, column = self._value("language"), self._value("languageCol")
        if language and column:
            raise SettingsError("give StanzaParser either language or languageCol, and not both")
        if column:
            require_strings(dataset, column)
            return F.col(quoted(column)).cast("string")
        return F.lit(language).cast("string")

    def _needed(self, dataset: DataFrame, texts: Column, stated: Column) -> list[str] | None:
        """The languages to set up, or None for all that the models have."""
        named = [self._value("language")] if self._value("language") else self._value("languages")
        if named:
            codes = list(map(language_code, named))
            Models.named(self._value("models")).stage(codes)
            return codes
        models = Models.named(self._value("models"))
        if not models.are_downloaded and (models.name != "auto" or dataset.isStreaming):
            return None
        if dataset.isStreaming:
            raise SettingsError("the official models must be downloaded before a stream starts: set languages")
        # Workers never download, so the driver has to know the languages beforehand.
        unlabelled = F.when(F.coalesce(F.trim(stated), F.lit("")) == "", texts)
        found = (
            dataset.select(batched_udf(_languages, "string")(unlabelled, stated).alias("language"))
            .distinct()
            .dropna()
            .collect()
        )
        return sorted(language for (language,) in found)


def _languages(texts: Sequence[str | None], stated: Sequence[str | None]) -> list[str | None]:
    languages: list[str | None] = [None] * len(texts)
    for index, (text, language) in enumerate(zip(texts, stated, strict=True)):
        with suppress(InputError):
            languages[index] = language_of("" if text is None else cleaned_text(text), language)
    return languages
