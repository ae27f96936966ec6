"""`GramExtractor`: a Spark ML `Transformer` from trees to the texts of their grams."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pyspark.ml import Transformer
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.features.grams import Grams
from dtgrams.features.names import RECIPE, Feature, feature_named
from dtgrams.lake.arrow import RowDict
from dtgrams.lake.input_tables import quoted
from dtgrams.spark.params import StageParams, param, require_new, type_of
from dtgrams.spark.parsing import cleaned_text
from dtgrams.spark.trees import annotation_columns, parse_of, tree_columns
from dtgrams.spark.udfs import batched_udf

_RESULT = "_dtgrams_grams"
_FLAT_TYPES = ("array<string>", "array<int>")
_HANDLING = ("empty", "null", "skip")


class GramExtractor(Transformer, StageParams):
    """Lists each row's grams as `array<string>`, which MLlib's `CountVectorizer` and `HashingTF` take.

    `inputCol` holds `StanzaParser`'s trees, Spark NLP's dependency annotations, or for `char-*` and `words` the text.
    The lake's `parses` need no `inputCol`. For a row without usable input, `errorCol` says why.

    Example:
        GramExtractor(outputCol="grams", feature="anc-2-upos").transform(lake.read("parses")).select("grams").show()
    """

    inputCol = param("inputCol", "the column of trees, annotations or texts")
    outputCol = param("outputCol", "the new column of grams")
    errorCol = param("errorCol", "the new column that says why a row has no grams; by default outputCol + '_error'")
    feature = param("feature", "the kind of gram, such as pq-2-3-upos")
    handleInvalid = param(
        "handleInvalid",
        "what a row without usable input gets: 'empty', no grams; 'null', on which MLlib's vectorizers fail; "
        "or 'skip', which drops the row",
    )

    def __init__(
        self,
        inputCol: str | None = None,
        outputCol: str | None = None,
        feature: str | None = None,
        *,
        errorCol: str | None = None,
        handleInvalid: str | None = None,
    ) -> None:
        super().__init__()
        self._setDefault(inputCol="trees", outputCol="grams", feature=RECIPE, handleInvalid="empty")
        self.setParams(inputCol=inputCol, outputCol=outputCol, feature=feature)
        self.setParams(errorCol=errorCol, handleInvalid=handleInvalid)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        output, handling, feature = (
            self._value("outputCol"),
            self._value("handleInvalid"),
            _of_grams(self._value("feature")),
        )
        error = self._value("errorCol") or f"{output}_error"
        if handling not in _HANDLING:
            raise SettingsError(f"handleInvalid is one of {', '.join(_HANDLING)}, and not '{handling}'")
        require_new(dataset, output, error)
        extract = batched_udf(partial(_extract, feature=feature.name), "struct<grams array<string>, error string>")
        # Spark would otherwise copy the UDF into a later filter on its result.
        rows = dataset.withColumn(_RESULT, extract.asNondeterministic()(self._input(dataset, feature)))
        grams, reason = F.col(_RESULT)["grams"], F.col(_RESULT)["error"]
        if handling == "skip":
            rows = rows.where(reason.isNull())
        if handling == "empty":
            grams = F.coalesce(grams, F.array().cast("array<string>"))
        return rows.withColumns({output: grams, error: reason}).drop(_RESULT)

    def _input(self, dataset: DataFrame, feature: Feature) -> Column:
        name = self._value("inputCol")
        is_flat = {"upos", "heads", "deprels", "sentence_lengths"} <= set(dataset.columns)
        if is_flat and feature.needs_parse and dict(dataset.dtypes).get(name, "array<string>") in _FLAT_TYPES:
            return tree_columns(dataset.schema.names, F.col, feature)
        kind, column = type_of(dataset, name), F.col(quoted(name))
        if not feature.needs_parse:
            if kind != "string":
                raise InputError(f"{feature.name} is made from the text: give its column as inputCol, and not '{name}'")
            return column
        if kind.startswith("struct"):
            return tree_columns(dataset.select(column).schema[0].dataType.names, column.getField, feature)  # type: ignore[attr-defined]
        if kind.startswith("array<struct<annotatorType"):
            return annotation_columns(dataset, name, feature)
        raise InputError(f"{feature.name} needs trees, and '{name}' has the type {kind}: put StanzaParser first")


def grams_of(value: Any, feature: str) -> list[str]:
    """From one row's trees, or for a feature that needs none from its text. Raises `InputError` with the reason."""
    needs_parse = _of_grams(feature).needs_parse
    if value is not None and needs_parse == isinstance(value, str):
        raise SettingsError(f"{feature} is made from {'trees' if needs_parse else 'the text itself'}")
    document = Document("", parse=parse_of(value)) if needs_parse else Document(cleaned_text(value))
    return Grams(document).names(feature)


def _extract(values: Sequence[Any], feature: str) -> list[RowDict]:
    rows: list[RowDict] = []
    for value in values:
        try:
            rows.append({"grams": grams_of(value, feature), "error": None})
        except InputError as error:
            rows.append({"grams": None, "error": str(error).removeprefix("the row: ")})
    return rows


def _of_grams(name: str) -> Feature:
    if (feature := feature_named(name)).kind == "life":
        raise SettingsError("life is a vector of statistics and has no grams")
    return feature
