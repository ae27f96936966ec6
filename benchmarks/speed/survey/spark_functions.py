"""Time every Python function, Spark ML stage and SQL function that works in a user's Spark session.

The session is warm. The floor passes the same texts through a Python worker unchanged.
"""

from collections.abc import Callable, Iterator

from pyspark.sql import DataFrame, SparkSession

import dtgrams
from benchmarks.speed.bench import CORES, Bench, Comparison, timed
from benchmarks.speed.survey.inputs import Inputs, compare_sizes, write_inputs
from benchmarks.speed.survey.jobs import PIPELINE_SETTINGS
from dtgrams.spark import AuthorAttributor, GramExtractor, StanzaParser, read_dumps, register_functions

_FLOOR = "passing the texts through Python"


def _texts(spark: SparkSession, inputs: Inputs, name: str = "english.jsonl") -> DataFrame:
    return spark.read.schema("author string, text string").json(inputs.path(name)).repartition(CORES)


def _lake(spark: SparkSession, inputs: Inputs) -> "dtgrams.Lake":
    return dtgrams.Lake(spark, inputs.path("lake"))


def _attribute(spark: SparkSession, inputs: Inputs) -> DataFrame:
    model = AuthorAttributor().fit(_texts(spark, inputs, "known.jsonl"))
    return model.transform(_texts(spark, inputs, "unknown.jsonl").drop("author"))


def _sql(expression: str) -> Callable[[SparkSession, Inputs], DataFrame]:
    return lambda spark, inputs: _texts(spark, inputs).selectExpr(expression)


# The cases run in this order. A DataFrame that one returns is computed in full.
CASES: dict[str, Callable[[SparkSession, Inputs], object]] = {
    "run_pipeline": lambda spark, inputs: dtgrams.run_pipeline(
        spark, inputs.path("dump.jsonl"), inputs.path("lake"), dtgrams.load_settings(None, PIPELINE_SETTINGS)
    ),
    "demo_lake": lambda spark, inputs: dtgrams.demo_lake(spark, inputs.path("demo")),
    "lake_settings": lambda spark, inputs: dtgrams.lake_settings(inputs.path("lake")),
    "Lake": lambda spark, inputs: _lake(spark, inputs).read("documents"),
    "readable_counts": lambda spark, inputs: dtgrams.readable_counts(_lake(spark, inputs), ["upos-2"]),
    "read_dumps": lambda spark, inputs: read_dumps(spark, inputs.path("dump.jsonl")),
    "StanzaParser": lambda spark, inputs: StanzaParser(language="en").transform(_texts(spark, inputs)),
    "GramExtractor": lambda spark, inputs: GramExtractor().transform(_lake(spark, inputs).read("parses")),
    "AuthorAttributor": _attribute,
    "register_functions": lambda spark, inputs: register_functions(spark),
    "dtgrams_clean": _sql("dtgrams_clean(text)"),
    "dtgrams_language": _sql("dtgrams_language(text)"),
    "dtgrams_parse": _sql("dtgrams_parse(text, 'en')"),
    "dtgrams_grams": _sql("dtgrams_grams(dtgrams_parse(text, 'en'), 'pq-2-3-upos')"),
}


def measure(bench: Bench) -> Iterator[Comparison]:
    sizes = write_inputs(bench)
    # The first call only warms the session up.
    _seconds(_pass_through, bench.spark, sizes[0])
    floors = [_seconds(_pass_through, bench.spark, inputs) for inputs in sizes]
    for name, case in CASES.items():
        yield compare_sizes(f"`{name}`", _FLOOR, [_seconds(case, bench.spark, inputs) for inputs in sizes], floors)


def _pass_through(spark: SparkSession, inputs: Inputs) -> DataFrame:
    texts = _texts(spark, inputs)
    return texts.mapInArrow(lambda batches: batches, texts.schema)


def _seconds(case: Callable[[SparkSession, Inputs], object], spark: SparkSession, inputs: Inputs) -> float:
    def compute() -> None:
        result = case(spark, inputs)
        if isinstance(result, DataFrame):
            result.write.format("noop").mode("overwrite").save()

    seconds, _ = timed(compute)
    return seconds
