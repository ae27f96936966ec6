"""Opening and reading a lake, which is the set of Delta tables and files that the pipeline writes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache

from pyspark.sql import DataFrame, SparkSession

from dtgrams.api.summary import store_summary
from dtgrams.config import Settings
from dtgrams.engine.ledger import Ledger
from dtgrams.engine.migration import migrate
from dtgrams.engine.run import Run
from dtgrams.engine.settings import resolve_settings, stored_settings
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.lake import export
from dtgrams.lake.files.folder import folder_of
from dtgrams.lake.files.lock import Lock
from dtgrams.lake.gram_tables import GRAM_TABLES, read_features
from dtgrams.lake.migrations.engine_upgrade import upgrade_if_needed
from dtgrams.lake.session import with_our_settings
from dtgrams.lake.store import Store
from dtgrams.lake.tables import BY_NAME
from dtgrams.lake.versions import require_supported
from dtgrams.stages import pipeline


class Lake:
    """Read access to a lake, which is the set of Delta tables and files that the pipeline writes.

    A lake whose format is too old to be read as it is gets migrated first, which needs the right to write to it.

    Args:
        spark: A session with Delta Lake.
        location: The lake's folder or URI. If `folder` is given, this is a `catalog.schema`.
        folder: Where a lake in a catalog keeps its files, such as its reports, models and logs.

    Attributes:
        spark: The session.
        folder: The lake's files. For example, `folder.read("report/index.html")` returns the report.

    Examples:
        >>> lake = dtgrams.Lake(spark, "lake")
        >>> lake.read("documents").groupBy("language").count().orderBy("language").collect()
        [Row(language='de', count=24), Row(language='en', count=25)]
    """

    def __init__(self, spark: SparkSession, location: str, folder: str | None = None) -> None:
        with open_store(lambda: spark, str(location), folder) as store:
            store.require_reachable()
            self.spark = spark
            self.store = store
            self.folder = store.folder

    def read(self, table: str, feature: str | Sequence[str] = ()) -> DataFrame:
        """Read one of the lake's tables.

        Args:
            table: The table's name, such as `documents` or `scores`. The manual's page on the lake lists the tables and
                their columns.
            feature: For `gram_counts`, `idf` and `tfidf`, one feature to read or several. A feature is a kind of
                pattern that was counted, such as `char-3` for character 3-grams. By default, all stored features.

        Returns:
            The table's rows, without those that are still stored but that the settings no longer ask for. A table that
            was never written is empty.

        Raises:
            DtgramsError: If there is no such table, or a feature is not stored.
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
    """Count the grams of any features in a lake's parsed documents, with each gram as text.

    A gram is a pattern of characters, words or tags, such as `VERB NOUN`, and a feature is a kind of gram. The counts
    are made from the stored parses, so the lake need not have stored these features. Background documents, which only
    show what is usual in a language, are left out.

    Args:
        lake: A lake that has parses.
        features: The names of the features, such as `upos-2` (part-of-speech 2-grams) or `char-3` (character 3-grams).

    Returns:
        A row for each document and gram, with the columns `id`, `author`, `language`, `feature`, `gram`, `gram_id` and
        `count`.

    Examples:
        Count the documents that have a noun:

        >>> counts = dtgrams.readable_counts(dtgrams.Lake(spark, "lake"), ["upos-1"])
        >>> counts.columns
        ['id', 'author', 'language', 'feature', 'gram', 'gram_id', 'count']
        >>> counts.where("gram = 'NOUN'").count()
        48
    """
    return export.readable_counts(lake.store, features)


def lake_settings(
    lake: str, config: str | None = None, assignments: Iterable[str] = (), folder: str | None = None
) -> Settings:
    """Return the settings that a `dtgrams` command would use on a lake. This starts no Spark session.

    Args:
        lake: The lake's folder or URI. If `folder` is given, this is a `catalog.schema`. The lake need not exist yet.
        config: A TOML file, as for `--config`. It takes the place of the lake's stored settings, so a setting that
            the file omits returns to its default. Only `parser` and `models` keep their stored values when omitted. A
            file with only the section `spark` leaves all stored settings in force.
        assignments: Further changes, each as `KEY=VALUE` like `--set`, such as `evaluate.draws=20`.
        folder: Where a lake in a catalog keeps its files.

    Returns:
        The settings, for `run_pipeline`. Without `config` and `assignments`, they are the lake's stored settings.

    Examples:
        >>> dtgrams.lake_settings("lake").evaluate.draws
        2
        >>> settings = dtgrams.lake_settings("lake", assignments=["evaluate.draws=20"])
        >>> settings.evaluate.draws, settings.models
        (20, 'compact')
    """
    return resolve_settings(folder_of(lake, folder), config, assignments)


@contextmanager
def open_store(
    get_spark: Callable[[], SparkSession], location: str, folder: str | None, lock: Lock | None = None
) -> Iterator[Store]:
    """Yield a lake's tables, after migrating the lake if its format requires that.

    `get_spark` is called when the session is first needed, which may be never. From then until the block ends, the
    session has the Spark settings that dtgrams needs. A caller that is going to write passes the lake's lock. Before
    each write, the store then checks that the lock is still held.
    """

    @cache
    def prepared_session() -> SparkSession:
        spark = get_spark()
        require_supported(spark.version)
        until_block_ends.enter_context(with_our_settings(spark))
        return spark

    def upgrade(held_lock: Lock) -> None:
        writable_store = Store(prepared_session, location, folder, held_lock.check)
        writable_store.require_reachable()
        run = Run(writable_store, stored_settings(writable_store.folder))
        migrate(run, pipeline())
        # The summary is the figures that `dtgrams status` shows.
        store_summary(run)

    store = Store(prepared_session, location, folder, lock.check) if lock else Store(prepared_session, location, folder)
    with ExitStack() as until_block_ends:
        upgrade_if_needed(store.folder, lock, upgrade)
        yield store
