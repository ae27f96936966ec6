"""`comments` to `documents`: bilingual authors by pair, and a sample of other authors as background."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.corpus.curation import Piece, curate, document_id, document_text
from dtgrams.engine.ledger import Counts
from dtgrams.engine.progress import log, ticking
from dtgrams.engine.run import Outcome, Run
from dtgrams.errors import DtgramsError
from dtgrams.stages import census

BACKGROUND_PER_AUTHOR = 5
# One prolific author must not fill a task: this many comments for each document of the cap are looked at.
LONG_PER_DOCUMENT, SHORT_PER_DOCUMENT = 10, 50
# A row is a document, or with a `fate` the number of an author's comments that were dropped for it.
_CURATED = (
    "id string, author string, domain string, language string, comment_ids array<string>, length int, text string, "
    "available int, comments long, fate string"
)


def depends_on(run: Run) -> object:
    settings = run.settings.public()
    return settings["select"], settings["bots"], settings["pairs"]


def select(run: Run) -> Outcome:
    settings, comments = run.settings, run.lake.read("comments")
    with run.lake.staging() as keep, ticking(lambda: "select: still at work"):
        screened = keep(_usable(census.screened(comments, settings), settings))
        usable = screened.where("fate IS NULL")
        possible = census.possible_documents(settings.select.min_chars, settings.select.join_short)
        authors = keep(usable.groupBy("author", "domain").agg(possible.alias("documents")))
        hopeful = _sides(census.in_pairs(authors.where(F.col("documents") >= settings.select.min_documents), settings))
        curated = keep(_curate(run, usable, hopeful, settings.select.max_documents))
        members, domains = _members(curated, authors, settings)
        chosen = _background_authors(authors.join(hopeful, "author", "left_anti"), domains, settings)
        others = keep(_curate(run, usable, chosen, BACKGROUND_PER_AUTHOR))
        bilingual = curated.where("fate IS NULL").join(members, ["author", "domain"], "inner")
        documents = keep(bilingual.unionByName(_background(others, settings)))
        counts = _account(screened, curated.unionByName(others), documents)
        # Writing the same rows again would send every later stage looking for work.
        if not run.lake.exists("documents") or _fingerprint(documents) != _fingerprint(run.lake.read("documents")):
            run.lake.replace("documents", documents)
    return Outcome(counts, counts)


def _usable(screened: DataFrame, settings: Settings) -> DataFrame:
    too_short = ~census.is_long(settings.select.min_chars) & F.lit(not settings.select.join_short)
    return screened.withColumn("fate", F.coalesce("fate", F.when(too_short, "too_short")))


def _sides(pairs: DataFrame) -> DataFrame:
    """A row for each author and domain, with the pairs that it counts in."""
    sides = pairs.select("author", "pair", F.explode(F.array("first", "second")).alias("domain"))
    return sides.groupBy("author", "domain").agg(F.sort_array(F.collect_list("pair")).alias("pairs"))


def _curate(run: Run, usable: DataFrame, chosen: DataFrame, cap: int) -> DataFrame:
    """Only here is text read, and only that of the chosen (author, domain)."""
    select = run.settings.select
    long = census.is_long(select.min_chars)
    # Long comments go by hash, as the cap does; short ones by time, as joining does.
    order = Window.partitionBy("author", "domain", long).orderBy(F.when(~long, F.col("created")), "key")
    most = max(select.max_documents, select.min_documents) * F.when(long, LONG_PER_DOCUMENT).otherwise(
        SHORT_PER_DOCUMENT
    )
    wanted = usable.join(chosen, ["author", "domain"], "left_semi").withColumn("place", F.row_number().over(order))
    wanted = wanted.where(F.col("place") <= most)
    texts = run.lake.read("comments").join(wanted, "key", "left_semi").groupBy("key").agg(F.first("text").alias("text"))
    schema = run.lake.arrow_schema(_CURATED)
    curate_one = partial(_curate_author, min_chars=select.min_chars, cap=cap, exempt=run.settings.bots.exempt)
    return (
        wanted.join(texts, "key", "inner")
        .groupBy("author")
        .applyInArrow(lambda table: pa.Table.from_pylist(list(curate_one(table)), schema), _CURATED)
    )


def _curate_author(table: pa.Table, min_chars: int, cap: int, exempt: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    author = table["author"][0].as_py()
    pieces = (Piece(**row) for row in table.select(list(Piece._fields)).to_pylist())
    result = curate(pieces, min_chars=min_chars, cap=cap, may_be_bot=author.lower() not in exempt)
    yield from ({"author": author, "fate": fate, "comments": count} for fate, count in result.dropped.items())
    for domain, documents in result.documents.items():
        for each in documents:
            text = document_text(each)
            yield {
                "id": document_id(each),
                "author": author,
                "domain": domain,
                "language": each[0].language,
                "comment_ids": [piece.id for piece in each],
                "length": len(text),
                "text": text,
                "available": result.available[domain],
                "comments": len(each),
            }


def _members(curated: DataFrame, authors: DataFrame, settings: Settings) -> tuple[DataFrame, list[str]]:
    """The (author, domain, pairs) of the pairs that have enough authors, and those pairs' domains."""
    actual = curated.where("fate IS NULL").groupBy("author", "domain").agg(F.max("available").alias("documents"))
    pairs = census.in_pairs(actual.where(F.col("documents") >= settings.select.min_documents), settings)
    sizes = pairs.groupBy("pair").count().where(F.col("count") >= settings.select.min_authors).orderBy("pair").collect()
    if not sizes:
        unseen = authors.join(curated, "author", "left_anti")
        raise DtgramsError(census.near_misses(actual.unionByName(unseen), settings))
    found = [row.pair for row in sizes]
    log.info("select: " + ", ".join(f"{pair} has {count:,} authors" for pair, count in sizes))
    for pair in sorted(set(settings.pairs) - set(found)):
        log.warning(f"select: {pair} has too few authors and is left out; `dtgrams status` shows how near it came")
    return _sides(pairs.where(F.col("pair").isin(found))), sorted({side for pair in found for side in pair.split("-")})


