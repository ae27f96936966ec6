"""Erase an author from every table, from the files on disk, and from later runs."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.lake import upkeep
from dtgrams.lake.schemas import TABLES
from dtgrams.lake.tables import Lake, one_of

# A pair's weights and results are made of all its authors' texts, so they go as a whole. Those that name the
# author go last: a run that is stopped halfway can then find the pairs again.
_BY_PAIR = ("idf", "scores", "spare_scores", "tfidf", "predictions", "spare_predictions")
_BY_AUTHOR = ("comments", "gram_counts", "parses", "spare_parses", "translations", "spare_translations", "documents")


def forget(lake: Lake, author: str) -> int:
    """Call this with the lake held. Gives the number of comments erased; running it again does no harm."""
    lake.folder.remember_erased(author)
    for name in ("report", "staging", "logs"):
        lake.folder.remove(name)

    def theirs(table: str) -> DataFrame:
        return lake.read(table).where(F.lower("author") == author.lower())

    erased = {row.source: row["count"] for row in theirs("comments").groupBy("source").count().collect()}
    pairs = theirs("documents").select(F.explode("pairs").alias("pair"))
    for table in filter(lake.exists, ("tfidf", "predictions", "spare_predictions")):
        pairs = pairs.unionByName(theirs(table).select("pair"))
    for table in filter(lake.exists, ("scores", "spare_scores")):
        pairs = pairs.unionByName(
            lake.read(table).where(F.exists("authors", lambda each: F.lower(each) == author.lower())).select("pair")
        )
    if names := [row.pair for row in pairs.distinct().collect()]:
        for table in _BY_PAIR:
            lake.delete(table, one_of("pair", names))
    for table in filter(lake.exists, _BY_AUTHOR):
        if spellings := theirs(table).select("author").distinct().toArrow().to_pylist():
            lake.delete_matching(table, lake.frame(spellings, "author string"))
    _recount(lake, erased)
    _unlist(lake, author)
    for table in filter(lake.exists, TABLES):
        upkeep.purge(lake, table)
    return sum(erased.values())


def _recount(lake: Lake, erased: dict[str, int]) -> None:
    """As ingest would count these files now."""
    if not erased:
        return
    these = one_of("source", erased)
    rows = lake.read("sources").where(these).toArrow().to_pylist()
    for row in rows:
        dropped, count = dict(row["dropped"]), erased[row["source"]]
        row |= {"written": row["written"] - count, "dropped": dropped | {"erased": dropped.get("erased", 0) + count}}
    lake.replace("sources", lake.frame(rows, TABLES["sources"].schema), these)


def _unlist(lake: Lake, author: str) -> None:
    """The bot lists in the saved settings may name the author."""
    settings = lake.folder.read_json("settings.json", {})
    if any(author.lower() in names for names in settings.get("bots", {}).values()):
        settings["bots"] = {
            key: [name for name in names if name != author.lower()] for key, names in settings["bots"].items()
        }
        lake.folder.write_json("settings.json", settings)
