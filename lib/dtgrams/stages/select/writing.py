"""Write what the select stage has chosen to the `authors` and `documents` tables, rewriting as little as possible.

Both tables are sorted on the column `bucket`, a hash of the author's name. A SQL condition from `bucket_condition`
therefore narrows either table to the few files that may hold some authors' rows.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.lake.delta.sql import ALL_ROWS, NO_ROWS, join_by_person
from dtgrams.lake.store import Materialiser, Store
from dtgrams.lake.tables import BY_NAME
from dtgrams.stages.select import totals
from dtgrams.stages.select.totals import SourceChanges

# These columns show whether a stored document is unchanged. `id` is a hash that covers the language and the text, so
# those and the length need no comparing. But a text keeps its `id` when it is selected for other `pairs` of domains
# (languages or subreddits), or comes from another `domain` or from comments with other ids. `author` is also needed to
# find the row's bucket.
_COMPARED_COLUMNS = ("id", "author", "domain", "pairs", "comment_ids")


def write_selection(
    run: Run, changes: SourceChanges, updated: DataFrame, documents: DataFrame, keep: Materialiser
) -> None:
    """Replace some authors' rows in both tables.

    Args:
        run: Gives access to the tables.
        changes: How the inputs differ from the last selection's. With `from_scratch`, nothing that is stored can be
            relied on, so all authors are replaced.
        updated: The new rows of the `authors` table, for the authors whose rows have changed.
        documents: All rows that those authors should have in the `documents` table.
        keep: Computes a DataFrame once, into temporary files, and returns one that reads them.
    """
    store = run.store
    # The condition is `NO_ROWS` if no author is updated, and `ALL_ROWS` if there are too many to look up.
    near_updated = ALL_ROWS if changes.from_scratch else store.bucket_condition(updated)
    # The two tables cannot be written in one commit. If the run dies before `mark_complete`, the next starts from
    # scratch.
    totals.mark_incomplete(run)
    if near_updated != NO_ROWS:
        stored_documents = store.read("documents").where(near_updated)
        if not changes.from_scratch:
            # Other authors share the buckets. This join keeps only the updated ones, however their names are spelt.
            stored_documents = join_by_person(stored_documents, updated, "left_semi")
        _write_documents(store, stored_documents, documents, keep)

        # The column `totals` counts an author's comments. It is null if none is left, and the author then gets no row.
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
    # A document on one side only is either stored but not wanted, or wanted but not stored.
    on_one_side = compared.where(F.size("sides") == 1)
    differing = keep(on_one_side.select("id", "author", F.col("sides")[0].alias("is_wanted")))

    stale = differing.where("NOT is_wanted")
    near_stale = store.bucket_condition(stale)
    if near_stale != NO_ROWS:
        store.delete_matching("documents", stale.select("id"), near_stale)
    missing = differing.where("is_wanted")
    if not missing.isEmpty():
        store.append("documents", wanted.join(missing, "id", "left_semi").repartitionByRange(store.bucket))
