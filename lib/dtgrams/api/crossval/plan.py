"""Planning a cross-validation: its languages, its samples and their folds."""

from collections.abc import Sequence
from typing import NamedTuple

from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.folds import Split, choose_directions, make_splits
from dtgrams.evaluation.open_set import Draw, draw_candidates
from dtgrams.evaluation.sampling import Samples, cut_into_samples, unused_texts
from dtgrams.features.segments import MAX_SAMPLES, text_hash
from dtgrams.language_codes import language_code
from dtgrams.methods.base import check_known_texts
from dtgrams.progress import log
from dtgrams.report.citations import abbreviated_list
from dtgrams.report.study.protocol import Protocol

_DEFAULT_SAMPLE_WORDS = 3_000
# A remark names up to this many texts, and counts the rest.
_MAX_TEXTS_NAMED = 50


class FoldPlan(NamedTuple):
    """What every method is trained and tested on.

    Attributes:
        languages: The languages that take part.
        samples: The pieces that the texts were cut into.
        splits: For each fold, the samples to train on and those to test.
        protocol: Describes all this in words, for the result's page.
        remarks: Warnings for the user, such as which texts were left out.
    """

    languages: list[str]
    samples: Samples
    splits: list[Split]
    protocol: Protocol
    remarks: list[str]


def plan_folds(
    texts: list[Document],
    by: str,
    folds: int,
    train: str | None,
    test: str | None,
    sample_words: int | None,
    max_samples: int | None,
    seed: int,
) -> FoldPlan:
    """Choose the languages, cut the texts into samples, and split those into folds. Raise if nothing can be tested."""
    if sample_words is None:
        sample_words = _DEFAULT_SAMPLE_WORDS
    if max_samples is None:
        max_samples = MAX_SAMPLES
    if not texts:
        raise InputError("the corpus has no texts")
    train_language = language_code(train) if train else None
    test_language = language_code(test) if test else None
    # A direction is a language to train on with a language to test on.
    directions = choose_directions(texts, train_language, test_language)
    languages = sorted({language for direction in directions for language in direction})
    in_other_languages = [text for text in texts if text.language not in languages]
    # Sorting makes the results independent of the order in which the texts were given.
    kept = sorted(
        (text for text in texts if text.language in languages),
        key=lambda text: (text.author, len(text.id), text.id, text_hash(text)),
    )

    samples = cut_into_samples(kept, by, sample_words, max_samples)
    check_known_texts(samples.documents)
    splits = make_splits(samples.documents, samples.groups, directions, folds, seed)
    _check_testable(kept, splits, by)
    log.info(f"{len(kept):,} texts by {abbreviated_list(sorted({str(text.author) for text in kept}))}")

    protocol = Protocol(
        kept, in_other_languages, samples.documents, samples.works, splits, directions, by, sample_words, max_samples
    )
    remarks = protocol.remarks()
    if in_other_languages:
        remarks.append(f"Left out because of their language: {_list_texts(in_other_languages)}.")
    if unused := unused_texts(kept, samples, splits):
        remarks.append(f"Left out because no fold could train on them or test them: {_list_texts(unused)}.")
    return FoldPlan(languages, samples, splits, protocol, remarks)


def plan_draws(plan: FoldPlan, seed: int) -> list[Draw]:
    if plan.protocol.splits_a_work():
        raise SettingsError(
            f"--open never learns from one part of a work and asks about another, but --by {plan.protocol.by} puts "
            "parts of one work in different folds; use --by work"
        )
    return draw_candidates(plan.samples, plan.splits, seed)


def _check_testable(texts: list[Document], splits: list[Split], by: str) -> None:
    if len({text.author for text in texts}) < 2:
        raise InputError("cross-validation needs texts by two authors or more")
    if splits:
        return
    message = f"nothing can be tested: with --by {by}, all of each author's texts are in one fold"
    if by != "none":
        message += ". --by none would test a work's samples against one another, which overestimates accuracy"
    raise InputError(message)


def _list_texts(texts: Sequence[Document]) -> str:
    """Name texts for a remark, each by its id, or by its opening if it has no id."""
    names = [f"{text.id or repr(text.text[:30])} ({text.language}, by {text.author})" for text in texts]
    return abbreviated_list(names, _MAX_TEXTS_NAMED)
