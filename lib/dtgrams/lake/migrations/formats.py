"""Telling from a lake's state whether the lake has an older format, and how far its migration has got.

A lake is the set of Delta tables and small files in which the pipeline keeps its results. Its format is the version of
that layout, and its state is the record of all that it remembers outside the tables. Nothing here needs Spark.
"""

from dtgrams.lake.files.state import State


def must_migrate(state: State, to_write: bool) -> bool:
    """Return whether a lake must be migrated, or its interrupted migration finished, before it is used.

    Format 2 only lacks some tables and columns, so it can be read as it is and is migrated only for a writer.
    """
    if state.migrating_from is None:
        return False
    return to_write or state.migrating_from == 1


def is_before_migration(state: State) -> bool:
    """Return whether the state was gathered from the files of an older format, and has never been saved.

    Saving such a state begins the migration, because older releases refuse the lake from then on. The empty state that
    stands in for a lake that does not exist has never been saved either.
    """
    # The generation rises each time that the state is saved.
    return state.generation == 0
