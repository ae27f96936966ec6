"""A lake's tables as single files. Rows stream through the driver, so their number is not limited by its memory."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from dtgrams import scratch
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.features.grams import Grams
from dtgrams.features.names import feature_named
from dtgrams.lake.arrow import RowDict, batches_of, map_rows
from dtgrams.lake.gram_tables import read_features
from dtgrams.lake.queries.pairs import document_of, studied, with_parses
from dtgrams.lake.queries.samples import note_unparsed
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME
from dtgrams.output import draft_of, replacing, text_output, write_csv
from dtgrams.syntax.conllu import write_conllu
from dtgrams.syntax.trees import Parse

_FORMATS = (".jsonl", ".ndjson", ".csv", ".parquet", ".conllu")
_READABLE = "id string, author string, language string, feature string, gram string, gram_id long, count int"
# The driver takes a partition at a time.
_ROWS_PER_PARTITION = 2_000


def check_format(what: str, out: str) -> None:
    allowed = _FORMATS if what == "parses" else _FORMATS[:-1]
    if Path(out).suffix.lower() not in allowed:
        raise SettingsError(f"--out {out}: the suffix chooses the format, and {what} can be {', '.join(allowed)}")


def keyed(store: Store, column: str) -> Column:
    """An id as exports show it. A stored id is a plain hash of a name and a text, on which guesses can be tested."""
    return F.substring(F.sha2(F.concat(F.lit(store.folder.names().salt("export")), F.col(column)), 256), 1, 32)


def in_order(rows: DataFrame, order: Sequence[str | Column], size: int) -> DataFrame:
    """Sort by what is shown, since an order of stored ids or names would betray them too. `size` counts the rows."""
    return rows.repartitionByRange(size // _ROWS_PER_PARTITION + 1, *order).sortWithinPartitions(*order)


def table_for(store: Store, what: str, names: bool, features: Sequence[str] = ()) -> DataFrame:
    """The rows of `dtgrams export WHAT`, with ids keyed to the lake unless `names`."""
    shown_id = F.col("id") if names else keyed(store, "id")
    if what == "tfidf":
        return _weights(store, features, shown_id)
    table = "encodings" if what == "counts" else what
    if not store.exists(table):
        raise DtgramsError(f"the lake has no {what} yet; `dtgrams run` makes them")
    rows = store.read(table).select(BY_NAME[table].columns).drop("key")
    if what == "scores":
        order = ["pair", "feature", "model", "params", "train", "draw"]
        return in_order(rows, order, rows.count())
    if what != "documents":
        note_unparsed(store)
    if what == "counts":
        documents = _counted(store).withColumn("id", shown_id)
        # Each feature of a document becomes about a thousand small rows, which weigh as much as ten documents.
        size = 10 * len(features) * rows.select("id").distinct().count()
        return _readable(in_order(documents, ["id"], size), features)
    if what == "parses":
        # Until the next run, `parses` still has the documents of a source that was removed.
        rows = rows.join(studied(store), "id", "left_semi").select(rows.columns)
    # A comment's id leads straight to its author on Reddit.
    rows = rows if names else rows.drop("comment_ids")
    return in_order(rows.withColumn("id", shown_id), ["id"], rows.count())


def readable_counts(store: Store, features: Sequence[str]) -> DataFrame:
    """A row for each document and gram. A gram's text is made from the parses."""
    return _readable(_counted(store), features)


def export(store: Store, frame: DataFrame, out: str, names: bool) -> int:
    """Write a DataFrame to one local file, with authors as pseudonyms unless `names`. Gives the number of rows."""
    pseudonym = lru_cache(maxsize=1024)(store.folder.names().pseudonym)
    written = 0

    def rows() -> Iterator[RowDict]:
        nonlocal written
        for row in frame.toLocalIterator():
            written += 1
            yield row.asDict() if names else _with_pseudonyms(row.asDict(), pseudonym)

    scratch.remove_if_killed(draft_of(Path(out)))
    suffix = Path(out).suffix.lower()
    if suffix == ".parquet":
        _write_parquet(rows(), to_arrow_schema(frame.schema), out)
        return written
    with text_output(out) as file:
        if suffix == ".csv":
            write_csv(file, frame.columns, (map(_flat, row.values()) for row in rows()))
        elif suffix == ".conllu":
            for row in rows():
                about = {name: row[name] for name in ("author", "language", "models")}
                file.writelines(write_conllu(Parse.from_row(row), row["id"], **about))
        else:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows())
    return written


def _weights(store: Store, features: Sequence[str], shown_id: Column) -> DataFrame:
    rows = read_features(store, "tfidf", features)
    if not store.exists("tfidf"):
        raise DtgramsError("the lake has no tfidf yet; `dtgrams run` makes it")
    # These rows are small, so the driver can take a hundred times as many at once.
    order, size = ["pair", "train", "feature", "id", "gram"], rows.count() // 100
    return in_order(rows.drop("basis").withColumn("id", shown_id), order, size)


def _counted(store: Store) -> DataFrame:
    """Background documents are never weighted, so they are not counted."""
    return with_parses(store, studied(store).where(F.size("pairs") > 0).select("id", "author"))


def _readable(documents: DataFrame, features: Sequence[str]) -> DataFrame:
    for name in features:
        feature_named(name)
    return map_rows(documents, partial(_gram_rows, features=features), _READABLE)


def _gram_rows(rows: Iterator[RowDict], features: Sequence[str]) -> Iterator[RowDict]:
    for row in rows:
        grams = Grams(document_of(row))
        for name in features:
            texts, counts = dict(zip(grams.ids(name).tolist(), grams.names(name), strict=True)), grams.counts(name)
            shared = {"id": row["id"], "author": row["author"], "language": row["language"], "feature": name}
            for gram, times in zip(counts.ids.tolist(), counts.values.tolist(), strict=True):
                yield shared | {"gram": texts[gram], "gram_id": gram, "count": times}


def _with_pseudonyms(row: RowDict, pseudonym: Callable[[str], str]) -> RowDict:
    for column in row.keys() & {"author", "profile"}:
        row[column] = pseudonym(row[column])
    if "authors" in row:
        # Anyone can work out which draws a name falls in, so an author has another pseudonym in each draw.
        in_this_draw = (pseudonym(f"{author}\n{row['pair']}\n{row['draw']}") for author in row["authors"])
        # They are stored in the order of their real names.
        shown = sorted(zip(in_this_draw, row["author_f1"], strict=True))
        row["authors"], row["author_f1"] = map(list, zip(*shown, strict=True))
    return row


def _flat(cell: object) -> object:
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list) else cell


def _write_parquet(rows: Iterable[RowDict], schema: pa.Schema, out: str) -> None:
    with replacing(Path(out)) as draft, pq.ParquetWriter(draft, schema) as writer:
        for batch in batches_of(rows, schema, at_once=10_000):
            writer.write_batch(batch)
