"""The status of a lake: how its last run ended, and what it holds. Nothing here needs Spark.

A lake is the set of tables and files that the pipeline writes.
"""

from datetime import UTC, datetime, timedelta
from typing import Any

from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.journal import log_name, recorded_runs
from dtgrams.lake.files.state import EMPTY_SUMMARY, RunRecord
from dtgrams.stages import STAGE_NAMES


def lake_status(folder: Folder, summary: dict[str, Any]) -> dict[str, Any]:
    """Return the object that `dtgrams status --json` prints.

    `sources` are the inputs that the lake has read, and `broken` the input files that it refused. `pairs` are pairs of
    languages or subreddits in which the same authors write, and `left_out` those skipped for want of a parser.
    `thresholds` estimates each pair's number of authors under other settings.

    Args:
        folder: The lake's folder.
        summary: The figures from `api.summary`, as the lake has stored them or freshly computed. It may be empty.
    """
    state = folder.state()
    summary = EMPTY_SUMMARY | summary
    # `dtgrams remove`, which takes an input out, is recorded too. Its success must not hide a failed pipeline run.
    runs = [run for run in recorded_runs(folder) if run.command != "remove"]
    successful_runs = [run for run in runs if run.state == "done"]
    stage_names = [name for name in STAGE_NAMES if name in summary["stages"]]
    # These commands began and did not finish. `dtgrams forget` erases an author.
    unfinished_commands = []
    if state.erasing:
        unfinished_commands.append("forget")
    if state.removing:
        unfinished_commands.append("remove")
    return {
        "last_run": _run_as_json(folder, runs[-1]) if runs else None,
        "last_success": _run_as_json(folder, successful_runs[-1]) if successful_runs else None,
        "unfinished": unfinished_commands,
        "stages": {name: summary["stages"][name] for name in stage_names},
        "totals": {name: summary["totals"][name] for name in stage_names},
        "pairs": summary["pairs"],
        "models": summary["models"],
        "thresholds": summary["thresholds"],
        "sources": summary["sources"],
        "left_out": state.left_out.get("pairs", {}),
        "broken": {path: entry["message"] for path, entry in state.broken.items()},
    }


def find_fault(status: dict[str, Any], max_age_hours: float | None) -> str | None:
    """Return the reason why `dtgrams status --check` fails for a result of `lake_status`, or None if it passes.

    A run's age is counted from its end, or from its start if it is still running.
    """
    run = status["last_run"]
    if run is None:
        return "the lake has recorded no run"
    if run["state"] == "failed":
        return f"run {run['id']} failed: {run['error']}"
    if run["state"] == "killed":
        return f"run {run['id']} was killed: {run['error']}"
    if "forget" in status["unfinished"]:
        return "`dtgrams forget` has begun but not finished; until it is run again, the lake refuses other runs"
    age = datetime.now(UTC) - datetime.fromisoformat(run["ended"] or run["started"])
    age_hours = age / timedelta(hours=1)
    if max_age_hours is not None and age_hours > max_age_hours:
        event = "ended" if run["ended"] else "is still running, and started"
        return f"run {run['id']} {event} {age_hours:.1f} hours ago, which is more than {max_age_hours:g}"
    return None


def _run_as_json(folder: Folder, run: RunRecord) -> dict[str, Any]:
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
