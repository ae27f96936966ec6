"""How Spark should work on the tables of a small lake, the folder in which the pipeline keeps its results.

Spark's defaults suit large tables. On a few megabytes, it spends far longer on preparing a query than on running it: it
compiles Java code, plans again after each shuffle, broadcasts, and has Delta choose the files, each in a job of its
own. `Store.sized_for` turns all that off while the tables are small. The queries and their results stay the same.
"""

from collections.abc import Iterable

from dtgrams.lake.files.storage import Files

# Tables count as small while their files, including those of old versions, have at most this size together.
MAX_SMALL_BYTES = 16 * 2**20

SMALL_TABLE_SETTINGS = {
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.optimizer.disableHints": "true",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.ui.explainMode": "simple",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.databricks.delta.stats.skipping": "false",
    "spark.databricks.delta.merge.materializeSource": "none",
}
# A query that makes many rows out of small tables does repay compiling.
COMPILING_SETTINGS = {"spark.sql.codegen.wholeStage": "true", "spark.sql.codegen.factoryMode": "FALLBACK"}


def are_small(folder: Files, tables: Iterable[str], new_bytes: int = 0) -> bool:
    """Return whether the tables in a folder are small, even if `new_bytes` are added to them."""
    total_bytes = new_bytes
    for table in tables:
        for _, subfolders, files in folder.fs.walk(folder.path(table), detail=True):
            # The log grows with every run, and is not read by the queries.
            subfolders.pop("_delta_log", None)
            total_bytes += sum(file["size"] for file in files.values())
            if total_bytes > MAX_SMALL_BYTES:
                return False
    return total_bytes <= MAX_SMALL_BYTES
