"""`AuthorAttributor`: `dtgrams attribute` as a Spark ML `Estimator`, and the model that it fits.

The *known* texts have authors, who are the *candidates*. The *unknown* texts are those to be attributed. A *gram* is a
short pattern of characters, words or tags. The method `isg` compares integrated syntactic graphs, which merge
dependency trees. `models` always means the parser models.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from pyspark.ml import Estimator, Model
from pyspark.ml.param import TypeConverters
from pyspark.ml.util import DefaultParamsReader, DefaultParamsWriter, MLReader, MLWriter
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.api.parsing import CorpusParser, read_background
from dtgrams.corpus.files.word_lists import read_word_list
from dtgrams.corpus.reader import read_corpus
from dtgrams.corpus.repeats import without_repeats
from dtgrams.document import CONLLU_PARSER, Document
from dtgrams.errors import InputError
from dtgrams.lake.arrow import collect_rows, local_frame
from dtgrams.lake.delta.sql import quote_identifier
from dtgrams.lake.input_columns import column_expressions
from dtgrams.methods.attribution import AttributionTask
from dtgrams.methods.background.reference import BackgroundStatistics
from dtgrams.methods.base import check_known_size
from dtgrams.methods.calibration.decision import DecisionRule, decision_rule
from dtgrams.methods.options import attribution_options
from dtgrams.progress import log
from dtgrams.spark.answering import ANSWER_COLUMNS, SparkAttribution
from dtgrams.spark.params import StageParams, param, require_new_columns

# The fields of each known `Document` that a saved model stores.
_SAVED_KNOWN_SCHEMA = "id string, author string, language string, work string, source string, text string"
_UNKNOWN_COLUMN = "_dtgrams_input"
# This matches any character but white space. `(?U)` makes Java count Unicode's other spaces as white space too.
_NOT_BLANK = r"(?U)\S"
_RULE_PARAMETERS = ("prior", "nameFrom", "closed")


class _AttributorParams(StageParams):
    """The parameters that the estimator and its model share."""

    inputCol = param("inputCol", "the column of texts; by default text, or Reddit's body")
    labelCol = param("labelCol", "the column with each known text's author; by default author")
    languageCol = param("languageCol", "a column with each text's language; by default language, if there is one")
    language = param("language", "the language of all texts; by default each text's language is detected")
    method = param("method", "auto, or a method's name")
    prior = param(
        "prior", "how likely it is beforehand that some candidate wrote a text; by default 0.5", TypeConverters.toFloat
    )
    nameFrom = param("nameFrom", "the probability from which the closest candidate is named", TypeConverters.toFloat)
    closed = param("closed", "whether some candidate wrote each text, which is a prior of 1", TypeConverters.toBoolean)
    background = param(
        "background",
        "the path of texts of the same kind by other people, who are never named; across languages also of the "
        "statistics of such texts that `dtgrams export reference` wrote",
    )
    models = param("models", "auto (the default), compact, official, default_fast, or a folder in Stanza's layout")
    cache = param("cache", "a folder on the driver that keeps the parses of the known texts")
    encoder = param("encoder", "across languages, an encoder to add: default, a Hugging Face model's name, or a folder")
    withSubject = param(
        "withSubject", "across languages, whether also to use what the texts are about", TypeConverters.toBoolean
    )
    feature = param("feature", "for Delta and its relatives, svm, xgboost, doc2vec and cnn: the kind of gram to count")
    words = param("words", "for Delta and its relatives: how many of the most frequent words", TypeConverters.toInt)
    culling = param(
        "culling",
        "for Delta and its relatives: the percentage of texts that a word must occur in",
        TypeConverters.toFloat,
    )
    sample = param("sample", "for Delta and its relatives: words in a sample of a long text", TypeConverters.toInt)
    featureSet = param("featureSet", "for isg: how its graphs are built and what their paths count")
    by = param("by", "for isg: one graph for each author (profile) or for each known text (instance)")
    wordnet = param("wordnet", "for isg: a WordNet folder, which the workers need too")
    # A list's file is read when the parameter is set, so that a saved model keeps the words.
    wordList = param(
        "wordList",
        "the only words that are counted: a list, or a file on the driver",
        lambda words: list(read_word_list(words, "wordList")),
    )
    stopList = param(
        "stopList",
        "words to hide: a list, or a file on the driver",
        lambda words: list(read_word_list(words, "stopList")),
    )
    deletePronouns = param("deletePronouns", "whether to hide pronouns", TypeConverters.toBoolean)
    maskContent = param("maskContent", "whether to hide content words", TypeConverters.toBoolean)

    def __init__(self) -> None:
        super().__init__()
        self._setDefault(method="auto", closed=False)

    def _standard_columns(self, dataset: DataFrame, **parameter_by_column: str) -> dict[str, Column]:
        """Return an expression for each of dtgrams' standard columns, such as `text`, `author` and `id`.

        A keyword such as `text="inputCol"` names the parameter that may give that column's name in the DataFrame.
        """
        user_names = {}
        for standard_name, parameter in parameter_by_column.items():
            if self._value(parameter):
                user_names[standard_name] = self._value(parameter)
        # A column that is called `body` holds Reddit's Markdown, which is cleaned differently from plain text.
        if user_names.get("text") == "body":
            user_names["body"] = user_names.pop("text")
        return column_expressions(dataset, user_names, "the DataFrame", remedy="Name the column of texts with inputCol")


class AuthorAttributor(Estimator, _AttributorParams):
    """A Spark ML `Estimator` for authorship attribution, with the same methods and answers as `dtgrams.attribute`.

    `fit` takes texts whose authors are known, and returns an `AuthorAttributorModel`. The known texts are collected on
    the driver, and `attribute`'s limits on their size apply. The columns `id`, `language` and `work` (a novel or other
    whole that a text is part of) are read if the DataFrame has them.

    Args:
        **parameters: `inputCol` names the column of texts, `labelCol` the column of authors, and `languageCol` the
            column of languages. By default they are `text`, `author` and `language`. The other parameters are options
            of `dtgrams.attribute`: `method`, `prior`, `nameFrom`, `closed`, `background` (a path), `language`,
            `models`, `cache`, `encoder` (`default`, or a name or folder), `withSubject`, `feature`, `words`, `culling`,
            `sample`, `featureSet`, `by`, `wordnet`, `wordList`, `stopList`, `deletePronouns` and `maskContent`.

    Examples:
        >>> from dtgrams.spark import AuthorAttributor, read_dumps
        >>> comments = read_dumps(spark, "dumps", min_chars=500).where("language = 'en'")
        >>> known = comments.where("author IN ('writer_01', 'writer_02')")
        >>> model = AuthorAttributor(inputCol="text", labelCol="author", language="en").fit(known)
        >>> model.candidates
        ['writer_01', 'writer_02']
    """

    def __init__(self, **parameters: Any) -> None:
        super().__init__()
        self.setParams(**parameters)

    def _fit(self, dataset: DataFrame) -> "AuthorAttributorModel":
        columns = self._standard_columns(dataset, text="inputCol", author="labelCol", language="languageCol")
        model = self._copyValues(AuthorAttributorModel(collect_known(dataset, columns)))
        # Learn at once, so that `fit` raises for faults in the known texts or the options, and not a later `transform`.
        model.learn_candidates()
        return model


class AuthorAttributorModel(Model, _AttributorParams):
    """A fitted `AuthorAttributor`: a Spark ML `Model` that says who wrote each text in a DataFrame of any size.

    `transform` adds the columns `author`, `closest`, `probability`, `caution`, `method`, `ranking`, `likelihood_ratio`
    and `likelihood_ratios`. `closest` is the likeliest candidate, with that `probability` and `likelihood_ratio`.
    `author` is the same, or null if they are not likely enough. `ranking` and `likelihood_ratios` have the best
    candidates' probabilities and ratios as JSON, and `caution` says why an answer is weak or missing. An input column
    with one of these names is kept, with `input_` before its name. Rows with the same `group` get one answer together.

    A saved model holds the known texts and their authors' names. Once loaded, it is fitted on them again at first use.

    Args:
        known: The cleaned known texts, each with its author. `AuthorAttributor.fit` supplies them.

    Attributes:
        known: The known texts, as a list of `Document`s.

    Examples:
        >>> from dtgrams.spark import AuthorAttributor, read_dumps
        >>> comments = read_dumps(spark, "dumps", min_chars=500).where("language = 'en'")
        >>> known = comments.where("author IN ('writer_01', 'writer_02') AND id != 'writer_01-en-3'")
        >>> unknown = comments.where("id = 'writer_01-en-3'")
        >>> model = AuthorAttributor(method="delta", words=20, language="en").fit(known)
        >>> model.transform(unknown).select("input_author", "closest").collect()
        [Row(input_author='writer_01', closest='writer_01')]
    """

    def __init__(self, known: Sequence[Document] = ()) -> None:
        super().__init__()
        self.known = _without_conllu_trees(known)
        # The copies that Spark ML makes of a model share this dict, so that each set of options is learnt only once.
        self._attribution_by_options: dict[str, SparkAttribution] = {}

    @property
    def candidates(self) -> list[str]:
        """The authors of the known texts, sorted."""
        return sorted({str(document.author) for document in self.known})

    def learn_candidates(self) -> SparkAttribution:
        """Fit the method on the known texts with the current options, unless that was done before, and return it."""
        # `closed` is false by default, but only the user's own setting can conflict with a prior of 1.
        closed = self._value("closed") if self.isSet("closed") else None
        rule = decision_rule(self._value("prior"), self._value("nameFrom"), closed)
        # The names of columns and the rule have no effect on what is learnt.
        names = [parameter.name for parameter in self.params]
        options = str(
            [self._value(name) for name in names if not name.endswith("Col") and name not in _RULE_PARAMETERS]
        )
        if options not in self._attribution_by_options:
            self._attribution_by_options[options] = self._build_attribution(rule)
        return replace(self._attribution_by_options[options], rule=rule)

    def write(self) -> MLWriter:
        """Return a writer that saves the parameters and the known texts."""
        return _ModelWriter(self)

    @classmethod
    def read(cls) -> MLReader:  # type: ignore[override]
        """Return a reader that loads a saved model."""
        return _ModelReader(cls)

    def _build_attribution(self, rule: DecisionRule) -> SparkAttribution:
        background = read_background(self._value("background"), self._value("language"))
        if not isinstance(background, BackgroundStatistics):
            background = _without_conllu_trees(background)
        options = attribution_options(
            self._value("method"),
            feature=self._value("feature"),
            words=self._value("words"),
            culling=self._value("culling"),
            sample=self._value("sample"),
            feature_set=self._value("featureSet"),
            by=self._value("by"),
            wordnet=self._value("wordnet"),
            models=self._value("models"),
            language=self._value("language"),
            encoder=self._value("encoder"),
            with_subject=self._value("withSubject"),
            word_list=self._value("wordList"),
            stop_list=self._value("stopList"),
            delete_pronouns=self._value("deletePronouns"),
            mask_content=self._value("maskContent"),
        )
        # The task has no unknown texts yet. It is fitted now for the known texts' main language, and for any other
        # language when unknown texts in it turn up.
        task = AttributionTask(without_repeats(self.known), [], background, options)
        attribution = SparkAttribution(self.known, background, task, CorpusParser(self._value("cache")), rule)
        attribution.learn([task.main_language])
        return attribution

    def _transform(self, dataset: DataFrame) -> DataFrame:
        columns = self._standard_columns(dataset, text="inputCol", language="languageCol")
        new_names = {name: f"input_{name}" for name in dataset.columns if name.lower() in ANSWER_COLUMNS}
        require_new_columns(dataset, *new_names.values())
        # The struct comes first, because it refers to the columns by their original names.
        rows = _rename_columns(dataset.withColumn(_UNKNOWN_COLUMN, unknown_struct(columns)), new_names)
        has_groups = any(name.lower() == "group" for name in dataset.columns)
        return self.learn_candidates().add_answers(rows, F.col(_UNKNOWN_COLUMN), has_groups).drop(_UNKNOWN_COLUMN)


def unknown_struct(columns: Mapping[str, Column]) -> Column:
    """Return a text that still needs cleaning as the struct that `SparkAttribution` takes (see its `UNKNOWN_SCHEMA`).

    `columns` has an expression for each of dtgrams' standard columns, such as `text` and `id`.
    """
    fields = [columns[name].alias(name) for name in ("id", "text", "body", "language", "group")]
    return F.struct(*fields, F.lit(False).alias("is_clean"), F.lit(None).cast("string").alias("error"))


def collect_known(dataset: DataFrame, columns: Mapping[str, Column]) -> list[Document]:
    """Bring the known texts to the driver, and clean them. `columns` has the standard columns, such as `author`.

    Rows without a text or an author are left out, with a warning. Raise `InputError` if none is left, or too many.
    """
    rows = dataset.select(*(columns[name].alias(name) for name in ("id", "author", "language", "work", "text", "body")))
    text = F.concat_ws("", "text", "body")
    is_usable = F.coalesce(text.rlike(_NOT_BLANK) & F.col("author").rlike(_NOT_BLANK), F.lit(False))
    # Measure first, so that a table that is too large is refused before it fills the driver's memory.
    sizes = rows.select(F.count("*"), F.count_if(is_usable), F.sum(F.when(is_usable, F.length(text))))
    [(row_count, usable_count, chars)] = sizes.collect()
    if not usable_count:
        raise InputError("no row has both a text and an author; check the names of those two columns")
    check_known_size(usable_count, chars)
    if usable_count < row_count:
        unusable_count = row_count - usable_count
        log.warning(f"{unusable_count:,} of {row_count:,} known rows have no text or no author, and are left out")
    return read_corpus(pd.DataFrame(collect_rows(rows.where(is_usable)), dtype=object), authors=True)


def _without_conllu_trees(texts: Sequence[Document]) -> list[Document]:
    """Drop the trees that came from files. The workers parse the unknown texts, and all trees must be one parser's."""
    return [replace(text, parse=None, parser=None) if text.parser == CONLLU_PARSER else text for text in texts]


def _rename_columns(rows: DataFrame, new_names: Mapping[str, str]) -> DataFrame:
    columns: list[Column | str] = []
    for name in rows.columns:
        if name in new_names:
            columns.append(F.col(quote_identifier(name)).alias(new_names[name]))
        else:
            columns.append(quote_identifier(name))
    return rows.select(*columns)


class _ModelWriter(DefaultParamsWriter):
    """Saves the parameters as Spark ML does, and the known texts as Parquet in the subfolder `known`."""

    def saveImpl(self, path: str) -> None:
        super().saveImpl(path)
        rows = [vars(document) for document in self.instance.known]  # type: ignore[attr-defined]
        known = local_frame(SparkSession.active(), rows, _SAVED_KNOWN_SCHEMA)
        known.coalesce(1).write.parquet(f"{path}/known")


class _ModelReader(DefaultParamsReader):
    """Loads what `_ModelWriter` saved."""

    def load(self, path: str) -> AuthorAttributorModel:
        model = super().load(path)
        rows = collect_rows(SparkSession.active().read.parquet(f"{path}/known"))
        model.known = [Document(**row) for row in rows]
        return model
