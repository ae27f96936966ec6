"""The evaluate stage: measure how well authors are recognised when training in one domain and testing in the other.

A domain is a language or a subreddit, and a pair is two domains that are compared. The stage has two parts. The first
follows Murauer and Specht (2021). A draw is a few authors chosen at random, and gives two trials, one for each domain
to train on. A fit trains and tests one configuration of a method on one trial, and the grid is all of the
configurations. The second part attributes all authors of each pair, for curves of accuracy against the number of
candidates and the amount of known text.
"""

from dataclasses import replace

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Custom, Outcome, Stage
from dtgrams.engine.sync import plan_all, sync
from dtgrams.methods.catalog import METHODS
from dtgrams.progress import log
from dtgrams.report.citations import SUBJECT_WARNING

# If each pair has at least this many fits, the user is told the number before any stage starts.
_MIN_FITS_TO_ANNOUNCE = 1_000
# Each of a pair's two domains is trained on in turn.
_TRIALS_PER_DRAW = 2
# The sections of the settings that belong to single methods, such as `svm`.
_METHOD_SETTINGS = tuple(method.settings for method in METHODS if method.settings)


def evaluate(run: Run) -> Outcome:
    """Bring the trials and the curves up to date, and return the numbers of fits, which are what the stage reports."""
    trials, curves = _parts()
    outcome = sync(trials, run)
    # Even with the curves switched off, an existing table must lose its old rows.
    if run.settings.evaluate.candidates or run.store.exists("curves"):
        sync(curves, run)
    return outcome


def _parts() -> tuple[Stage, Stage]:
    """Return the trials and the curves, each declared as a stage so that `sync` can fill its tables."""
    # These import scikit-learn, which a run with nothing new to do need not wait for.
    from dtgrams.stages.evaluate import curves, trials

    trials_part = replace(STAGE, writes=("predictions", "scores"), work=trials.WORK)
    return trials_part, replace(STAGE, writes=("curves",), work=curves.WORK)


def _check_grid(run: Run) -> None:
    """Raise if a configured method's library is not installed, and say how many fits a large grid has."""
    configurations = run.settings.configurations()
    for method, _, _ in configurations:
        method.check_installed()
    if run.settings.with_subject:
        log.warning(f"for adapted+encoder+subject, {SUBJECT_WARNING}")
    fits_per_pair = _TRIALS_PER_DRAW * run.settings.evaluate.draws * len(configurations)
    if fits_per_pair >= _MIN_FITS_TO_ANNOUNCE or run.dry_run:
        log.info(f"the grid has {fits_per_pair:,} fits for each pair")


STAGE = Stage(
    "evaluate",
    settings=("features", "seed", "weight", "evaluate", "encoder", "with_subject", *_METHOD_SETTINGS),
    reads=("documents", "translations", "parses", "encodings", "samples", "states"),
    writes=("predictions", "scores", "curves"),
    work=Custom(evaluate, lambda run: plan_all(_parts(), run)),
    check=_check_grid,
)
