"""The count stage: encode each parsed document, and count its grams into the `gram_counts` table.

The lake is the pipeline's set of Delta tables and files. A gram is a small pattern that can be counted in a text, such
as a character trigram or a piece of a dependency tree. A feature is one kind of gram. The stage has two parts. The
first fills `encodings` with each document's characters, words or trees as numbers, from which the grams of any feature
are counted quickly. The second stores the counts of the features that the setting `store.features` names.
"""

from dataclasses import replace

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.engine.sync import plan_all, sync
from dtgrams.stages.count import encodings, grams


def count(run: Run) -> Outcome:
    """Bring both tables up to date, and return the row counts of `encodings`, which the stage reports."""
    outcome = sync(_ENCODINGS, run)
    # Even with no feature to store, an existing table must lose its old rows.
    if run.settings.store.features or run.store.exists("gram_counts"):
        sync(_GRAM_COUNTS, run)
    return outcome


def _refill_after_migration(run: Run) -> None:
    """Fill the stage's tables in a lake that is upgraded from an older format, if the stage had run there."""
    if "count" in run.ledger.latest:
        count(run)


STAGE = Stage(
    "count",
    settings=("features", "xgboost.features", "evaluate.methods", "store"),
    reads=("documents", "translations", "parses"),
    writes=("encodings", "gram_counts"),
    work=Custom(count, lambda run: plan_all([_ENCODINGS, _GRAM_COUNTS], run)),
    migrate=_refill_after_migration,
)
# The two parts, each declared as a stage so that `sync` can fill its table.
_ENCODINGS: Stage = replace(STAGE, writes=("encodings",), work=encodings.WORK)
_GRAM_COUNTS: Stage = replace(STAGE, writes=("gram_counts",), work=grams.WORK)
