"""Parse texts into dependency trees with Spark NLP's annotators, which run in the executors' JVMs.

An annotator is a Spark ML stage that reads columns of annotations, such as sentences and tokens, and adds another.

Each sentence is given a row to itself for parsing. If a row had several sentences, the annotators would search the
whole row for the tokens of each, and lose their place after an empty sentence.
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
from dtgrams.lake.tables import PARSE_SCHEMA
from dtgrams.progress import log
from dtgrams.spark_nlp.jvm import call_private_method, private_field
from dtgrams.spark_nlp.tokens import split_pattern
from dtgrams.trees import MAX_PARSED_SENTENCE_WORDS, UNIVERSAL_TAGS, Parse, Word, force_single_root

# The sentence detector's patterns slow down on long paragraphs, so it gets passages of up to 4,000 characters. A
# passage ends with its paragraph or a sentence if possible, or else at a space, or else anywhere.
_PASSAGE = r"(?s).{1,4000}(?:\z|(?<=[.!?])\s)|.{1,4000}\s|.{1,4000}"
# This control character separates a passage's sentences while they are one string. Cleaned texts never contain it.
_SEPARATOR = "\x1f"
# The detector makes a sentence of each dot of an ellipsis. This matches the separator before a sentence that has no
# letter or digit, so that removing the matches joins such a sentence to the one before it.
_SEPARATOR_BEFORE_PUNCTUATION = r"\x1f(?=[^\p{L}\p{N}\x1f]*+(?:\x1f|\z))"


@dataclass(frozen=True)
class SparkNlpParser:
    """The annotators that parse one language.

    Attributes:
        sentence_detector: Splits text into sentences.
        tokenizer: Splits sentences into tokens.
        tagger: Gives each token its part of speech.
        lemmatizer: Gives each token its lemma. If this is None, each word is its own lemma.
        head_parser: Gives each token its head.
        relation_parser: Labels each arc with its relation. If this is None, every relation is `dep` or `root`.
    """

    sentence_detector: Any
    tokenizer: Any
    tagger: Any
    lemmatizer: Any | None
    head_parser: Any
    relation_parser: Any | None

    @classmethod
    def load(cls, spark: SparkSession, url_by_class: Mapping[str, str], language: str) -> "SparkNlpParser":
        """Load saved annotators, given the name of each one's class and a URL that every executor can read.

        A missing sentence detector or tokenizer is replaced by one with default rules.
        """
        loaded = {name: getattr(annotator, name).load(url) for name, url in url_by_class.items()}
        relation_parser = loaded.get("TypedDependencyParserModel")
        if relation_parser is None or not _restore_weights(spark, relation_parser):
            relation_parser = None
            log.warning(
                f"parse: the '{language}' models have no weights for relations, so every relation is dep or root, and "
                "only features made of tags are informative. `dtgrams models train` makes models with these weights"
            )
        return cls(
            sentence_detector=loaded.get("SentenceDetector") or annotator.SentenceDetector(),
            tokenizer=loaded.get("TokenizerModel") or build_tokenizer(spark, split_pattern()),
            tagger=loaded["PerceptronModel"],
            lemmatizer=loaded.get("LemmatizerModel"),
            head_parser=loaded["DependencyParserModel"],
            relation_parser=relation_parser,
        )

    def parse(self, documents: DataFrame) -> DataFrame:
        """Turn rows of `key`, which identifies a document, and `text` into rows of `key` and the fields of `Parse`.

        Nothing is shuffled, so the sentences of a document stay together and in order until they are joined again.
        """
        rows = self._tokenize(self._split_into_sentences(documents))
        rows = _annotate(self.tagger, rows, inputs=["sentence", "token"], output="pos")
        rows = _annotate(self.head_parser, rows, inputs=["sentence", "pos", "token"], output="head")

        if self.lemmatizer is None:
            lemmas = F.col("token.result")
        else:
            rows = _annotate(self.lemmatizer, rows, inputs=["token"], output="lemma")
            lemmas = F.col("lemma.result")

        if self.relation_parser is None:
            relations = F.array_repeat(F.lit("dep"), F.size("token"))
        else:
            rows = _annotate(self.relation_parser, rows, inputs=["token", "pos", "head"], output="relation")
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
        return map_rows(sentences, _join_into_documents, f"key string, {PARSE_SCHEMA}")

    def _split_into_sentences(self, documents: DataFrame) -> DataFrame:
        """Return a row of `key` and `sentence` for each sentence.

        `explode_outer` is used here and in `_tokenize`, so that a text without words keeps a row.
        """
        paragraphs = F.split("text", r"\n\n")
        passages = F.transform(paragraphs, lambda paragraph: F.regexp_extract_all(paragraph, F.lit(_PASSAGE), 0))
        rows = _wrap_text(documents.select("key", F.explode_outer(F.flatten(passages)).alias("text")))
        detector = self.sentence_detector.setExplodeSentences(False)
        rows = _annotate(detector, rows, inputs=["sentence"], output="detected")
        joined = F.array_join("detected.result", _SEPARATOR)
        sentences = F.split(F.regexp_replace(joined, _SEPARATOR_BEFORE_PUNCTUATION, ""), _SEPARATOR)
        return _wrap_text(rows.select("key", F.explode_outer(sentences).alias("text")))

    def _tokenize(self, sentences: DataFrame) -> DataFrame:
        """Return rows of `key`, `piece`, `sentence` and `token`.

        A sentence that is too long to parse is cut into pieces of about equal length, each in a separate row. `piece`
        numbers them from 0.
        """
        rows = _annotate(self.tokenizer, sentences, inputs=["sentence"], output="token")
        piece_count = F.greatest(F.ceil(F.size("token") / MAX_PARSED_SENTENCE_WORDS), F.lit(1)).cast("int")
        piece_length = F.ceil(F.size("token") / piece_count).cast("int")
        rows = rows.withColumn("piece", F.explode_outer(F.sequence(F.lit(0), piece_count - 1)))
        piece_tokens = F.slice("token", F.col("piece") * piece_length + 1, piece_length)
        return rows.select("key", "piece", "sentence", as_annotations(piece_tokens, "token", annotator_type="token"))


def build_tokenizer(spark: SparkSession, split_at: str) -> Any:
    """Return a tokenizer that splits at spaces and wherever the Java pattern `split_at` matches, and nowhere else."""
    # These three patterns turn off Spark NLP's default rules: no prefix, no suffix, and all the rest as one token.
    rules = annotator.Tokenizer().setPrefixPattern(r"\A()").setInfixPatterns(["(?s)(.+)"]).setSuffixPattern(r"()\z")
    rules = rules.setSplitPattern(split_at).setInputCols("sentence").setOutputCol("token")
    return rules.fit(with_empty_annotations(spark.range(0)))


def with_empty_annotations(rows: DataFrame) -> DataFrame:
    """Add empty `sentence` and `token` columns, which Spark NLP's trainers demand even if they do not read them."""
    empty = F.array().cast(Annotation.arrayType())
    return rows.select(
        "*",
        as_annotations(empty, "sentence", annotator_type="document"),
        as_annotations(empty, "token", annotator_type="token"),
    )


