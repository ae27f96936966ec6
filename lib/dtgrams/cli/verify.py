"""The commands `dtgrams verify` and `dtgrams score`.

A verification problem asks whether a questioned text is by the author of some known texts. The file formats are those
of PAN, the shared tasks on authorship analysis.
"""

import json
from argparse import Namespace
from collections import Counter
from pathlib import Path

import dtgrams
from dtgrams.api.verification_task import VerificationTask, prepare_verification
from dtgrams.api.verify import GraphOptions, Verification, answer_problems, checked_graph_options
from dtgrams.cli.shared_arguments import word_options
from dtgrams.corpus.pan.answers import require_plain_names
from dtgrams.corpus.pan.verification_problems import pairs_file, verification_input_paths
from dtgrams.errors import SettingsError
from dtgrams.features.word_filter import WordFilter
from dtgrams.methods.options import refuse_options
from dtgrams.output import check_targets, is_folder, text_output
from dtgrams.progress import log


def verify(arguments: Namespace) -> None:
    """Answer verification problems, and write PAN's answers file."""
    # The method `isg` compares integrated syntactic graphs, which merge dependency trees. This checks its options and
    # fills in their defaults. It raises if one of them is given with another method.
    options = checked_graph_options(
        arguments.method,
        bool(arguments.train or arguments.background) and not arguments.spark,
        rule=arguments.rule,
        by=arguments.by,
        feature_set=arguments.feature_set,
        wordnet=arguments.wordnet,
    )
    if arguments.spark and arguments.method != "isg":
        # This raises an error which says that `--spark` is only for `--method isg`.
        refuse_options(arguments.method, "--method isg", spark=True)
    if arguments.spark and options.is_calibrated:
        raise SettingsError("--spark is for --rule extrinsic and --rule intrinsic")
    out = arguments.out
    # Since 2020, PAN's problems come in one file, `pairs.jsonl`. For such input, `--out` may be a folder.
    if arguments.problems and pairs_file(arguments.problems) and is_folder(out):
        out = str(Path(out, "answers.jsonl"))
    # Fail before the work if an output cannot be written, or would overwrite an input.
    check_targets(out, arguments.explain, inputs=_input_paths(arguments))

    task = prepare_verification(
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
        is_calibrated=options.is_calibrated,
        encoder=arguments.encoder,
        with_subject=bool(arguments.with_subject),
        word_filter=WordFilter.of(**word_options(arguments)),
    )
    if not out.endswith(".jsonl"):
        # Each name must fit in a line `NAME SCORE`. The refusals, or problems that cannot be answered, get a line too.
        require_plain_names([*(problem.name for problem in task.problems), *task.refusals])
    result = _answer_on_spark(task, options, arguments) if arguments.spark else answer_problems(task, options)

    _log_summary(result)
    if arguments.explain:
        with text_output(arguments.explain) as file:
            file.write(result.explanation)
    _write_answers(result, out)
    if result.measures:
        print(json.dumps(result.measures, indent=1))


def score(arguments: Namespace) -> None:
    """Print the measures of an answers file as JSON. `other` is an optional second file, to test against the first."""
    print(json.dumps(dtgrams.score(arguments.answers, arguments.truth, arguments.other), indent=1))


def _input_paths(arguments: Namespace) -> list[str | None]:
    paths = [arguments.known, arguments.unknown, arguments.background, arguments.truth, arguments.wordnet]
    paths += [arguments.word_list, arguments.stop_list]
    for folder in (arguments.problems, arguments.train):
        if folder:
            paths += verification_input_paths(folder)
    return paths


def _answer_on_spark(task: VerificationTask, options: GraphOptions, arguments: Namespace) -> Verification:
    from dtgrams.cli.session import spark_session
    from dtgrams.config import SparkSettings

    with spark_session(arguments.session, SparkSettings()) as spark:
        # This is imported after the session starts, so that a missing pyspark gives the session's clear message.
        from dtgrams.spark.graph_similarity import spark_similarity_function

        return answer_problems(task, options, spark_similarity_function(spark))


def _log_summary(result: Verification) -> None:
    if len(result.ratios) == 1:
        [(name, ratio)] = result.ratios.items()
        log.info(f"{result.verdict(name)}: the likelihood ratio, same author against another, is {ratio:.3g}")
    # A caution is a reason to trust a likelihood ratio less, such as that there is little text.
    cautions = Counter(caution for name in result.scores for caution in result.cautions(name))
    for caution, count in cautions.items():
        log.warning(f"{count:,} of {len(result.scores):,} answers have a caution: {caution}")
    for validation in result.validations:
        log.info(validation.sentence)


def _write_answers(result: Verification, path: str) -> None:
    """Write PAN'20's JSON lines if the name ends in `.jsonl`, and otherwise the earlier years' plain lines."""
    with text_output(path) as file:
        for name, value in result.scores.items():
            fields = {"id": name, "value": value} | ({"with_subject": True} if result.uses_subject(name) else {})
            print(json.dumps(fields) if path.endswith(".jsonl") else f"{name} {value}", file=file)
    log.info(f"wrote {len(result.scores):,} answers to {path}")
