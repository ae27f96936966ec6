"""`parses` to `encodings`, and those to `gram_counts` for the features in `store.features`."""

from dataclasses import replace

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.engine.sync import plan_all, sync
from dtgrams.stages.count import encodings, grams


def count(run: Run) -> Outcome:
    """The ledger counts the encodings."""
    encoded = sync(_ENCODINGS, run)
    if run.settings.store.features or run.store.exists("gram_counts"):
        sync(_GRAM_COUNTS, run)
    return encoded


def _migrate(run: Run) -> None:
    if "count" in run.ledger.latest:
        count(run)


STAGE = Stage(
    "count",
    settings=("features", "xgboost.features", "evaluate.methods", "store"),
    reads=("documents", "translations", "parses"),
    writes=("encodings", "gram_counts"),
    work=Custom(count, lambda run: plan_all([_ENCODINGS, _GRAM_COUNTS], run)),
    migrate=_migrate,
)
_ENCODINGS: Stage = replace(STAGE, writes=("encodings",), work=encodings.WORK)
_GRAM_COUNTS: Stage = replace(STAGE, writes=("gram_counts",), work=grams.WORK)
