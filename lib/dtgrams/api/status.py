"""What happened to a lake, and whether all is well. Nothing here needs Spark."""

from datetime import UTC, datetime, timedelta
from typing import Any

from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.journal import log_name, recorded_runs
from dtgrams.lake.files.state import EMPTY_SUMMARY, RunRecord
from dtgrams.stages import STAGE_NAMES


def status(folder: Folder, summary: dict[str, Any]) -> dict[str, Any]:
    """The object that `dtgrams status --json` prints. `summary` is the lake's stored one, or a fresh one."""
    state, summary = folder.state(), EMPTY_SUMMARY | summary
    # Only pipeline runs count, so that a successful `remove` does not hide a failed run.
    runs = [run for run in recorded_runs(folder) if run.command != "remove"]
    successes = [run for run in runs if run.state == "done"]
    stages = [name for name in STAGE_NAMES if name in summary["stages"]]
    return {
        "last_run": _as_json(folder, runs[-1]) if runs else None,
        "last_success": _as_json(folder, successes[-1]) if successes else None,
        "unfinished": [name for name, note in (("forget", state.erasing), ("remove", state.removing)) if note],
        "stages": {name: summary["stages"][name] for name in stages},
        "totals": {name: summary["totals"][name] for name in stages},
        **{name: summary[name] for name in ("pairs", "models", "thresholds", "sources")},
        "left_out": state.left_out.get("pairs", {}),
        "broken": {path: entry["message"] for path, entry in state.broken.items()},
    }


def problem(found: dict[str, Any], max_age_hours: float | None) -> str | None:
    """Why `status --check` fails for this status, or None. A run that goes on is as old as its start."""
    run = found["last_run"]
    if run is None:
        return "the lake has recorded no run"
    if run["state"] in ("failed", "killed"):
        return f"run {run['id']} {'failed' if run['state'] == 'failed' else 'was killed'}: {run['error']}"
    if "forget" in found["unfinished"]:
        return "`dtgrams forget` has begun and not ended; until it is run again, the lake refuses other runs"
    age = (datetime.now(UTC) - datetime.fromisoformat(run["ended"] or run["started"])) / timedelta(hours=1)
    if max_age_hours is not None and age > max_age_hours:
        event = "ended" if run["ended"] else "is still running, and started"
        return f"run {run['id']} {event} {age:.1f} hours ago, which is more than {max_age_hours:g}"
    return None


def _as_json(folder: Folder, run: RunRecord) -> dict[str, Any]:
    return {
        "id": run.id,
        "command": run.command,
        "state": run.state,
        "started": run.started.isoformat(),
        "ended": run.ended.isoformat() if run.ended else None,
        "error": run.error,
        "application_id": run.application_id,
        "log": f"{folder.url}/{log_name(run)}" if folder.exists(log_name(run)) else None,
    }
