"""Reading and marking the ledger of a lake (the pipeline's set of tables and files) that has an older format.

The ledger is a lake's `runs` table, with a record of each time that a stage of the pipeline ran. A record's basis is a
hash of all that the stage depended on, and a stage is skipped for as long as its basis stays the same.
"""

from pyspark.sql import DataFrame

from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME


def read_runs_of_any_format(store: Store) -> DataFrame:
    """Return the `runs` table with all of today's columns. Those that format 2 lacks are null."""
    all_columns = store.frame([], BY_NAME["runs"].schema)
    return all_columns.unionByName(store.read("runs"), allowMissingColumns=True)


def mark_as_migrated(basis: str) -> str:
    """Return the basis to record for a stage that was up to date when its lake was migrated.

    The marked basis equals no other, so the stage runs once more. Until then, later stages may build on its tables.
    """
    return f"migrated {basis}"
