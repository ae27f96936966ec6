"""Write the text that `dtgrams status` prints about a lake, which is the pipeline's set of tables and files.

The functions take `status`, the dictionary that `dtgrams status --json` prints. A pair is two languages or subreddits
that the pipeline compares.
"""

from datetime import datetime
from typing import Any


def status_text(status: dict[str, Any]) -> str:
    """Return how the last run ended, how many rows each stage has, how large each pair is, and what was left out."""
    lines = _last_run_lines(status)
    # These are `forget`, which erases an author, and `remove`, which takes out an input's rows.
    for command in status["unfinished"]:
        lines.append(f"`dtgrams {command}` has begun but not finished; run it again")

    lines.append("")
    lines += _stage_table(status)
    if status["models"]:
        lines.append(f"parsed with {status['models']}")

    lines.append("")
    for pair, size in status["pairs"].items():
        lines.append(f"{pair}: {size['authors']:,} authors, {size['documents']:,} documents")
    for pair, languages in status["left_out"].items():
        lines.append(f"{pair} is left out: no parser for {' or '.join(languages)}")
    for message in status["broken"].values():
        lines.append(f"not read: {message}")

    if status["thresholds"]:
        lines += ["", "Authors that other settings would give, before repeats and bots are removed:"]
        lines += _threshold_table(status["thresholds"])
    return "\n".join(lines)


def _last_run_lines(status: dict[str, Any]) -> list[str]:
    """Return lines on the last run and, if it did not succeed, on when one last did."""
    last_run = status["last_run"]
    if last_run is None:
        return ["No run is recorded yet."]
    times = f"started {_format_time(last_run['started'])}"
    if last_run["ended"]:
        times += f", ended {_format_time(last_run['ended'])}"
    lines = [f"Last run {last_run['id']} (`dtgrams {last_run['command']}`): {last_run['state']}", f"  {times}"]
    for heading, key in (("error", "error"), ("Spark application", "application_id"), ("log", "log")):
        if last_run[key]:
            lines.append(f"  {heading}: {last_run[key]}")

    last_success = status["last_success"]
    if last_success and last_success != last_run:
        lines.append(f"The last successful run ended {_format_time(last_success['ended'])}.")
    return lines


def _stage_table(status: dict[str, Any]) -> list[str]:
    """Return a table with a line for each stage: its last run, and the rows that all its runs kept and dropped."""
    lines = [f"{'stage':10}{'last run':10}{'started':20}{'wrote':>12}{'holds':>12}  dropped in all"]
    for stage, last_run in status["stages"].items():
        totals = status["totals"][stage]
        started = _format_time(last_run["started"])
        counts = f"{last_run['written']:12,}{totals['written']:12,}"
        dropped = ", ".join(f"{reason} {rows:,}" for reason, rows in totals["dropped"].items())
        lines.append(f"{stage:10}{last_run['status']:10}{started:20}{counts}  {dropped}".rstrip())
    return lines


def _threshold_table(thresholds: list[dict[str, Any]]) -> list[str]:
    """Return a table of how many authors each pair would have under other settings.

    It has a line for each pair, `min_chars` (a document's minimum length) and `join_short` (whether shorter comments
    are joined into documents). It has a column for each value of `min_documents`, the documents that an author needs
    on each side of the pair. In `thresholds`, the cells of one line must be adjacent, by ascending `min_documents`.
    """
    document_minimums = sorted({row["min_documents"] for row in thresholds})
    header = f"{'pair':24}{'min_chars':>10}{'join_short':>12}"
    for minimum in document_minimums:
        header += f"min_documents={minimum}".rjust(19)
    lines = [header]
    for row in thresholds:
        is_first_column = row["min_documents"] == document_minimums[0]
        if is_first_column:
            join_short = str(row["join_short"]).lower()
            lines.append(f"{row['pair']:24}{row['min_chars']:10}{join_short:>12}")
        lines[-1] += f"{row['authors']:19,}"
    return lines


def _format_time(iso_time: str) -> str:
    return f"{datetime.fromisoformat(iso_time):%Y-%m-%d %H:%M} UTC"
