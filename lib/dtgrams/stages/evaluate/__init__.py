"""The paper's trials on drawn authors, and then the curves over all authors of each pair."""

from dataclasses import replace

from dtgrams.engine.progress import log
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.engine.sync import plan_all, sync
from dtgrams.methods.catalog import METHODS
from dtgrams.stages.evaluate import curves, trials

_LARGE_GRID = 1_000


def evaluate(run: Run) -> Outcome:
    """The ledger counts the fits."""
    fits = sync(_TRIALS, run)
    if run.settings.evaluate.candidates or run.store.exists("curves"):
        sync(_CURVES, run)
    return fits


def _check(run: Run) -> None:
    configured = run.settings.configurations()
    for method, _, _ in configured:
        method.check_installed()
    if (fits := 2 * run.settings.evaluate.draws * len(configured)) >= _LARGE_GRID or run.dry_run:
        log.info(f"the grid has {fits:,} fits for each pair")


STAGE = Stage(
    "evaluate",
    settings=("features", "seed", "weight", "evaluate", *(each.settings for each in METHODS if each.settings)),
    reads=("documents", "translations", "parses", "encodings", "samples"),
    writes=("predictions", "scores", "curves"),
    work=Custom(evaluate, lambda run: plan_all([_TRIALS, _CURVES], run)),
    check=_check,
)
_TRIALS: Stage = replace(STAGE, writes=("predictions", "scores"), work=trials.WORK)
_CURVES: Stage = replace(STAGE, writes=("curves",), work=curves.WORK)
