"""Write the report's files into the lake, the pipeline's set of Delta tables and files.

An earlier report that was made with other settings is first copied to the lake's archive, the folder `reports`.
"""

import io
from datetime import UTC, datetime

from dtgrams.config import Settings
from dtgrams.engine.ledger import StageCounts
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Outcome
from dtgrams.hashing import digest
from dtgrams.lake.arrow import RowDict, collect_rows
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.migrations.stage_report import report_origin
from dtgrams.progress import log
from dtgrams.report.pipeline.findings import Findings
from dtgrams.report.pipeline.page import lake_report
from dtgrams.report.pipeline.summary import terminal_table, write_scores
from dtgrams.stages.report import PAGE, SCORES, SUMMARY
from dtgrams.stages.report.findings import gather_findings


def write_report(run: Run) -> Outcome:
    """Write the report, or remove it if the lake has no scores. Return the number of rows of `scores`."""
    store = run.store
    scores = collect_rows(store.read("scores"))
    if not scores:
        # No pair of languages or subreddits has enough authors any longer, so there is nothing to report on.
        _archive_earlier_report(store.folder, new_settings_hash=None)
        store.folder.remove("report")
        return Outcome(StageCounts(), StageCounts())

    settings_hash = digest(run.recorded_settings())
    made = f"{datetime.now(UTC):%Y%m%d-%H%M%S}"
    # All files are made before any is written, so that an error leaves the earlier report as it was.
    findings = gather_findings(run, scores)
    scores_csv = _scores_csv(scores)
    summary = _summary_text(findings, run.settings)
    files = lake_report(findings)

    _archive_earlier_report(store.folder, settings_hash)
    store.update_state(report={"settings": settings_hash, "made": made})
    store.folder.write(SCORES, scores_csv.encode())
    store.folder.write(SUMMARY, summary.encode())
    for name in store.folder.entries("report"):
        # An earlier run's figure or curves would pass for this run's.
        if name not in files and (name.endswith(".svg") or name == "curves.csv"):
            store.folder.remove(f"report/{name}")
    for name, content in files.items():
        store.folder.write(f"report/{name}", content.encode())
    return Outcome(StageCounts(len(scores)), StageCounts(len(scores)))


def _scores_csv(scores: list[RowDict]) -> str:
    buffer = io.StringIO(newline="")
    write_scores(buffer, scores)
    return buffer.getvalue()


def _summary_text(findings: Findings, settings: Settings) -> str:
    """Return the short table of results, with its notes, that a run prints when it ends."""
    provenance = f"Parsed with {findings.models}."
    if settings.report.synthetic:
        provenance = f"Synthetic texts with planted styles. {provenance}"
    # `recipe` names the kind of pattern whose result is shown as the method of Murauer and Specht (2021).
    lines = [terminal_table(findings.results, settings.evaluate.recipe), provenance]
    lines += [f"{note}." for note in findings.left_out]
    return "\n".join(lines) + "\n"


def _archive_earlier_report(folder: Folder, new_settings_hash: str | None) -> None:
    """Copy the present report to `reports/`, if it is complete and was made with other settings.

    The archive lies outside `report/`, since that is the folder that people pass on.
    """
    origin = report_origin(folder.state())
    if origin["settings"] == new_settings_hash:
        return
    if not all(folder.exists(name) for name in (PAGE, SCORES, SUMMARY)):
        return
    archive = f"reports/{origin['made']}"
    for name in folder.entries("report"):
        if name.endswith((".html", ".csv", ".svg", ".txt")):
            folder.write(f"{archive}/{name}", folder.read(f"report/{name}"))
    log.info(f"report: the earlier report is kept in {folder.url}/{archive}")
