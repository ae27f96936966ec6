"""Measure what the tables `gram_counts`, `idf` and `tfidf` cost in time and disk, against parsing the same documents.

The count and weight stages run twice on copies of one parsed lake: storing the default features, and storing none.
The difference is the cost of storing. For both sides the Spark session is warm, and the parser's models are loaded.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from benchmarks.speed.bench import ROUNDS, Bench, Comparison, compare_times, timed
from dtgrams import Lake
from dtgrams.lake.gram_tables import GRAM_TABLES

# The corpus is measured once and five times over, since Spark's fixed costs weigh far less on a lake of a real size.
COPIES = (1, 5)


class BuiltLake(NamedTuple):
    lake: Lake
    parsing_seconds: float
    storing_seconds: float


def measure(bench: Bench) -> Iterator[Comparison]:
    # The first build only warms the session up.
    _build_lake(bench, copies=1)
    for copies in COPIES:
        lake, parsing_seconds, storing_seconds = _build_lake(bench, copies)
        counted_parses = lake.read("parses").join(lake.read("gram_counts"), "id", "left_semi")
        [(words,)] = counted_parses.select(F.sum(F.size("words"))).collect()
        what = f"store the default features of {words:,} words"
        yield compare_times(what, "parsing them", storing_seconds, parsing_seconds, decimals=0)

    # Disk and reading are measured on the last lake, which is the largest.
    for table in ("parses", *GRAM_TABLES):
        size = sum(file.stat().st_size for file in Path(lake.folder.root, table).rglob("*.parquet"))
        figures = f"{size / words:.1f} bytes a word, in {lake.read(table).count():,} rows"
        yield Comparison(f"disk of `{table}`", "", figures)
    for table in ("gram_counts", "tfidf"):
        rows = lake.read(table, "pq-2-3-upos")
        [(author,)] = rows.select("author").take(1)
        one_author = _seconds_to_count_grams(rows.where(F.col("author") == author))
        everyone = _seconds_to_count_grams(rows)
        what = f"count one author's grams of a feature in `{table}`"
        yield Comparison(what, "everyone's", f"{one_author:.1f} s", f"{everyone:.1f} s")


def _build_lake(bench: Bench, copies: int) -> BuiltLake:
    """Build a lake with the default stored features, from so many copies of the corpus."""
    parsed_name = bench.reset_folder("store-parsed")
    parse_run = bench.run_pipeline(parsed_name, [bench.write_copies(copies)], "parse", "select.background=0")["parse"]

    def seconds_to_count_and_weight(lake_name: str, *assignments: str) -> float:
        bench.reset_folder(lake_name, copy_of=bench.work / parsed_name)
        stages = bench.run_pipeline(lake_name, [], "weight", "select.background=0", *assignments)
        return stages["count"].seconds + stages["weight"].seconds

    without_storing = seconds_to_count_and_weight("store-none", "store.features=")
    with_storing = seconds_to_count_and_weight("store-default")
    lake = Lake(bench.spark, str(bench.work / "store-default"))
    return BuiltLake(lake, parse_run.seconds, with_storing - without_storing)


def _seconds_to_count_grams(rows: DataFrame) -> float:
    """Return the shortest time of a few runs of a query that reads all the rows."""
    return min(timed(lambda: rows.groupBy("gram").count().count())[0] for _ in range(ROUNDS))
