"""`dtgrams attribute`."""

import json
import logging
from argparse import Namespace

from dtgrams.api import attribution
from dtgrams.methods.attribution import Answer
from dtgrams.output import text_output, write_csv

log = logging.getLogger("dtgrams")

COLUMNS = ("id", "author", "probability", "caution", "method", "transductive", "ranking")
RANKED = 10


def attribute(arguments: Namespace) -> None:
    result = attribution.attribute(
        arguments.problems,
        known=arguments.known,
        unknown=arguments.unknown,
        background=arguments.background,
        method=arguments.method,
        explain=bool(arguments.explain),
        feature_set=arguments.feature_set,
        by=arguments.by,
        wordnet=arguments.wordnet,
        models=arguments.models,
        language=arguments.language,
        cache=arguments.cache,
    )
    with text_output(arguments.out) as file:
        write_csv(file, COLUMNS, map(_row, result.answers))
    if result.explanation:
        with text_output(arguments.explain) as file:
            file.write(result.explanation)
    thin = sum(bool(answer.caution) for answer in result.answers)
    log.info(f"attributed {len(result.answers):,} texts to {arguments.out}; the evidence is thin for {thin:,}")
    if any(answer.transductive for answer in result.answers):
        log.warning(
            "the unknown texts supplied their language's statistics (transductive). That is sound only if they are "
            "by several authors; --background avoids it"
        )
    if measures := result.measures:
        print(json.dumps(measures if len(measures) > 1 else next(iter(measures.values())), indent=1))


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
