"""`dtgrams status` in Prometheus's text format. No metric names a person or an input file."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from prometheus_client import CollectorRegistry, Gauge, generate_latest

_STATES = ("running", "done", "failed", "killed")


def metrics_text(found: dict[str, Any], lake: str) -> str:
    """Every series has the label `lake`, so that the files of several lakes can lie in one folder."""
    registry = CollectorRegistry()

    def add(name: str, meaning: str, values: float | Mapping[str, float], label: str = "") -> None:
        gauge = Gauge(f"dtgrams_{name}", meaning, ["lake", label] if label else ["lake"], registry=registry)
        if isinstance(values, Mapping):
            for key, value in values.items():
                gauge.labels(lake, key).set(value)
        else:
            gauge.labels(lake).set(values)

    run, success = found["last_run"] or {}, found["last_success"] or {}
    states = {state: run.get("state") == state for state in _STATES}
    add("last_run_state", "1 for the state of the last run.", states, "state")
    add("last_run_start_timestamp_seconds", "When the last run started, or 0.", _seconds(run.get("started")))
    add("last_success_timestamp_seconds", "When a run last ended well, or 0.", _seconds(success.get("ended")))
    if run.get("ended"):
        add(
            "last_run_duration_seconds",
            "How long the last run took.",
            _seconds(run["ended"]) - _seconds(run["started"]),
        )
    for name, meaning, section, key, label in (
        ("stage_written_rows", "Rows that the stage wrote when it last ran.", "stages", "written", "stage"),
        ("stage_stored_rows", "Rows of the stage that the lake holds.", "totals", "written", "stage"),
        ("pair_authors", "Authors in the pair.", "pairs", "authors", "pair"),
        ("pair_documents", "Documents in the pair.", "pairs", "documents", "pair"),
    ):
        add(name, meaning, {part: counts[key] for part, counts in found[section].items()}, label)
    add("broken_inputs", "Input files that were refused.", len(found["broken"]))
    add("pairs_left_out", "Pairs that have no parser.", len(found["left_out"]))
    add("unfinished_commands", "Calls of forget or remove that have begun and not ended.", len(found["unfinished"]))
    return generate_latest(registry).decode()


def _seconds(moment: str | None) -> float:
    return datetime.fromisoformat(moment).timestamp() if moment else 0
