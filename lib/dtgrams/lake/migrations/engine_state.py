"""What the commands must know about the state of a lake of an older format. Nothing here needs Spark.

A lake is the set of tables and files that the pipeline writes. Its state is all that it remembers outside its tables,
such as its settings and its latest runs.
"""

from typing import TYPE_CHECKING, Any

from dtgrams.lake.files.folder import Folder

if TYPE_CHECKING:
    from dtgrams.lake.files.journal import Journal


def read_settings_of_any_format(folder: Folder) -> dict[str, Any]:
    """Return a lake's stored settings by section, with those that its format implied. A new lake has none."""
    settings = folder.settings()
    if settings:
        # Format 1 had no setting `parse.all` and parsed every document. With the default, false, only a sample is
        # parsed, so such a lake would lose parses and be evaluated on different documents.
        settings.setdefault("parse", {}).setdefault("all", True)
    return settings


def has_stored_summary(folder: Folder) -> bool:
    """Return whether the lake's state holds the figures for `dtgrams status`, which formats 1 and 2 did not store."""
    return bool(folder.state().summary)


def record_run_after_upgrade(journal: "Journal") -> None:
    """Save the record of the current run, which could not be saved at its start if the lake had format 1 or 2."""
    journal.save()
