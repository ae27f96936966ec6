"""Measuring the trials. Nothing here depends on a calibration, so the evidence is kept and serves every fit."""

import pickle
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import trials
from benchmarks.corpora import authors_of, group_by_author
from benchmarks.trials import Trial
from dtgrams import AdaptedClassifier, BlendClassifier, Problem
from dtgrams.errors import LanguageError
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.methods.background.selection import background_sample
from dtgrams.methods.calibration.background import BackgroundPeople
from dtgrams.methods.calibration.comparison import Comparison, Evidence, MakeViews
from dtgrams.methods.calibration.model import across_calibration_name
from dtgrams.methods.calibration.references import make_references
from dtgrams.methods.calibration.views import NgramViews, StyleViews
from dtgrams.methods.verification.evidence import Measurement, Measurer
from dtgrams.methods.verification.graphs import GraphViews
from dtgrams.methods.verification.references import ReferencePool
from dtgrams.methods.verification.verifier import measure_background_pairs

# Pairs from the background take long to measure, so that is done only in the scenarios that are reported.
_SCENARIOS_WITH_PAIRS = ("like", "unlike", "mixed", "mixed with like", "whole books")
# The options `encoder` and `with_subject` that each calibration across languages is for.
ACROSS_OPTIONS = {
    across_calibration_name(*options): options for options in ((False, False), (True, False), (True, True))
}


class Pairs(NamedTuple):
    """The pairs from a background on which `verify` adjusts its calibration."""

    evidence: Evidence
    same: np.ndarray
    folds: np.ndarray


class Measured(NamedTuple):
    """A trial's evidence. A verification has a row for each pair of a candidate and a text, and one column.

    Attributes:
        corpus: The corpus's name.
        scenario: The trial's scenario.
        forms: The form of each row's text.
        is_author: Whether each row's text is by each column's candidate.
        evidence: The evidence, in the same shape.
        scores: For attribution, the default classifier's scores.
        known_evidence: For attribution with a background, what shows whether it is unlike the known texts.
        without_background: The evidence that is used if it is.
        pairs: For verification, the pairs from the background.
    """

    corpus: str
    scenario: str
    forms: np.ndarray
    is_author: np.ndarray
    evidence: Evidence
    scores: np.ndarray | None = None
    known_evidence: Evidence | None = None
    without_background: Evidence | None = None
    pairs: Pairs | None = None


class _Job(NamedTuple):
    calibration_name: str
    corpus: str
    make_trials: Callable[[Namespace, str], Iterator[Trial]]


def measure_all(arguments: Namespace) -> dict[str, list[Measured]]:
    """Return the measured trials for each calibration. Those that are in the folder `--evidence` are only read."""
    data = arguments.data
    jobs = [
        _Job("within", corpus, make_trials)
        for make_trials in (trials.within_language_trials, trials.further_trials)
        for corpus in trials.corpora_in(data, "authors")
    ]
    jobs += [_Job("within", corpus, trials.cross_topic_trials) for corpus in trials.CROSS_TOPIC_CORPORA]
    jobs += [_Job("within", corpus, trials.book_trials) for corpus in trials.BOOK_CORPORA]
    outside = ["benchmarks/c10", *trials.corpora_in(data, "parliaments", "bilinguals")]
    # The Belgian Chamber's speakers are in `authors` too.
    jobs += [_Job("within", corpus, trials.outside_trials) for corpus in outside if "belgium" not in corpus]
    bilingual = trials.corpora_in(data, "parliaments", "bilinguals", "books")
    for make_trials in (trials.across_language_trials, trials.across_subject_trials):
        jobs += [_Job(name, corpus, make_trials) for name in ACROSS_OPTIONS for corpus in bilingual]
    for method in ("impostors", "lambdag", "isg"):
        jobs += [_Job(method, corpus, trials.parsed_trials) for corpus in trials.PARSED_CORPORA]

    Path(arguments.evidence).mkdir(parents=True, exist_ok=True)
    measured: dict[str, list[Measured]] = {job.calibration_name: [] for job in jobs}
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for job, path in zip(jobs, pool.map(partial(_run_job, arguments), jobs), strict=True):
            measured[job.calibration_name] += pickle.loads(path.read_bytes())
    return measured


