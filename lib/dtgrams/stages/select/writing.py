"""Write what the select stage has chosen to the `authors` and `documents` tables, rewriting as little as possible."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.lake.delta.sql import ALL_ROWS, NO_ROWS, join_by_person
from dtgrams.lake.store import Materialiser, Store
from dtgrams.lake.tables import BY_NAME
from dtgrams.stages.select import totals
from dtgrams.stages.select.totals import SourceChanges

# Two documents that agree in these columns agree in all, since `id` is a hash that covers the text.
_COMPARED_COLUMNS = ("id", "author", "domain", "pairs", "comment_ids")


def write_selection(
    run: Run, changes: SourceChanges, updated: DataFrame, documents: DataFrame, keep: Materialiser
) -> None:
    """Store the `updated` rows of some authors, and make `documents` the only documents of those authors."""
    store = run.store
    # A SQL condition that narrows a table to the files that may hold these authors.
    near_updated = ALL_ROWS if changes.from_scratch else store.bucket_condition(updated)
    totals.mark_incomplete(run)
    if near_updated != NO_ROWS:
        stored_documents = store.read("documents").where(near_updated)
        if not changes.from_scratch:
            stored_documents = join_by_person(stored_documents, updated, "left_semi")
        _write_documents(store, stored_documents, documents, keep)

        # An author without totals has no comments left, and so gets no row.
        new_rows = updated.where("totals IS NOT NULL").select(BY_NAME["authors"].columns)
        if near_updated == ALL_ROWS:
            # Deleting these authors would rewrite every file anyway.
            store.replace("authors", totals.unchanged_authors(run, changes, updated).unionByName(new_rows))
        else:
            store.delete_matching("authors", updated.select("author"), near_updated)
            store.append("authors", new_rows)
    totals.mark_complete(run, changes)


def _write_documents(store: Store, stored: DataFrame, wanted: DataFrame, keep: Materialiser) -> None:
    """Delete the stored documents that are not wanted, and append the wanted documents that are not stored.

    A document that stays the same is not written again, since a new table version makes the later stages look for work.
    """
    stored_keys = stored.select(*_COMPARED_COLUMNS, F.lit(False).alias("is_wanted"))
    wanted_keys = wanted.select(*_COMPARED_COLUMNS, F.lit(True).alias("is_wanted"))
    compared = stored_keys.union(wanted_keys).groupBy(*_COMPARED_COLUMNS).agg(F.collect_set("is_wanted").alias("sides"))
    on_one_side = compared.where(F.size("sides") == 1)
    differing = keep(on_one_side.select("id", "author", F.col("sides")[0].alias("is_wanted")))

    stale = differing.where("NOT is_wanted")
    near_stale = store.bucket_condition(stale)
    if near_stale != NO_ROWS:
        store.delete_matching("documents", stale.select("id"), near_stale)
    missing = differing.where("is_wanted")
    if not missing.isEmpty():
        store.append("documents", wanted.join(missing, "id", "left_semi").repartitionByRange(store.bucket))
