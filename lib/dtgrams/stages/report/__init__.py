"""The report stage: write the evaluation's results to the lake's `report` folder, as a page, figures and CSV files.

The lake is the pipeline's set of Delta tables and files.
"""

import hashlib

from dtgrams.config import Settings
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.lake.tables import REPORTED_TABLES

PAGE = "report/index.html"
SCORES = "report/scores.csv"
SUMMARY = "report/summary.txt"


def report(run: Run) -> Outcome:
    # This imports Matplotlib and scikit-learn, which a run with nothing new to do need not wait for.
    from dtgrams.stages.report.writing import write_report

    return write_report(run)


def _hash_report_files(run: Run) -> dict[str, str]:
    """Return a hash of each of the report's files, so that the stage runs again if a file is lost or damaged."""
    folder = run.store.folder
    return {name: hashlib.sha256(folder.read(name)).hexdigest() for name in folder.files_below("report")}


STAGE = Stage(
    "report",
    # The report lists every setting, and so depends on them all.
    settings=tuple(Settings().recordable_values()),
    reads=REPORTED_TABLES,
    writes=(),
    work=Custom(report, lambda run: "write the report"),
    stamp=_hash_report_files,
)
