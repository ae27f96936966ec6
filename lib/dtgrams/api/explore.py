"""Pictures of a corpus, and each one's numbers by themselves."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from dtgrams.api.parsing import Corpus
from dtgrams.api.survey import Side, Survey, outside
from dtgrams.corpus.text.language import language_name
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.exploration import trees
from dtgrams.exploration.items import Item, drawn
from dtgrams.exploration.space import Space, principal_components, scaling
from dtgrams.features.names import DTGRAMS, WORDS
from dtgrams.features.segments import MAX_SAMPLES, check_sample, short_text_remarks
from dtgrams.features.vectors.frequent import DEFAULT_WORDS, check_vocabulary
from dtgrams.methods.classifiers.distances import Distance, distance_named
from dtgrams.progress import log
from dtgrams.report.canvas import Palette
from dtgrams.report.citations import describe_method, join_with_and, method_note, parser_sentence, vocabulary
from dtgrams.report.grams.glosses import gloss
from dtgrams.report.study.contrast_figures import rolling_lines, zeta_bars
from dtgrams.report.study.result import Study
from dtgrams.report.study.space_figures import components, distance_table, loadings
from dtgrams.report.study.tree_figures import consensus_tree, dendrogram


def explore(
    corpus: Corpus,
    *,
    unknown: Corpus | None = None,
    by: str = "author",
    feature: str | None = None,
    words: int = DEFAULT_WORDS,
    culling: float = 0,
    distance: str = "cosine",
    linkage: str = "ward",
    sample: int = 0,
    max_samples: int = MAX_SAMPLES,
    zeta: Sequence[Side] | None = None,
    segment: int | None = None,
    rolling: str | PathLike[str] | None = None,
    window: int | None = None,
    resamples: int = trees.RESAMPLES,
    seed: int = 0,
    models: str | None = None,
    language: str | None = None,
    cache: str | None = None,
) -> Study:
    """Draw a corpus in the ways that stylometry knows. `dtgrams explore` calls this.

    Args:
        corpus: A path, a DataFrame or a list of `Document`s. The texts need no authors.
        unknown: More texts, which are drawn in black: a corpus, or a list of `Path`s.
        by: The column that groups the texts, for colours, Zeta and rolling.
        feature: What is counted. By default `words`, or `pq-2-2-upos` if there are several languages.
        words, culling, distance: See `DeltaClassifier`. The consensus takes from a third to ten thirds of `words`.
        linkage: `ward`, `average` or `complete`.
        sample, max_samples: The words in a sample, if long texts are to be cut, and the most samples from one text.
        zeta, segment: One or two sides, by default the two largest groups; and the words in a segment.
        rolling, window: A text's name or a file, by default the longest that can be tested; and the words in a window.
        resamples, seed: The consensus tree's draws for each size of vocabulary. With 0 it takes each as it is.
        models, language, cache: How to parse, if the feature needs trees; see `Parsing`.

    Returns:
        A `Study` with the tables `frequencies`, `distances`, `dendrogram`, `consensus`, `pca`, `loadings` and,
        where the corpus allows, `groups`, `zeta` and `rolling`.

    Example:
        explore("novels", feature="char-4", zeta=["Austen", "Dickens"]).save("pictures")
    """
    measure, sides = distance_named(distance), [zeta] if isinstance(zeta, str) else zeta or []
    _check(words, culling, sample, segment, window)
    if linkage not in trees.LINKAGES or len(sides) > 2 or min(seed, max_samples, resamples) < 0:
        raise SettingsError(
            f"--linkage is one of {', '.join(trees.LINKAGES)}; --zeta takes one or two sides; "
            "and --seed, --resamples and --max-samples are 0 or more"
        )
    are_paths = isinstance(unknown, list) and all(isinstance(each, PathLike) for each in unknown)
    others = list(unknown or ()) if are_paths else [unknown]
    others.append(outside([corpus, *others], rolling))
    survey = Survey(corpus, others, by=by, feature=feature, models=models, language=language, cache=cache)
    items, how_drawn = drawn(survey.items, sample, max_samples)
    tables, consensus = _spatial_tables(survey, items, words, culling, measure, linkage, resamples, seed)
    palette, label = Palette(item.group for item in survey.items), measure.label.removeprefix("the ")
    leaves = tables["dendrogram"][tables["dendrogram"].texts == 1]
    figures: dict[str, Callable[[], Any]] = {
        "dendrogram": partial(dendrogram, tables["dendrogram"], palette, f"{label}, {linkage} linkage"),
        "consensus": partial(consensus_tree, tables["consensus"], palette),
        "pca": partial(components, tables["pca"], palette),
        "loadings": partial(loadings, tables["loadings"]),
        "distances": partial(distance_table, tables["distances"], list(map(palette.colour, leaves.group)), label),
    }
    facts: dict[str, Any] = {"by": survey.by, "consensus": consensus}

    # What nobody asked for is left out where the corpus is too small for it.
    if chosen := sides or survey.largest_groups()[:2] * (len(survey.largest_groups()) > 1):
        with suppress(*[InputError] * (not sides)):
            tables["zeta"], facts["zeta"] = survey.zeta(chosen[0], [*chosen, None][1], segment, culling)
            figures["zeta"] = partial(zeta_bars, tables["zeta"], facts["zeta"]["sides"], palette)
    if text := survey.item_named(str(rolling)) if rolling else survey.longest_to_roll():
        with suppress(*[InputError] * (not rolling)):
            tables["rolling"], facts["rolling"] = survey.rolling(text, window, words, culling, measure)
            figures["rolling"] = partial(rolling_lines, tables["rolling"], text.name, palette, label)

    remarks = survey.remarks + short_text_remarks([item.words for item in items])
    for remark in remarks:
        log.warning(remark)
    facts["summary"] = _summary(survey, how_drawn, len(tables["loadings"]), culling, measure)
    sentences = _sentences(facts, distance, linkage, survey)
    note = method_note(sentences, ("NumPy", "SciPy", "Matplotlib"))
    return Study(tables, note, remarks, figures, "explore", facts)


def frequencies(
    corpus: Corpus, *, words: int = DEFAULT_WORDS, culling: float = 0, feature: str = WORDS, **reading: Any
) -> pd.DataFrame:
    """A row for each text, and a column for each of the most frequent grams, with its share of the text's grams.

    Args:
        corpus, words, culling, feature: As for `explore`.
        reading: `models`, `language` and `cache`.

    Example:
        frequencies("novels", words=100)["upon"]
    """
    _check(words, culling)
    survey = Survey(corpus, feature=feature, **reading)
    space = Space(survey.items, words, culling, survey.languages)
    return _by_text(space.measures(survey.items)[0], survey.items, survey.names(space.ids))


def distances(table: pd.DataFrame, distance: str = "cosine") -> pd.DataFrame:
    """The distance between every two rows of a table of frequencies, which may come from any tool.

    Args:
        table: A row for each text, and columns by falling frequency.
        distance: See `DeltaClassifier`.

    Example:
        distances(frequencies("novels").drop(columns=["he", "she"]), "burrows")
    """
    measure, values = distance_named(distance), table.apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float)
    if min(values.shape) < 2 or not (np.isfinite(values) & (values >= 0)).all():
        raise InputError("a table of frequencies needs two rows and two columns, and a number from 0 up in every cell")
    mean, deviation = scaling(values)
    return pd.DataFrame(_between(measure, values, (values - mean) / deviation), table.index, list(table.index))


def zeta(
    corpus: Corpus,
    first: Side,
    second: Side | None = None,
    *,
    segment: int | None = None,
    culling: float = 0,
    **reading: Any,
) -> pd.DataFrame:
    """The 100 grams that most mark each side, with the share of each side's segments that have them.

    Args:
        corpus, segment, culling: As for `explore`.
        first, second: A group's name, or several. The second side is by default all other groups.
        reading: `by`, `feature`, `models`, `language` and `cache`.

    Example:
        zeta("novels", ["ABronte", "CBronte"], "Austen").head(20)
    """
    _check(DEFAULT_WORDS, culling, segment)
    return Survey(corpus, **reading).zeta(first, second, segment, culling)[0]


def rolling(
    corpus: Corpus,
    text: str | PathLike[str] | Document,
    *,
    window: int | None = None,
    words: int = DEFAULT_WORDS,
    culling: float = 0,
    distance: str = "cosine",
    **reading: Any,
) -> pd.DataFrame:
    """A row for each window of a text and each candidate, with their distance.

    Args:
        corpus, window, words, culling, distance: As for `explore`.
        text: The name of one of the corpus's texts, a file, or a `Document`.
        reading: `by`, `feature`, `models`, `language` and `cache`.

    Example:
        rolling("novels", "collaboration.txt").groupby("first_word").closest.first()
    """
    _check(words, culling, window)
    measure = distance_named(distance)
    name = "the text" if isinstance(text, Document) else str(text)
    others = [replace(text, id=name)] if isinstance(text, Document) else outside([corpus], text)
    survey = Survey(corpus, [others], **reading)
    item = survey.item_named(name)
    return survey.rolling(item, window, words, culling, measure)[0]


def _check(words: int, culling: float, *lengths: int | None) -> None:
    check_vocabulary(words, culling)
    for length in lengths:
        check_sample(length)


def _spatial_tables(
    survey: Survey,
    items: list[Item],
    words: int,
    culling: float,
    measure: Distance,
    linkage: str,
    resamples: int,
    seed: int,
) -> tuple[dict[str, pd.DataFrame], str]:
    """The tables that say where texts lie, and what the consensus is of."""
    space = Space(items, trees.vocabulary_sizes(words)[-1], culling, survey.languages)
    (shares, z_scores), grams = space.measures(items), survey.names(space.ids[:words])
    sizes, between = (
        trees.vocabulary_sizes(words, len(space.ids)),
        _between(measure, shares[:, :words], z_scores[:, :words]),
    )
    vocabularies = trees.vocabularies(sizes, resamples, seed)
    resampled = [trees.tree_of(shares, z_scores, ranks, measure, linkage) for ranks in vocabularies]
    source = f"{len(resampled):,} trees, from the {sizes[0]:,} to {sizes[-1]:,} most frequent features"
    source += f", drawn with replacement (seed {seed})" * bool(resamples)
    tables = {
        "frequencies": _by_text(shares[:, :words], items, grams),
        "dendrogram": trees.tree_table(trees.clustered(between, linkage), items, "height"),
        "consensus": trees.tree_table(trees.consensus(resampled), items, "support"),
    }
    order = list(tables["dendrogram"].text.dropna())
    tables["distances"] = _by_text(between, items, [item.name for item in items]).loc[order, order]
    tables["pca"], tables["loadings"] = principal_components(z_scores[:, :words], items, grams)
    tables["loadings"].insert(1, "meaning", [gloss(survey.feature, gram) for gram in grams])
    groups = trees.groups_table(resampled, items, between)
    return tables | ({"groups": groups} if len(groups) else {}), source


def _between(measure: Distance, shares: np.ndarray, z_scores: np.ndarray) -> np.ndarray:
    rows = measure.rows(shares, z_scores)
    return measure.between(rows, rows) * ~np.eye(len(rows), dtype=bool)


def _by_text(values: np.ndarray, items: Sequence[Item], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame(values, pd.Index([item.name for item in items], name="text"), columns)


def _summary(survey: Survey, how_drawn: str, words: int, culling: float, measure: Distance) -> str:
    is_standardised = bool(survey.languages) and measure.standardised
    parts = [
        f"The corpus has {len(survey.items):,} texts of {sum(item.words for item in survey.items):,} words in all.",
        how_drawn,
        f"They were compared by {measure.label} on {vocabulary(survey.feature, words, culling)}.",
        f"Each of {join_with_and(map(language_name, survey.languages))} was standardised by itself." * is_standardised,
    ]
    return " ".join(filter(None, parts))


def _sentences(facts: dict[str, Any], distance: str, linkage: str, survey: Survey) -> list[str]:
    return [
        facts["summary"],
        parser_sentence(survey.parsing.label),
        "DT-grams are those of [@murauer2021:]." * (survey.feature in DTGRAMS),
        describe_method("delta" if distance == "cosine" else distance),
        f"Trees were built with {linkage} linkage. The consensus ([@eder2016r]) keeps the branches of more than half "
        f"of {facts['consensus']}.",
        "Principal components are those of the z-scores.",
        f"Zeta ([@burrows2007]; [@craig2009]) had segments of {facts['zeta']['words']:,} words."
        if "zeta" in facts
        else "",
        f"Rolling attribution ([@eder2016]) had windows of {facts['rolling']['window']:,} words."
        if "rolling" in facts
        else "",
    ]
