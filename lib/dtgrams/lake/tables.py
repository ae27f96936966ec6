"""The declarations of the Delta tables in a lake, where the pipeline keeps its results.

docs/lake.md explains the columns. Changing a table needs a new lake format, the version number of this layout. The
terms in the columns are:

- source: an input that was read, and comment: a cleaned text from a source, whether or not it comes from Reddit;
- document: a comment that was selected for study, or several short ones joined together;
- domain: one side of a comparison, usually a language;
- pair: two domains between which authors are attributed, such as `en-de`;
- train, test: the domain that an attribution method learns from, and the one that it is tested on;
- gram: a small pattern of labels in a text, such as `VERB NOUN`, and feature: a kind of gram;
- draw: one random choice of candidate authors and their documents;
- model: an attribution method, whereas `models` and `parser` are the label and the fingerprint of the parser models;
- statistics: the texts that a method's idf or background statistics (what is usual in a language) came from;
- key, basis: a hash of all that a row depends on, by which a stage recognises its finished work.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

# The columns of a cleaned comment.
COMMENT_SCHEMA = (
    "id string, kind string, author string, subreddit string, created long, language string, length int, text string"
)
# The columns of a document's dependency trees, as flat arrays over all of its words.
PARSE_SCHEMA = (
    "words array<string>, lemmas array<string>, upos array<string>, feats array<string>, heads array<int>, "
    "deprels array<string>, sentence_lengths array<int>, cut_sentences int"
)
# The columns that identify a fit: one method with one feature, trained on one domain of a draw and tested on the other.
_FIT_SCHEMA = (
    "key string, pair string, train string, test string, feature string, model string, params string, draw int"
)
_GRAM_COLUMN_COMMENTS = {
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
    """All that writing, maintenance, erasure and migration need to know about a table.

    Attributes:
        name: The table's name, which is also that of its folder.
        schema: The columns in Spark's DDL. Only the commas between columns may be followed by a space.
        key: The columns that identify a unit of work. `dtgrams.engine.sync` computes only the units that a table lacks.
        partitions: Delta's partition columns.
        indexed: The columns that Delta keeps statistics for. It copies their values into its log, which outlives an
            erasure, so they must never hold names or text.
        clustered: Whether rows are sorted on an extra `bucket` column, a keyed hash of the author, so that one author's
            rows are found without reading the rest.
        rows_per_file: The most rows in one file, or 0 for no limit. Deleting a row rewrites its file, so tables that
            lose rows in most runs keep their files small.
        name_columns: The columns that hold user names.
        erased_by: What `dtgrams forget` deletes: the rows of the author, all rows of the pairs that the author is in,
            or nothing.
        keeps_unwanted: Whether rows that are no longer wanted are retired rather than deleted. They get a time in an
            extra `retired` column, and stay for the days of the setting `maintenance.keep_spare_days`, in case they
            are wanted again.
        has_gram_rows: Whether the table has a small row for each gram, written in the order of the authors' names.
            Parquet's statistics, which stay within the data files, then let any reader skip the other authors.
        comment: The table's description, which a catalog shows.
        column_comments: The description of each column, which a catalog shows.
    """

    name: str
    schema: str
    key: tuple[str, ...] = ("key",)
    partitions: tuple[str, ...] = ()
    indexed: tuple[str, ...] = ()
    clustered: bool = False
    rows_per_file: int = 0
    name_columns: tuple[str, ...] = ("author",)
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
        """The schema on disk: `schema`, followed by `bucket` and `retired` if the table has them."""
        schema = self.schema
        if self.clustered:
            schema += ", bucket int"
        if self.keeps_unwanted:
            schema += ", retired timestamp"
        return schema


def column_names(schema: str) -> list[str]:
    """Return the column names in a DDL schema in which only the commas between columns are followed by a space."""
    return [column.split()[0] for column in schema.split(", ")]


TABLES = (
    # A row for each input that was read: a file, a corpus folder, or a part of an input table.
    Table(
        "sources",
        "source string, path string, signature string, settings string, read long, written long, "
        "dropped map<string,long>, content string, copies map<string,string>",
        indexed=("source",),
        name_columns=(),
        erased_by=None,
    ),
    # A keyed hash of each row that was read from an input table, by which new and deleted rows are found.
    Table("input_rows", "source string, row long", indexed=("source",), name_columns=(), erased_by=None),
    # A row for each cleaned comment, or text of a corpus.
    Table(
        "comments",
        f"key string, source string, {COMMENT_SCHEMA}",
        indexed=("source",),
        clustered=True,
    ),
    # The lengths of an author's comments in one source, language and subreddit.
    Table(
        "tallies",
        "source string, author string, language string, subreddit string, lengths array<int>",
        indexed=("source",),
        clustered=True,
    ),
    # For each author: how much they wrote in each domain (`totals`), the documents that were made of it (`curated`),
    # and how many of those are in `documents` (`selected`). `dtgrams.stages.select` explains the fields.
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
    # A row for each text that was selected for study.
    Table(
        "documents",
        "id string, author string, domain string, language string, pairs array<string>, comment_ids array<string>, "
        "length int, text string",
        indexed=("language",),
        clustered=True,
        rows_per_file=500,
    ),
    # A row for each machine translation of a document.
    Table(
        "translations",
        "key string, id string, original string, author string, domain string, language string, pair string, "
        "translator string, text string",
        indexed=("pair",),
        clustered=True,
        keeps_unwanted=True,
    ),
    # The dependency trees of each document.
    Table(
        "parses",
        f"key string, id string, author string, language string, parser string, models string, {PARSE_SCHEMA}",
        indexed=("language",),
        clustered=True,
        rows_per_file=2_000,
        keeps_unwanted=True,
    ),
    # An encoder's mean states in each sentence of a document. `dtgrams.encoder.states` describes the last columns.
    Table(
        "states",
        "key string, id string, author string, language string, encoder string, tokens array<int>, vector binary",
        indexed=("language",),
        clustered=True,
        rows_per_file=2_000,
        keeps_unwanted=True,
    ),
    # A row for each layer of a document: the numbered labels, such as characters or tags, that grams are made of.
    Table(
        "encodings",
        "id string, author string, layer string, parser string, labels array<string>, codes binary, links binary",
        key=("id", "layer", "parser"),
        partitions=("layer",),
        clustered=True,
        rows_per_file=10_000,
    ),
    # A row for each gram in a document.
    Table(
        "gram_counts",
        "id string, author string, language string, feature string, gram string, count int, basis long",
        key=("id", "feature", "basis"),
        partitions=("feature",),
        indexed=("basis",),
        rows_per_file=1_000_000,
        has_gram_rows=True,
        comment="How often each gram occurs in each document",
        column_comments=_GRAM_COLUMN_COMMENTS | {"count": "The gram's occurrences in the document"},
    ),
    # The documents of each author that a pair is evaluated on.
    Table(
        "samples",
        "key string, pair string, author string, domain string, language string, train string, ids array<string>",
        indexed=("pair",),
    ),
    # A row for each gram in the documents of a pair's training side, which is one of its domains or both.
    Table(
        "idf",
        "pair string, train string, feature string, gram string, documents long, idf double, basis long",
        key=("pair", "train", "feature", "basis"),
        partitions=("pair", "train", "feature"),
        indexed=("basis",),
        name_columns=(),
        erased_by="pair",
        has_gram_rows=True,
        comment="Each gram's inverse document frequency on the training side of a pair",
        column_comments=_GRAM_COLUMN_COMMENTS
        | {
            "documents": "How many of the n documents of the training side have the gram",
            "idf": "ln((1 + n) / (1 + documents)) + 1",
        },
    ),
    # A row for each gram in a document's vector.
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
        column_comments=_GRAM_COLUMN_COMMENTS
        | {"weight": "count times idf, scaled so that the vector has length 1. Grams without an idf are left out"},
    ),
    # The author that a fit predicted for each test document.
    Table(
        "predictions",
        f"{_FIT_SCHEMA}, id string, author string, predicted string",
        indexed=("pair",),
        name_columns=("author", "predicted"),
        erased_by="pair",
        keeps_unwanted=True,
    ),
    # The scores of each fit.
    Table(
        "scores",
        f"{_FIT_SCHEMA}, statistics string, documents int, f1_macro double, accuracy double, chance double, "
        "authors array<string>, author_f1 array<double>, subject_f1 double, misleading array<int>, "
        "misleading_won array<double>",
        indexed=("pair",),
        name_columns=("authors",),
        erased_by="pair",
        keeps_unwanted=True,
    ),
    # How often each author is recognised, among some number of candidates and with some number of known documents.
    Table(
        "curves",
        "key string, pair string, train string, test string, statistics string, candidates int, known int, "
        "author string, known_chars long, documents int, accuracy double, model string",
        indexed=("pair",),
        erased_by="pair",
    ),
    # A row for each run of a stage of the pipeline, and for each whole run that failed or was killed.
    Table(
        "runs",
        "number long, stage string, status string, started timestamp, seconds double, basis string, read long, "
        "written long, dropped map<string,long>, totals string, versions map<string,long>, settings string, "
        "models string, packages map<string,string>, run_id string, application_id string, error string",
        indexed=("number",),
        name_columns=(),
        erased_by=None,
    ),
)
BY_NAME = {table.name: table for table in TABLES}
# The report names the version of each of these tables. `runs` is left out, since every run adds to it.
REPORTED_TABLES = tuple(table.name for table in TABLES if table.name != "runs")
