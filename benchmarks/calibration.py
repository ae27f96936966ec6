"""Fit the calibration of `attribute` and `verify`, or measure it on kinds of text that it was not fitted on.

fit    fit it to all trials, and write lib/dtgrams/methods/calibration/calibrations.json
table  print how often it names strangers and authors, its Cllr, and its results on published problems

Both first parse the texts and measure the trials, which takes one to two hours on two cores. The folder `--evidence`
keeps the measurements; delete it after a change to the trials or to what is measured.
"""

import argparse
import json
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import dtgrams
from benchmarks.common import add_data_options, print_table
from benchmarks.evidence import ACROSS_OPTIONS, Measured, measure_all
from benchmarks.fitting import fit_calibrations
from benchmarks.trials import OTHER_CORPORA, SHARED_SUBJECT, SUBJECT_JUDGES, kind_of
from dtgrams.api.verify import UNDECIDED_RATIO
from dtgrams.methods.calibration import model
from dtgrams.methods.calibration.calibrated import is_unlike_background, weigh_evidence
from dtgrams.methods.calibration.decision import DecisionRule
from dtgrams.methods.calibration.model import Calibration
from dtgrams.methods.calibration.validation import Adjustment, validate

# Takes a kind of text, and returns the calibrations that were fitted without it.
FitWithout = Callable[[str], dict[str, Calibration]]
_PAN_KINDS = {
    "pan13": "technical",
    "pan14-essays": "essays",
    "pan14-novels": "novels",
    "pan14-spanish-articles": "news",
}
_DIGITS = 4
_NAMING_HEADER = (
    "corpora",
    "strangers' texts",
    "strangers named, %",
    "on the worst corpus",
    "named rightly, %",
    "named wrongly, %",
)


def write_calibrations(measured: dict[str, list[Measured]]) -> None:
    fields = {name: calibration._asdict() for name, calibration in fit_calibrations(measured).items()}
    rounded = json.loads(
        json.dumps(fields, default=float), parse_float=lambda text: float(f"{float(text):.{_DIGITS}g}")
    )
    Path(model.__file__).with_name(model.CALIBRATIONS_FILE).write_text(json.dumps(rounded, indent=1) + "\n")


def answer_trials(measured: dict[str, list[Measured]], fit_without: FitWithout) -> pd.DataFrame:
    """Return a row for each question, which is answered by a calibration that was fitted without its kind of text."""
    frames = []
    for name, trials in measured.items():
        for trial in trials:
            calibration = fit_without(kind_of(trial.corpus))[name]
            answer = _verify if trial.scores is None else _attribute
            labels = {"calibration": name, "corpus": trial.corpus, "scenario": trial.scenario, "form": trial.forms}
            truth = {"candidates": trial.is_author.shape[1], "by_candidate": trial.is_author.any(axis=1)}
            frames.append(pd.DataFrame({**labels, **truth, **answer(calibration, trial)}))
    return pd.concat(frames, ignore_index=True)


def _attribute(calibration: Calibration, trial: Measured) -> dict[str, np.ndarray]:
    evidence = trial.evidence
    if trial.known_evidence and is_unlike_background(calibration, trial.known_evidence):
        evidence = trial.without_background
    log_ratios, reasons = weigh_evidence(calibration, evidence, trial.scores)
    rule = DecisionRule()
    probabilities = rule.probabilities(log_ratios).max(axis=1)
    return {
        "named": np.array([rule.names(p, bool(reason)) for p, reason in zip(probabilities, reasons, strict=True)]),
        "is_right": trial.is_author[np.arange(len(reasons)), trial.scores.argmax(axis=1)],
        "abstains": reasons != "",
        "probability": probabilities,
    }


