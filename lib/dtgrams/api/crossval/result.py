"""Summing up a cross-validation in tables, figures and a paragraph that a user can cite."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from dtgrams.api.crossval.choice import (
    MethodChoice,
)
from dtgrams.api.crossval.plan import FoldPlan
from dtgrams.evaluation.crossval import (
    WHOLE_TEXT,
    comparisons_table,
    confusion_table,
    lengths_table,
    scores_table,
    subject_table,
)
from dtgrams.methods.background.selection import (
    Background,
)
from dtgrams.report.citations import (
    describe_method,
    encoder_sentences,
    method_note,
    parser_sentence,
)
from dtgrams.report.explanation import statistics_sentence
from dtgrams.report.study.accuracy_figures import confusion_figure, lengths_figure, scores_figure, vocabulary_figure
from dtgrams.report.study.open_set import OpenSetReport
from dtgrams.report.study.result import Study

_COLUMNS_THAT_NEED_TEXTS = ("words", "by_subject", "misleading", "misleading_won")


def method_sentences(
    chosen: Mapping[str, MethodChoice], background: Background, models_label: str, encoder: str | None, seed: int
) -> list[str]:
    """Return sentences on the methods, the background and the tests, for the paragraph that a user can cite."""
    sentences = []
    for method, feature, params in chosen.values():
        sentences.append(describe_method(method.name, method.settings_with(feature, params)))
    if any(choice.method.takes_background for choice in chosen.values()):
        sentences.append(statistics_sentence(background))
    sentences.append(encoder_sentences(encoder, any(choice.method.with_subject for choice in chosen.values())))
    sentences.append(parser_sentence(models_label))
    sentences.append(
        "Intervals are from a bootstrap over works, widened by Wilson's bound where those are few. A text without a "
        "work counts as one. Tests swap two methods' results on each work at random, and are corrected as in "
        f"[@holm1979:]. The seed was {seed}."
    )
    return sentences


def make_study(
    predictions: pd.DataFrame,
    plan: FoldPlan,
    summary: str,
    sentences: list[str],
    open_set: OpenSetReport | None,
    vocabulary: pd.DataFrame | None,
) -> Study:
    """Sum up the predictions in tables and figures.

    Each text was tested whole, and also in shorter excerpts. The excerpts count only in the table of lengths.
    """
    on_whole_texts = predictions[predictions.excerpt == WHOLE_TEXT]
    tables = {
        "scores": scores_table(on_whole_texts),
        "subject": subject_table(on_whole_texts),
        "predictions": on_whole_texts.drop(columns=["unit", "excerpt"]).reset_index(drop=True),
        "lengths": lengths_table(predictions),
        "confusion": confusion_table(on_whole_texts),
    }
    if len(tables["scores"]) > 1:
        tables["tests"] = comparisons_table(on_whole_texts)
    figures: dict[str, Callable[[], Any]] = {
        "scores": partial(scores_figure, tables["scores"]),
        "lengths": partial(lengths_figure, tables["lengths"]),
        "confusion": partial(confusion_figure, tables["confusion"]),
    }
    if plan.samples.documents[0].frequencies:
        # A table has neither excerpts to test nor the rare words that show a text's subject.
        del tables["subject"], tables["lengths"], figures["lengths"]
        tables["predictions"] = tables["predictions"].drop(columns=list(_COLUMNS_THAT_NEED_TEXTS))
    if vocabulary is not None:
        tables["vocabulary"] = vocabulary
        figures["vocabulary"] = partial(vocabulary_figure, vocabulary)
    confusions = {}
    for method, cells in tables["confusion"].groupby("method", sort=False):
        confusions[method] = {(cell.author, cell.predicted): cell.texts for cell in cells.itertuples()}
    page_values: dict[str, object] = {"protocol": summary, "confusions": confusions}
    if open_set:
        tables |= open_set.tables
        figures |= open_set.figures
        page_values |= open_set.page_values
        sentences = [*sentences, open_set.protocol]
    return Study(tables, method_note(sentences), plan.remarks, figures, "crossval", page_values)
