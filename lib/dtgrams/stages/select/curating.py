"""Curation on Spark: the only place where select reads text, and only that of the authors in hand."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import groupby
from operator import itemgetter

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.corpus.reddit.curation import Post, comment_key, curate, document_id, document_text
from dtgrams.corpus.text.words import text_length
from dtgrams.engine.run import Run
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.store import NOWHERE, Keep, with_person
from dtgrams.stages.select import totals

BACKGROUND_PER_AUTHOR = 5
# One prolific author must not fill a task: this many comments for each document of the cap are looked at.
LONG_PER_DOCUMENT, SHORT_PER_DOCUMENT = 10, 50
# A row is a document, with its place among the author's in that domain; or, without an id, the author's summary.
_CURATED = (
    "author string, id string, domain string, place int, language string, comment_ids array<string>, length int, "
    "text string, curated array<struct<domain:string,available:int,first_ids:array<string>,sizes:array<int>>>, "
    "dropped map<string,long>"
)


@dataclass
class Curator:
    """Curates authors, and keeps the results in staging for the rest of the run."""

    run: Run
    keep: Keep
    results: list[DataFrame] = field(default_factory=list)

    def curate(self, authors: DataFrame) -> None:
        """`authors` has `author`, `is_candidate`, and the `domains` to make documents in."""
        store, settings = self.run.store, self.run.settings
        if (buckets := store.buckets_of(authors)) != NOWHERE:
            authors = with_person(authors.select("author", "is_candidate", "domains"))
            comments = with_person(store.read("comments").where(buckets)).drop("author")
            comments = comments.join(authors, "person", "inner")
            work = partial(_curate_authors, settings=settings)
            self.results.append(self.keep(map_rows(_screened(comments, settings), work, _CURATED)))

    def summaries(self) -> DataFrame:
        return self._rows().where("id IS NULL").select("author", "curated", "dropped")

    def documents(self) -> DataFrame:
        return self._rows().where("id IS NOT NULL").drop("curated", "dropped")

    def summarised(self, authors: DataFrame) -> DataFrame:
        """Rows of `authors` with the summaries of this run in place of older ones, and marked as changed."""
        new = self.summaries().toDF("author", "new_curated", "new_dropped")
        columns = {name: F.coalesce(f"new_{name}", name) for name in ("curated", "dropped")}
        columns["is_changed"] = F.col("is_changed") | F.col("new_curated").isNotNull()
        return authors.join(new, "author", "left").withColumns(columns).select(authors.columns)

    def _rows(self) -> DataFrame:
        return reduce(DataFrame.unionByName, self.results) if self.results else self.run.store.frame([], _CURATED)


def _screened(comments: DataFrame, settings: Settings) -> DataFrame:
    """Comments by author, each with its number of `copies`, and either its text or the `reason` why it is not used."""
    select = settings.select
    is_long = (F.col("length") >= select.min_chars) | (F.col("kind") == "preselected")
    reason = (
        F.when(F.col("domain") == totals.NO_DOMAIN, f"other_{select.domain}")
        .when(~is_long & F.lit(not select.join_short), "too_short")
        .when(~F.array_contains("domains", F.col("domain")), "not_selected")
    )
    rows = comments.withColumn("domain", totals.domain(settings)).withColumn("reason", reason)
    # This is the one shuffle, and the text of comments that are already ruled out stays behind.
    rows = rows.withColumn("text", F.when(F.col("reason").isNull(), F.col("text"))).repartition("author")

    # Other people's tables have a `body` too, and ids that start afresh in each file. So an id tells one comment
    # from another only if it is no row number, and only together with the time and place of posting.
    has_reddit_id = (F.col("kind") == "reddit") & F.col("id").rlike(r"\D") & F.col("created").isNotNull()
    identity = F.when(has_reddit_id, F.concat_ws(" ", "id", "created", "subreddit"))
    same_id = Window.partitionBy("author", F.coalesce(identity, F.concat_ws(" ", "key", "created", "id")))
    longest_first = same_id.orderBy(F.desc("length"), "key", "created", "domain", "kind")
    rows = rows.withColumn("again", F.row_number().over(longest_first) > 1)
    same_text = Window.partitionBy("author", "key", "again")
    is_copy = F.row_number().over(same_text.orderBy("created", "id", "domain", "kind")) > 1
    reason = F.when(F.col("again"), "repeated_id").when(is_copy, "repeated_text").otherwise(F.col("reason"))
    rows = rows.withColumns({"copies": F.count("*").over(same_text), "reason": reason})

    # Long comments go by hash, as the cap does; short ones by time, as joining does.
    order = Window.partitionBy("author", "domain", "reason", is_long).orderBy(F.when(~is_long, F.col("created")), "key")
    per_document = F.when(is_long, LONG_PER_DOCUMENT).otherwise(SHORT_PER_DOCUMENT)
    is_excess = F.row_number().over(order) > max(select.max_documents, select.min_documents) * per_document
    rows = rows.withColumn("reason", F.coalesce("reason", F.when(is_excess, "not_selected")))
    rows = rows.withColumn("text", F.when(F.col("reason").isNull(), F.col("text")))
    return rows.select("author", "is_candidate", "domains", "reason", *Post._fields).sortWithinPartitions("author")


def _curate_authors(rows: Iterator[RowDict], settings: Settings) -> Iterator[RowDict]:
    for author, group in groupby(rows, itemgetter("author")):
        posts, dropped = [], Counter[str]()
        for row in group:
            if row["reason"]:
                dropped[row["reason"]] += 1
            else:
                # The stored key has the name as that comment spelt it.
                row["key"] = comment_key(author, row["language"], row["text"])
                posts.append(Post(*(row[name] for name in Post._fields)))
        cap = settings.select.max_documents if row["is_candidate"] else BACKGROUND_PER_AUTHOR
        may_be_bot = author.lower() not in settings.bots.exempt
        result = curate(posts, min_chars=settings.select.min_chars, cap=cap, may_be_bot=may_be_bot)
        summary = []
        for domain in row["domains"]:
            documents = result.documents.get(domain, [])
            yield from (_document(author, each, place) for place, each in enumerate(documents))
            first_ids = list(map(document_id, documents[:BACKGROUND_PER_AUTHOR]))
            summary.append((domain, result.available.get(domain, 0), first_ids, list(map(len, documents))))
        # What is left over when all else is counted is not selected.
        del dropped["not_selected"]
        yield {"author": author, "curated": summary, "dropped": dict(sorted((dropped + result.dropped).items()))}


def _document(author: str, posts: list[Post], place: int) -> RowDict:
    text = document_text(posts)
    return {
        "author": author,
        "id": document_id(posts),
        "domain": posts[0].domain,
        "place": place,
        "language": posts[0].language,
        "comment_ids": [post.id for post in posts],
        "length": text_length(text),
        "text": text,
    }