def as_annotations(column: Column, name: str, annotator_type: str) -> Column:
    """Name a column, and give it the metadata by which annotators recognise the type of their inputs."""
    return column.alias(name, metadata={"annotatorType": annotator_type})


def _join_into_documents(sentence_rows: Iterator[RowDict]) -> Iterator[RowDict]:
    """Turn each run of rows with the same `key` into one row of `key` and the fields of `Parse`."""
    for key, document_rows in groupby(sentence_rows, itemgetter("key")):
        rows = [row for row in document_rows if row["words"]]
        # Each sentence that was cut has exactly one piece with the number 1.
        cut_sentences = sum(row["piece"] == 1 for row in rows)
        parse = Parse.from_sentences((_to_words(row) for row in rows), cut_sentences)
        yield {"key": key, **vars(parse)}


def _to_words(row: RowDict) -> list[Word]:
    """Return a parsed sentence's words as one tree. Raise `DtgramsError` if its tags are not the universal ones."""
    foreign_tags = set(row["upos"]) - UNIVERSAL_TAGS
    if foreign_tags:
        raise DtgramsError(
            f"the Spark NLP tagger gave '{min(foreign_tags)}', which is not a universal tag, and languages can be "
            "compared only by universal tags. Use a tagger that was trained on Universal Dependencies"
        )
    heads, relations = force_single_root(row["heads"], row["deprels"])
    columns = zip(row["words"], row["lemmas"], row["upos"], heads, relations, strict=True)
    return [Word(form, lemma, tag, "_", head, relation) for form, lemma, tag, head, relation in columns]


def _restore_weights(spark: SparkSession, relation_parser: Any) -> bool:
    """Make a loaded parser for relations use its saved weights, and return False if it has none.

    Spark NLP's model has a place for saved weights, `trainParameters`, but never reads it. Our trainer fills that
    place, and Spark NLP's own trainer throws the weights away.
    """
    model = relation_parser._java_obj
    saved_weights = model.trainParameters().get()
    if saved_weights.isEmpty():
        return False
    # `parameters` is a lazy field. Evaluate it first, or its first use would overwrite our weights with zeros.
    call_private_method(spark, model, "parameters")
    private_field(model, "parameters").set(model, saved_weights.get())
    return True


def _wrap_text(rows: DataFrame) -> DataFrame:
    """Replace the string column `text` by the column `sentence`, which holds that string as one annotation."""
    return DocumentAssembler().setInputCol("text").setOutputCol("sentence").transform(rows).drop("text")


def _annotate(model: Any, rows: DataFrame, inputs: list[str], output: str) -> DataFrame:
    """Add the column `output`, which an annotator computes from the columns `inputs`."""
    return model.setInputCols(*inputs).setOutputCol(output).transform(rows)
