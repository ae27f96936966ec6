"""`documents` to each pair's `samples`, and their `gram_counts` to `idf` and `tfidf`."""

from dataclasses import replace

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.engine.sync import plan_all, sync
from dtgrams.lake.queries.samples import limits
from dtgrams.stages.weight import idf, samples, tfidf


def weight(run: Run) -> Outcome:
    """The ledger counts the samples."""
    sampled = sync(_SAMPLES, run)
    if run.settings.store.features or run.store.exists("idf"):
        sync(_IDF, run)
        sync(_TFIDF, run)
    return sampled


def _migrate(run: Run) -> None:
    if "weight" in run.ledger.latest:
        weight(run)


STAGE = Stage(
    "weight",
    settings=("weight", "parse.all", "store"),
    reads=("documents", "translations", "parses", "encodings", "gram_counts"),
    writes=("samples", "idf", "tfidf"),
    work=Custom(weight, lambda run: plan_all([_SAMPLES, _IDF, _TFIDF], run)),
    stamp=lambda run: limits(run.settings),
    migrate=_migrate,
)
_SAMPLES: Stage = replace(STAGE, writes=("samples",), work=samples.WORK)
_IDF: Stage = replace(STAGE, writes=("idf",), work=idf.WORK)
_TFIDF: Stage = replace(STAGE, writes=("tfidf",), work=tfidf.WORK)
