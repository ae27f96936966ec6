"""`dtgrams attribute`."""

import json
import logging
from argparse import Namespace
from pathlib import Path

from dtgrams.api import attribute as attribution
from dtgrams.corpus.files.inputs import parse_columns
from dtgrams.corpus.pan.answers import NOBODY
from dtgrams.corpus.pan.attribution_problems import answers_name, attribution_problems, places_read, problem_name
from dtgrams.errors import SettingsError
from dtgrams.output import check_targets, is_folder, text_output, write_csv

log = logging.getLogger("dtgrams")


def attribute(arguments: Namespace) -> None:
    if arguments.spark:
        _attribute_on_spark(arguments)
        return
    if arguments.columns:
        raise SettingsError("--columns is for the tables that `attribute --spark` reads")
    table, pan_files = _targets(arguments)
    inputs = [arguments.known, arguments.unknown, arguments.background, arguments.wordnet]
    inputs += places_read(arguments.problems) if arguments.problems else []
    check_targets(table, *pan_files.values(), arguments.explain, inputs=inputs)
    result = attribution.attribute(
        arguments.problems,
        known=arguments.known,
        unknown=arguments.unknown,
        background=arguments.background,
        method=arguments.method,
        closed=arguments.closed,
        together=arguments.together,
        feature=arguments.feature,
        words=arguments.words,
        culling=arguments.culling,
        sample=arguments.sample,
        explain=bool(arguments.explain),
        against=arguments.against,
        feature_set=arguments.feature_set,
        by=arguments.by,
        wordnet=arguments.wordnet,
        models=arguments.models,
        language=arguments.language,
        cache=arguments.cache,
    )
    if table:
        with text_output(table) as file:
            write_csv(file, attribution.COLUMNS, result.rows())
    for problem, path in pan_files.items():
        answers = result.by_problem[problem]
        with text_output(path) as file:
            rows = [{"unknown-text": each.text.id, "predicted-author": each.author or NOBODY} for each in answers]
            json.dump(rows, file, indent=1)
    if page := result.explanation:
        with text_output(arguments.explain) as file:
            file.write(page)
    named, answered = (sum(bool(getattr(each, name)) for each in result.answers) for name in ("author", "closest"))
    log.info(
        f"wrote {len(result.answers):,} rows to {arguments.out}: {named:,} name an author, "
        f"{answered - named:,} fit no candidate well enough, {len(result.answers) - answered:,} could not be answered"
    )
    if measures := result.measures:
        print(json.dumps(measures if len(measures) > 1 else next(iter(measures.values())), indent=1))


def _attribute_on_spark(arguments: Namespace) -> None:
    from dtgrams.cli.session import spark_session
    from dtgrams.config import Spark

    if arguments.problems or not arguments.known or not arguments.unknown:
        raise SettingsError("with --spark, give --known and --unknown")
    for name in ("together", "explain", "against"):
        if getattr(arguments, name):
            raise SettingsError(f"--{name} needs all texts on one machine, and so cannot go with --spark")
    names = ("method", "closed", "background", "feature", "words", "culling", "sample", "by", "wordnet")
    options = {name: getattr(arguments, name) for name in (*names, "models", "language", "cache")}
    places, columns = (arguments.known, arguments.unknown, arguments.out), parse_columns(arguments.columns)
    with spark_session(arguments.session, Spark(), places) as spark:
        # Only now, so that without pyspark the session's message names the extra to install.
        from dtgrams.spark.job import attribute_on_spark

        attribute_on_spark(spark, *places, columns, featureSet=arguments.feature_set, **options)
    log.info(f"wrote the answers to {arguments.out}")


def _targets(arguments: Namespace) -> tuple[str | None, dict[str, str]]:
    """The CSV file, and for PAN's problems each one's JSON file, as far as `--out` asks for them."""
    out, given = arguments.out, arguments.problems or arguments.known
    problems = list(map(problem_name, attribution_problems(given))) if given else []
    if problems and is_folder(out):
        return str(Path(out, "answers.csv")), {name: str(Path(out, answers_name(name))) for name in problems}
    if not problems or not out.endswith(".json"):
        return out, {}
    if len(problems) > 1:
        raise SettingsError("each of these problems has its own JSON file, so --out must be a folder")
    return None, {problems[0]: out}
