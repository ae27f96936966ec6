"""When a lake of an older format is upgraded, and what the upgrade leaves for the pipeline's stages to do.

A lake is the set of tables and files that the pipeline writes. `upgrade.py` rewrites its tables. The stages depend on
this package and cannot be imported here, so the caller passes their part of the work in as a function.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.lock import Lock
from dtgrams.lake.migrations.upgrade import migrating
from dtgrams.lake.store import Store
from dtgrams.progress import log


@dataclass(frozen=True)
class UpgradeInProgress:
    """An upgrade that has rewritten the lake's existing tables, and is waiting for the stages to do their part.

    Attributes:
        from_format: The format that the lake had.
        versions_before: The Delta version of each table before it was rewritten, or None if it did not exist.
    """

    from_format: int
    versions_before: Mapping[str, int | None]

    @property
    def stages_must_fill_new_tables(self) -> bool:
        """Whether the lake lacks tables that the stages rely on, which only a lake of format 1 does."""
        return self.from_format == 1

    def began_at_versions(self, versions: Mapping[str, int | None]) -> bool:
        """Return whether each table in `versions` had that version when the upgrade began. Unknown ones are ignored."""
        return all(self.versions_before.get(table, version) == version for table, version in versions.items())


def upgrade_if_needed(folder: Folder, lock: Lock | None, upgrade: Callable[[Lock], None]) -> None:
    """Call `upgrade` with the lake's lock, if the lake cannot be used in the format that it has.

    Args:
        folder: The lake's folder.
        lock: The lock that the caller holds if it is going to write. A reader passes None, and the lock is then taken
            only for the upgrade. A reader can use format 2 as it is, whereas a writer needs today's format.
        upgrade: The function that does the upgrade, in a `with upgrading(store)` block.
    """
    if not folder.needs_migration(to_write=lock is not None):
        return
    with ExitStack() as stack:
        held_lock = lock or stack.enter_context(Lock(folder))
        # Another run may have finished the upgrade while this one was taking the lock.
        if folder.needs_migration(to_write=True):
            upgrade(held_lock)


@contextmanager
def upgrading(store: Store) -> Iterator[UpgradeInProgress]:
    """Rewrite the lake's existing tables, run the block, and then mark the lake as having today's format."""
    log.info(f"migrating {store.folder.url} to this release's lake format; if this is interrupted, it resumes")
    with migrating(store) as (from_format, versions_before):
        yield UpgradeInProgress(from_format, versions_before)
