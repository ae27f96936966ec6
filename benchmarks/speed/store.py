"""What `gram_counts`, `idf` and `tfidf` cost in time and disk, against parsing the same documents.

The count and weight stages run twice on one parsed lake: storing the default features, and storing none. The
difference is the cost of storing. The session is warm for both sides, and the parser's models are loaded.
"""

from collections.abc import Iterator
from pathlib import Path

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from benchmarks.speed.bench import Bench, Row, timed
from dtgrams import Lake
from dtgrams.lake.gram_tables import GRAM_TABLES

# Spark's fixed costs weigh much on the corpus once, and little on a real lake.
COPIES = (1, 5)


def measure(bench: Bench) -> Iterator[Row]:
    _stages(bench, 1)
    for copies in COPIES:
        parsing, storing, lake = _stages(bench, copies)
        counted = lake.read("parses").join(lake.read("gram_counts"), "id", "left_semi")
        [(words,)] = counted.select(F.sum(F.size("words"))).collect()
        what = f"store the default features of {words:,} words"
        yield what, "parsing them", f"{storing:.0f} s", f"{parsing:.0f} s", f"{storing / parsing:.2f}× as long"
    for table in ("parses", *GRAM_TABLES):
        size = sum(file.stat().st_size for file in Path(lake.folder.root, table).rglob("*.parquet"))
        yield (
            f"disk of `{table}`",
            "",
            f"{size / words:.1f} bytes a word, in {lake.read(table).count():,} rows",
            "",
            "",
        )
    for table in ("gram_counts", "tfidf"):
        rows = lake.read(table, "pq-2-3-upos")
        author = rows.select("author").first().author
        one, everyone = (_seconds_to_read(each) for each in (rows.where(F.col("author") == author), rows))
        yield (
            f"count one author's grams of a feature in `{table}`",
            "everyone's",
            f"{one:.1f} s",
            f"{everyone:.1f} s",
            "",
        )


def _stages(bench: Bench, copies: int) -> tuple[float, float, Lake]:
    """The seconds of parsing and of storing, and the lake."""
    parsed = bench.fresh("store-parsed")
    parsing = bench.run(parsed, [bench.copies(copies)], "parse", "select.background=0")["parse"].seconds
    seconds = {}
    for name, settings in (("store-none", ["store.features="]), ("store-default", [])):
        stages = bench.run(bench.fresh(name, bench.work / parsed), [], "weight", "select.background=0", *settings)
        seconds[name] = stages["count"].seconds + stages["weight"].seconds
    return parsing, seconds["store-default"] - seconds["store-none"], Lake(bench.spark, str(bench.work / name))


def _seconds_to_read(rows: DataFrame) -> float:
    return min(timed(lambda: rows.groupBy("gram").count().count())[0] for _ in range(3))
