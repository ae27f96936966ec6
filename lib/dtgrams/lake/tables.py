"""The lake's tables. docs/lake.md explains the columns; changing one needs a new format version."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

TREES = (
    "words array<string>, lemmas array<string>, upos array<string>, feats array<string>, heads array<int>, "
    "deprels array<string>, sentence_lengths array<int>, cut_sentences int"
)
_FIT = "key string, pair string, train string, test string, feature string, model string, params string, draw int"
_GRAM_COMMENTS = {
    "id": "The document, as in documents or translations",
    "author": "The author's real user name",
    "language": "The document's language, as an ISO 639 code",
    "feature": "The kind of gram, such as pq-2-3-upos. Only those in the setting store.features are here",
    "gram": "The gram's labels, such as VERB NOUN. A * is padding",
    "pair": "The two domains that are compared, such as en-de",
    "train": "The domain whose documents give the idf, or 'both'",
    "basis": "A hash by which dtgrams knows whether the row is up to date",
}


@dataclass(frozen=True)
class Table:
    """All that writing, upkeep, erasure and migration need to know about a table.

    Attributes:
        schema: The columns in Spark's DDL, with a space only after the commas between columns.
        key: The columns that name a unit of work, for tables that `sync` fills.
        partitions: Delta's partition columns.
        indexed: Columns with statistics. Delta copies their values into its log, so never names or text.
        clustered: Rows are sorted on a `bucket` column, a keyed hash of the author, so that one author's are found
            without reading the rest.
        rows_per_file: Deleting a row rewrites its file, so tables that lose rows on most nights keep files small.
        people: The columns that hold user names.
        erased_by: Whether `forget` deletes the person's own rows, or all rows of the pairs that they are in.
        keeps_unwanted: Rows that are no longer wanted get a date in a `retired` column, and stay for
            `maintenance.keep_spare_days` in case they are wanted again. Otherwise they are deleted at once.
        has_gram_rows: The table has a small row for each gram, written in the order of the authors' names. Parquet's
            own statistics, which stay within the data files, then let any reader skip the other authors.
        comment, column_comments: What a catalog shows.
    """

    name: str
    schema: str
    key: tuple[str, ...] = ("key",)
    partitions: tuple[str, ...] = ()
    indexed: tuple[str, ...] = ()
    clustered: bool = False
    rows_per_file: int = 0
    people: tuple[str, ...] = ("author",)
    erased_by: Literal["author", "pair", None] = "author"
    keeps_unwanted: bool = False
    has_gram_rows: bool = False
    comment: str = ""
    column_comments: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return column_names(self.schema)

    @property
    def stored_schema(self) -> str:
        return self.schema + ", bucket int" * self.clustered + ", retired timestamp" * self.keeps_unwanted


def column_names(schema: str) -> list[str]:
    return [column.split()[0] for column in schema.split(", ")]


TABLES = (
    Table(
        "sources",
        "source string, path string, signature string, settings string, read long, written long, "
        "dropped map<string,long>, content string, copies map<string,string>",
        indexed=("source",),
        people=(),
        erased_by=None,
    ),
    Table("input_rows", "source string, row long", indexed=("source",), people=(), erased_by=None),
    Table(
        "comments",
        "key string, source string, id string, kind string, author string, subreddit string, created long, "
        "language string, length int, text string",
        indexed=("source",),
        clustered=True,
    ),
    Table(
        "tallies",
        "source string, author string, language string, subreddit string, lengths array<int>",
        indexed=("source",),
        clustered=True,
    ),
    Table(
        "authors",
        "author string, sources array<string>, "
        "totals array<struct<domain:string,comments:long,long:array<long>,short_chars:array<long>>>, "
        "curated array<struct<domain:string,available:int,first_ids:array<string>,sizes:array<int>>>, "
        "dropped map<string,long>, selected array<struct<domain:string,pairs:array<string>,documents:int>>, "
        "is_curated boolean",
        partitions=("is_curated",),
        clustered=True,
        rows_per_file=200_000,
    ),
    Table(
        "documents",
        "id string, author string, domain string, language string, pairs array<string>, comment_ids array<string>, "
        "length int, text string",
        indexed=("language",),
        clustered=True,
        rows_per_file=500,
    ),
    Table(
        "translations",
        "key string, id string, original string, author string, domain string, language string, pair string, "
        "translator string, text string",
        indexed=("pair",),
        clustered=True,
        keeps_unwanted=True,
    ),
    Table(
        "parses",
        f"key string, id string, author string, language string, parser string, models string, {TREES}",
        indexed=("language",),
        clustered=True,
        rows_per_file=2_000,
        keeps_unwanted=True,
    ),
    Table(
        "encodings",
        "id string, author string, layer string, parser string, labels array<string>, codes binary, links binary",
        key=("id", "layer", "parser"),
        partitions=("layer",),
        clustered=True,
        rows_per_file=10_000,
    ),
    Table(
        "gram_counts",
        "id string, author string, language string, feature string, gram string, count int, basis long",
        key=("id", "feature", "basis"),
        partitions=("feature",),
        indexed=("basis",),
        rows_per_file=1_000_000,
        has_gram_rows=True,
        comment="How often each gram occurs in each document",
        column_comments=_GRAM_COMMENTS | {"count": "The gram's occurrences in the document"},
    ),
    Table(
        "samples",
        "key string, pair string, author string, domain string, language string, train string, ids array<string>",
        indexed=("pair",),
    ),
    Table(
        "idf",
        "pair string, train string, feature string, gram string, documents long, idf double, basis long",
        key=("pair", "train", "feature", "basis"),
        partitions=("pair", "train", "feature"),
        indexed=("basis",),
        people=(),
        erased_by="pair",
        has_gram_rows=True,
        comment="Each gram's inverse document frequency on the training side of a pair",
        column_comments=_GRAM_COMMENTS
        | {
            "documents": "How many of the n documents of the training side have the gram",
            "idf": "ln((1 + n) / (1 + documents)) + 1",
        },
    ),
    Table(
        "tfidf",
        "pair string, train string, feature string, id string, author string, language string, gram string, "
        "weight double, basis long",
        key=("pair", "train", "feature", "basis", "id"),
        partitions=("pair", "train", "feature"),
        indexed=("basis",),
        rows_per_file=1_000_000,
        erased_by="pair",
        has_gram_rows=True,
        comment="Each document's TF-IDF vector, once for each pair and training side",
        column_comments=_GRAM_COMMENTS
        | {"weight": "count times idf, scaled so that the vector has length 1. Grams without an idf are left out"},
    ),
    Table(
        "predictions",
        f"{_FIT}, id string, author string, predicted string",
        indexed=("pair",),
        people=("author", "predicted"),
        erased_by="pair",
        keeps_unwanted=True,
    ),
    Table(
        "scores",
        f"{_FIT}, statistics string, documents int, f1_macro double, accuracy double, chance double, "
        "authors array<string>, author_f1 array<double>",
        indexed=("pair",),
        people=("authors",),
        erased_by="pair",
        keeps_unwanted=True,
    ),
    Table(
        "curves",
        "key string, pair string, train string, test string, statistics string, candidates int, known int, "
        "author string, known_chars long, documents int, accuracy double",
        indexed=("pair",),
        erased_by="pair",
    ),
    Table(
        "runs",
        "number long, stage string, status string, started timestamp, seconds double, basis string, read long, "
        "written long, dropped map<string,long>, totals string, versions map<string,long>, settings string, "
        "models string, packages map<string,string>, run_id string, application_id string, error string",
        indexed=("number",),
        people=(),
        erased_by=None,
    ),
)
BY_NAME = {table.name: table for table in TABLES}
