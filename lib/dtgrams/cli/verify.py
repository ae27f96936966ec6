"""`dtgrams verify` and `dtgrams score`."""

import json
import logging
from argparse import Namespace
from collections import Counter
from functools import partial
from pathlib import Path

from dtgrams.api import score as scoring
from dtgrams.api import verify as verification
from dtgrams.api.verification_task import VerificationTask, prepare
from dtgrams.corpus.pan.answers import require_plain_names
from dtgrams.corpus.pan.verification_problems import pairs_file, places_read
from dtgrams.output import check_targets, is_folder, text_output

log = logging.getLogger("dtgrams")


def verify(arguments: Namespace) -> None:
    out = arguments.out
    if arguments.problems and pairs_file(arguments.problems) and is_folder(out):
        out = str(Path(out, "answers.jsonl"))
    problems = [place for path in (arguments.problems, arguments.train) if path for place in places_read(path)]
    others = (arguments.known, arguments.unknown, arguments.background, arguments.truth, arguments.wordnet)
    check_targets(out, arguments.explain, inputs=[*problems, *others])
    task = prepare(
        arguments.problems,
        known=arguments.known,
        unknown=arguments.unknown,
        train=arguments.train,
        background=arguments.background,
        truth=arguments.truth,
        method=arguments.method,
        models=arguments.models,
        language=arguments.language,
        cache=arguments.cache,
    )
    if not out.endswith(".jsonl"):
        require_plain_names([*(problem.name for problem in task.problems), *task.refusals])
    result = _verified(task, arguments)
    if len(result.ratios) == 1:
        [(name, ratio)] = result.ratios.items()
        log.info(f"{result.verdict(name)}: the likelihood ratio, same author against another, is {ratio:.3g}")
    for caution, count in Counter(each for name in result.scores for each in result.cautions(name)).items():
        log.warning(f"{count:,} of {len(result.scores):,} ratios are drawn towards 1, since {caution}")
    if arguments.explain:
        with text_output(arguments.explain) as file:
            file.write(result.explanation())
    with text_output(out) as file:
        for name, value in result.scores.items():
            print(json.dumps({"id": name, "value": value}) if out.endswith(".jsonl") else f"{name} {value}", file=file)
    log.info(f"wrote {len(result.scores):,} answers to {out}")
    if result.measures:
        print(json.dumps(result.measures, indent=1))


def score(arguments: Namespace) -> None:
    print(json.dumps(scoring.score(arguments.answers, arguments.truth, arguments.other), indent=1))


def _verified(task: VerificationTask, arguments: Namespace) -> verification.Verification:
    run = partial(
        verification.verify,
        task,
        rule=arguments.rule,
        by=arguments.by,
        feature_set=arguments.feature_set,
        wordnet=arguments.wordnet,
    )
    if arguments.spark and arguments.method == "isg":
        from dtgrams.cli.session import spark_session
        from dtgrams.config import Spark

        with spark_session(arguments.session, Spark()) as spark:
            # Only now, so that without pyspark the session's message names the extra to install.
            from dtgrams.spark.graph_similarity import comparing_on

            return run(compare=comparing_on(spark))
    return run()
