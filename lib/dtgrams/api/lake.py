"""Opening a lake, and reading it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from pyspark.sql import DataFrame, SparkSession

from dtgrams.api.summary import store_summary
from dtgrams.config import Settings
from dtgrams.engine import runner
from dtgrams.engine.ledger import Ledger
from dtgrams.engine.run import Run
from dtgrams.engine.settings import replaced_settings, stored_settings
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.lake import export
from dtgrams.lake.files.folder import folder_of
from dtgrams.lake.files.lock import Lock
from dtgrams.lake.gram_tables import GRAM_TABLES, read_features
from dtgrams.lake.session import with_our_settings
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME
from dtgrams.lake.versions import require_supported
from dtgrams.stages import pipeline


class Lake:
    """A lake, for reading. One of format 1 is migrated first.

    Args:
        spark: A session with Delta Lake.
        location: A folder or URI; with `folder`, `catalog.schema`.
        folder: Where a lake in a catalog keeps its files.

    Example:
        lake = Lake(spark, "/data/lake")
        lake.read("scores").groupBy("feature").avg("f1_macro").show()
    """

    def __init__(self, spark: SparkSession, location: str, folder: str | None = None) -> None:
        with opened(spark, str(location), folder) as self.store:
            self.spark, self.folder = spark, self.store.folder

    def read(self, table: str, feature: str | Sequence[str] = ()) -> DataFrame:
        """A table's rows that are in use, with the columns in docs/lake.md. One that was never written is empty.

        Args:
            table: The table's name.
            feature: For `gram_counts`, `idf` and `tfidf`, one feature or several. It is an error if one is not stored.
        """
        features = [feature] if isinstance(feature, str) else list(feature)
        if table not in BY_NAME:
            raise DtgramsError(f"a lake has no table '{table}'; it has {', '.join(sorted(BY_NAME))}")
        if table in GRAM_TABLES:
            return read_features(self.store, table, features)
        if features:
            raise SettingsError(f"only {', '.join(GRAM_TABLES)} are read by feature, and not {table}")
        if table == "runs":
            return Ledger(self.store).all_rows()
        return self.store.read(table).select(BY_NAME[table].columns)


def readable_counts(lake: Lake, features: Sequence[str]) -> DataFrame:
    """Gram counts with the grams as text: (id, author, language, feature, gram, gram_id, count).

    Args:
        lake: A lake that has parses.
        features: Any features, whether the lake has counted them or not.

    Example:
        readable_counts(lake, ["anc-2-upos"]).groupBy("gram").sum("count").show()
    """
    return export.readable_counts(lake.store, features)


def lake_settings(
    lake: str, config: str | None = None, assignments: Iterable[str] = (), folder: str | None = None
) -> Settings:
    """The settings that `dtgrams run` would use.

    Args:
        lake, folder: As for `Lake`. The lake need not exist yet.
        config: A TOML file, which takes the place of the lake's stored settings. Its parser and models stay unless
            the file names others.
        assignments: Changes such as `evaluate.draws=20`.

    Example:
        run_pipeline(spark, [], "/data/lake", lake_settings("/data/lake", assignments=["evaluate.draws=20"]))
    """
    files = folder_of(lake, folder)
    return replaced_settings(files, config, assignments) if config else stored_settings(files, None, assignments)


@contextmanager
def opened(spark: SparkSession, location: str, folder: str | None, lock: Lock | None = None) -> Iterator[Store]:
    """A lake's tables in this release's format. A writer passes the lock that it holds."""
    require_supported(spark.version)
    store = Store(spark, location, folder, lock.check if lock else lambda: None)
    # A lake that Spark cannot reach is refused here, before any work.
    store.url("")
    with with_our_settings(spark):
        if store.folder.needs_migration(to_write=lock is not None):
            with ExitStack() as stack:
                held = lock or stack.enter_context(Lock(store.folder))
                # Another run may have finished it while this one was getting the lock.
                if store.folder.needs_migration(to_write=True):
                    writer = Store(spark, location, folder, held.check)
                    run = Run(writer, stored_settings(store.folder))
                    runner.migrate(run, pipeline())
                    store_summary(run)
        yield store
