"""`dtgrams.spark`: the parser against the parse stage and a plain `pandas_udf`, and the attributor against `attribute`.

The parsers read the same documents and write their trees, in a warm session whose workers have loaded the models.
"""

from collections.abc import Iterator
from statistics import median

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from benchmarks.speed.bench import CORES, ROUNDS, Bench, Row, rates, timed
from dtgrams import Lake, attribute
from dtgrams.lake.tables import PARSE_SCHEMA
from dtgrams.spark import AuthorAttributor, GramExtractor, StanzaParser
from dtgrams.syntax.models import Models

KNOWN_TEXTS, UNKNOWN_COPIES = 10, 10


def measure(bench: Bench) -> Iterator[Row]:
    lake = Lake(bench.spark, str(bench.parsed_lake))
    [(words,)] = lake.read("parses").select(F.sum(F.size("words"))).collect()
    texts = lake.read("documents").join(lake.read("parses"), "id", "left_semi").select("id", "language", "text")
    texts, parser = texts.repartition(CORES), StanzaParser(languageCol="language", models="compact")

    def written(rows: DataFrame) -> float:
        return timed(lambda: rows.drop("text").write.save(str(bench.work / bench.fresh("trees")), "delta"))[0]

    def stage() -> float:
        return bench.run(bench.fresh("staged"), [bench.corpus], "parse")["parse"].seconds

    written(parser.transform(texts))
    rounds = [(written(parser.transform(texts)), stage()) for _ in range(ROUNDS)]
    ours, staged = map(median, zip(*rounds, strict=True))
    yield "`StanzaParser`", "the parse stage", f"{ours:.0f} s", f"{staged:.0f} s", f"{ours / staged:.2f}× as long"
    plain = F.pandas_udf(_plain_stanza, f"struct<{PARSE_SCHEMA}>")("text", "language")
    # The plain one has its models loaded beforehand too.
    written(texts.limit(50).repartition(CORES).withColumn("trees", plain))
    yield rates(
        "`StanzaParser`", "a `pandas_udf` round Stanza", "words", words, ours, written(texts.withColumn("trees", plain))
    )

    grams = GramExtractor().transform(lake.read("parses").repartition(CORES)).select(F.sum(F.size("grams")))
    extracting = median(timed(grams.select("*").collect)[0] for _ in range(ROUNDS))
    yield rates("`GramExtractor`, pq-2-3-upos", "`StanzaParser`", "words", words, extracting, ours)
    yield _attributor(bench)


def _attributor(bench: Bench) -> Row:
    english = pd.DataFrame({"author": each.author, "text": each.text} for each in bench.texts if each.language == "en")
    known = english.groupby("author").head(KNOWN_TEXTS)
    unknown = pd.concat([english.drop(known.index)[["text"]]] * UNKNOWN_COPIES, ignore_index=True)
    frames = bench.spark.createDataFrame(known), bench.spark.createDataFrame(unknown)
    ours, rows = timed(lambda: AuthorAttributor().fit(frames[0]).transform(frames[1]).select("probability").collect())
    theirs, result = timed(lambda: attribute(known=known, unknown=unknown))
    assert [row.probability for row in rows] == list(result.table.probability)
    what = f"`AuthorAttributor` on {CORES} cores, {len(unknown):,} texts"
    return rates(what, "`attribute`, with the same answers", "texts", len(unknown), ours, theirs)


def _plain_stanza(texts: pd.Series, languages: pd.Series) -> pd.DataFrame:
    """As one would write it: a pipeline for each worker and language, one thread, and Stanza's `bulk_process`."""
    import sys

    import torch

    from dtgrams.syntax.stanza_parser import load_pipeline, parse_plainly

    torch.set_num_threads(1)
    # A UDF's own globals are sent anew with each task.
    pipelines = vars(sys.modules["stanza"]).setdefault("benchmark_pipelines", {})
    rows = {}
    for language, own in texts.groupby(languages):
        if language not in pipelines:
            pipelines[language] = load_pipeline(Models.named("compact"), language, device="cpu")
        rows.update(zip(own.index, map(vars, parse_plainly(pipelines[language], list(own))), strict=True))
    return pd.DataFrame([rows[index] for index in texts.index])
