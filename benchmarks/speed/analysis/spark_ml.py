"""Time the Spark ML stages of `dtgrams.spark`.

`StanzaParser` is compared with the pipeline's parse stage and with a plain `pandas_udf`. All three read the same
documents and write their trees, in a warm session whose workers have loaded the models. `GramExtractor` is compared
with `StanzaParser`, and `AuthorAttributor` with the function `attribute`.
"""

from collections.abc import Iterator
from statistics import median
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from benchmarks.speed.bench import CORES, ROUNDS, Bench, Comparison, compare_rates, compare_times, timed
from dtgrams import Lake, attribute
from dtgrams.lake.tables import PARSE_SCHEMA
from dtgrams.spark import AuthorAttributor, GramExtractor, StanzaParser
from dtgrams.syntax.models import Models

KNOWN_TEXTS_PER_AUTHOR = 10
# The remaining texts are attributed this many times over.
UNKNOWN_COPIES = 10


def measure(bench: Bench) -> Iterator[Comparison]:
    lake = Lake(bench.spark, str(bench.parsed_lake))
    [(words,)] = lake.read("parses").select(F.sum(F.size("words"))).collect()
    parsed_documents = lake.read("documents").join(lake.read("parses"), "id", "left_semi")
    texts = parsed_documents.select("id", "language", "text").repartition(CORES)

    transformer_seconds, stage_seconds = _time_transformer_and_stage(bench, texts)
    yield compare_times("`StanzaParser`", "the parse stage", transformer_seconds, stage_seconds, decimals=0)
    udf_seconds = _time_plain_udf(bench, texts)
    against = "a `pandas_udf` round Stanza"
    yield compare_rates("`StanzaParser`", against, "words", words, transformer_seconds, udf_seconds)

    gram_total = GramExtractor().transform(lake.read("parses").repartition(CORES)).select(F.sum(F.size("grams")))
    # `select` makes a new DataFrame for each round, so that Spark cannot reuse the last round's work.
    extractor_seconds = median(timed(gram_total.select("*").collect)[0] for _ in range(ROUNDS))
    what = "`GramExtractor`, pq-2-3-upos"
    yield compare_rates(what, "`StanzaParser`", "words", words, extractor_seconds, transformer_seconds)
    yield _measure_attributor(bench)


def _time_transformer_and_stage(bench: Bench, texts: DataFrame) -> tuple[float, float]:
    """Return the median seconds of `StanzaParser` and of the parse stage, which take turns."""
    parser = StanzaParser(languageCol="language", models="compact")
    # The first write only makes the workers load the models.
    _seconds_to_write(bench, parser.transform(texts))
    transformer_seconds = []
    stage_seconds = []
    for _ in range(ROUNDS):
        transformer_seconds.append(_seconds_to_write(bench, parser.transform(texts)))
        stages = bench.run_pipeline(bench.reset_folder("staged"), [bench.corpus], "parse")
        stage_seconds.append(stages["parse"].seconds)
    return median(transformer_seconds), median(stage_seconds)


def _time_plain_udf(bench: Bench, texts: DataFrame) -> float:
    # PySpark's type hints lack this form of the call.
    udf = F.pandas_udf(_parse_with_plain_stanza, f"struct<{PARSE_SCHEMA}>")  # type: ignore[call-overload]
    trees = udf("text", "language")
    # The first write only makes the workers load the models.
    _seconds_to_write(bench, texts.limit(50).repartition(CORES).withColumn("trees", trees))
    return _seconds_to_write(bench, texts.withColumn("trees", trees))


def _seconds_to_write(bench: Bench, parsed: DataFrame) -> float:
    seconds, _ = timed(lambda: parsed.drop("text").write.save(str(bench.work / bench.reset_folder("trees")), "delta"))
    return seconds


def _measure_attributor(bench: Bench) -> Comparison:
    english = pd.DataFrame({"author": text.author, "text": text.text} for text in bench.texts if text.language == "en")
    known = english.groupby("author").head(KNOWN_TEXTS_PER_AUTHOR)
    unknown = pd.concat([english.drop(known.index)[["text"]]] * UNKNOWN_COPIES, ignore_index=True)
    known_frame = bench.spark.createDataFrame(known)
    unknown_frame = bench.spark.createDataFrame(unknown)

    def attribute_on_spark() -> list[Any]:
        return AuthorAttributor().fit(known_frame).transform(unknown_frame).select("probability").collect()

    ours, rows = timed(attribute_on_spark)
    theirs, result = timed(lambda: attribute(known=known, unknown=unknown))
    assert [row.probability for row in rows] == list(result.table.probability)
    what = f"`AuthorAttributor` on {CORES} cores, {len(unknown):,} texts"
    return compare_rates(what, "`attribute`, with the same answers", "texts", len(unknown), ours, theirs)


def _parse_with_plain_stanza(texts: pd.Series, languages: pd.Series) -> pd.DataFrame:
    """Parse as a user's own UDF would: with a pipeline for each worker and language, one thread, and `bulk_process`."""
    import sys

    import torch

    from dtgrams.syntax.stanza_parser import load_pipeline, parse_plainly

    torch.set_num_threads(1)
    # A UDF's globals are sent anew with each task, so the pipelines are kept on a module that stays in the worker.
    pipelines = vars(sys.modules["stanza"]).setdefault("benchmark_pipelines", {})
    rows_by_index = {}
    for language, language_texts in texts.groupby(languages):
        if language not in pipelines:
            pipelines[language] = load_pipeline(Models.named("compact"), language, device="cpu")
        parses = parse_plainly(pipelines[language], list(language_texts))
        for index, parse in zip(language_texts.index, parses, strict=True):
            rows_by_index[index] = vars(parse)
    return pd.DataFrame([rows_by_index[index] for index in texts.index])
