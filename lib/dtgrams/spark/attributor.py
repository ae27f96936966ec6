"""`AuthorAttributor`: `dtgrams attribute` as a Spark ML `Estimator`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from pyspark.ml import Estimator, Model
from pyspark.ml.param import TypeConverters
from pyspark.ml.util import DefaultParamsReader, DefaultParamsWriter, MLReader, MLWriter
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.api.attribute import choices_of
from dtgrams.api.parsing import Parsing, known_texts
from dtgrams.corpus.repeats import without_repeats
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.lake.arrow import collect_rows, local_frame
from dtgrams.lake.input_tables import column_expressions, quoted
from dtgrams.methods.attribution import AttributionTask
from dtgrams.methods.base import check_known_size
from dtgrams.progress import log
from dtgrams.spark.answering import ANSWER_COLUMNS, Answering
from dtgrams.spark.params import StageParams, param, require_new

_KNOWN = "id string, author string, language string, work string, source string, text string"


class _AttributorParams(StageParams):
    inputCol = param("inputCol", "the column of texts; by default text, or Reddit's body")
    labelCol = param("labelCol", "the column with each known text's author; by default author")
    languageCol = param("languageCol", "a column with each text's language; by default language, if there is one")
    language = param("language", "the language of all texts; by default each one's is detected")
    method = param("method", "auto, or a method's name")
    closed = param(
        "closed", "whether some candidate wrote each text, so that one is always named", TypeConverters.toBoolean
    )
    background = param("background", "the path of other people's texts, or of a file from `export reference`")
    models = param("models", "auto (the default), compact, official, or a folder in Stanza's layout")
    cache = param("cache", "a folder on the driver that keeps the known texts' parses")
    feature = param("feature", "for Delta and its relatives, svm, xgboost, doc2vec and cnn")
    words = param("words", "for Delta and its relatives: how many of the most frequent words", TypeConverters.toInt)
    culling = param(
        "culling", "for Delta and its relatives: the percent of texts that have a word", TypeConverters.toFloat
    )
    sample = param("sample", "for Delta and its relatives: words in a sample of a long text", TypeConverters.toInt)
    featureSet = param("featureSet", "for isg: what its graphs hold")
    by = param("by", "for isg: profile or instance")
    wordnet = param("wordnet", "for isg: a WordNet folder, which the workers need too")

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(method="auto", closed=False, featureSet=DEFAULT_FEATURE_SET, by="profile")

    def _columns(self, dataset: DataFrame, **parameters: str) -> dict[str, Column]:
        """Our standard columns. Each keyword is one of them, with the parameter that may give it another name."""
        names = {ours: self._value(name) for ours, name in parameters.items() if self._value(name)}
        if names.get("text") == "body":
            names["body"] = names.pop("text")
        return column_expressions(dataset, names, "the DataFrame", remedy="Name the column of texts with inputCol")


class AuthorAttributor(Estimator, _AttributorParams):
    """Learns candidates from their known texts, which come to the driver and have `attribute`'s limits.

    It takes `attribute`'s options as keywords, and reads `id`, `language` and `work` where the DataFrame has them.

    Example:
        model = AuthorAttributor(inputCol="text", labelCol="author").fit(known)
        model.transform(unknown).select("id", "author", "probability", "caution").show()
    """

    def __init__(self, **parameters: Any) -> None:
        super().__init__()
        self.setParams(**parameters)

    def _fit(self, dataset: DataFrame) -> "AuthorAttributorModel":
        columns = self._columns(dataset, text="inputCol", author="labelCol", language="languageCol")
        model = self._copyValues(AuthorAttributorModel(collect_known(dataset, columns)))
        # Faults of the known texts and of the options then show at once.
        model.answering()
        return model


class AuthorAttributorModel(Model, _AttributorParams):
    """Adds `attribute`'s columns to a DataFrame of any size. A column that has one of their names gets `input_` first.

    A saved model holds the known texts and their authors' names, and learns them again when it is first used.
    """

    def __init__(self, known: Sequence[Document] = ()) -> None:
        super().__init__()
        self.known = list(known)
        # Shared with the copies that Spark ML makes, so that each set of options is learnt once.
        self._learnt: dict[str, Answering] = {}

    @property
    def candidates(self) -> list[str]:
        return sorted({str(text.author) for text in self.known})

    def answering(self) -> Answering:
        """The candidates as learnt under the present options."""
        options = str([self._value(each.name) for each in self.params if not each.name.endswith("Col")])
        if options not in self._learnt:
            self._learnt[options] = self._learn()
        return self._learnt[options]

    def write(self) -> MLWriter:
        return _ModelWriter(self)

    @classmethod
    def read(cls) -> MLReader:  # type: ignore[override]
        return _ModelReader(cls)

    def _learn(self) -> Answering:
        value = self._value
        delta, graphs = (
            (value("words"), value("culling"), value("sample")),
            (value("featureSet"), value("by"), value("wordnet")),
        )
        choices = choices_of(value("method"), value("feature"), delta, *graphs, value("models"))
        parsing = Parsing(language=value("language"), cache=value("cache"))
        known = without_repeats(self.known)
        inquiry = AttributionTask(parsing.in_language(known), [], parsing.read_background(value("background")), choices)
        answering = Answering(known, inquiry, parsing, value("closed"))
        answering.learn([inquiry.usual_language])
        return answering

    def _transform(self, dataset: DataFrame) -> DataFrame:
        columns = self._columns(dataset, text="inputCol", language="languageCol")
        clashing = [name for name in dataset.columns if name.lower() in ANSWER_COLUMNS]
        require_new(dataset, *(f"input_{name}" for name in clashing))
        rows = dataset.withColumn("_dtgrams_input", unknown_struct(columns))
        rows = rows.select(
            *(F.col(quoted(name)).alias(f"input_{name}") if name in clashing else quoted(name) for name in rows.columns)
        )
        has_groups = "group" in map(str.lower, dataset.columns)
        return self.answering().with_answers(rows, F.col("_dtgrams_input"), has_groups).drop("_dtgrams_input")


def unknown_struct(columns: Mapping[str, Column]) -> Column:
    """From our standard columns to a struct of `UNKNOWN`."""
    read = (columns[name].alias(name) for name in ("id", "text", "body", "language", "group"))
    return F.struct(*read, F.lit(False).alias("is_clean"), F.lit(None).cast("string").alias("error"))


def collect_known(dataset: DataFrame, columns: Mapping[str, Column]) -> list[Document]:
    """The known texts on the driver. Rows without a text or an author are left out, with a warning."""
    rows = dataset.select(*(columns[name].alias(name) for name in ("id", "author", "language", "work", "text", "body")))
    text = F.concat_ws("", "text", "body")
    is_usable = F.coalesce(text.rlike(r"(?U)\S") & F.col("author").rlike(r"(?U)\S"), F.lit(False))
    [(total, usable, chars)] = rows.select(F.count("*"), F.count_if(is_usable), F.sum(F.length(text))).collect()
    if not usable:
        raise InputError("no row has both a text and an author; are those columns named rightly?")
    check_known_size(usable, chars)
    if usable < total:
        log.warning(f"{total - usable:,} of {total:,} known rows have no text or no author, and are left out")
    return known_texts(pd.DataFrame(collect_rows(rows.where(is_usable)), dtype=object))


class _ModelWriter(DefaultParamsWriter):
    def saveImpl(self, path: str) -> None:
        super().saveImpl(path)
        known = local_frame(SparkSession.active(), map(vars, self.instance.known), _KNOWN)  # type: ignore[attr-defined]
        known.coalesce(1).write.parquet(f"{path}/known")


class _ModelReader(DefaultParamsReader):
    def load(self, path: str) -> AuthorAttributorModel:
        model = super().load(path)
        model.known = [Document(**row) for row in collect_rows(SparkSession.active().read.parquet(f"{path}/known"))]
        return model
