"""How the files of a lake's Delta tables are laid out: table properties, and Spark's settings while writing.

A lake is where the pipeline keeps its results. Two kinds of its tables are laid out so that one author's rows can be
read quickly. A clustered table is sorted on `bucket`, a hash of the author. A table of gram rows has a small row for
each gram, a pattern of labels such as `VERB NOUN`, and is sorted on the author's name.
"""

from dtgrams.lake.tables import Table

# Parquet skips whole pages, so about this many rows of each file of a clustered table are read to find one author.
_CLUSTERED_ROWS_PER_PAGE = 32

# These override whatever a platform turns on for new tables, so that every supported Delta can read and write ours.
_PLAIN_DELTA_PROPERTIES = {
    "delta.enableDeletionVectors": "false",
    "delta.enableRowTracking": "false",
    "delta.columnMapping.mode": "none",
    "delta.checkpointPolicy": "classic",
}
_GRAM_ROWS_PROPERTIES = {
    # Pages and row groups are both kept small, since Spark skips pages, and some other readers only row groups.
    "parquet.page.row.count.limit": "10000",
    "parquet.block.size": str(4 * 2**20),
    # These dictionaries and statistics would cost much of a write's time and save little.
    **{f"parquet.enable.dictionary#{column}": "false" for column in ("id", "weight")},
    **{f"parquet.column.statistics.enabled#{column}": "false" for column in ("id", "gram", "language")},
    "parquet.size.statistics.enabled": "false",
}
_GRAM_ROWS_WRITE_SETTINGS = {
    # With a file open for each partition, Spark need not sort the rows by partition first.
    "spark.sql.maxConcurrentOutputFileWriters": "32",
    # OPTIMIZE compacts only smaller files. So it skips a file that already has `Table.rows_per_file` rows, which it
    # would only rewrite unchanged.
    "spark.databricks.delta.optimize.minFileSize": str(2 * 2**20),
}


def table_properties(table: Table) -> dict[str, str]:
    """Return the Delta properties that a table is created with."""
    # Delta keeps the minimum and maximum of these columns for each file, so that a query can skip files.
    statistics_columns = list(table.indexed)
    if table.clustered:
        statistics_columns.append("bucket")
    # In such a table, a row that is no longer wanted stays, with the time at which it became so in `retired`.
    if table.keeps_unwanted:
        statistics_columns.append("retired")
    properties = _PLAIN_DELTA_PROPERTIES | {"delta.dataSkippingStatsColumns": ",".join(statistics_columns)}
    if table.clustered:
        properties["parquet.page.row.count.limit"] = str(_CLUSTERED_ROWS_PER_PAGE)
    if table.has_gram_rows:
        properties.update(_GRAM_ROWS_PROPERTIES)
    if table.comment:
        properties["comment"] = table.comment
    return properties


def write_settings(table: Table) -> dict[str, str]:
    """Return the settings that the Spark session should have while it writes to a table."""
    settings = {}
    if table.has_gram_rows:
        settings.update(_GRAM_ROWS_WRITE_SETTINGS)
    if table.rows_per_file:
        settings["spark.sql.files.maxRecordsPerFile"] = str(table.rows_per_file)
    return settings
