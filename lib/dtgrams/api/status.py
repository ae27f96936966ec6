"""What a lake holds, and where rows went: from the ledger and the tallies, without reading a comment."""

from typing import Any

from dtgrams.config import pair_name
from dtgrams.engine.run import Run
from dtgrams.lake.pairs import left_out, translated_pair
from dtgrams.lake.sources import by_path, load_sources
from dtgrams.stages import STAGE_NAMES, ingest, select
from dtgrams.stages.select.totals import find_changes


def status(run: Run) -> dict[str, Any]:
    """The object that `dtgrams status --json` prints."""
    latest = {name: run.ledger.latest[name] for name in STAGE_NAMES if name in run.ledger.latest}
    sources = load_sources(run.store)
    changes = find_changes(run, sources)
    pairs = select.pair_sizes(run, changes)
    if "translate" in latest and latest["translate"].totals.written:
        # A translated pair has the authors of its original, and as many documents.
        directions = [direction.split("-") for direction in run.settings.translate.directions]
        pairs |= {translated_pair(*each): pairs[pair_name(*each)] for each in directions if pair_name(*each) in pairs}
    return {
        "stages": {
            name: each.counts.as_json() | {"status": each.status, "started": each.started.isoformat()}
            for name, each in latest.items()
        },
        "totals": {name: each.totals.as_json() for name, each in latest.items()},
        "pairs": dict(sorted(pairs.items())),
        "left_out": left_out(run.store.folder).pairs,
        "models": latest["parse"].models if "parse" in latest else "",
        "thresholds": select.thresholds(run, changes),
        "sources": {path: ingest.total(parts).as_json() for path, parts in by_path(sources).items()},
        "broken": ingest.broken_files(run.store.folder),
    }
