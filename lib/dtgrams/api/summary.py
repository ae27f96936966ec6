"""What a lake holds, and where rows went: from the ledger and the tallies, without reading a comment.

A command that writes leaves this in the lake's state, where `status` finds it without Spark.
"""

from copy import copy
from typing import Any

from dtgrams.config import pair_name
from dtgrams.engine.run import Run
from dtgrams.engine.settings import stored_settings
from dtgrams.hashing import digest
from dtgrams.lake.queries.pairs import translated_pair
from dtgrams.lake.sources import by_path, load_sources
from dtgrams.stages import ingest, select
from dtgrams.stages.select.totals import find_changes

_TABLES_READ = ("sources", "tallies", "authors", "documents", "translations")


def summarise(run: Run) -> dict[str, Any]:
    """Under the run's settings."""
    sources = load_sources(run.store)
    changes = find_changes(run, sources)
    pairs = select.pair_sizes(run, changes)
    if (translated := run.ledger.latest.get("translate")) and translated.totals.written:
        # A translated pair has the authors of its original, and as many documents.
        directions = [direction.split("-") for direction in run.settings.translate.directions]
        pairs |= {translated_pair(*each): pairs[pair_name(*each)] for each in directions if pair_name(*each) in pairs}
    return run.ledger.summary() | {
        "pairs": dict(sorted(pairs.items())),
        "thresholds": select.thresholds(run, changes),
        "sources": {path: ingest.total(parts).as_json() for path, parts in by_path(sources).items()},
    }


def store_summary(run: Run) -> None:
    """Under the lake's stored settings. The tables are read only if they or those settings have changed."""
    store, settings = run.store, stored_settings(run.store.folder)
    used = settings.named(["ingest", "translate", *select.STAGE.settings])
    basis = digest(used, [store.version(table) for table in _TABLES_READ], store.folder.state().selected)
    summary = store.folder.state().summary
    if summary.get("basis") != basis:
        under_stored_settings = copy(run)
        under_stored_settings.settings = settings
        summary = summarise(under_stored_settings)
    store.update_state(summary=summary | run.ledger.summary() | {"basis": basis})
