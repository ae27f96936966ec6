"""Exporting the tables of a lake, where the pipeline keeps its results, as single local files.

Unless the user asks for real names, authors become pseudonyms and document ids are hashed with the lake's secret key.
Rows stream through the driver, so its memory does not limit their number. A gram is a small pattern of labels, such as
`VERB NOUN`, and a feature is a kind of gram. A pair is two domains, usually languages, between which authors are
attributed.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from dtgrams import scratch
from dtgrams.corpus.files.conllu import write_conllu
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.names import feature_named
from dtgrams.lake.arrow import RowDict, batches_of, map_rows
from dtgrams.lake.gram_tables import read_features
from dtgrams.lake.queries.pairs import document_of, studied_documents, with_parses
from dtgrams.lake.queries.samples import warn_if_unparsed
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME
from dtgrams.output import draft_of, text_output, write_csv, writing_atomically
from dtgrams.trees import Parse

_TABLE_SUFFIXES = (".jsonl", ".ndjson", ".csv", ".parquet")
_PARSE_SUFFIXES = (*_TABLE_SUFFIXES, ".conllu")
_COUNTS_SCHEMA = "id string, author string, language string, feature string, gram string, gram_id long, count int"
# The driver holds one partition at a time, so a partition has only about as much data as this many documents.
_DOCUMENTS_PER_PARTITION = 2_000
# A row for a single gram is small. About this many of them take as much memory as one document.
_GRAM_ROWS_PER_DOCUMENT = 100
# One feature of one document becomes about a thousand gram rows, which take as much memory as this many documents.
_DOCUMENTS_PER_COUNTED_FEATURE = 10
# The comparison with the subject baseline is left to the report, since its lists follow the order of the real names.
_UNEXPORTED_COLUMNS = ("key", "subject_f1", "misleading", "misleading_won")
_PARQUET_ROWS_PER_BATCH = 10_000


def check_format(what: str, out: str) -> None:
    """Raise unless the suffix of the file `out` is that of a format in which `what` can be exported."""
    allowed = _PARSE_SUFFIXES if what == "parses" else _TABLE_SUFFIXES
    if Path(out).suffix.lower() not in allowed:
        raise SettingsError(f"--out {out}: the suffix chooses the format, and {what} can be {', '.join(allowed)}")


def keyed_hash(store: Store, column: str) -> Column:
    """Return a hash of a column that depends on the lake's secret key.

    Exports show this hash in place of a document's stored id. The stored id is a hash of a name and a text without any
    secret, so anyone could test a guessed author against it.
    """
    salt = F.lit(store.folder.names().salt("export"))
    return F.substring(F.sha2(F.concat(salt, F.col(column)), 256), 1, 32)


def sort_for_export(rows: DataFrame, order: Sequence[str | Column], size: int) -> DataFrame:
    """Sort rows, in partitions that are small enough for the driver.

    Args:
        rows: The rows to export.
        order: The columns to sort by. They must not be stored ids or real names, since the order would reveal those.
        size: An estimate of the rows' total size, as the number of documents that would take as much memory.
    """
    partitions = size // _DOCUMENTS_PER_PARTITION + 1
    return rows.repartitionByRange(partitions, *order).sortWithinPartitions(*order)


def table_for(store: Store, what: str, names: bool, features: Sequence[str] = ()) -> DataFrame:
    """Return the sorted rows of `dtgrams export WHAT`. They still have real names, which `export` replaces.

    Args:
        store: The lake's tables.
        what: `documents`, `parses`, `counts`, `tfidf` or `scores`.
        names: Whether to show the stored ids, which reveal authors, rather than keyed hashes of them.
        features: The features to export, for `counts` and `tfidf`.
    """
    shown_id = F.col("id") if names else keyed_hash(store, "id")
    if what == "tfidf":
        return _sorted_weights(store, features, shown_id)
    # Counts are computed from the parses. The table `encodings` only tells whether, and how many, documents are ready.
    table = "encodings" if what == "counts" else what
    if not store.exists(table):
        raise DtgramsError(f"the lake has no {what} yet; `dtgrams run` makes them")
    rows = store.read(table).select([name for name in BY_NAME[table].columns if name not in _UNEXPORTED_COLUMNS])
    if what == "scores":
        return sort_for_export(rows, ["pair", "feature", "model", "params", "train", "draw"], rows.count())
    if what != "documents":
        warn_if_unparsed(store)
    if what == "counts":
        documents = _documents_to_count(store).withColumn("id", shown_id)
        size = _DOCUMENTS_PER_COUNTED_FEATURE * len(features) * rows.select("id").distinct().count()
        return _count_grams(sort_for_export(documents, ["id"], size), features)
    if what == "parses":
        # Until the next run, `parses` still has the documents of an input that was removed.
        rows = rows.join(studied_documents(store), "id", "left_semi").select(rows.columns)
    if not names:
        # A comment's id leads straight to its author on Reddit.
        rows = rows.drop("comment_ids")
    return sort_for_export(rows.withColumn("id", shown_id), ["id"], rows.count())


def readable_counts(store: Store, features: Sequence[str]) -> DataFrame:
    """Return a row for each gram in each document, with the gram as text. The counts are computed from the parses."""
    return _count_grams(_documents_to_count(store), features)


def export(store: Store, frame: DataFrame, out: str, names: bool) -> int:
    """Write a DataFrame to the local file `out`, in the format that its suffix names, and return the number of rows.

    Authors are replaced with pseudonyms unless `names` is true.
    """
    pseudonym = lru_cache(maxsize=1024)(store.folder.names().pseudonym)
    row_count = 0

    def stream_rows() -> Iterator[RowDict]:
        nonlocal row_count
        for row in frame.toLocalIterator():
            row_count += 1
            yield row.asDict() if names else _with_pseudonyms(row.asDict(), pseudonym)

    # The output is first written to a hidden draft, which must not be left behind if this process is killed.
    scratch.remove_if_killed(draft_of(Path(out)))
    suffix = Path(out).suffix.lower()
    if suffix == ".parquet":
        _write_parquet(stream_rows(), to_arrow_schema(frame.schema), out)
        return row_count
    with text_output(out) as file:
        if suffix == ".csv":
            write_csv(file, frame.columns, (_csv_cells(row) for row in stream_rows()))
        elif suffix == ".conllu":
            _write_parses(file, stream_rows())
        else:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in stream_rows())
    return row_count


def _sorted_weights(store: Store, features: Sequence[str], shown_id: Column) -> DataFrame:
    """Return the rows of `dtgrams export tfidf`."""
    rows = read_features(store, "tfidf", features)
    if not store.exists("tfidf"):
        raise DtgramsError("the lake has no tfidf yet; `dtgrams run` makes it")
    size = rows.count() // _GRAM_ROWS_PER_DOCUMENT
    order = ["pair", "train", "feature", "id", "gram"]
    return sort_for_export(rows.drop("basis").withColumn("id", shown_id), order, size)


def _documents_to_count(store: Store) -> DataFrame:
    """Return the parsed documents that belong to a pair. The others get no TF-IDF weights, so need no counts."""
    in_some_pair = studied_documents(store).where(F.size("pairs") > 0)
    return with_parses(store, in_some_pair.select("id", "author"))


def _count_grams(documents: DataFrame, features: Sequence[str]) -> DataFrame:
    """Return a row for each gram in each of the documents, which are rows of `with_parses`."""
    for feature in features:
        # An unknown feature raises here, on the driver, rather than in a task.
        feature_named(feature)
    return map_rows(documents, partial(_count_grams_in_partition, features=features), _COUNTS_SCHEMA)


def _count_grams_in_partition(rows: Iterator[RowDict], features: Sequence[str]) -> Iterator[RowDict]:
    for row in rows:
        grams = DocumentGrams(document_of(row))
        for feature in features:
            text_by_id = dict(zip(grams.ids(feature).tolist(), grams.names(feature), strict=True))
            counts = grams.counts(feature)
            common = {"id": row["id"], "author": row["author"], "language": row["language"], "feature": feature}
            for gram_id, count in zip(counts.ids.tolist(), counts.values.tolist(), strict=True):
                yield common | {"gram": text_by_id[gram_id], "gram_id": gram_id, "count": count}


def _with_pseudonyms(row: RowDict, pseudonym: Callable[[str], str]) -> RowDict:
    """Replace the user names in a row with pseudonyms, in place, and return the row."""
    # In an export of graph similarities, `profile` names the author with whose texts a text was compared.
    for column in ("author", "profile"):
        if column in row:
            row[column] = pseudonym(row[column])
    if "authors" in row:
        # A row of `scores` lists the candidates of one draw, a seeded random choice of authors. Anyone can work out
        # which draws a name falls in, so an author gets a different pseudonym in each draw.
        pseudonyms = [pseudonym(f"{author}\n{row['pair']}\n{row['draw']}") for author in row["authors"]]
        # The candidates are stored in the order of their real names, which sorting them again hides.
        scored = sorted(zip(pseudonyms, row["author_f1"], strict=True))
        row["authors"] = [name for name, _ in scored]
        row["author_f1"] = [f1 for _, f1 in scored]
    return row


def _csv_cells(row: RowDict) -> list[object]:
    """Return a row's values, with each list as JSON text."""
    return [json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value for value in row.values()]


def _write_parses(file: IO[str], rows: Iterable[RowDict]) -> None:
    """Write rows of the `parses` table as CoNLL-U."""
    for row in rows:
        metadata = {name: row[name] for name in ("author", "language", "models")}
        file.writelines(write_conllu(Parse.from_row(row), row["id"], **metadata))


def _write_parquet(rows: Iterable[RowDict], schema: pa.Schema, out: str) -> None:
    with writing_atomically(Path(out)) as draft, pq.ParquetWriter(draft, schema) as writer:
        for batch in batches_of(rows, schema, max_rows=_PARQUET_ROWS_PER_BATCH):
            writer.write_batch(batch)
