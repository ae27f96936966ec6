"""Texts to trees with Spark NLP's annotators, which run in the executors' JVMs.

Each sentence is a row while it is parsed. The annotators search a whole row for every sentence's tokens, and lose
their place after an empty one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from sparknlp import annotator
from sparknlp.annotation import Annotation
from sparknlp.base import DocumentAssembler

from dtgrams.errors import DtgramsError
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.tables import TREES
from dtgrams.progress import log
from dtgrams.spark_nlp.jvm import call, field
from dtgrams.spark_nlp.tokens import split_pattern
from dtgrams.syntax.trees import LONGEST_SENTENCE, UNIVERSAL_TAGS, Parse, Word, one_tree

# The sentence detector's patterns slow down on long paragraphs. They are cut at a full stop, or else at a space.
_PASSAGE = r"(?s).{1,4000}(?:\z|(?<=[.!?])\s)|.{1,4000}\s|.{1,4000}"
# It makes a sentence of each dot of an ellipsis. Cleaning has left no control character in a text.
_BEFORE_MERE_SIGNS = r"\x1f(?=[^\p{L}\p{N}\x1f]*+(?:\x1f|\z))"


@dataclass(frozen=True)
class SparkNlpParser:
    """One language's annotators. Without `lemmatizer` a word is its own lemma, and without `relations` all are dep."""

    sentences: Any
    tokenizer: Any
    tagger: Any
    lemmatizer: Any | None
    heads: Any
    relations: Any | None

    @classmethod
    def load(cls, spark: SparkSession, saved: Mapping[str, str], language: str) -> "SparkNlpParser":
        """`saved` has each annotator's class, with a URL that every executor can read."""
        found = {kind: getattr(annotator, kind).load(url) for kind, url in saved.items()}
        relations = found.get("TypedDependencyParserModel")
        if not relations or not _restore_weights(spark, relations):
            relations = None
            log.warning(
                f"parse: the '{language}' models have no weights for relations, so every relation is dep or root and "
                "only features of tags tell anything. `dtgrams models train` makes models that have them"
            )
        return cls(
            found.get("SentenceDetector") or annotator.SentenceDetector(),
            found.get("TokenizerModel") or tokenizer(spark, split_pattern()),
            found["PerceptronModel"],
            found.get("LemmatizerModel"),
            found["DependencyParserModel"],
            relations,
        )

    def parse(self, documents: DataFrame) -> DataFrame:
        """From (key, text) to `key` and the trees' columns. Rows stay in their partitions, and so in their order."""
        rows = self._tokenized(documents)
        rows = _annotate(self.tagger, rows, "pos", "sentence", "token")
        rows = _annotate(self.heads, rows, "head", "sentence", "pos", "token")
        lemmas, relations = F.col("token.result"), F.array_repeat(F.lit("dep"), F.size("token"))
        if self.lemmatizer:
            rows, lemmas = _annotate(self.lemmatizer, rows, "lemma", "token"), F.col("lemma.result")
        if self.relations:
            rows = _annotate(self.relations, rows, "relation", "token", "pos", "head")
            relations = F.col("relation.result")
        sentences = rows.select(
            "key",
            "piece",
            F.col("token.result").alias("words"),
            lemmas.alias("lemmas"),
            F.col("pos.result").alias("upos"),
            F.transform("head", lambda arc: arc["metadata"]["head"].cast("int")).alias("heads"),
            relations.alias("deprels"),
        )
        return map_rows(sentences, _documents, f"key string, {TREES}")

    def _tokenized(self, documents: DataFrame) -> DataFrame:
        """(key, piece, sentence, token). The explosions are outer, so that a text without words keeps a row."""
        passages = F.transform(F.split("text", r"\n\n"), lambda each: F.regexp_extract_all(each, F.lit(_PASSAGE), 0))
        rows = _assembled(documents.select("key", F.explode_outer(F.flatten(passages)).alias("text")))
        rows = _annotate(self.sentences.setExplodeSentences(False), rows, "found", "sentence")
        sentences = F.split(F.regexp_replace(F.array_join("found.result", "\x1f"), _BEFORE_MERE_SIGNS, ""), "\x1f")
        rows = _assembled(rows.select("key", F.explode_outer(sentences).alias("text")))
        rows = _annotate(self.tokenizer, rows, "token", "sentence")
        pieces = F.greatest(F.ceil(F.size("token") / LONGEST_SENTENCE), F.lit(1)).cast("int")
        size = F.ceil(F.size("token") / pieces).cast("int")
        rows = rows.withColumn("piece", F.explode_outer(F.sequence(F.lit(0), pieces - 1)))
        piece = F.slice("token", F.col("piece") * size + 1, size)
        return rows.select("key", "piece", "sentence", _as_annotations(piece, "token", "token"))


def tokenizer(spark: SparkSession, split_at: str) -> Any:
    """Splits at spaces and wherever the pattern matches, and has no other rule."""
    rules = annotator.Tokenizer().setPrefixPattern(r"\A()").setInfixPatterns(["(?s)(.+)"]).setSuffixPattern(r"()\z")
    return rules.setSplitPattern(split_at).setInputCols("sentence").setOutputCol("token").fit(no_tokens(spark))


def no_tokens(spark: SparkSession, rows: DataFrame | None = None) -> DataFrame:
    """Empty `sentence` and `token` columns, which trainers ask for though they don't read them."""
    empty = F.array().cast(Annotation.arrayType())
    columns = _as_annotations(empty, "sentence", "document"), _as_annotations(empty, "token", "token")
    return (rows or spark.range(0)).select("*", *columns)


def _documents(sentences: Iterator[RowDict]) -> Iterator[RowDict]:
    for key, group in groupby(sentences, itemgetter("key")):
        own = [row for row in group if row["words"]]
        yield {"key": key, **vars(Parse.of(map(_words, own), sum(row["piece"] == 1 for row in own)))}


def _words(row: RowDict) -> list[Word]:
    if foreign := set(row["upos"]) - UNIVERSAL_TAGS:
        raise DtgramsError(
            f"the Spark NLP tagger gave '{min(foreign)}', which is not a universal tag, and languages cannot be "
            "compared without those. Use a tagger that was trained on Universal Dependencies"
        )
    columns = zip(row["words"], row["lemmas"], row["upos"], *one_tree(row["heads"], row["deprels"]), strict=True)
    return [Word(form, lemma, tag, "_", head, relation) for form, lemma, tag, head, relation in columns]


def _restore_weights(spark: SparkSession, relations: Any) -> bool:
    """The model has a place for saved weights but never looks there. False if there are none: see `jvm`."""
    model = relations._java_obj
    if (saved := model.trainParameters().get()).isEmpty():
        return False
    # The field is lazy, and would be filled with zeros over ours if this came later.
    call(spark, model, "parameters")
    field(model, "parameters").set(model, saved.get())
    return True


def _assembled(texts: DataFrame) -> DataFrame:
    return DocumentAssembler().setInputCol("text").setOutputCol("sentence").transform(texts).drop("text")


def _annotate(model: Any, rows: DataFrame, output: str, *inputs: str) -> DataFrame:
    return model.setInputCols(*inputs).setOutputCol(output).transform(rows)


def _as_annotations(column: Column, name: str, kind: str) -> Column:
    return column.alias(name, metadata={"annotatorType": kind})
