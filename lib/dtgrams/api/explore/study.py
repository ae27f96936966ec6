"""`dtgrams.explore`: run every analysis that a corpus allows, and gather the tables, figures and text for its page.

A gram is one thing that a feature counts, such as a word. A group is the texts that share a value in the column that
the user chose, by default an author's texts. A side is one of the two sets of groups that Zeta contrasts.
A work is a novel or other whole that texts are parts of.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from os import PathLike
from typing import Any

import pandas as pd

from dtgrams.api.explore.analyses import (
    RollingResult,
    ZetaResult,
    default_rolling_text,
    run_clustering,
    run_rolling,
    run_zeta,
)
from dtgrams.api.explore.counted_corpus import CountedCorpus, GroupNames, is_file_outside
from dtgrams.api.explore.description import describe_analyses, describe_corpus
from dtgrams.corpus.entries import Corpus
from dtgrams.corpus.files.word_lists import WordList
from dtgrams.errors import InputError, SettingsError
from dtgrams.exploration.items import items_to_draw
from dtgrams.exploration.trees import DEFAULT_RESAMPLES, LINKAGES
from dtgrams.features.segments import MAX_SAMPLES, check_sample, short_text_remarks
from dtgrams.features.vectors.frequent import check_vocabulary
from dtgrams.methods.classifiers.distances import Distance, distance_named
from dtgrams.methods.options import refuse_with_frequencies
from dtgrams.progress import log
from dtgrams.report.canvas import Palette
from dtgrams.report.study.contrast_figures import rolling_figure, zeta_figure
from dtgrams.report.study.result import Study
from dtgrams.report.study.space_figures import distances_figure, loadings_figure, pca_figure
from dtgrams.report.study.tree_figures import consensus_figure, dendrogram_figure


def explore(
    corpus: Corpus,
    *,
    unknown: Corpus | None = None,
    by: str = "author",
    feature: str | None = None,
    words: int | None = None,
    culling: float = 0,
    distance: str = "cosine",
    linkage: str = "ward",
    sample: int = 0,
    max_samples: int | None = None,
    zeta: Sequence[GroupNames] | None = None,
    segment: int | None = None,
    rolling: str | PathLike[str] | None = None,
    window: int | None = None,
    resamples: int = DEFAULT_RESAMPLES,
    seed: int | None = None,
    models: str | None = None,
    language: str | None = None,
    cache: str | None = None,
    word_list: WordList | None = None,
    stop_list: WordList | None = None,
    delete_pronouns: bool = False,
    mask_content: bool = False,
) -> Study:
    """Draw a corpus: a dendrogram, a consensus tree, principal components, Zeta and rolling attribution.

    `dtgrams explore` calls this. Zeta and rolling attribution are left out if the corpus is too small for them and
    none of their options was given.

    Args:
        corpus: A path, a DataFrame, or an iterable of strings or `Document`s. The texts need no authors. It may also
            be a table of word frequencies, which allows neither samples, nor Zeta, nor rolling attribution.
        unknown: More texts, which are drawn in black: a corpus, or a list of `Path`s to corpora.
        by: The column that groups the texts, for the colours, Zeta and rolling attribution.
        feature: What is counted. The default is `words`. If the corpus has several languages, it is `pq-2-2-upos`,
            which counts patterns of part-of-speech tags in dependency trees.
        words: How many of the most frequent words, or other grams, to use: 300 by default, or all of `word_list`. The
            trees behind the consensus use from a third to ten thirds of this number.
        culling: The percentage of the texts that a gram must occur in.
        distance: `cosine`, `burrows`, `eder`, `argamon`, `simple` or `minmax`.
        linkage: How the trees measure the distance between clusters: `ward`, `average` or `complete`.
        sample: The number of words in the samples that long texts are cut into, or 0 for whole texts.
        max_samples: With `sample`, the most samples from one text: 20 by default, or 0 for all.
        zeta: The two sides that Zeta contrasts, or one side to contrast with all other groups. A side is a group's
            name or a list of names. By default the sides are the two groups with the most words.
        segment: The number of words in Zeta's segments: up to 2,000 by default.
        rolling: The name or file of the text to attribute window by window. By default it is the longest unknown
            text, or else the longest text whose group has another work.
        window: The number of words in a window. By default it is a tenth of that text, from 500 to 5,000.
        resamples: How often the consensus resamples the grams for each of its ten sizes of vocabulary. With 0 it
            builds one tree for each size, without resampling.
        seed: The seed for that resampling: 0 by default.
        models: The parser's models, if the feature needs parsing: `auto`, `compact`, `official`, `default_fast`, or a
            folder.
        language: The language of all texts. By default each text's language is detected.
        cache: A folder that keeps parses for later calls.
        word_list: The only words that are counted, as a file's path or a list. Every other word is hidden.
        stop_list: Words to hide, as a file's path or a list.
        delete_pronouns: Whether to hide personal, possessive and reflexive pronouns.
        mask_content: Whether to hide nouns, names, full verbs, adjectives and numbers. This needs the parser.

    Returns:
        A `Study` with the tables `frequencies`, `distances`, `dendrogram`, `consensus`, `pca` and `loadings`, and,
        where the corpus allows, `groups`, `zeta` and `rolling`. Its method `save` writes the page and the figures.
        In `groups`, `strays` counts a group's texts whose nearest known text is in another group.

    Raises:
        SettingsError: If an option is out of range, or would have no effect.
        InputError: If the corpus cannot be read, or is too small or too large for what was asked.

    Examples:
        >>> study = dtgrams.explore("tutorial/known", unknown="tutorial/unknown")
        >>> study.distances["letter"].drop("letter").idxmin()
        'B_Third'
        >>> study.groups[["group", "texts", "strays"]].head(2)
          group  texts  strays
        0     A      3       0
        1     B      3       0
    """
    chosen_distance = distance_named(distance)
    sides = [zeta] if isinstance(zeta, str) else list(zeta or ())
    check_vocabulary(words, culling)
    for length in (sample, segment, window):
        check_sample(length)
    _check_options(linkage, sides, sample, max_samples, resamples, seed)

    unknown_corpora = _unknown_corpora(corpus, unknown, rolling)
    counted = CountedCorpus(
        corpus,
        unknown_corpora,
        by=by,
        feature=feature,
        models=models,
        language=language,
        cache=cache,
        word_list=word_list,
        stop_list=stop_list,
        delete_pronouns=delete_pronouns,
        mask_content=mask_content,
    )
    if counted.is_table:
        refuse_with_frequencies(sample=sample, zeta=zeta, segment=segment, rolling=rolling, window=window)
    words = counted.vocabulary_size(words)
    if max_samples is None:
        max_samples = MAX_SAMPLES
    items, how_items_were_made = items_to_draw(counted.items, sample, max_samples)
    tables, consensus = run_clustering(counted, items, words, culling, chosen_distance, linkage, resamples, seed or 0)
    zeta_result = _zeta_if_possible(counted, sides, segment, culling)
    rolling_result = _rolling_if_possible(counted, rolling, window, words, culling, chosen_distance)
    if zeta_result:
        tables["zeta"] = zeta_result.table
    if rolling_result:
        tables["rolling"] = rolling_result.table

    remarks = counted.remarks + ([] if counted.is_table else short_text_remarks([item.words for item in items]))
    for remark in remarks:
        log.warning(remark)
    # The corpus may have fewer grams than `words` asks for. The table `loadings` has a row for each that was used.
    summary = describe_corpus(counted, how_items_were_made, len(tables["loadings"]), culling, chosen_distance)
    note = describe_analyses(counted, summary, distance, linkage, consensus, zeta_result, rolling_result)
    figures = _figures(counted, tables, chosen_distance, linkage, zeta_result, rolling_result)
    page_values = {
        "by": counted.by,
        "summary": summary,
        "consensus": consensus,
        "zeta": zeta_result,
        "rolling": rolling_result,
    }
    return Study(tables, note, remarks, figures, "explore", page_values)


def _check_options(
    linkage: str, sides: Sequence[GroupNames], sample: int, max_samples: int | None, resamples: int, seed: int | None
) -> None:
    """Raise if an option is out of range, or if another option leaves it with no effect."""
    if linkage not in LINKAGES:
        raise SettingsError(f"unknown linkage '{linkage}'; choose from {', '.join(LINKAGES)}")
    if len(sides) > 2:
        raise SettingsError("--zeta takes one or two sides; to put several groups on one side, join them with commas")
    for option, value in (("--max-samples", max_samples), ("--resamples", resamples), ("--seed", seed)):
        if value is not None and value < 0:
            raise SettingsError(f"{option} must be 0 or more, not {value}")
    if max_samples is not None and not sample:
        raise SettingsError("--max-samples is for texts that are cut into samples; give --sample too, or leave it out")
    if seed is not None and not resamples:
        raise SettingsError("--seed is for the consensus tree's resampling, which --resamples 0 turns off")


def _unknown_corpora(corpus: Corpus, unknown: Corpus | None, rolling: str | PathLike[str] | None) -> list[Corpus]:
    """Return the corpora of unknown texts. If `rolling` is a file outside all the corpora, it is added as one more."""
    corpora: list[Corpus] = []
    if isinstance(unknown, list) and all(isinstance(path, PathLike) for path in unknown):
        corpora += unknown
    elif unknown is not None:
        corpora.append(unknown)
    if is_file_outside(rolling, [corpus, *corpora]):
        corpora.append(rolling)
    return corpora


def _zeta_if_possible(
    corpus: CountedCorpus, sides: Sequence[GroupNames], segment_words: int | None, culling: float
) -> ZetaResult | None:
    """Run Zeta. If the corpus is too small for it, return None, or raise if the user gave one of Zeta's options."""
    if sides:
        second = sides[1] if len(sides) > 1 else None
        return run_zeta(corpus, sides[0], second, segment_words, culling)
    groups = corpus.groups_by_size()
    if len(groups) < 2:
        if segment_words:
            raise SettingsError(f"--segment is for Zeta, which needs texts with two different values of '{corpus.by}'")
        return None
    try:
        return run_zeta(corpus, groups[0], groups[1], segment_words, culling)
    except InputError:
        if segment_words:
            raise
        return None


