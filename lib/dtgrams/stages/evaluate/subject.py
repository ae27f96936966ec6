"""Score each trial's test documents by their subject alone, for the check in `dtgrams.evaluation.subject`.

All fits of a trial share these scores, and most fits never see the texts, so the driver computes them. It reads only
the drawn documents of one pair at a time, whose number depends on the settings and not on the corpus's size.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from pyspark.sql import functions as F

from dtgrams.document import Document
from dtgrams.engine.run import Run
from dtgrams.evaluation.fits import Fit
from dtgrams.evaluation.subject import subject_scores
from dtgrams.evaluation.trials import Entry, Trial
from dtgrams.lake.arrow import collect_rows
from dtgrams.lake.queries.pairs import studied_documents


def with_subject_scores(run: Run, fits: Sequence[Fit]) -> list[Fit]:
    """Return the fits, each with the subject baseline's scores for its trial."""
    scores_by_trial = run.once(_scores_so_far)
    missing: dict[str, dict[tuple[str, int, str], Trial]] = defaultdict(dict)
    for fit in fits:
        if _trial_key(fit) not in scores_by_trial:
            missing[fit.pair][_trial_key(fit)] = fit.trial
    for trials in missing.values():
        documents = _read_documents(run, {entry for trial in trials.values() for entry in trial.train + trial.test})
        for key, trial in trials.items():
            known = [documents[entry.id] for entry in trial.train]
            scores_by_trial[key] = subject_scores(known, [documents[entry.id] for entry in trial.test])
    return [replace(fit, subject_scores=scores_by_trial[_trial_key(fit)]) for fit in fits]


def _scores_so_far(run: Run) -> dict[tuple[str, int, str], np.ndarray]:
    """Return an empty dict. Through `run.once`, it keeps the scores from one batch of fits to the next."""
    return {}


def _trial_key(fit: Fit) -> tuple[str, int, str]:
    return fit.pair, fit.trial.draw, fit.trial.train_domain


def _read_documents(run: Run, entries: Iterable[Entry]) -> dict[str, Document]:
    store = run.store
    wanted = store.frame([{"id": entry.id, "author": entry.author} for entry in entries], "id string, author string")
    documents = studied_documents(store).where(store.near_authors(wanted))
    rows = documents.join(F.broadcast(wanted.select("id")), "id", "left_semi").select("id", "author", "text")
    return {row["id"]: Document(row["text"], author=row["author"]) for row in collect_rows(rows)}
