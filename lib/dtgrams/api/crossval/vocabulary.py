"""Cross-validating Delta and its relatives over a range of vocabulary sizes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from numbers import Integral

import pandas as pd

from dtgrams.api.crossval.choice import MethodChoice
from dtgrams.api.crossval.plan import FoldPlan
from dtgrams.document import Document
from dtgrams.errors import SettingsError
from dtgrams.evaluation.crossval import scores_table
from dtgrams.evaluation.predictions import predict_splits
from dtgrams.features.vectors.frequent import MIN_WORDS
from dtgrams.methods.base import Attributor

_MAX_SIZES = 100


def checked_sizes(sizes: str | Iterable[int] | None) -> list[int]:
    """Return the vocabulary sizes in ascending order. A string is a list such as `100,300`, or `FROM:TO:STEP`."""
    if sizes is None:
        return []
    if isinstance(sizes, str):
        sizes = _parse_sizes(sizes)
    # A mistyped range may be huge, so it is not expanded before it is refused.
    given = list(islice(sizes, _MAX_SIZES + 1)) if isinstance(sizes, Iterable) else [sizes]
    if len(given) > _MAX_SIZES:
        raise SettingsError(f"--vocabulary-sizes takes at most {_MAX_SIZES} sizes; use a larger step")
    for size in given:
        if not isinstance(size, Integral) or size < MIN_WORDS:
            raise SettingsError(f"--vocabulary-sizes takes whole numbers from {MIN_WORDS}, not {size!r}")
    if len(set(given)) < 2:
        raise SettingsError("--vocabulary-sizes needs two sizes or more, such as 100:1000:100; for one, use --words")
    return sorted({int(size) for size in given})


def small_table_remarks(text: Document, sizes: Sequence[int]) -> list[str]:
    """Return a warning if a text is from a table of frequencies that has fewer words than one of the sizes."""
    if text.frequencies and max(sizes) > len(text.frequencies.words):
        return [f"The table has only {len(text.frequencies.words):,} words, so no vocabulary is larger than that."]
    return []


def vocabulary_table(
    chosen: Mapping[str, MethodChoice], sizes: Sequence[int], documents: Sequence[Document], plan: FoldPlan, seed: int
) -> pd.DataFrame:
    """Return a row of scores for each relative of Delta and each size. All are measured on the same folds."""
    variants = [(label, size) for label, choice in chosen.items() if choice.method.is_delta for size in sizes]
    builders: dict[str, Callable[[], Attributor]] = {}
    for label, size in variants:
        method, feature, params = chosen[label]
        builders[f"{label} {size}"] = partial(method.build, feature, seed, (), **{**params, "words": size})
    predictions = predict_splits(builders, documents, plan.samples.works, plan.splits, with_excerpts=False)
    scores = scores_table(predictions)[["f1_macro", "ci_low", "ci_high", "accuracy"]]
    return pd.concat([pd.DataFrame(variants, columns=["method", "words"]), scores], axis="columns")


def _parse_sizes(text: str) -> Iterable[int]:
    try:
        if ":" not in text:
            return [int(size) for size in text.split(",")]
        first, last, step = (int(number) for number in text.split(":"))
        return range(first, last + 1, step)
    except ValueError:
        raise SettingsError(
            f"--vocabulary-sizes takes a list such as 100,300,1000 or FROM:TO:STEP such as 100:1000:100, not '{text}'"
        ) from None
