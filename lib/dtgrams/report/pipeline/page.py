"""The pipeline's report: its page, its figures, and the numbers of each table and figure."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dtgrams.output import csv_text
from dtgrams.report.citations import MethodNote, describe_method, method_note, parser_sentence
from dtgrams.report.grams.glosses import gloss
from dtgrams.report.pages import render
from dtgrams.report.pipeline.curves import CurvePoint
from dtgrams.report.pipeline.distinctive import DistinctiveGram
from dtgrams.report.pipeline.figures import curve_name, lake_figures
from dtgrams.report.pipeline.paper import paper_tables
from dtgrams.report.pipeline.summary import Result, by_pair, headline, with_tests

_RESULTS = ("pair", "feature", "model", "params", "f1_macro", "ci_low", "ci_high", "accuracy", "chance", "p")
_CORPUS = ("pair", "domain", "authors", "documents", "length", "fewest")


class Draws(NamedTuple):
    """A pair's draws. Two that have the same documents count once in `distinct`, as each tested one does in `texts`."""

    authors: int
    documents: int
    made: int
    distinct: int
    texts: int
    all_authors: int


@dataclass(frozen=True)
class Details:
    """A closer look at one pair. `confusion` has a percentage for each (author, predicted) under the result `of`."""

    of: Result
    confusion: dict[tuple[str, str], float]
    feature: str
    distinctive: dict[str, list[DistinctiveGram]]


@dataclass(frozen=True)
class Findings:
    """All that the lake's report shows. Authors are named as they are to be shown."""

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


def confusion_of(predictions: Iterable[tuple[str, str, str, int]]) -> dict[tuple[str, str], float]:
    """From (text, author, predicted, times) to whole percentages of each author's texts.

    A text that many draws tested counts once, shared among its answers. The numbers of texts are not given: they tell
    how many draws an author was in, which anyone can work out from a name.
    """
    rows, tested, cells = sorted(predictions), Counter[str](), defaultdict[tuple[str, str], float](float)
    for text, _, _, times in rows:
        tested[text] += times
    for text, author, predicted, times in rows:
        cells[author, predicted] += times / tested[text]
    texts = Counter(author for _, author in {(text, author) for text, author, _, _ in rows})
    return {key: round(100 * count / texts[key[0]]) for key, count in cells.items()}


def lake_report(findings: Findings) -> dict[str, str]:
    """The content of each file, by its name. The page comes last."""
    recipe, paper, details = findings.settings["evaluate"]["recipe"], paper_tables(findings.results), findings.details
    pairs = {pair: with_tests(own, recipe) for pair, own in by_pair(findings.results).items()}
    tables: dict[str, tuple[Sequence[str], Iterable[Sequence[Any]]]] = {
        "results": (_RESULTS, ([getattr(each, name) for name in _RESULTS] for own in pairs.values() for each in own)),
        "draws": (("pair", *Draws._fields), ([pair, *each] for pair, each in findings.draws.items())),
        "corpus": (_CORPUS, ([row[name] for name in _CORPUS] for row in findings.corpus)),
        **{
            name: ((*grid.axes, "f1_macro"), [[*key, value] for key, value in sorted(grid.cells.items())])
            for name, grid in paper.items()
        },
        "confusion": (
            ("pair", "author", "predicted", "percent"),
            ([pair, *key, share] for pair, own in details.items() for key, share in sorted(own.confusion.items())),
        ),
        "distinctive": (
            ("pair", "author", "feature", "gram", "meaning", "lead"),
            (
                [pair, author, own.feature, (gram := " ".join(each.labels)), gloss(own.feature, gram), each.lead]
                for pair, own in details.items()
                for author, grams in sorted(own.distinctive.items())
                for each in grams
            ),
        ),
    }
    curves = {pair: own for pair in pairs if (own := [each for each in findings.curves if each.pair == pair])}
    if curves:
        tables["curves"] = (CurvePoint._fields, findings.curves)
    figures = lake_figures(paper, curves)
    page = render(
        "report.html",
        **vars(findings),
        pairs=pairs,
        headlines={pair: headline(own, recipe) for pair, own in pairs.items()},
        paper=paper,
        all_authors=curves,
        figures=figures,
        curve_name=curve_name,
        note=_note(findings),
        settings_text=json.dumps(findings.settings, indent=1),
    )
    files = {f"{name}.csv": csv_text(*table) for name, table in tables.items()}
    return files | {f"{name}.svg": svg for name, svg in figures.items()} | {"index.html": page}


def _note(findings: Findings) -> MethodNote:
    protocol = findings.settings["evaluate"]
    return method_note(
        [
            f"The protocol is that of [@murauer2021:]: each of {protocol['draws']} draws took up to "
            f"{protocol['authors']} authors and {protocol['documents']} documents for each author and "
            f"{findings.settings['select']['domain']}, and was used in both directions.",
            parser_sentence(findings.models),
            *map(describe_method, sorted({result.model for result in findings.results})),
            "Draws share authors and documents, so intervals resample authors and not draws, and tests pair each "
            "author's results and are corrected as in [@holm1979:].",
        ]
    )
