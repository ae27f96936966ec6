"""The records that hold all that the pipeline's report shows. The report stage fills them in from its tables.

A pair is two domains (languages or subreddits) that are compared, and a draw is a random choice of its authors and
documents. A result is the mean score of one configuration over a pair's draws. A configuration is a method, its
parameters, and a feature: the kind of pattern (gram) that the method counts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dtgrams.report.pipeline.curves import CurvePoint
from dtgrams.report.pipeline.distinctive import DistinctiveGram
from dtgrams.report.pipeline.summary import Result


class Draws(NamedTuple):
    """How much evidence a pair's scores are based on. The fields are the columns of `draws.csv`.

    Attributes:
        authors: The number of authors in one draw.
        documents: The number of documents in one draw, for each author and domain.
        made: The number of draws.
        distinct: The number of different draws. Draws with the same documents count once.
        texts: The number of different texts that were tested in any draw.
        all_authors: The number of different authors in all draws together.
    """

    authors: int
    documents: int
    made: int
    distinct: int
    texts: int
    all_authors: int


@dataclass(frozen=True)
class Details:
    """What the report shows about the individual authors of one pair.

    Attributes:
        result: The result whose predictions the confusion matrix shows.
        confusion: By (author, predicted author), the percentage of the author's texts that got that prediction.
        feature: The kind of DT-gram (a pattern in a dependency tree) that `distinctive` has.
        distinctive: The grams that each author uses unusually often.
    """

    result: Result
    confusion: dict[tuple[str, str], float]
    feature: str
    distinctive: dict[str, list[DistinctiveGram]]


@dataclass(frozen=True)
class Findings:
    """All that the report shows. In `details`, authors already have the names or pseudonyms that are to be shown.

    Attributes:
        results: A result for each pair and configuration.
        corpus: A row for each pair and domain, with its numbers of authors and documents.
        totals: How many rows the stages `ingest` and `select` read, dropped and wrote, by the stage's name.
        details: The confusion matrix and the distinctive grams, by pair. Not every pair has them.
        draws: The numbers of draws, authors and texts, by pair.
        settings: The pipeline's settings, by section.
        versions: The Delta Lake version number of each of the pipeline's tables.
        packages: The version of each Python package that the results depend on.
        models: The name of the parser and its models.
        cut_sentences: How many sentences were too long, and were cut before parsing.
        left_out: A sentence for each pair that could not be evaluated, saying why.
        curves: The accuracy over all authors, by the numbers of candidates and of known documents.
    """

    results: Sequence[Result]
    corpus: Sequence[Mapping[str, Any]]
    totals: Mapping[str, Mapping[str, Any]]
    details: Mapping[str, Details]
    draws: Mapping[str, Draws]
    settings: Mapping[str, Any]
    versions: Mapping[str, int]
    packages: Mapping[str, str]
    models: str
    cut_sentences: int
    left_out: Sequence[str] = ()
    curves: Sequence[CurvePoint] = ()


def confusion_percentages(predictions: Iterable[tuple[str, str, str, int]]) -> dict[tuple[str, str], float]:
    """Return a confusion matrix, as whole percentages of each author's texts, by (author, predicted author).

    A text that was tested in many draws counts once, and its weight is shared among its predictions.

    Counts are withheld for privacy, since they would tell how many draws a pseudonymous author was in. Draws choose
    authors by a hash of the user name, so anyone could compute that number for a name and match it to the pseudonym.

    Args:
        predictions: Rows of a text's id, its author, a predicted author, and how often that prediction was made.
    """
    # A fixed order gives the same sums, to the last digit, in every run.
    rows = sorted(predictions)
    times_tested: Counter[str] = Counter()
    texts_by_author = defaultdict(set)
    for text_id, author, _, times in rows:
        times_tested[text_id] += times
        texts_by_author[author].add(text_id)

    weights: defaultdict[tuple[str, str], float] = defaultdict(float)
    for text_id, author, predicted, times in rows:
        weights[author, predicted] += times / times_tested[text_id]
    return {
        (author, predicted): round(100 * weight / len(texts_by_author[author]))
        for (author, predicted), weight in weights.items()
    }
