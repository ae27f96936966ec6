"""The options of the commands that work on a lake (the pipeline's Delta tables), and of `dtgrams models`.

A pair is two languages or subreddits in which the same authors write. A feature is a kind of pattern to count, such as
character 3-grams. A graph merges the dependency trees of a document or of an author. The tuned parser is dtgrams'
faster way of running Stanza's models. `commands` is argparse's subparsers, and a handler such as `lake:forget` is the
`module:function` in `dtgrams.cli` that runs a command.
"""

from argparse import ArgumentParser
from typing import Any

from dtgrams.cli.shared_arguments import (
    COLUMNS_HELP,
    CORPUS_HELP,
    FEATURE_SET_HELP,
    FEATURE_SETS,
    MODELS_HELP,
    add_command,
    add_encoder_options,
)
from dtgrams.features.names import DEFAULT_FEATURE_SET
from dtgrams.stages import STAGE_NAMES, STAGES

_NAMES_HELP = "write real user names and comment ids in place of pseudonyms"
_TABLE_FILE_HELP = "a .jsonl, .csv or .parquet file"


def add_lake_commands(commands: Any) -> None:
    _add_stage_command(commands, "run", "run every stage that has work")
    for name, summary in STAGES:
        _add_stage_command(commands, name, summary)
    _add_status(commands)
    _add_export(commands)
    _add_compare(commands)
    _add_forget_and_remove(commands)


def add_model_commands(commands: Any) -> None:
    parent = commands.add_parser("models", help="fetch, check or train parser models")
    actions = parent.add_subparsers(dest="action", required=True, metavar="ACTION")

    fetch = add_command(actions, "fetch", "models:fetch", "download models once, for a cluster or for offline use")
    fetch.add_argument("--to", metavar="FOLDER", help="also copy them to this folder, which --models can then name")
    check = add_command(actions, "check", "models:check", "check that the tuned parser agrees with plain Stanza")
    check.add_argument("--sample", metavar="CORPUS", help=f"your own texts: {CORPUS_HELP}")
    for command in (fetch, check):
        command.add_argument("languages", nargs="*", metavar="LANGUAGE", help="codes such as en de")
        command.add_argument("--pairs", default="", help="also the languages of these pairs, such as en-de,en-fr")
        command.add_argument("--models", default="auto", help=MODELS_HELP)

    train = add_command(actions, "train", "models:train", "train a parser's models from a treebank")
    train.add_argument("language", help="a code such as it")
    train.add_argument("--train", required=True, metavar="FILE", help="CoNLL-U, which may be compressed")
    train.add_argument("--dev", metavar="FILE", help="CoNLL-U, by which Stanza's trainers choose checkpoints")
    train.add_argument("--parser", choices=("stanza", "spark-nlp"), default="stanza", help="whose models to train")
    train.add_argument("--to", required=True, metavar="FOLDER", help="a new folder, or one with other languages")
    train.add_argument("--effort", type=float, default=1.0, help="multiplies the number of training steps")


def _add_lake_command(commands: Any, name: str, handler: str, summary: str) -> ArgumentParser:
    """Add a command with the options that name a lake and its settings."""
    command = add_command(commands, name, handler, summary)
    command.add_argument("--lake", required=True, help="a folder, an object-store URI, or with --folder catalog.schema")
    command.add_argument("--folder", help="where a lake in a catalog keeps its reports, models and logs")
    command.add_argument(
        "--config",
        metavar="FILE",
        help="a TOML file to replace the lake's settings; its parser and models stay unless named",
    )
    command.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change one setting")
    command.add_argument("--models", help=MODELS_HELP)
    command.add_argument("--pairs", help="language pairs such as en-de,en-fr; by default all that have enough authors")
    return command


def _add_stage_command(commands: Any, name: str, summary: str) -> None:
    """Add `run` or one stage's command. They share a handler, so each has defaults for the options that it lacks."""
    command = _add_lake_command(commands, name, "lake:stages", summary)
    command.add_argument("--dry-run", action="store_true", help="only say what would be done")
    command.set_defaults(inputs=[], names=False, columns=None, update_models=False)
    if name in ("run", "ingest"):
        command.add_argument(
            "inputs", nargs="*", metavar="INPUT", help="files, folders, globs, or tables by path or catalog name"
        )
        command.add_argument("--columns", metavar="OURS=THEIRS,...", help=COLUMNS_HELP)
    if name in ("run", "parse"):
        command.add_argument(
            "--update-models", action="store_true", help="download Stanza's models again, to replace the lake's copies"
        )
    if name in ("run", "encode"):
        add_encoder_options(command)
    if name in ("run", "report"):
        command.add_argument("--names", action="store_true", help="show user names in place of pseudonyms")
    if name == "run":
        command.add_argument("--until", choices=STAGE_NAMES, default="report", help="the last stage to run")


def _add_status(commands: Any) -> None:
    command = _add_lake_command(commands, "status", "status:status", "show the last run and what the lake holds")
    command.add_argument("--json", action="store_true", help="print JSON in place of text")
    command.add_argument("--check", action="store_true", help="exit with 1 if the last run failed or was killed")
    command.add_argument("--max-age", type=float, metavar="HOURS", help="with --check: also if it is older than this")
    command.add_argument("--metrics", metavar="FILE", help="write metrics for Prometheus's textfile collector")


def _add_export(commands: Any) -> None:
    command = _add_lake_command(
        commands, "export", "export:export", "write a table, or language statistics, to one file"
    )
    command.add_argument("what", choices=("documents", "parses", "counts", "tfidf", "scores", "reference"))
    command.add_argument(
        "--out", required=True, help=f"{_TABLE_FILE_HELP}; for parses also .conllu, and for reference .json"
    )
    command.add_argument(
        "--feature",
        nargs="+",
        action="extend",
        default=[],
        help="for counts, any features (by default those in the settings); for tfidf, stored ones (by default all)",
    )
    command.add_argument("--names", action="store_true", help=_NAMES_HELP)


def _add_compare(commands: Any) -> None:
    summary = "compare every document's graph with every author's"
    command = _add_lake_command(commands, "compare", "export:compare", summary)
    command.add_argument(
        "pair", help="such as en-de: the authors' graphs are in the first, the documents in the second"
    )
    command.add_argument("--out", required=True, help=_TABLE_FILE_HELP)
    command.add_argument("--feature-set", choices=FEATURE_SETS, default=DEFAULT_FEATURE_SET, help=FEATURE_SET_HELP)
    command.add_argument("--names", action="store_true", help=_NAMES_HELP)


def _add_forget_and_remove(commands: Any) -> None:
    forget = _add_lake_command(commands, "forget", "lake:forget", "erase an author, and keep them out of later runs")
    forget.add_argument("author", help="a user name")
    forget.add_argument("--in-advance", action="store_true", help="keep out an author whom the lake does not have")
    remove = _add_lake_command(commands, "remove", "lake:remove", "take an input's rows out of the lake")
    remove.add_argument("source", metavar="SOURCE", help="the file, folder, glob or table that they were read from")
