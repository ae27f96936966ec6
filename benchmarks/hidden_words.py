"""Measure what hiding words costs in accuracy, and whether the calibration still holds.

attribute  print how often `attribute` is right, and how often it names strangers, with each option
verify     print the measures of `verify` on PAN's test sets, with each option
"""

import logging
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

import dtgrams
from benchmarks import trials
from benchmarks.common import print_table, run_command
from dtgrams import Document
from dtgrams.corpus.text.words import word_list

_CORPORA = (
    *trials.PARSED_CORPORA,
    "authors/letters-schnitzler-de",
    "authors/blogs-tech-fr",
    "authors/speeches-congreso-es",
)
_CANDIDATE_COUNTS = (2, 3, 5)
_DRAWS = 4
_PAN_SETS = ("pan13", "pan14-essays")


def attribute(arguments: Namespace) -> None:
    logging.getLogger("dtgrams").setLevel(logging.ERROR)
    answers = pd.DataFrame([row for corpus in _CORPORA for row in _answers(arguments, corpus)])
    rows = []
    for option, cell in answers.groupby("option", sort=False):
        by_candidates = cell[~cell.is_stranger].groupby("corpus")
        strangers = cell[cell.is_stranger & ~cell.shares_subject].groupby("corpus").is_named.mean()
        on_subject = cell[cell.is_stranger & cell.shares_subject].groupby("corpus").is_named.mean()
        rates = (
            by_candidates.is_closest.mean().mean(),
            by_candidates.is_named_rightly.mean().mean(),
            strangers.mean(),
            strangers.max(),
            on_subject.mean(),
        )
        rows.append((option, *(f"{100 * rate:.1f}" for rate in rates)))
    header = ("closest is right, %", "named rightly, %", "strangers named, %", "on the worst corpus")
    print_table(("hidden", *header, "on a candidate's subject"), rows)


def verify(arguments: Namespace) -> None:
    logging.getLogger("dtgrams").setLevel(logging.ERROR)
    rows = []
    for name in _PAN_SETS:
        folder = arguments.data / "benchmarks" / name
        background = [text for problem in dtgrams.read_problems(str(folder / "train")) for text in problem.known]
        for option, keywords in _options(background).items():
            result = dtgrams.verify(
                str(folder / "test"), train=str(folder / "train"), cache=arguments.cache, **keywords
            )
            measures = result.measures or {}
            rows.append((name, option, measures["auc"], measures["c@1"]))
    print_table(("set", "hidden", "AUC", "c@1"), rows)


def _options(texts: Sequence[Document]) -> dict[str, dict[str, Any]]:
    frequent = [word for word, _ in Counter(word for text in texts for word in word_list(text.text)).most_common(200)]
    return {
        "nothing": {},
        "pronouns": {"delete_pronouns": True},
        "content words": {"mask_content": True},
        "all but the 200 most frequent words": {"word_list": frequent},
        "all but the 20 most frequent words": {"word_list": frequent[:20]},
    }


def _answers(arguments: Namespace, corpus: str) -> Iterator[dict[str, object]]:
    """Yield a row for each answer in a corpus's trials. Every option is given the same trials."""
    texts = trials.load(arguments.data, corpus)
    options = _options(texts)
    sampler = trials.Sampler(f"hidden words {corpus}", texts)
    drawn = [sampler.draw("", count) for count in _CANDIDATE_COUNTS for _ in range(_DRAWS)]
    drawn += [sampler.draw_on_shared_subject(count) for count in _CANDIDATE_COUNTS]
    for trial in drawn:
        candidates = {text.author for text in trial.known}
        unknown = [replace(text, group=None) for text in trial.unknown if text.group == "text"]
        for option, keywords in options.items():
            result = dtgrams.attribute(
                known=trial.known, unknown=unknown, models=arguments.models, cache=arguments.cache, **keywords
            )
            for answer in result.answers:
                yield {
                    "corpus": corpus,
                    "option": option,
                    "shares_subject": trial.scenario == trials.SHARED_SUBJECT,
                    "is_stranger": answer.text.author not in candidates,
                    "is_named": bool(answer.author),
                    "is_closest": answer.closest == answer.text.author,
                    "is_named_rightly": answer.author == answer.text.author,
                }


if __name__ == "__main__":
    run_command(__doc__, {"attribute": attribute, "verify": verify})
