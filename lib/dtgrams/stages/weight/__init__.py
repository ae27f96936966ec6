"""The weight stage: list the documents that each pair is evaluated on, and store their TF-IDF weights.

The lake is the pipeline's set of Delta tables and files. A pair is two domains (languages or subreddits) that are
compared. The stage has three parts, which fill three tables in turn: `samples` with the lists of documents, and then
`idf` and `tfidf`. Weights are stored only for the features (kinds of counted pattern) in the setting `store.features`.
"""

from dataclasses import replace

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.engine.sync import plan_all, sync
from dtgrams.lake.queries.samples import sampling_settings
from dtgrams.stages.weight import idf, samples, tfidf


def weight(run: Run) -> Outcome:
    """Bring the three tables up to date, and return the row counts of `samples`, which the stage reports."""
    outcome = sync(_SAMPLES, run)
    # Even with no feature to store, existing tables must lose their old rows.
    if run.settings.store.features or run.store.exists("idf"):
        sync(_IDF, run)
        sync(_TFIDF, run)
    return outcome


def _refill_after_migration(run: Run) -> None:
    """Fill the stage's tables in a lake that is upgraded from an older format, if the stage had run there."""
    if "weight" in run.ledger.latest:
        weight(run)


STAGE = Stage(
    "weight",
    settings=("weight", "parse.all", "store"),
    reads=("documents", "translations", "parses", "encodings", "gram_counts"),
    writes=("samples", "idf", "tfidf"),
    work=Custom(weight, lambda run: plan_all([_SAMPLES, _IDF, _TFIDF], run)),
    # The stage also runs again if the settings change which documents the evaluation needs.
    stamp=lambda run: sampling_settings(run.settings),
    migrate=_refill_after_migration,
)
# The three parts, each declared as a stage so that `sync` can fill its table.
_SAMPLES: Stage = replace(STAGE, writes=("samples",), work=samples.WORK)
_IDF: Stage = replace(STAGE, writes=("idf",), work=idf.WORK)
_TFIDF: Stage = replace(STAGE, writes=("tfidf",), work=tfidf.WORK)
