"""Curate authors on Spark: turn their comments into documents.

Curation drops repeated comments and bots, joins short comments if asked, and caps the number of documents in each
domain (a language or a subreddit). It is the only step of the select stage that reads text, and it reads only the text
of the authors that it is given. Spark drops the comments that are exact repeats, too short or in other domains, and
`corpus.reddit.curation` does the rest in Python.

A candidate is an author who may have enough documents in two domains. The other curated authors are background: their
documents only help to show what is usual in a domain.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import chain, groupby
from operator import itemgetter

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.config.schema import SelectSettings
from dtgrams.corpus.reddit.curation import Post, comment_key, curate, document_id, document_text
from dtgrams.corpus.text.words import text_length
from dtgrams.engine.run import Run
from dtgrams.lake.arrow import RowDict, map_rows
from dtgrams.lake.delta.sql import NO_ROWS, with_person
from dtgrams.lake.store import Materialiser
from dtgrams.stages.select.totals import NO_DOMAIN, comment_domain

MAX_DOCUMENTS_PER_BACKGROUND_AUTHOR = 5
# So that one prolific author cannot fill a task, only this many comments are read for each document that is wanted.
MAX_LONG_COMMENTS_PER_DOCUMENT = 10
MAX_SHORT_COMMENTS_PER_DOCUMENT = 50
# A row with an `id` is a document, and `ordinal` numbers an author's documents in a domain from 0.
# A row without an `id` is an author's summary, with two columns of the `authors` table: `curated` (see
# `_domain_summary`), and `dropped`, the number of comments that were dropped for each reason.
_RESULT_SCHEMA = (
    "author string, id string, domain string, ordinal int, language string, comment_ids array<string>, length int, "
    "text string, curated array<struct<domain:string,available:int,first_ids:array<string>,sizes:array<int>>>, "
    "dropped map<string,long>"
)


@dataclass
class Curator:
    """Curates authors, and remembers the results of all of its calls.

    Attributes:
        keep: Computes a DataFrame once, into temporary files. The results are valid for as long as those files last.
        results: The rows that each call of `curate` has made.
    """

    run: Run
    keep: Materialiser
    results: list[DataFrame] = field(default_factory=list)

    def curate(self, authors: DataFrame) -> None:
        """Curate some authors. Their rows have `author`, `is_candidate`, and the `domains` to make documents in."""
        store = self.run.store
        settings = self.run.settings
        # This SQL condition skips most of the other authors' comments. It is `NO_ROWS` if `authors` is empty.
        near_these_authors = store.bucket_condition(authors)
        if near_these_authors == NO_ROWS:
            return
        # The column `person` is the same for all spellings of a name, such as `Ann` and `ann`. Joining on it gives each
        # comment the spelling that `authors` has.
        people = with_person(authors.select("author", "is_candidate", "domains"))
        comments = with_person(store.read("comments").where(near_these_authors)).drop("author")
        screened = _screen_comments(comments.join(people, "person", "inner"), settings)
        curated = map_rows(screened, partial(_curate_authors, settings=settings), _RESULT_SCHEMA)
        self.results.append(self.keep(curated))

    def summaries(self) -> DataFrame:
        """Return `author`, `curated` and `dropped` for every author who has been curated so far."""
        return self._all_results().where("id IS NULL").select("author", "curated", "dropped")

    def documents(self) -> DataFrame:
        """Return the documents of every author who has been curated so far."""
        return self._all_results().where("id IS NOT NULL").drop("curated", "dropped")

    def with_new_summaries(self, authors: DataFrame) -> DataFrame:
        """Replace `curated` and `dropped`, and set `is_changed`, in the rows of the authors curated so far."""
        new_summaries = self.summaries().toDF("author", "new_curated", "new_dropped")
        columns = {
            "curated": F.coalesce("new_curated", "curated"),
            "dropped": F.coalesce("new_dropped", "dropped"),
            "is_changed": F.col("is_changed") | F.col("new_curated").isNotNull(),
        }
        return authors.join(new_summaries, "author", "left").withColumns(columns).select(authors.columns)

    def _all_results(self) -> DataFrame:
        if not self.results:
            return self.run.store.frame([], _RESULT_SCHEMA)
        return reduce(DataFrame.unionByName, self.results)


def _screen_comments(comments: DataFrame, settings: Settings) -> DataFrame:
    """Return the comments grouped by author, each with either its text or the `reason` why it is dropped."""
    select = settings.select
    # No minimum length applies to the comments of the corpora of Murauer and Specht (2021), which are `preselected`.
    is_long = (F.col("length") >= select.min_chars) | (F.col("kind") == "preselected")
    reason = (
        F.when(F.col("domain") == NO_DOMAIN, f"other_{select.domain}")
        .when(~is_long & F.lit(not select.join_short), "too_short")
        .when(~F.array_contains("domains", F.col("domain")), "not_selected")
    )
    rows = comments.withColumn("domain", comment_domain(settings)).withColumn("reason", reason)
    # This is the only shuffle. The texts of comments that are already ruled out need not go through it.
    rows = _clear_dropped_texts(rows).repartition("author")
    rows = _mark_repeats(rows)
    rows = _mark_excess(rows, is_long, select)
    rows = _clear_dropped_texts(rows)
    return rows.select("author", "is_candidate", "domains", "reason", *Post._fields).sortWithinPartitions("author")


def _clear_dropped_texts(rows: DataFrame) -> DataFrame:
    return rows.withColumn("text", F.when(F.col("reason").isNull(), F.col("text")))


def _mark_repeats(rows: DataFrame) -> DataFrame:
    """Set the `reason` of comments that repeat another's id or text, and add `copies`: how often a text was posted.

    Of the comments with one id, such as the versions of an edited comment, the longest is kept. Of the comments with
    one text, the earliest is kept. A comment's `key` is a hash of its author, language and text.
    """
    # Any table with a `body` but no `text` is of the kind `reddit`, even one whose ids start afresh in each file. So
    # an id identifies a comment only if it is no plain row number, and only together with the time and the subreddit.
    has_reddit_id = (F.col("kind") == "reddit") & F.col("id").rlike(r"\D") & F.col("created").isNotNull()
    reddit_identity = F.when(has_reddit_id, F.concat_ws(" ", "id", "created", "subreddit"))
    same_id = Window.partitionBy("author", F.coalesce(reddit_identity, F.concat_ws(" ", "key", "created", "id")))
    longest_first = same_id.orderBy(F.desc("length"), "key", "created", "domain", "kind")
    rows = rows.withColumn("is_repeated_id", F.row_number().over(longest_first) > 1)

    # A comment that was collected twice was not posted twice, so a repeated id does not add to a text's `copies`.
    same_text = Window.partitionBy("author", "key", "is_repeated_id")
    is_repeated_text = F.row_number().over(same_text.orderBy("created", "id", "domain", "kind")) > 1
    reason = (
        F.when(F.col("is_repeated_id"), "repeated_id")
        .when(is_repeated_text, "repeated_text")
        .otherwise(F.col("reason"))
    )
    return rows.withColumns({"copies": F.count("*").over(same_text), "reason": reason})


def _mark_excess(rows: DataFrame, is_long: Column, select: SelectSettings) -> DataFrame:
    """Set the `reason` of the comments that an author has in a domain beyond the number that is worth reading."""
    # Long comments are ranked by their hash, the order in which documents are kept when their number is capped. Short
    # ones are ranked by time, which is the order in which they are joined.
    alike = Window.partitionBy("author", "domain", "reason", is_long)
    rank = F.row_number().over(alike.orderBy(F.when(~is_long, F.col("created")), "key"))
    per_document = F.when(is_long, MAX_LONG_COMMENTS_PER_DOCUMENT).otherwise(MAX_SHORT_COMMENTS_PER_DOCUMENT)
    is_excess = rank > max(select.max_documents, select.min_documents) * per_document
    return rows.withColumn("reason", F.coalesce("reason", F.when(is_excess, "not_selected")))


def _curate_authors(rows: Iterator[RowDict], settings: Settings) -> Iterator[RowDict]:
    """Curate every author in a partition of the rows that `_screen_comments` gives. Runs on a worker."""
    for author, author_rows in groupby(rows, itemgetter("author")):
        yield from _curate_author(author, author_rows, settings)


def _curate_author(author: str, rows: Iterator[RowDict], settings: Settings) -> Iterator[RowDict]:
    """Yield a row for each of the author's documents, and then the row with the author's summary."""
    # `is_candidate` and `domains` are the same in all of an author's rows.
    first_row = next(rows)
    posts, dropped = _posts_and_dropped(author, chain([first_row], rows))
    cap = settings.select.max_documents if first_row["is_candidate"] else MAX_DOCUMENTS_PER_BACKGROUND_AUTHOR
    may_be_bot = author.lower() not in settings.bots.exempt
    result = curate(posts, min_chars=settings.select.min_chars, cap=cap, may_be_bot=may_be_bot)

    summary = []
    for domain in first_row["domains"]:
        documents = result.documents.get(domain, [])
        for ordinal, document in enumerate(documents):
            yield _document_row(author, document, ordinal)
        summary.append(_domain_summary(domain, documents, result.available.get(domain, 0)))
    # This count is not stored, since `accounting.py` derives it as whatever the other counts leave over.
    del dropped["not_selected"]
    yield {"author": author, "curated": summary, "dropped": dict(sorted((dropped + result.dropped).items()))}


def _posts_and_dropped(author: str, rows: Iterable[RowDict]) -> tuple[list[Post], Counter[str]]:
    """Return the author's comments that passed screening, and the number of the others by reason."""
    posts = []
    dropped: Counter[str] = Counter()
    for row in rows:
        if row["reason"]:
            dropped[row["reason"]] += 1
        else:
            # The stored key covers the name as this comment spelt it, so make it again with the author's one spelling.
            row["key"] = comment_key(author, row["language"], row["text"])
            posts.append(Post(*(row[name] for name in Post._fields)))
    return posts, dropped


def _document_row(author: str, posts: list[Post], ordinal: int) -> RowDict:
    """Return the row of a document that consists of these comments."""
    text = document_text(posts)
    return {
        "author": author,
        "id": document_id(posts),
        "domain": posts[0].domain,
        "ordinal": ordinal,
        "language": posts[0].language,
        "comment_ids": [post.id for post in posts],
        "length": text_length(text),
        "text": text,
    }


def _domain_summary(domain: str, documents: list[list[Post]], available: int) -> RowDict:
    """Return one entry of `curated`.

    `available` is the number of documents before the cap, and `sizes` has the number of comments in each kept one.
    `first_ids` names those that the author could contribute as background.
    """
    return {
        "domain": domain,
        "available": available,
        "first_ids": [document_id(posts) for posts in documents[:MAX_DOCUMENTS_PER_BACKGROUND_AUTHOR]],
        "sizes": [len(posts) for posts in documents],
    }