def _verify(calibration: Calibration, trial: Measured) -> dict[str, np.ndarray]:
    def built_in(evidence: model.Evidence) -> tuple[np.ndarray, np.ndarray]:
        return calibration.log_ratios(evidence)[:, 0], calibration.abstentions(evidence)[:, 0] != ""

    adjustment = Adjustment()
    if trial.pairs:
        evidence, same, folds = trial.pairs
        adjustment = validate(*built_in(evidence), same, folds, from_background=True).adjustment
    log_ratios, abstains = built_in(trial.evidence)
    lower, upper = calibration.bounds_for(trial.evidence)
    log_ratios = np.clip(adjustment.apply(log_ratios, abstains), np.log(lower), np.log(upper[:, 0]))
    return {
        "named": log_ratios >= np.log(UNDECIDED_RATIO),
        "is_right": trial.is_author[:, 0],
        "abstains": abstains,
        "cost": np.logaddexp(0, np.where(trial.is_author[:, 0], -log_ratios, log_ratios)) / np.log(2),
    }


def print_attribution(answers: pd.DataFrame) -> None:
    """Print the rates of naming. Each is a mean over the corpora, so that large ones do not outweigh the others."""
    answers = answers[answers.candidates > 1]
    is_many_authors = answers.corpus.str.startswith("authors/")
    within = answers[is_many_authors & (answers.form == "text")]
    books = answers[answers.scenario.str.startswith("whole books") & (answers.form != "excerpt")]
    by_count = {
        "one language": within[within.scenario == "alone"],
        "with 15 background authors": within[within.scenario == "15 background authors"],
        "other corpora": answers[(answers.scenario == OTHER_CORPORA) & (answers.form == "text")],
        "whole books, one known": books[books.scenario == "whole books"],
        "whole books, two known": books[books.scenario != "whole books"],
    }
    rows = []
    for label, selected in by_count.items():
        rows += [[label, count, *_naming_rates(group)] for count, group in selected.groupby("candidates")]
    alone = answers[answers.scenario == "alone"]
    others = {
        "another subreddit or fandom": alone[(alone.calibration == "within") & ~is_many_authors[alone.index]],
        "excerpts of 250 to 1,000 characters": alone[is_many_authors[alone.index] & (alone.form == "excerpt")],
        "up to four texts together": alone[is_many_authors[alone.index] & (alone.form == "joined")],
        "one or two known texts": within[within.scenario == "little known"],
        "one known work": within[within.scenario == "one known work"],
        "one candidate with more known text": within[within.scenario == "unequal known"],
        "strangers on a candidate's subject": within[within.scenario == SHARED_SUBJECT],
        "candidates of two kinds": within[within.scenario == "two kinds"],
        "the same with one known work": within[within.scenario == "two kinds, one known work"],
    }
    rows += [[label, "any", *_naming_rates(selected)] for label, selected in others.items()]
    print_table(["trials", "candidates", *_NAMING_HEADER], rows)


def print_attribution_across_languages(answers: pd.DataFrame) -> None:
    """Print the same rates for the default across languages, and for each option, which has its own calibration."""
    rows = []
    for name in ACROSS_OPTIONS:
        own = answers[(answers.calibration == name) & (answers.candidates > 1)]
        single = own[own.form == "text"]
        by_label = {
            f"{count} candidates": group for count, group in single[single.scenario == "alone"].groupby("candidates")
        }
        by_label["with a background"] = single[single.scenario == "with a background"]
        by_label["up to four texts together"] = own[(own.form == "joined") & ~own.scenario.isin(SUBJECT_JUDGES)]
        by_label |= {scenario: single[single.scenario == scenario] for scenario in SUBJECT_JUDGES}
        rows += [[name, label, *_naming_rates(selected)] for label, selected in by_label.items()]
    print_table(["calibration", "trials", *_NAMING_HEADER], rows)


def _naming_rates(answers: pd.DataFrame) -> list[object]:
    strangers = answers[~answers.by_candidate]
    named = strangers.groupby("corpus").named.mean()
    by_candidates = answers[answers.by_candidate]
    is_right = by_candidates.is_right
    outcomes = [
        (by_candidates.named & flags).groupby(by_candidates.corpus).mean().mean() for flags in (is_right, ~is_right)
    ]
    return [len(named), f"{len(strangers):,}", *map(_percent, (named.mean(), named.max(), *outcomes))]