def _run_job(arguments: Namespace, job: _Job) -> Path:
    name = f"{job.calibration_name}-{job.corpus.replace('/', '-')}-{job.make_trials.__name__}"
    path = Path(arguments.evidence, f"{name}.pickle")
    if not path.exists():
        results = []
        with threadpool_limits(1):
            for trial in job.make_trials(arguments, job.corpus):
                measure = _measure_verification if trial.is_verification else _measure_attribution
                results += measure(job, trial)
        trials.load.cache_clear()
        trials.load_encoded.cache_clear()
        path.write_bytes(pickle.dumps(results))
    return path


def _measure_attribution(job: _Job, trial: Trial) -> list[Measured]:
    candidates = group_by_author(trial.known)
    background = trial.background
    make_views: MakeViews = NgramViews
    if job.calibration_name in ACROSS_OPTIONS:
        encoder, with_subject = ACROSS_OPTIONS[job.calibration_name]
        background = background_sample(background, {str(text.language) for text in (trial.known[0], trial.unknown[0])})
        classifier = AdaptedClassifier(background, encoder=encoder, with_subject=with_subject)
        classifier.fit(trial.known, authors_of(trial.known))
        make_views = partial(StyleViews, classifier.standard_space(trial.unknown[0]))
    else:
        classifier = BlendClassifier().fit(trial.known, authors_of(trial.known))

    def compare(people: Sequence) -> Comparison:
        return Comparison(make_references(list(candidates.values()), people), make_views)

    comparison = compare(BackgroundPeople(background).nearest(trial.known))
    measured = Measured(
        job.corpus,
        trial.scenario,
        forms=np.array([text.group for text in trial.unknown]),
        is_author=np.array(authors_of(trial.unknown))[:, None] == np.array(list(candidates)),
        evidence=comparison.evidence(trial.unknown),
        scores=classifier.scores(trial.unknown),
    )
    if background:
        without = compare([]).evidence(trial.unknown)
        measured = measured._replace(known_evidence=comparison.known_evidence(), without_background=without)
    return [measured]


def _measure_verification(job: _Job, trial: Trial) -> list[Measured]:
    method = "combined" if job.calibration_name in ("within", *ACROSS_OPTIONS) else job.calibration_name
    make_views = partial(GraphViews, DEFAULT_FEATURE_SET, None) if method == "isg" else NgramViews
    pool = ReferencePool(trial.background, [], [])
    measurer = Measurer(method, pool, trial.background, None, make_views, *ACROSS_OPTIONS.get(job.calibration_name, ()))
    problems = [
        Problem("", tuple(known), text) for known in group_by_author(trial.known).values() for text in trial.unknown
    ]
    try:
        evidence = _stack(measurer.measure(problems))
    except LanguageError:
        # `verify` refuses a background with so few texts.
        return []
    pairs = None
    if method == "combined" and trial.scenario in _SCENARIOS_WITH_PAIRS:
        languages = (str(trial.known[0].language), str(trial.unknown[0].language))
        if measured_pairs := measure_background_pairs(measurer, *languages):
            measurements, same, folds = zip(*measured_pairs, strict=True)
            pairs = Pairs(_stack(measurements), np.array(same), np.array(folds))
    forms = np.array([problem.unknown.group for problem in problems])
    is_author = np.array([[problem.unknown.author == problem.known[0].author] for problem in problems])
    return [Measured(job.corpus, trial.scenario, forms, is_author, evidence, pairs=pairs)]


def _stack(measurements: Sequence[Measurement]) -> Evidence:
    return {key: np.array([[measured.evidence[key]] for measured in measurements]) for key in measurements[0].evidence}
