"""`dtgrams attribute`."""

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sklearn.metrics import precision_recall_fscore_support

from dtgrams.cli.texts import Parsing, log
from dtgrams.corpus.language import detect
from dtgrams.corpus.problems import attribution_problems, read_attribution_problem
from dtgrams.corpus.texts import read_corpus
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.evaluation.significance import share_interval
from dtgrams.features.style import TREE_BLOCKS
from dtgrams.methods import attribution
from dtgrams.methods.attribution import Answer
from dtgrams.methods.isg import GraphClassifier
from dtgrams.output import text_output, write_csv
from dtgrams.report.pages import render

COLUMNS = ("id", "author", "probability", "caution", "method", "transductive", "ranking")
RANKED = 10


def attribute(arguments: Namespace) -> None:
    parsing = Parsing(arguments)
    graphs = GraphClassifier(arguments.feature_set, arguments.by, arguments.wordnet)
    background = parsing.in_language(read_corpus(arguments.background)) if arguments.background else []
    answers: list[Answer] = []
    measured = {}
    for name, known, unknown in _problems(arguments):
        candidates = {text.author for text in known}
        if len(candidates) < 2:
            raise InputError(
                f"{name}: there is only one candidate author; attribution needs two, and `dtgrams verify` one"
            )
        known, unknown = parsing.in_language(known), parsing.in_language(unknown)
        found = attribution.attribute(
            known, unknown, parsing, background, arguments.method, graphs, bool(arguments.explain)
        )
        answers += found
        if all(text.author in candidates for text in unknown):
            measured[name] = _measures(found)
    with text_output(arguments.out) as file:
        write_csv(file, COLUMNS, map(_row, answers))
    if arguments.explain:
        with text_output(arguments.explain) as file:
            file.write(render("explanation.html", answers=answers, models=parsing.label, trees=TREE_BLOCKS))
    thin = sum(bool(answer.caution) for answer in answers)
    log.info(f"attributed {len(answers):,} texts to {arguments.out}; the evidence is thin for {thin:,}")
    if any(answer.transductive for answer in answers):
        log.warning(
            "the unknown texts supplied their language's statistics (transductive). That is sound only if they are "
            "by several authors; --background avoids it"
        )
    if measured:
        print(json.dumps(measured if len(measured) > 1 else measured.popitem()[1], indent=1))


def _problems(arguments: Namespace) -> Iterator[tuple[str, list[Document], list[Document]]]:
    """Each with a name, its known texts and its unknown ones."""
    root = arguments.problems or (
        arguments.known if arguments.known and attribution_problems(arguments.known) else None
    )
    if root is None and arguments.known and arguments.unknown:
        yield arguments.known, read_corpus(arguments.known, authors=True), read_corpus(arguments.unknown)
    elif root is None or (arguments.problems and (arguments.known or arguments.unknown)):
        raise SettingsError("give either --known and --unknown, or one folder of problems")
    elif folders := attribution_problems(root):
        for folder in folders:
            known, unknown = read_attribution_problem(folder)
            unknown = read_corpus(arguments.unknown) if arguments.unknown and folders == [root] else unknown
            # A problem is in one language.
            language = detect(" ".join(text.text[:1_000] for text in known))[0]
            prefix = "" if folders == [root] else f"{Path(folder).name}/"
            yield (
                Path(folder).name,
                [replace(text, language=language) for text in known],
                [replace(text, language=language, id=prefix + text.id) for text in unknown],
            )
    else:
        sides = [sorted(Path(root).glob(f"*{side}")) for side in ("train", "test")]
        if list(map(len, sides)) != [1, 1]:
            raise InputError(f"{root}: expected PAN'18 problems, or a train and a test folder as in C10")
        yield root, read_corpus(str(sides[0][0]), authors=True), read_corpus(str(sides[1][0]))


def _row(answer: Answer) -> list[object]:
    ranking = json.dumps(
        {author: round(probability, 4) for author, probability in answer.ranking[:RANKED]}, ensure_ascii=False
    )
    return [
        answer.text.id,
        answer.author,
        round(answer.probability, 4),
        answer.caution,
        answer.method,
        str(answer.transductive).lower(),
        ranking,
    ]


def _measures(answers: Sequence[Answer]) -> dict[str, object]:
    """For unknown texts that came with their true authors. Those played no part in the answers."""
    true, predicted = [answer.text.author for answer in answers], [answer.author for answer in answers]
    hits = sum(map(str.__eq__, predicted, true))
    precision, recall, f1, _ = precision_recall_fscore_support(true, predicted, average="macro", zero_division=0)
    interval = [round(end, 4) for end in share_interval(hits, len(true))]
    shares = {"accuracy": hits / len(true), "precision": precision, "recall": recall, "f1_macro": f1}
    return {
        "texts": len(true),
        **{name: round(value, 4) for name, value in shares.items()},
        "accuracy_interval": interval,
    }
