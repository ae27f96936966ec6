"""What a lake holds, and where rows went."""

from typing import Any

from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.lake.pairs import members
from dtgrams.stages import STAGE_NAMES, census


def status(run: Run) -> dict[str, Any]:
    latest = [run.ledger.latest[name] for name in STAGE_NAMES if name in run.ledger.latest]
    pairs = members(run.lake).groupBy("pair").agg(F.count_distinct("author"), F.count("*")).collect()
    return {
        "stages": {
            each.stage: each.counts.as_json() | {"status": each.status, "started": each.started.isoformat()}
            for each in latest
        },
        "totals": {each.stage: each.totals.as_json() for each in latest},
        "pairs": {pair: {"authors": authors, "documents": documents} for pair, authors, documents in sorted(pairs)},
        "models": next((each.models for each in latest if each.stage == "parse"), ""),
        "thresholds": census.thresholds(run.lake.read("comments"), run.settings),
    }


def status_text(found: dict[str, Any]) -> str:
    lines = [f"{'stage':10}{'last run':10}{'wrote':>12}{'holds':>12}  dropped in all"]
    for stage, last in found["stages"].items():
        totals = found["totals"][stage]
        dropped = ", ".join(f"{reason} {rows:,}" for reason, rows in totals["dropped"].items())
        lines.append(f"{stage:10}{last['status']:10}{last['written']:12,}{totals['written']:12,}  {dropped}".rstrip())
    lines += [f"parsed with {found['models']}"] if found["models"] else []
    lines += [
        "",
        *(
            f"{pair}: {each['authors']:,} authors, {each['documents']:,} documents"
            for pair, each in found["pairs"].items()
        ),
    ]
    if found["thresholds"]:
        minimums = sorted({row["min_documents"] for row in found["thresholds"]})
        lines += ["", "Authors by thresholds, before near repeats and bots are removed:"]
        lines.append(
            f"{'pair':24}{'min_chars':>10}{'join_short':>12}"
            + "".join(f"{f'min_documents={each}':>19}" for each in minimums)
        )
        for row in found["thresholds"]:
            if row["min_documents"] == minimums[0]:
                lines.append(f"{row['pair']:24}{row['min_chars']:10}{str(row['join_short']).lower():>12}")
            lines[-1] += f"{row['authors']:19,}"
    return "\n".join(lines)
