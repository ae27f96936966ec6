"""The figures that `dtgrams status` shows about a lake, worked out from stored counts without reading any comment.

A lake is the set of tables and files that the pipeline writes. A pair is two languages or subreddits in which the same
authors write, and a source is an input that the lake has read. Each command that writes to the lake stores the figures
in its files, so that `status` needs no Spark.
"""

from copy import copy
from typing import Any

from dtgrams.config import pair_name
from dtgrams.engine.run import Run
from dtgrams.engine.settings import stored_settings
from dtgrams.hashing import digest
from dtgrams.lake.queries.pairs import translated_pair
from dtgrams.lake.sources import group_by_path, load_sources
from dtgrams.stages import ingest, select
from dtgrams.stages.select.totals import find_changes

# The figures are worked out from these tables.
_SUMMARISED_TABLES = ("sources", "tallies", "authors", "documents", "translations")


def summarise(run: Run) -> dict[str, Any]:
    """Return the lake's figures under the run's settings.

    They are the rows that each stage and each source gave, the size of each pair, and under `thresholds` the number of
    authors that each pair would have with other settings.
    """
    sources = load_sources(run.store)
    # These are the sources that were added or removed since the `select` stage last chose the authors and documents.
    changes = find_changes(run, sources)
    pair_sizes = select.pair_sizes(run, changes)
    pair_sizes |= _translated_pair_sizes(run, pair_sizes)
    return run.ledger.summary() | {
        "pairs": dict(sorted(pair_sizes.items())),
        "thresholds": select.thresholds(run, changes),
        "sources": {path: ingest.total_counts(parts).as_json() for path, parts in group_by_path(sources).items()},
    }


def store_summary(run: Run) -> None:
    """Work out the lake's figures under its stored settings, and store them.

    The stored settings are those of the last successful run, so they may differ from `run.settings` after a failure.
    The tables are read only if they or the settings have changed since the figures were last stored.
    """
    store = run.store
    settings = stored_settings(store.folder)
    relevant_settings = settings.values_of(["ingest", "translate", *select.STAGE.settings])
    table_versions = [store.version(table) for table in _SUMMARISED_TABLES]
    # This is a hash of all that the figures depend on. `selected` records what the `select` stage last worked from.
    basis = digest(relevant_settings, table_versions, store.folder.state().selected)
    summary = store.folder.state().summary
    if summary.get("basis") != basis:
        run_with_stored_settings = copy(run)
        run_with_stored_settings.settings = settings
        with store.sized_for(_SUMMARISED_TABLES):
            summary = summarise(run_with_stored_settings)
    store.update_state(summary=summary | run.ledger.summary() | {"basis": basis})


def _translated_pair_sizes(run: Run, pair_sizes: dict[str, dict[str, int]]) -> dict[str, dict[str, int]]:
    """Return the size of each pair with a machine-translated side, which is the size of its original pair."""
    last_translation = run.ledger.latest.get("translate")
    if not last_translation or not last_translation.totals.written:
        return {}
    translated_sizes = {}
    for direction in run.settings.translate.directions:
        source_language, target_language = direction.split("-")
        original_pair = pair_name(source_language, target_language)
        if original_pair in pair_sizes:
            translated_sizes[translated_pair(source_language, target_language)] = pair_sizes[original_pair]
    return translated_sizes
