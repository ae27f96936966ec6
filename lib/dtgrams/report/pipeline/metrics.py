"""Write the output of `dtgrams status --metrics`, in Prometheus's text format.

The metrics describe a lake, which is the pipeline's set of tables and files. A pair is two languages or subreddits
that it compares. No metric names a person or an input file.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from prometheus_client import CollectorRegistry, Gauge, generate_latest

_RUN_STATES = ("running", "done", "failed", "killed")


class _LakeGauges:
    """Collects Prometheus gauges whose names start with `dtgrams_`.

    Every series has the label `lake`, so that the metrics files of several lakes can be kept in one folder.
    """

    def __init__(self, lake: str) -> None:
        self._lake = lake
        self._registry = CollectorRegistry()

    def add(self, name: str, description: str, value: float) -> None:
        """Add a gauge with one series."""
        gauge = Gauge(f"dtgrams_{name}", description, ["lake"], registry=self._registry)
        gauge.labels(self._lake).set(value)

    def add_labelled(self, name: str, description: str, label: str, values: Mapping[str, float]) -> None:
        """Add a gauge with a series for each key of `values`. The key is the value of the series' `label`."""
        gauge = Gauge(f"dtgrams_{name}", description, ["lake", label], registry=self._registry)
        for label_value, value in values.items():
            gauge.labels(self._lake, label_value).set(value)

    def as_text(self) -> str:
        return generate_latest(self._registry).decode()


def metrics_text(status: dict[str, Any], lake: str) -> str:
    """Return a lake's metrics. `status` is what `dtgrams status --json` prints, and `lake` is the lake's location."""
    gauges = _LakeGauges(lake)
    _add_run_metrics(gauges, status)
    _add_size_metrics(gauges, status)
    gauges.add("broken_inputs", "Input files that were refused.", len(status["broken"]))
    gauges.add("pairs_left_out", "Pairs that were left out because a language has no parser.", len(status["left_out"]))
    # `dtgrams forget` erases an author from the lake, and `dtgrams remove` takes out an input's rows.
    gauges.add("unfinished_commands", "Calls of forget or remove that have not finished.", len(status["unfinished"]))
    return gauges.as_text()


def _add_run_metrics(gauges: _LakeGauges, status: dict[str, Any]) -> None:
    """Add the state and the times of the last run, and the time of the last successful one."""
    last_run = status["last_run"] or {}
    last_success = status["last_success"] or {}
    is_in_state = {state: last_run.get("state") == state for state in _RUN_STATES}
    gauges.add_labelled("last_run_state", "1 for the state of the last run, and 0 for others.", "state", is_in_state)

    started = _unix_time(last_run.get("started"))
    succeeded = _unix_time(last_success.get("ended"))
    gauges.add("last_run_start_timestamp_seconds", "When the last run started, or 0.", started)
    gauges.add("last_success_timestamp_seconds", "When the last successful run ended, or 0.", succeeded)
    if last_run.get("ended"):
        gauges.add("last_run_duration_seconds", "How long the last run took.", _unix_time(last_run["ended"]) - started)


def _add_size_metrics(gauges: _LakeGauges, status: dict[str, Any]) -> None:
    """Add the numbers of rows for each stage of the pipeline, and of authors and documents for each pair."""
    # `stages` describes each stage's last run, and `totals` all its runs together.
    written = {stage: counts["written"] for stage, counts in status["stages"].items()}
    stored = {stage: counts["written"] for stage, counts in status["totals"].items()}
    authors = {pair: counts["authors"] for pair, counts in status["pairs"].items()}
    documents = {pair: counts["documents"] for pair, counts in status["pairs"].items()}
    gauges.add_labelled("stage_written_rows", "Rows that the stage wrote when it last ran.", "stage", written)
    gauges.add_labelled("stage_stored_rows", "Rows of the stage that the lake holds.", "stage", stored)
    gauges.add_labelled("pair_authors", "Authors in the pair.", "pair", authors)
    gauges.add_labelled("pair_documents", "Documents in the pair.", "pair", documents)


def _unix_time(iso_time: str | None) -> float:
    """Return a time in seconds since 1970, or 0 if there is no time."""
    return datetime.fromisoformat(iso_time).timestamp() if iso_time else 0
