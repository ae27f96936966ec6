"""`attribute`'s answers for rows in Spark. The driver learns the candidates, and the workers judge the texts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from dtgrams.api.attribute import COLUMNS, answer_row
from dtgrams.api.parsing import Parsing
from dtgrams.corpus.reader import UnusableText, unknown_text
from dtgrams.corpus.repeats import already_known
from dtgrams.corpus.tables.rows import row_of
from dtgrams.document import Document
from dtgrams.lake.arrow import RowDict
from dtgrams.methods.attribution import Answer, AttributionTask
from dtgrams.methods.planning import stated_or_sure_language
from dtgrams.spark.parsing import WorkerParsers
from dtgrams.spark.udfs import batched_udf

ANSWER_COLUMNS = COLUMNS[1:]
# What is read of an unknown text. `is_clean` and `error` are for those that our own readers have seen.
UNKNOWN = "id string, text string, body string, language string, group string, is_clean boolean, error string"
_PREPARED = "struct<id string, text string, language string, group string, error string>"
_ANSWER = (
    "struct<author string, closest string, probability double, caution string, method string, transductive string, "
    "ranking string>"
)
_TEXT, _RESULT, _GROUP = "_dtgrams_text", "_dtgrams_answer", "_dtgrams_group"


@dataclass(frozen=True)
class Answering:
    """Candidates that are being learnt, a language at a time, and how to answer for them."""

    known: Sequence[Document]
    inquiry: AttributionTask
    parsing: Parsing
    closed: bool

    def learn(self, languages: Sequence[str]) -> None:
        for language in languages:
            self.inquiry.learn(language, self.parsing.using)

    def with_answers(self, rows: DataFrame, unknown: Column, has_groups: bool) -> DataFrame:
        """Add `ANSWER_COLUMNS` to each row. `unknown` is a struct of `UNKNOWN`. A group's rows share one answer."""
        rows, answer = self._prepared(rows, unknown)
        text = F.col(_TEXT)
        if has_groups:
            alone = rows.where(~_is_grouped()).withColumn(_RESULT, answer(F.array(text)))
            grouped = rows.where(_is_grouped()).join(_group_answers(rows, answer), text["group"] == F.col(_GROUP))
            rows = alone.unionByName(grouped.drop(_GROUP))
        else:
            rows = rows.withColumn(_RESULT, answer(F.array(text)))
        return rows.withColumns({name: F.col(_RESULT)[name] for name in ANSWER_COLUMNS}).drop(_TEXT, _RESULT)

    def answers(self, rows: DataFrame, unknown: Column, has_groups: bool) -> DataFrame:
        """`attribute`'s table: a row for each text that stands alone, and one for each group."""
        rows, answer = self._prepared(rows, unknown)
        text = F.col(_TEXT)
        answers = rows.where(~_is_grouped()).select(text["id"].alias("id"), answer(F.array(text)).alias(_RESULT))
        if has_groups:
            answers = answers.unionByName(_group_answers(rows, answer).withColumnRenamed(_GROUP, "id"))
        return answers.select("id", f"{_RESULT}.*")

    def _prepared(self, rows: DataFrame, unknown: Column) -> tuple[DataFrame, Callable[[Column], Column]]:
        """The rows with their cleaned texts, and a UDF that answers a list of such texts."""
        prepare = batched_udf(partial(_prepare, known=self.known, language=self.parsing.language), _PREPARED)
        # Spark would otherwise copy a UDF into each later filter on its result.
        rows = rows.withColumn(_TEXT, prepare.asNondeterministic()(unknown))
        if not self.parsing.language and not rows.isStreaming:
            languages = rows.select(F.col(_TEXT)["language"].alias("language")).distinct().dropna().collect()
            self.learn(sorted(language for (language,) in languages))
        parsers = {}
        for name in {plan.models for plan in self.inquiry.plans.values() if plan.models}:
            needed = [language for language, plan in self.inquiry.plans.items() if plan.models == name]
            parsers[name] = WorkerParsers.for_workers(rows.sparkSession, name, needed)
        # The copy has only what has been learnt so far, whatever later calls add.
        work = partial(_answer, inquiry=self.inquiry.about([]), parsers=parsers, closed=self.closed)
        return rows, batched_udf(work, _ANSWER).asNondeterministic()


def _is_grouped() -> Column:
    return F.col(_TEXT)["group"].isNotNull()


def _group_answers(rows: DataFrame, answer: Callable[[Column], Column]) -> DataFrame:
    groups = rows.where(_is_grouped()).groupBy(F.col(_TEXT)["group"].alias(_GROUP))
    return groups.agg(F.collect_list(_TEXT).alias(_TEXT)).select(_GROUP, answer(F.col(_TEXT)).alias(_RESULT))


def _prepare(rows: Sequence[RowDict], known: Sequence[Document], language: str | None) -> list[RowDict]:
    """Clean each text and find its language, or say why it cannot be answered."""
    read = list(map(_read, rows))
    repeats = already_known(known, [text for text in read if isinstance(text, Document)], refuse=True)
    refusals = {repeat.text: repeat for repeat in repeats}
    prepared = []
    for row, text in zip(rows, read, strict=True):
        result = dict.fromkeys(("id", "text", "language", "group", "error")) | {"id": row["id"]}
        if isinstance(text := refusals.get(text, text), UnusableText):  # type: ignore[arg-type]
            prepared.append(result | {"error": text.reason})
        else:
            found = language or stated_or_sure_language(text)
            prepared.append(result | {"text": text.text, "language": found, "group": text.group})
    return prepared


def _read(row: RowDict) -> Document | UnusableText:
    if row["error"]:
        return UnusableText(Document(""), "", row["error"])
    read = row_of(row, whole=False)
    read.is_clean = bool(row["is_clean"])
    return unknown_text(read)


def _answer(
    questions: Sequence[Sequence[RowDict]], inquiry: AttributionTask, parsers: Mapping[str, WorkerParsers], closed: bool
) -> list[RowDict]:
    documents = [
        Document(text["text"], text["language"], id=text["id"] or "", group=text["group"])
        for question in questions
        for text in question
        if not text["error"]
    ]
    answered = iter(inquiry.about(documents).answers(lambda texts, name: parsers[name].parse_documents(texts), closed))
    answers = (
        Answer.refusing(Document(""), question[0]["error"]) if question[0]["error"] else next(answered)
        for question in questions
    )
    return [dict(zip(ANSWER_COLUMNS, answer_row(answer)[1:], strict=True)) for answer in answers]