def _rolling_if_possible(
    corpus: CountedCorpus,
    name: str | PathLike[str] | None,
    window: int | None,
    words: int,
    culling: float,
    distance: Distance,
) -> RollingResult | None:
    """Run rolling attribution. If no text allows it, return None, or raise if the user gave one of its options."""
    if name:
        return run_rolling(corpus, corpus.find_item(str(name)), window, words, culling, distance)
    text = default_rolling_text(corpus)
    if text is None:
        if window:
            raise SettingsError("--window is for rolling attribution, but no text suits it; name one with --rolling")
        return None
    try:
        return run_rolling(corpus, text, window, words, culling, distance)
    except InputError:
        if window:
            raise
        return None


def _figures(
    corpus: CountedCorpus,
    tables: Mapping[str, pd.DataFrame],
    distance: Distance,
    linkage: str,
    zeta: ZetaResult | None,
    rolling: RollingResult | None,
) -> dict[str, Callable[[], Any]]:
    """Return a function for each figure that draws it, so that nothing is drawn until a figure is needed."""
    palette = Palette(item.group for item in corpus.items)
    distance_label = distance.label.removeprefix("the ")
    # The table of distances is in the order of the dendrogram's leaves, which are the nodes that hold one text.
    leaves = tables["dendrogram"][tables["dendrogram"].texts == 1]
    leaf_colours = [palette.colour(group) for group in leaves.group]
    figures: dict[str, Callable[[], Any]] = {
        "dendrogram": partial(dendrogram_figure, tables["dendrogram"], palette, f"{distance_label}, {linkage} linkage"),
        "consensus": partial(consensus_figure, tables["consensus"], palette),
        "pca": partial(pca_figure, tables["pca"], palette),
        "loadings": partial(loadings_figure, tables["loadings"]),
        "distances": partial(distances_figure, tables["distances"], leaf_colours, distance_label),
    }
    if zeta:
        figures["zeta"] = partial(zeta_figure, zeta.table, zeta.sides, palette)
    if rolling:
        figures["rolling"] = partial(rolling_figure, rolling.table, rolling.text, palette, distance_label)
    return figures