def _background_authors(authors: DataFrame, domains: list[str], settings: Settings) -> DataFrame:
    by_lot = Window.partitionBy("domain").orderBy(F.sha2("author", 256))
    able = authors.where(F.col("domain").isin(domains) & (F.col("documents") > 0))
    return able.withColumn("place", F.row_number().over(by_lot)).where(F.col("place") <= settings.select.background)


def _background(curated: DataFrame, settings: Settings) -> DataFrame:
    """Each author's first document, then each one's second, until the domain has enough."""
    own = F.row_number().over(Window.partitionBy("author", "domain").orderBy("id"))
    documents = curated.where("fate IS NULL").withColumn("turn", own)
    place = F.row_number().over(Window.partitionBy("domain").orderBy("turn", "id"))
    kept = documents.withColumn("place", place).where(F.col("place") <= settings.select.background)
    return kept.drop("turn", "place").withColumn("pairs", F.array().cast("array<string>"))


def _account(screened: DataFrame, curated: DataFrame, documents: DataFrame) -> Counts:
    """Where each comment went. All but one of the comments in a document count as `joined`."""
    early = Counter({row.fate: row["count"] for row in screened.groupBy("fate").count().collect()})
    late = Counter({fate: count for fate, count in curated.groupBy("fate").sum("comments").collect() if fate})
    written, used = documents.select(F.count("*"), F.sum("comments")).collect()[0]
    rest = Counter(joined=used - written, not_selected=early.pop(None) - late.total() - used)
    return Counts(written, dict(early + late + rest))


def _fingerprint(documents: DataFrame) -> Any:
    return documents.select(F.count("*"), F.bit_xor(F.xxhash64("id", "domain", "pairs", "comment_ids"))).collect()
