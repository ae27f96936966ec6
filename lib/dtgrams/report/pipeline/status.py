"""`dtgrams status` as text."""

from datetime import datetime
from typing import Any


def status_text(found: dict[str, Any]) -> str:
    lines = _last_run(found)
    lines += [f"`dtgrams {command}` has begun and not ended; run it again" for command in found["unfinished"]]
    lines += ["", f"{'stage':10}{'last run':10}{'started':20}{'wrote':>12}{'holds':>12}  dropped in all"]
    for stage, last in found["stages"].items():
        totals = found["totals"][stage]
        dropped = ", ".join(f"{reason} {rows:,}" for reason, rows in totals["dropped"].items())
        counts = f"{last['written']:12,}{totals['written']:12,}"
        lines.append(f"{stage:10}{last['status']:10}{_date(last['started']):20}{counts}  {dropped}".rstrip())
    lines += [f"parsed with {found['models']}"] if found["models"] else []
    lines += [
        "",
        *(
            f"{pair}: {each['authors']:,} authors, {each['documents']:,} documents"
            for pair, each in found["pairs"].items()
        ),
    ]
    lines += [f"{pair} is left out: no parser for {' or '.join(own)}" for pair, own in found["left_out"].items()]
    lines += [f"not read: {message}" for message in found["broken"].values()]
    if found["thresholds"]:
        minimums = sorted({row["min_documents"] for row in found["thresholds"]})
        lines += ["", "Authors by thresholds, before repeats and bots are removed:"]
        lines.append(
            f"{'pair':24}{'min_chars':>10}{'join_short':>12}"
            + "".join(f"{f'min_documents={each}':>19}" for each in minimums)
        )
        for row in found["thresholds"]:
            if row["min_documents"] == minimums[0]:
                lines.append(f"{row['pair']:24}{row['min_chars']:10}{str(row['join_short']).lower():>12}")
            lines[-1] += f"{row['authors']:19,}"
    return "\n".join(lines)


def _last_run(found: dict[str, Any]) -> list[str]:
    run, success = found["last_run"], found["last_success"]
    if run is None:
        return ["No run is recorded yet."]
    ended = f", ended {_date(run['ended'])}" if run["ended"] else ""
    lines = [
        f"Last run {run['id']} (`dtgrams {run['command']}`): {run['state']}",
        f"  started {_date(run['started'])}{ended}",
    ]
    for label, key in (("error", "error"), ("Spark application", "application_id"), ("log", "log")):
        if run[key]:
            lines.append(f"  {label}: {run[key]}")
    if success and success != run:
        lines.append(f"The last run that went well ended {_date(success['ended'])}.")
    return lines


def _date(moment: str) -> str:
    return f"{datetime.fromisoformat(moment):%Y-%m-%d %H:%M} UTC"
