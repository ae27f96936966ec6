"""`GramExtractor`: a Spark ML `Transformer` that lists the grams of each row as strings.

A gram is a short pattern of characters, words or tags, such as `VERB NOUN`. A feature is a kind of gram, such as
`char-3` for character 3-grams.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pyspark.ml import Transformer
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.names import RECIPE_FEATURE, Feature, feature_named
from dtgrams.lake.arrow import RowDict
from dtgrams.lake.delta.sql import quote_identifier
from dtgrams.spark.params import StageParams, column_type, param, require_new_columns
from dtgrams.spark.parsing import clean_row_text, row_error_message
from dtgrams.spark.trees import STRUCTURE_FIELDS, parse_from_struct, struct_from_annotations, struct_from_arrays
from dtgrams.spark.udfs import batched_udf

_RESULT_COLUMN = "_dtgrams_grams"
_RESULT_TYPE = "struct<grams array<string>, error string>"
_HANDLE_INVALID_CHOICES = ("empty", "null", "skip")


class GramExtractor(Transformer, StageParams):
    """A Spark ML `Transformer` that lists each row's DT-grams (patterns in dependency trees) or n-grams.

    `transform` adds two columns. `outputCol` is an `array<string>` with every occurrence of a gram, which MLlib's
    `CountVectorizer` and `HashingTF` take as input. For a row without usable input, `errorCol` says what is wrong.

    Args:
        inputCol: The column to read, by default `trees`. It holds `StanzaParser`'s trees or Spark NLP's dependency
            annotations. For the features `char-*` and `words`, it holds the text. The `parses` table that
            `dtgrams run` writes has its trees in separate columns, and needs no `inputCol`.
        outputCol: The new column of grams, by default `grams`.
        feature: The kind of gram. The default, `pq-2-3-upos`, is the part-of-speech tags of 2 ancestors above 3
            siblings in a tree. `anc-2-upos` is those of a word's parent and the word. `*` pads a gram at a tree's edge.
        errorCol: The new column that says why a row has no grams, by default `outputCol` with `_error` appended.
        handleInvalid: What to do with a row without usable input. `empty`, the default, gives it no grams. `null`
            gives it null, on which MLlib's vectorizers fail. `skip` drops the row.

    Examples:
        >>> from dtgrams.spark import GramExtractor, StanzaParser
        >>> texts = spark.createDataFrame([("The cat sleeps.",)], "text string").coalesce(1)
        >>> trees = StanzaParser(language="en", models="compact").transform(texts)
        >>> [row] = GramExtractor(feature="anc-2-upos").transform(trees).collect()
        >>> row.grams
        ['* VERB', 'VERB NOUN', 'NOUN DET', 'DET *', 'VERB PUNCT', 'PUNCT *']
    """

    inputCol = param("inputCol", "the column of trees, annotations or texts")
    outputCol = param("outputCol", "the new column of grams")
    errorCol = param("errorCol", "the new column that says why a row has no grams; by default outputCol + '_error'")
    feature = param("feature", "the kind of gram, such as pq-2-3-upos")
    handleInvalid = param(
        "handleInvalid",
        "what to do with a row without usable input: 'empty' gives it no grams; 'null' gives it null, on which "
        "MLlib's vectorizers fail; 'skip' drops it",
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
        self._setDefault(inputCol="trees", outputCol="grams", feature=RECIPE_FEATURE, handleInvalid="empty")
        self.setParams(inputCol=inputCol, outputCol=outputCol, feature=feature)
        self.setParams(errorCol=errorCol, handleInvalid=handleInvalid)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        output_name = self._value("outputCol")
        error_name = self._value("errorCol") or f"{output_name}_error"
        feature = _gram_feature(self._value("feature"))
        handle_invalid = self._value("handleInvalid")
        if handle_invalid not in _HANDLE_INVALID_CHOICES:
            choices = ", ".join(_HANDLE_INVALID_CHOICES)
            raise SettingsError(f"handleInvalid must be one of {choices}, not '{handle_invalid}'")
        require_new_columns(dataset, output_name, error_name)

        # Spark copies a deterministic UDF into a later filter on its result, and would run it twice.
        extract = batched_udf(partial(_extract_rows, feature_name=feature.name), _RESULT_TYPE).asNondeterministic()
        rows = dataset.withColumn(_RESULT_COLUMN, extract(self._input_column(dataset, feature)))
        grams = F.col(_RESULT_COLUMN)["grams"]
        error = F.col(_RESULT_COLUMN)["error"]
        if handle_invalid == "skip":
            rows = rows.where(error.isNull())
        elif handle_invalid == "empty":
            grams = F.coalesce(grams, F.array().cast("array<string>"))
        return rows.withColumns({output_name: grams, error_name: error}).drop(_RESULT_COLUMN)

    def _input_column(self, dataset: DataFrame, feature: Feature) -> Column:
        """Return what the grams are made from: a struct of trees, or the text for a feature that needs no trees."""
        name = self._value("inputCol")
        if feature.needs_parse and _has_flat_trees(dataset, name):
            return struct_from_arrays(dataset.schema.names, F.col, feature)

        sql_type = column_type(dataset, name)
        column = F.col(quote_identifier(name))
        if not feature.needs_parse:
            if sql_type != "string":
                raise InputError(f"{feature.name} is made from the text: set inputCol to the texts, not to '{name}'")
            return column
        if sql_type.startswith("struct"):
            field_names = dataset.select(column).schema[0].dataType.names  # type: ignore[attr-defined]
            return struct_from_arrays(field_names, column.getField, feature)
        if sql_type.startswith("array<struct<annotatorType"):
            return struct_from_annotations(dataset, name, feature)
        raise InputError(f"{feature.name} needs trees, but '{name}' has the type {sql_type}: put StanzaParser first")


def extract_grams(value: Any, feature_name: str) -> list[str]:
    """Return the grams of one row. `value` is its struct of trees, or its text for a feature that needs no trees.

    Raise `InputError` if this row's value cannot be used. Raise `SettingsError` if the column is of the wrong kind.
    """
    needs_parse = _gram_feature(feature_name).needs_parse
    is_text = isinstance(value, str)
    if needs_parse:
        if is_text:
            raise SettingsError(f"{feature_name} is made from trees: parse the text first")
        document = Document("", parse=parse_from_struct(value))
    else:
        if value is not None and not is_text:
            raise SettingsError(f"{feature_name} is made from the text itself: give it a column of strings")
        document = Document(clean_row_text(value))
    return DocumentGrams(document).names(feature_name)


def _extract_rows(values: Sequence[Any], feature_name: str) -> list[RowDict]:
    """Return a struct of `_RESULT_TYPE` for each row, on a worker."""
    rows: list[RowDict] = []
    for value in values:
        try:
            rows.append({"grams": extract_grams(value, feature_name), "error": None})
        except InputError as error:
            rows.append({"grams": None, "error": row_error_message(error)})
    return rows


def _has_flat_trees(dataset: DataFrame, input_name: str) -> bool:
    """Return whether the trees are to be read from separate columns, such as `upos` and `heads`.

    That is so if those columns exist, and `inputCol` names either a missing column or an array of strings or integers.
    """
    if not set(STRUCTURE_FIELDS) <= set(dataset.columns):
        return False
    input_type = dict(dataset.dtypes).get(input_name)
    return input_type in (None, "array<string>", "array<int>")


def _gram_feature(name: str) -> Feature:
    """Return the feature with this name, or raise `SettingsError` if it has no grams."""
    feature = feature_named(name)
    if feature.kind == "life":
        raise SettingsError("life is a vector of statistics and has no grams")
    return feature
