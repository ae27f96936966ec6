"""Cross-validation: how well each method does on a corpus."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from dtgrams.api.parsing import Corpus, Parsing, column_of, known_texts
from dtgrams.corpus.repeats import without_repeats
from dtgrams.corpus.text.language import language_code
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.crossval import confusion_of, lengths_of, predict, scores_of, tests_of
from dtgrams.evaluation.folds import Split, directions_in, splits_of
from dtgrams.features.graphs.paths import feature_set_named
from dtgrams.features.names import feature_named
from dtgrams.features.segments import MAX_SAMPLES, text_hash, word_samples
from dtgrams.methods.background.selection import Background, background_sample, without_candidates
from dtgrams.methods.background.statistics import BackgroundStatistics
from dtgrams.methods.base import Attributor, check_known_texts
from dtgrams.methods.catalog import Method, delta_options, method_named
from dtgrams.methods.planning import models_with_statistics, with_languages
from dtgrams.progress import log
from dtgrams.report.citations import abbreviated_list, describe_method, method_note, parser_sentence
from dtgrams.report.explanation import statistics_sentence
from dtgrams.report.study.accuracy_figures import confusion_figure, lengths_figure, scores_figure
from dtgrams.report.study.protocol import Protocol
from dtgrams.report.study.result import Study

WITHIN = ("blend", "delta", "burrows", "svm:char-3")
ACROSS = ("adapted", "paper", "blend", "delta")
SAMPLE_WORDS = 3_000


class _Entrant(NamedTuple):
    method: Method
    feature: str | None
    params: dict[str, Any]


def crossval(
    corpus: Corpus,
    *,
    by: str = "work",
    methods: str | Sequence[str] | None = None,
    folds: int = 5,
    train: str | None = None,
    test: str | None = None,
    sample: int | None = None,
    max_samples: int = MAX_SAMPLES,
    words: int | None = None,
    culling: float | None = None,
    background: Corpus | None = None,
    seed: int = 0,
    models: str | None = None,
    language: str | None = None,
    cache: str | None = None,
) -> Study:
    """Attribute each text of a corpus from the others, with several methods. `dtgrams crossval` calls this.

    Args:
        corpus: Texts with authors: a path, a DataFrame or a list of `Document`s.
        by: What stays in one fold: a `work`, a `text`, all that share a value in another column, or `none`.
        methods: Names, each with a feature after a colon if you like, as in `burrows:char-4`.
        train, test: The languages of the known and the tested texts. By default two that half of the authors share,
            in both directions, or else the commonest.
        sample: The words in a sample, 3,000 by default, or 0 for whole texts. If given, Delta keeps to it too.
        max_samples: The most samples from one text, which are spread over it, or 0 for all.
        words, culling: For Delta and its relatives; see `DeltaClassifier`.
        background, models: As for `attribute`.
        seed: For dealing out the folds, and for methods that draw at random.
        language, cache: How to parse; see `Parsing`.

    Returns:
        A `Study` with the tables `scores`, `predictions`, `lengths`, `confusion` and, for several methods, `tests`.

    Example:
        crossval("novels", methods=["blend", "delta"]).scores
    """
    if folds < 2 or max_samples < 0 or seed < 0:
        raise SettingsError("--folds must be 2 or more, and --max-samples and --seed 0 or more")
    delta, parsing, by = delta_options(words, culling, sample), Parsing(language=language, cache=cache), by.lower()
    names = [each.strip() for each in (methods.split(",") if isinstance(methods, str) else methods or ())]
    _entrants(names, delta, is_across=False)
    read = with_languages(parsing.in_language(without_repeats(known_texts(corpus))))
    directions = directions_in(read, *(each and language_code(each) for each in (train, test)))
    languages = sorted({language for direction in directions for language in direction})
    entrants = _entrants(names or (ACROSS if len(languages) > 1 else WITHIN), delta, len(languages) > 1)

    # In an order of their own, so that no result depends on that of the rows.
    wholes = sorted(
        (text for text in read if text.language in languages),
        key=lambda text: (text.author, len(text.id), text.id, text_hash(text)),
    )
    size = SAMPLE_WORDS if sample is None else sample
    texts, works, groups = _sampled(wholes, by, size, max_samples)
    check_known_texts(texts)
    splits = splits_of(texts, groups, directions, folds, seed)
    _check_testable(texts, splits, by)
    left_out = [text for text in read if text.language not in languages]
    done = Protocol(wholes, left_out, texts, works, splits, directions, by, size, max_samples)
    protocol, remarks = done.summary(), done.remarks()
    log.info(f"{len(wholes):,} texts by {abbreviated_list(sorted({str(text.author) for text in wholes}))}")
    for remark in remarks:
        log.warning(remark)

    others = without_candidates(parsing.read_background(background), {text.author for text in read}, read)
    texts, others = _parsed(texts, others, entrants, languages, parsing, models)
    builders: dict[str, Callable[[], Attributor]] = {
        name: partial(each.method.build, each.feature, seed, others, **each.params) for name, each in entrants.items()
    }
    predictions = predict(builders, texts, works, splits)

    sentences = [
        protocol,
        *(
            describe_method(each.method.name, each.method.settings_with(each.feature, each.params))
            for each in entrants.values()
        ),
        statistics_sentence(others) * any(each.method.background for each in entrants.values()),
        parser_sentence(parsing.label),
        "Intervals are from a bootstrap over works, widened by Wilson's bound where those are few. A text without a "
        "work counts as one. Tests swap two methods' results on each work at random, and are corrected as in "
        f"[@holm1979:]. The seed was {seed}.",
    ]
    return _study(predictions, protocol, sentences, remarks)


def _entrants(names: Sequence[str], delta: dict[str, Any], is_across: bool) -> dict[str, _Entrant]:
    found = {}
    for given in names:
        name, _, feature = given.partition(":")
        method = method_named(name, is_across)
        method.check_installed()
        if feature and not method.feature:
            raise SettingsError(f"{given}: '{name}' has features of its own")
        if feature:
            (feature_set_named if method.name == "isg" else feature_named)(feature)
        found[method.name if name == "auto" else given] = _Entrant(
            method, feature or None, delta if method.is_delta else {}
        )
    return found


def _sampled(wholes: list[Document], by: str, size: int, most: int) -> tuple[list[Document], list[str], list[str]]:
    """The samples, each with its work and with what must stay in its fold. A text without a work is one by itself."""
    titles, ids = column_of(wholes, "work"), Counter(text.id for text in wholes)
    values = [None for _ in wholes] if by in ("text", "none") else column_of(wholes, by)
    texts, works, groups = [], [], []
    for text, title, value in zip(wholes, titles, values, strict=True):
        for part in word_samples(text, size, most):
            texts.append(part)
            works.append(title or (text.id if ids[text.id] == 1 else text_hash(text)))
            groups.append(text_hash(part) if by == "none" else value or text_hash(text))
    return texts, works, groups


def _check_testable(texts: list[Document], splits: list[Split], by: str) -> None:
    if len({text.author for text in texts}) < 2:
        raise InputError("cross-validation needs texts by two authors or more")
    if splits:
        return
    remedy = "" if by == "none" else ". --by none would test a work's samples against one another, which flatters"
    raise InputError(f"nothing can be tested: with --by {by}, all of each author's texts are in one fold{remedy}")


def _parsed(
    texts: list[Document],
    others: Background,
    entrants: dict[str, _Entrant],
    languages: list[str],
    parsing: Parsing,
    models: str | None,
) -> tuple[list[Document], Background]:
    """All methods share one parse."""
    if not any(each.method.needs_trees(each.feature) for each in entrants.values()):
        return texts, ()
    if not any(each.method.background for each in entrants.values()):
        return parsing.using(texts, models or "auto"), ()
    chosen = models_with_statistics(languages, others, models)
    texts = parsing.using(texts, chosen)
    return texts, others if isinstance(others, BackgroundStatistics) else parsing.using(
        background_sample(others, languages), chosen
    )


def _study(predictions: pd.DataFrame, protocol: str, sentences: list[str], remarks: list[str]) -> Study:
    whole = predictions[predictions.excerpt == 0]
    tables = {
        "scores": scores_of(whole),
        "predictions": whole.drop(columns=["unit", "excerpt"]).reset_index(drop=True),
        "lengths": lengths_of(predictions),
        "confusion": confusion_of(whole),
    }
    tables |= {"tests": tests_of(whole)} if len(tables["scores"]) > 1 else {}
    drawers = {"scores": scores_figure, "lengths": lengths_figure, "confusion": confusion_figure}
    confusions = {
        method: dict(zip(zip(own.author, own.predicted, strict=True), own.texts, strict=True))
        for method, own in tables["confusion"].groupby("method", sort=False)
    }
    figures = {name: partial(draw, tables[name]) for name, draw in drawers.items()}
    facts = {"protocol": protocol, "confusions": confusions}
    return Study(tables, method_note(sentences), remarks, figures, "crossval", facts)
