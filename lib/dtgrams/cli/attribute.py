"""The command `dtgrams attribute`, which says which of the known texts' authors wrote each unknown text.

A problem is one set of known and unknown texts. A folder from the PAN shared tasks may hold several, and PAN's format
has a JSON file of answers for each.
"""

import json
from argparse import Namespace
from pathlib import Path

import dtgrams
from dtgrams.api.attribute.inputs import input_paths
from dtgrams.api.attribute.result import COLUMNS
from dtgrams.cli.shared_arguments import word_options
from dtgrams.corpus.files.inputs import parse_columns
from dtgrams.corpus.pan.answers import PAN_UNKNOWN_AUTHOR
from dtgrams.corpus.pan.attribution_problems import answers_name, attribution_problem_folders, problem_name
from dtgrams.errors import SettingsError
from dtgrams.methods.answers import Answer
from dtgrams.output import check_targets, is_folder, text_output, write_csv
from dtgrams.progress import log

# These options have the same names in `dtgrams.attribute` and in Spark's `AuthorAttributor`.
_SHARED_OPTIONS = (
    "background",
    "method",
    "prior",
    "closed",
    "feature",
    "words",
    "culling",
    "sample",
    "by",
    "wordnet",
    "models",
    "language",
    "cache",
    "encoder",
)
_INPUT_OPTIONS = ("known", "unknown", "background", "model", "wordnet", "word_list", "stop_list")


def attribute(arguments: Namespace) -> None:
    """Attribute texts, write the answers, and print the measures if the true authors are known."""
    only_saves = arguments.save and arguments.unknown is None and not arguments.problems
    if only_saves and arguments.out:
        raise SettingsError("without --unknown there are no answers to write to --out")
    if not only_saves and not arguments.out:
        raise SettingsError("give --out, the file for the answers")
    if arguments.spark:
        _attribute_on_spark(arguments)
        return
    if arguments.columns:
        raise SettingsError("--columns is for the tables that `attribute --spark` reads")
    csv_path, pan_paths = _output_paths(arguments)
    inputs = input_paths(arguments.problems, *(getattr(arguments, name) for name in _INPUT_OPTIONS))
    # Fail before the work if an output cannot be written, or would overwrite an input.
    check_targets(csv_path, *pan_paths.values(), arguments.explain, arguments.save, inputs=inputs)

    result = dtgrams.attribute(
        arguments.problems,
        known=arguments.known,
        unknown=arguments.unknown,
        model=arguments.model,
        save=arguments.save,
        name_from=arguments.name_from,
        together=arguments.together,
        explain=bool(arguments.explain),
        against=arguments.against,
        feature_set=arguments.feature_set,
        with_subject=bool(arguments.with_subject),
        **{name: getattr(arguments, name) for name in _SHARED_OPTIONS},
        **word_options(arguments),
    )
    if only_saves:
        return

    if csv_path:
        with text_output(csv_path) as file:
            write_csv(file, COLUMNS, result.rows())
    for problem, path in pan_paths.items():
        _write_pan_answers(result.by_problem[problem], path)
    if page := result.explanation:
        with text_output(arguments.explain) as file:
            file.write(page)
    _log_summary(result.answers, arguments.out)
    if not any(answer.author for answer in result.answers):
        _log_closest_accuracy(result.answers)
    if len(result.measures) == 1:
        [measures] = result.measures.values()
        print(json.dumps(measures, indent=1))
    elif result.measures:
        print(json.dumps(result.measures, indent=1))


def _attribute_on_spark(arguments: Namespace) -> None:
    from dtgrams.cli.session import spark_session
    from dtgrams.config import SparkSettings

    if arguments.save or arguments.model:
        raise SettingsError("--save and --model cannot go with --spark; in a Spark job, save an AuthorAttributorModel")
    if arguments.problems or not arguments.known or not arguments.unknown:
        raise SettingsError("with --spark, give --known and --unknown")
    for name in ("together", "explain", "against"):
        if getattr(arguments, name):
            raise SettingsError(f"--{name} needs all texts on one machine, and so cannot go with --spark")
    options = {name: getattr(arguments, name) for name in _SHARED_OPTIONS}
    options |= {
        "nameFrom": arguments.name_from,
        "featureSet": arguments.feature_set,
        "withSubject": arguments.with_subject,
        "wordList": arguments.word_list,
        "stopList": arguments.stop_list,
        "deletePronouns": arguments.delete_pronouns,
        "maskContent": arguments.mask_content,
    }
    paths = (arguments.known, arguments.unknown, arguments.out)
    columns = parse_columns(arguments.columns)
    if arguments.out.endswith(".csv") and (arguments.word_list or arguments.stop_list):
        check_targets(arguments.out, inputs=[arguments.word_list, arguments.stop_list])
    with spark_session(arguments.session, SparkSettings(), paths) as spark:
        # This is imported after the session starts, so that a missing pyspark gives the session's clear message.
        from dtgrams.spark.job import attribute_on_spark

        attribute_on_spark(spark, *paths, columns, **options)
    log.info(f"wrote the answers to {arguments.out}")


def _output_paths(arguments: Namespace) -> tuple[str | None, dict[str, str]]:
    """Return the CSV file to write, if any, and the JSON file to write for each of PAN's problems, if any."""
    out = arguments.out
    if not out:
        return None, {}
    source = arguments.problems or arguments.known
    problems = [problem_name(folder) for folder in attribution_problem_folders(source)] if source else []
    if problems and is_folder(out):
        return str(Path(out, "answers.csv")), {name: str(Path(out, answers_name(name))) for name in problems}
    if not problems or not out.endswith(".json"):
        return out, {}
    if len(problems) > 1:
        raise SettingsError("each of these problems has its own JSON file, so --out must be a folder")
    return None, {problems[0]: out}


def _write_pan_answers(answers: list[Answer], path: str) -> None:
    rows = []
    for answer in answers:
        row: dict[str, object] = {
            "unknown-text": answer.text.id,
            "predicted-author": answer.author or PAN_UNKNOWN_AUTHOR,
        }
        # Other outputs show the use of the subject in the method's name. PAN's format has no field for the method.
        if "+subject" in answer.method:
            row["with-subject"] = True
        rows.append(row)
    with text_output(path) as file:
        json.dump(rows, file, indent=1)


def _log_summary(answers: list[Answer], out: str) -> None:
    # Every answered text has a `closest` candidate, who is also its `author` only if they fit well enough.
    named = sum(1 for answer in answers if answer.author)
    answered = sum(1 for answer in answers if answer.closest)
    log.info(
        f"wrote {len(answers):,} rows to {out}: {named:,} name an author, "
        f"{answered - named:,} fit no candidate well enough, {len(answers) - answered:,} could not be answered"
    )


def _log_closest_accuracy(answers: list[Answer]) -> None:
    """Say how often `closest` is right, if the texts came with their authors, since an accuracy of 0 hides that."""
    # `ratios` has an entry for each candidate, if the text was answered.
    by_candidates = [answer for answer in answers if answer.text.author in answer.ratios]
    if by_candidates:
        right = sum(answer.closest == answer.text.author for answer in by_candidates)
        log.info(
            f"nobody is named, but the closest candidate is the true author of {right:,} of the "
            f"{len(by_candidates):,} texts by candidates ({right / len(by_candidates):.0%})"
        )
