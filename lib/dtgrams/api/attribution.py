"""Attribution: which of several candidates wrote each unknown text."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from dtgrams.api.parsing import Parsing
from dtgrams.corpus.language import detect
from dtgrams.corpus.problems import attribution_problems, read_attribution_problem
from dtgrams.corpus.texts import read_corpus
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.measures import attribution_measures
from dtgrams.features.paths import DEFAULT_FEATURE_SET
from dtgrams.features.style import TREE_BLOCKS
from dtgrams.methods import attribution
from dtgrams.methods.attribution import Answer
from dtgrams.methods.isg import GraphClassifier
from dtgrams.report.pages import render


@dataclass(frozen=True)
class Attribution:
    """The result of `attribute`.

    Attributes:
        answers: One for each unknown text.
        measures: Accuracy, F1 and the like, for each problem whose unknown texts all name a candidate as their author.
        explanation: An HTML page with the reasons for each answer, if it was asked for.
    """

    answers: list[Answer]
    measures: dict[str, dict[str, object]]
    explanation: str | None


def attribute(
    problems: str | None = None,
    *,
    known: str | None = None,
    unknown: str | None = None,
    background: str | None = None,
    method: str = "auto",
    explain: bool = False,
    feature_set: str = DEFAULT_FEATURE_SET,
    by: str = "profile",
    wordnet: str | None = None,
    models: str = "official",
    language: str | None = None,
    cache: str | None = None,
) -> Attribution:
    """Rank the candidate authors for each unknown text.

    Args:
        problems: A folder in PAN'18's or C10's layout, in place of `known` and `unknown`.
        known: A corpus of the candidates' texts, with authors.
        unknown: A corpus of the texts to attribute. Their authors, if given, serve only for the measures.
        background: A corpus of other authors' texts, which show what is usual in each language.
        method: `auto`, `blend`, `adapted`, `paper` or `isg`.
        explain: Whether to find the reasons for each answer.
        feature_set, by, wordnet: For `isg`; see `GraphClassifier`.
        models, language, cache: How to parse; see `Parsing`.

    Example:
        for answer in attribute(known="candidates", unknown="letters", models="compact").answers:
            print(answer.text.id, answer.author, answer.probability)
    """
    parsing, graphs = Parsing(models, language, cache), GraphClassifier(feature_set, by, wordnet)
    others = parsing.in_language(read_corpus(background)) if background else []
    answers: list[Answer] = []
    measures = {}
    for name, known_texts, unknown_texts in _read_problems(problems, known, unknown):
        candidates = {text.author for text in known_texts}
        if len(candidates) < 2:
            raise InputError(
                f"{name}: there is only one candidate author; attribution needs two, and `dtgrams verify` one"
            )
        known_texts, unknown_texts = parsing.in_language(known_texts), parsing.in_language(unknown_texts)
        found = attribution.attribute(known_texts, unknown_texts, parsing, others, method, graphs, explain)
        answers += found
        if all(text.author in candidates for text in unknown_texts):
            true = [str(text.author) for text in unknown_texts]
            measures[name] = attribution_measures(true, [answer.author for answer in found])
    page = render("explanation.html", answers=answers, models=parsing.label, trees=TREE_BLOCKS) if explain else None
    return Attribution(answers, measures, page)


def _read_problems(
    problems: str | None, known: str | None, unknown: str | None
) -> Iterator[tuple[str, list[Document], list[Document]]]:
    """Each problem's name, its known texts and its unknown ones."""
    root = problems or (known if known and attribution_problems(known) else None)
    if root is None and known and unknown:
        yield known, read_corpus(known, authors=True), read_corpus(unknown)
    elif root is None or (problems and (known or unknown)):
        raise SettingsError("give either --known and --unknown, or one folder of problems")
    elif folders := attribution_problems(root):
        for folder in folders:
            known_texts, unknown_texts = read_attribution_problem(folder)
            unknown_texts = read_corpus(unknown) if unknown and folders == [root] else unknown_texts
            # A problem is in one language.
            language = detect(" ".join(text.text[:1_000] for text in known_texts))[0]
            prefix = "" if folders == [root] else f"{Path(folder).name}/"
            yield (
                Path(folder).name,
                [replace(text, language=language) for text in known_texts],
                [replace(text, language=language, id=prefix + text.id) for text in unknown_texts],
            )
    else:
        sides = [sorted(Path(root).glob(f"*{side}")) for side in ("train", "test")]
        if list(map(len, sides)) != [1, 1]:
            raise InputError(f"{root}: expected PAN'18 problems, or a train and a test folder as in C10")
        yield root, read_corpus(str(sides[0][0]), authors=True), read_corpus(str(sides[1][0]))
