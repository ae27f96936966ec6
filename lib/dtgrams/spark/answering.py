"""Attribute the texts in a Spark DataFrame, with the same answers as `dtgrams.attribute`.

The *candidates* are the authors of the known texts. The driver fits a classifier for each language that the unknown
texts have, which is called *learning* the language, and sends the classifiers to the workers. The workers clean each
unknown text and say who wrote it. Unknown texts with the same `group` are by one author, and get one answer together.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from dtgrams.api.attribute.answering import log_use_of_encoder, warn_if_background_is_unused
from dtgrams.api.attribute.result import COLUMNS, answer_row
from dtgrams.api.parsing import CorpusParser
from dtgrams.corpus.languages import stated_or_sure_language
from dtgrams.corpus.reader import UnusableText, read_unknown_row
from dtgrams.corpus.repeats import copies_of_known
from dtgrams.corpus.tables.row_type import row_from_mapping
from dtgrams.document import Document
from dtgrams.encoder.models import EncoderFiles, find_encoder
from dtgrams.engine.encoder import encode_on_worker
from dtgrams.lake.arrow import RowDict
from dtgrams.methods.answers import Answer
from dtgrams.methods.attribution import AttributionTask
from dtgrams.methods.background.selection import Background
from dtgrams.methods.calibration.decision import DecisionRule
from dtgrams.spark.parsing import PicklableParser
from dtgrams.spark.udfs import batched_udf

# The columns of `attribute`'s table, without the first, `id`.
ANSWER_COLUMNS = COLUMNS[1:]
# The fields of an unknown text as it comes in. `body` holds Reddit's Markdown in place of a `text`. Only dtgrams' file
# readers set the last two: `is_clean` for a text that they have cleaned, and `error` for one that they could not read.
UNKNOWN_SCHEMA = "id string, text string, body string, language string, group string, is_clean boolean, error string"
# An unknown text after cleaning and language detection. If it cannot be answered, it has only `id` and `error`.
_CLEANED_TYPE = "struct<id string, text string, language string, group string, error string>"
_ANSWER_TYPE = (
    "struct<author string, closest string, probability double, caution string, method string, ranking string, "
    "likelihood_ratio double, likelihood_ratios string>"
)
# Working columns, which are dropped from the results.
_CLEANED_COLUMN = "_dtgrams_text"
_ANSWER_COLUMN = "_dtgrams_answer"
_GROUP_COLUMN = "_dtgrams_group"

# A UDF from an array of cleaned texts by one author to their answer.
_AnswerUdf = Callable[[Column], Column]


@dataclass(frozen=True)
class SparkAttribution:
    """The classifiers for one set of candidates, which attribute DataFrames of unknown texts.

    Attributes:
        known: The known texts with their repeats. An unknown text that copies any of them gets no answer.
        background: The other people's texts or statistics that the user gave.
        task: Fits and keeps a classifier for each language of unknown texts.
        parser: Parses the known texts on the driver.
        rule: The prior, and the probability from which a candidate is named.
    """

    known: Sequence[Document]
    background: Background
    task: AttributionTask
    parser: CorpusParser
    rule: DecisionRule

    def learn(self, languages: Sequence[str]) -> None:
        """Fit a classifier for unknown texts in each of these languages, unless it was fitted before."""
        for language in languages:
            self.task.learn(language, self.parser.parse)

    def add_answers(self, rows: DataFrame, unknown: Column, has_groups: bool) -> DataFrame:
        """Return the rows with `ANSWER_COLUMNS` added. Every row of a group gets the group's answer.

        Args:
            rows: Any DataFrame.
            unknown: Each row's text, as a struct of `UNKNOWN_SCHEMA`.
            has_groups: Whether a text may have a group. Without groups, no shuffle is needed.
        """
        rows, answer_udf = self._clean_and_learn(rows, unknown)
        cleaned = F.col(_CLEANED_COLUMN)
        if has_groups:
            single_rows = rows.where(~_has_group()).withColumn(_ANSWER_COLUMN, answer_udf(F.array(cleaned)))
            is_same_group = cleaned["group"] == F.col(_GROUP_COLUMN)
            group_rows = rows.where(_has_group()).join(_answer_groups(rows, answer_udf), is_same_group)
            rows = single_rows.unionByName(group_rows.drop(_GROUP_COLUMN))
        else:
            rows = rows.withColumn(_ANSWER_COLUMN, answer_udf(F.array(cleaned)))
        answer_columns = {name: F.col(_ANSWER_COLUMN)[name] for name in ANSWER_COLUMNS}
        return rows.withColumns(answer_columns).drop(_CLEANED_COLUMN, _ANSWER_COLUMN)

    def answer_table(self, rows: DataFrame, unknown: Column, has_groups: bool) -> DataFrame:
        """Return `attribute`'s table, with a row for each text without a group and one for each group.

        The arguments are those of `add_answers`. A group's `id` is its name.
        """
        rows, answer_udf = self._clean_and_learn(rows, unknown)
        cleaned = F.col(_CLEANED_COLUMN)
        single_answer = answer_udf(F.array(cleaned)).alias(_ANSWER_COLUMN)
        answers = rows.where(~_has_group()).select(cleaned["id"].alias("id"), single_answer)
        if has_groups:
            answers = answers.unionByName(_answer_groups(rows, answer_udf).withColumnRenamed(_GROUP_COLUMN, "id"))
        return answers.select("id", f"{_ANSWER_COLUMN}.*")

    def _clean_and_learn(self, rows: DataFrame, unknown: Column) -> tuple[DataFrame, _AnswerUdf]:
        """Return the rows with a column of cleaned texts, and the UDF that attributes those texts.

        Unless the user set a language or the rows are a stream, this runs a Spark job to find the languages to learn.
        """
        # Both UDFs are marked as nondeterministic, or Spark would copy them into each later filter on their results.
        clean = partial(_clean_texts, known=self.known, language=self.task.options.language)
        rows = rows.withColumn(_CLEANED_COLUMN, batched_udf(clean, _CLEANED_TYPE).asNondeterministic()(unknown))
        if not self.task.options.language and not rows.isStreaming:
            languages = rows.select(F.col(_CLEANED_COLUMN)["language"].alias("language")).distinct().dropna()
            self.learn(sorted(row["language"] for row in languages.collect()))
        warn_if_background_is_unused(self.background, [self.task])
        log_use_of_encoder([self.task])

        parsers = self._set_up_parsers(rows.sparkSession)
        encoders = {plan.encoder: find_encoder(plan.encoder) for plan in self.task.plans.values() if plan.encoder}
        # The workers get a copy of the task, so that languages that are learnt later do not change these answers.
        task = self.task.with_unknown([])
        answer = partial(_answer_questions, task=task, parsers=parsers, encoders=encoders, rule=self.rule)
        return rows, batched_udf(answer, _ANSWER_TYPE).asNondeterministic()

    def _set_up_parsers(self, spark: SparkSession) -> dict[str, PicklableParser]:
        """Return the parsers that the classifiers need, by the name of the parser models."""
        languages_by_models: dict[str, list[str]] = {}
        # A plan says how texts in one language are attributed. It names parser models only if its method needs trees.
        for language, plan in self.task.plans.items():
            if plan.models:
                languages_by_models.setdefault(plan.models, []).append(language)
        return {name: PicklableParser.set_up(spark, name, languages) for name, languages in languages_by_models.items()}


def _has_group() -> Column:
    return F.col(_CLEANED_COLUMN)["group"].isNotNull()


def _answer_groups(rows: DataFrame, answer_udf: _AnswerUdf) -> DataFrame:
    """Return a row for each group, with its name and its answer."""
    groups = rows.where(_has_group()).groupBy(F.col(_CLEANED_COLUMN)["group"].alias(_GROUP_COLUMN))
    group_texts = groups.agg(F.collect_list(_CLEANED_COLUMN).alias(_CLEANED_COLUMN))
    return group_texts.select(_GROUP_COLUMN, answer_udf(F.col(_CLEANED_COLUMN)).alias(_ANSWER_COLUMN))


def _clean_texts(rows: Sequence[RowDict], known: Sequence[Document], language: str | None) -> list[RowDict]:
    """Clean each unknown text and find its language, on a worker. Return structs of `_CLEANED_TYPE`."""
    texts = [_read_unknown(row) for row in rows]
    # A copy of a known text gets no answer.
    documents = [text for text in texts if isinstance(text, Document)]
    refusals = {refusal.text: refusal for refusal in copies_of_known(known, documents)}

    results = []
    for row, text in zip(rows, texts, strict=True):
        result = {"id": row["id"], "text": None, "language": None, "group": None, "error": None}
        if isinstance(text, UnusableText):
            result["error"] = text.reason
        elif text in refusals:
            result["error"] = refusals[text].reason
        else:
            result["text"] = text.text
            result["language"] = language or stated_or_sure_language(text)
            result["group"] = text.group
        results.append(result)
    return results


def _read_unknown(struct: RowDict) -> Document | UnusableText:
    """Return the cleaned document for a struct of `UNKNOWN_SCHEMA`, or the reason why there is none."""
    if struct["error"]:
        return UnusableText(Document(""), "", struct["error"])
    # `whole=False` drops the fields that are not among a row's standard ones.
    row = row_from_mapping(struct, all_columns=False)
    row.is_clean = bool(struct["is_clean"])
    return read_unknown_row(row)


def _answer_questions(
    questions: Sequence[Sequence[RowDict]],
    task: AttributionTask,
    parsers: Mapping[str, PicklableParser],
    encoders: Mapping[str, EncoderFiles],
    rule: DecisionRule,
) -> list[RowDict]:
    """Return a struct of `_ANSWER_TYPE` for each question, on a worker.

    A question is a list of cleaned texts: one text, or all texts of a group. A text with an error has no group, and so
    is always alone in its question.
    """

    def parse(documents: Sequence[Document], models: str, encoder: str | None = None) -> list[Document]:
        parsed = parsers[models].parse_documents(documents)
        return encode_on_worker(parsed, encoders[encoder]) if encoder else parsed

    documents = []
    for question in questions:
        for text in question:
            if not text["error"]:
                documents.append(Document(text["text"], text["language"], id=text["id"] or "", group=text["group"]))
    # The task joins the groups again, and so returns one answer for each question without an error, in order.
    answers = iter(task.with_unknown(documents).answers(parse, rule))

    results = []
    for question in questions:
        error = question[0]["error"]
        answer = Answer.not_answered(Document(""), error) if error else next(answers)
        cells_without_id = answer_row(answer)[1:]
        results.append(dict(zip(ANSWER_COLUMNS, cells_without_id, strict=True)))
    return results