def print_verification(answers: pd.DataFrame) -> None:
    """Print the verdicts and Cllr for each sort of background, as means over the corpora."""
    answers = answers[(answers.candidates == 1) & (answers.form == "text")]
    rows = []
    for (name, scenario), group in answers.groupby(["calibration", "scenario"], sort=False):
        if name == "within" or scenario in ("like", "unlike", "mixed"):
            means = (
                group.groupby(["by_candidate", "corpus"])[["named", "cost", "abstains"]].mean().groupby(level=0).mean()
            )
            shares = (means.named[False], means.named[True], means.abstains.mean())
            rows.append([name, scenario, f"{len(group):,}", *map(_percent, shares), means.cost.mean()])
    header = ["calibration", "background", "pairs", "two authors called the same, %", "one author called the same, %"]
    print_table([*header, "abstains, %", "Cllr"], rows)


def print_published_problems(arguments: Namespace, fit_without: FitWithout) -> None:
    """Print what the commands answer. The Federalist papers are in no trial, and neither is their kind."""
    folder = arguments.data / "benchmarks"
    known = dtgrams.read_corpus(folder / "federalist/known")
    disputed = [replace(text, author=None) for text in dtgrams.read_corpus(folder / "federalist/disputed")]
    rows: list[list[object]] = []
    with _using(fit_without("pamphlets")):
        answers = dtgrams.attribute(
            known=[text for text in known if text.author != "Madison"], unknown=disputed
        ).answers
        rows.append(["Madison's 12 papers given to Hamilton or Jay", sum(bool(answer.author) for answer in answers)])
        answers = dtgrams.attribute(known=known, unknown=disputed).answers
        rows.append(["with Madison among them, named as his", sum(answer.author == "Madison" for answer in answers)])
    if arguments.pan:
        with _using(fit_without("fan fiction")):
            problems: list[dict[str, Any]] = list(dtgrams.attribute(str(folder / "pan19")).measures.values())
        for name in ("f1_macro", "closest_accuracy", "strangers_named"):
            rows.append([f"pan19, {name}", np.mean([measures[name] for measures in problems])])
        for name, kind in _PAN_KINDS.items():
            with _using(fit_without(kind)):
                measures = dtgrams.verify(str(folder / name / "test"), train=str(folder / name / "train")).measures
            rows += [[f"{name}, {measure}", measures[measure]] for measure in ("accuracy", "auc", "c@1", "cllr")]
    print_table(["problem", "result"], rows)


@contextmanager
def _using(calibrations: dict[str, Calibration]) -> Iterator[None]:
    """Put these calibrations in the place of the built-in ones for a while."""
    model.built_in_calibrations().update(calibrations)
    try:
        yield
    finally:
        model.built_in_calibrations.cache_clear()


def _percent(share: float) -> str:
    return "" if np.isnan(share) else f"{100 * share:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=("fit", "table"))
    add_data_options(parser)
    parser.add_argument("--evidence", default="build/evidence", help="the folder that keeps the measured trials")
    parser.add_argument("--jobs", type=int, default=2, help="how many processes measure the trials; by default 2")
    parser.add_argument(
        "--no-pan", dest="pan", action="store_false", help="leave out PAN's test sets, while developing"
    )
    arguments = parser.parse_args()

    measured = measure_all(arguments)
    if arguments.part == "fit":
        write_calibrations(measured)
        return
    fit_without = cache(partial(fit_calibrations, measured))
    answers = answer_trials(measured, fit_without)
    for print_part in (print_attribution, print_attribution_across_languages, print_verification):
        print_part(answers)
        print()
    print_published_problems(arguments, fit_without)


if __name__ == "__main__":
    main()
