"""Public functions that each return one of `explore`'s tables by itself, with no figures.

A gram is one thing that a feature counts, such as a word or a run of four characters.
"""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from dtgrams.api.explore.analyses import pairwise_distances, run_rolling, run_zeta, table_by_text
from dtgrams.api.explore.counted_corpus import CountedCorpus, GroupNames, is_file_outside
from dtgrams.corpus.entries import Corpus
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.exploration.space import FrequencySpace, fit_z_scores
from dtgrams.features.names import WORDS_FEATURE
from dtgrams.features.segments import check_sample
from dtgrams.features.vectors.frequent import check_vocabulary
from dtgrams.methods.classifiers.distances import distance_named


def frequencies(
    corpus: Corpus, *, words: int | None = None, culling: float = 0, feature: str = WORDS_FEATURE, **reading: Any
) -> pd.DataFrame:
    """Return the relative frequencies of a corpus's most frequent words, or other grams.

    Args:
        corpus: A path, a DataFrame, or an iterable of strings or `Document`s. The texts need no authors.
        words: How many of the most frequent grams to keep: 300 by default, or all of `word_list`.
        culling: The percentage of the texts that a gram must occur in.
        feature: What is counted, such as `words`, `char-4` or `pq-2-3-upos`.
        **reading: `models`, `language`, `cache`, and the options that hide words, as for `explore`.

    Returns:
        A row for each text, and a column for each gram, the most frequent first. A cell has the gram's share of all
        grams in the text.

    Examples:
        >>> texts = ["the cat saw the dog", "the dog saw a dog", "the cat and the dog"]
        >>> dtgrams.frequencies(texts, words=2, language="en")
              the  dog
        text
        1     0.4  0.2
        2     0.2  0.4
        3     0.4  0.2
    """
    check_vocabulary(words, culling)
    counted = CountedCorpus(corpus, feature=feature, **reading)
    space = FrequencySpace(counted.items, counted.vocabulary_size(words), culling, counted.standardised_languages)
    relative_frequencies, _ = space.frequencies_and_z_scores(counted.items)
    return table_by_text(relative_frequencies, counted.items, counted.gram_names(space.ids))


def distances(table: pd.DataFrame, distance: str = "cosine") -> pd.DataFrame:
    """Return Cosine Delta, Burrows's Delta or a related distance between every two rows of a table of frequencies.

    Args:
        table: A row for each text, and a column for each word, the most frequent first. It may come from `frequencies`
            or from any other tool.
        distance: `cosine`, `burrows`, `eder`, `argamon`, `simple` or `minmax`.

    Returns:
        A square table, whose rows and columns both have the labels of the rows of `table`.

    Examples:
        >>> table = dtgrams.frequencies("tutorial/known", words=100)
        >>> delta = dtgrams.distances(table, "burrows")
        >>> sorted(delta["A_First"].nsmallest(3).index)
        ['A_First', 'A_Second', 'A_Third']
    """
    chosen_distance = distance_named(distance)
    # A cell that is not a number becomes NaN, and is refused below.
    values = table.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    if min(values.shape) < 2 or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError("a table of frequencies needs two rows and two columns, and a number from 0 up in every cell")
    z_scores = fit_z_scores(values).transform(values)
    matrix = pairwise_distances(chosen_distance, values, z_scores)
    return pd.DataFrame(matrix, index=table.index, columns=list(table.index))


def zeta(
    corpus: Corpus,
    first: GroupNames,
    second: GroupNames | None = None,
    *,
    segment: int | None = None,
    culling: float = 0,
    **reading: Any,
) -> pd.DataFrame:
    """Find by Craig's Zeta the words, or other grams, that one side uses throughout and the other side seldom.

    Each side's texts are cut into segments of equal length. A gram's Zeta is the share of the first side's segments
    that contain it, minus the share of the second side's.

    Args:
        corpus: Texts with authors: a path, a DataFrame, or an iterable of `Document`s.
        first: The first side: an author's name, or several names. With `by`, they are values of that column.
        second: The second side. By default it is everyone else.
        segment: The number of words in a segment. The default is 2,000, or less for little text or few distinct grams.
        culling: The percentage of the two sides' texts that a gram must occur in.
        **reading: `by`, `feature`, `models`, `language`, `cache`, and the options that hide words, as for `explore`.

    Returns:
        A row for each of the 100 grams that best mark each side, by descending `zeta`. The other columns are `gram`,
        its `meaning` in words, and the two shares, `share_first` and `share_second`.

    Examples:
        >>> markers = dtgrams.zeta("tutorial/known", "A", "D")
        >>> markers[["gram", "zeta", "share_first", "share_second"]].head(2).round(2)
               gram  zeta  share_first  share_second
        0       and  0.47         0.65          0.17
        1  although  0.35         0.51          0.16
    """
    check_vocabulary(None, culling)
    check_sample(segment)
    return run_zeta(CountedCorpus(corpus, **reading), first, second, segment, culling).table


def rolling(
    corpus: Corpus,
    text: str | PathLike[str] | Document,
    *,
    window: int | None = None,
    words: int | None = None,
    culling: float = 0,
    distance: str = "cosine",
    **reading: Any,
) -> pd.DataFrame:
    """Attribute a text window by window with Delta (rolling attribution), to show where its author changes.

    Args:
        corpus: The candidates' texts: a path, a DataFrame, or an iterable of `Document`s with authors.
        text: The text to attribute: the name of one of the corpus's texts, a file, or a `Document`. It is never used
            as a known text. If it is one of the corpus's texts, neither is the rest of its work, such as its novel.
        window: The number of words in a window. By default it is a tenth of the text, from 500 to 5,000.
        words: How many of the most frequent words, or other grams, to use: 300 by default, or all of `word_list`.
        culling: The percentage of the known samples that a gram must occur in. The candidates' texts are cut into
            samples as long as the window.
        distance: `cosine`, `burrows`, `eder`, `argamon`, `simple` or `minmax`.
        **reading: `by`, `feature`, `models`, `language`, `cache`, and the options that hide words, as for `explore`.

    Returns:
        A row for each window and `candidate`, with the window's `first_word` and `last_word`, the candidate's
        `distance` from it, and the `closest` candidate. Someone is always closest, even if no candidate wrote the text.

    Examples:
        >>> table = dtgrams.rolling("tutorial/known", "tutorial/unknown/serial.txt")
        >>> closest = table.groupby("first_word").closest.first()
        >>> closest.iloc[0], closest.iloc[-1]
        ('A', 'D')
    """
    check_vocabulary(words, culling)
    check_sample(window)
    chosen_distance = distance_named(distance)
    unknown: list[Corpus] = []
    if isinstance(text, Document):
        name = "the text"
        unknown.append([replace(text, id=name)])
    else:
        name = str(text)
        if is_file_outside(text, [corpus]):
            unknown.append(text)
    counted = CountedCorpus(corpus, unknown, **reading)
    words = counted.vocabulary_size(words)
    return run_rolling(counted, counted.find_item(name), window, words, culling, chosen_distance).table
