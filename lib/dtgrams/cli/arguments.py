"""Every command and option. Nothing heavy is imported here, so that `--help` is quick."""

import argparse
import os
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dtgrams.errors import SettingsError
from dtgrams.features.names import DEFAULT_FEATURE_SET, RECIPE
from dtgrams.methods.catalog import METHOD_NAMES
from dtgrams.stages import STAGE_NAMES, STAGES

if TYPE_CHECKING:
    from dtgrams.lake.files.folder import Folder

_MODELS = "auto (the default), compact, official, or a folder in Stanza's layout"
_FEATURE_SETS = ("MorSyn", "LemFreq", "LemFreqLexMor", "LemFreqLexMorVocSuf", "Wordless")
_BACKGROUND = "other authors' texts, or a file from `export reference`"
_COLUMNS = "what the Delta or catalog tables call our columns, such as text=content,author=user_name"
_CORPUS = "a folder of texts, one text, or a JSONL, CSV, TSV or Parquet file"


class _Once(argparse.Action):
    """argparse would keep the last of two corpora, and drop the first without a word."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} can be given only once; put its texts in one folder or table")
        setattr(namespace, self.dest, values)


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("dtgrams", description="Authorship analysis across languages.")
    parser.add_argument("--version", action="version", version=f"dtgrams {version('dtgrams')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for add in (_pipeline, _lake, _workbench, _texts, _verification, _models):
        add(commands)
    return parser


def lake_folder(arguments: argparse.Namespace) -> "Folder":
    from dtgrams.lake.files.folder import folder_of

    elsewhere = os.environ.keys() & {"SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION"}
    if elsewhere and not arguments.folder and "/" not in arguments.lake:
        raise SettingsError("a lake in a catalog needs --folder as well, for its reports, models and logs")
    return folder_of(arguments.lake, arguments.folder)


def _command(commands: Any, name: str, handler: str, summary: str) -> argparse.ArgumentParser:
    command = commands.add_parser(
        name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", allow_abbrev=False
    )
    command.set_defaults(handler=handler)
    return command


def _lake_command(commands: Any, name: str, handler: str, summary: str) -> argparse.ArgumentParser:
    command = _command(commands, name, handler, summary)
    command.add_argument("--lake", required=True, help="a folder, an object-store URI, or with --folder catalog.schema")
    command.add_argument("--folder", help="where a lake in a catalog keeps its reports, models and logs")
    command.add_argument("--config", metavar="FILE", help="a TOML file of settings; by default the lake's stored ones")
    command.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change one setting")
    command.add_argument("--models", help=_MODELS)
    command.add_argument("--pairs", help="such as en-de,en-fr; by default all that have enough authors")
    return command


def _text_command(commands: Any, name: str, handler: str, summary: str) -> argparse.ArgumentParser:
    command = _command(commands, name, handler, summary)
    command.add_argument("--models", default="auto", help=_MODELS)
    command.add_argument("--language", help="the language of all texts; by default each one's is detected")
    command.add_argument("--cache", metavar="FOLDER", help="keep parses here for later calls")
    return command


def _graph_options(command: argparse.ArgumentParser, by: bool = True) -> None:
    group = command.add_argument_group("integrated syntactic graphs")
    group.add_argument("--feature-set", choices=_FEATURE_SETS, default=DEFAULT_FEATURE_SET)
    group.add_argument("--wordnet", metavar="FOLDER", help="add synonyms from this WordNet, such as /usr/share/wordnet")
    if by:
        group.add_argument(
            "--by", choices=("profile", "instance"), default="profile", help="a graph an author, or a text"
        )


def _delta_options(command: argparse.ArgumentParser, sample: str) -> None:
    group = command.add_argument_group("Delta and its relatives")
    group.add_argument("--words", "--mfw", type=int, metavar="N", help="how many of the most frequent words: 300")
    group.add_argument("--culling", type=float, metavar="PERCENT", help="keep only words that so many texts have: 0")
    group.add_argument("--sample", type=int, metavar="WORDS", help=sample)


def _study_command(commands: Any, name: str, summary: str, sample: str) -> argparse.ArgumentParser:
    command = _text_command(commands, name, f"workbench:{name}", summary)
    command.set_defaults(models=None)
    command.add_argument("corpus", metavar="P", help=_CORPUS)
    command.add_argument("--out", required=True, metavar="FOLDER", help="for index.html, the figures and their numbers")
    command.add_argument(
        "--max-samples", type=int, metavar="N", help="the most samples from one text, or 0 for all: 20"
    )
    command.add_argument("--seed", type=int)
    _delta_options(command, sample)
    return command


def _workbench(commands: Any) -> None:
    sample = "words in a sample of a long text, or 0 for whole texts"
    command = _study_command(commands, "crossval", "measure how well each method does on a corpus", f"{sample}: 3,000")
    command.add_argument(
        "--by", metavar="COLUMN", help="what stays in one fold: work (the default), text, a column, or none"
    )
    command.add_argument(
        "--methods", metavar="M,...", help=f"among {', '.join(METHOD_NAMES)}; burrows:char-4 also names a feature"
    )
    command.add_argument("--folds", type=int, metavar="N", help="by default 5")
    command.add_argument("--train", metavar="LANGUAGE", help="the language of the known texts")
    command.add_argument("--test", metavar="LANGUAGE", help="the language of the tested texts")
    command.add_argument(
        "--background", action=_Once, metavar="P", help=f"what is usual in each language: {_BACKGROUND}"
    )

    command = _study_command(commands, "explore", "draw pictures of a corpus", f"{sample}: 0")
    command.add_argument(
        "--unknown", type=Path, action="append", metavar="P", help="more texts, which are drawn in black"
    )
    command.add_argument(
        "--by", metavar="COLUMN", help="what groups the texts: author (the default), or another column"
    )
    command.add_argument("--feature", metavar="NAME", help="such as words (the default), char-4, upos-2 or pq-2-3-upos")
    command.add_argument("--distance", help="cosine (the default), burrows, eder, argamon, simple or minmax")
    command.add_argument("--linkage", help="ward (the default), average or complete")
    command.add_argument("--resamples", type=int, metavar="N", help="draws for each of the consensus tree's sizes: 10")
    command.add_argument(
        "--zeta", nargs="+", metavar="GROUP", help="two sides, or one against the rest; A,B is one side"
    )
    command.add_argument("--segment", type=int, metavar="WORDS", help="for Zeta; by default up to 2,000")
    command.add_argument("--rolling", metavar="TEXT", help="a text's name or a file, to attribute window by window")
    command.add_argument(
        "--window", type=int, metavar="WORDS", help="by default a tenth of that text, from 500 to 5,000"
    )


def _pipeline(commands: Any) -> None:
    for name, summary in (("run", "run every stage that has work"), *STAGES):
        command = _lake_command(commands, name, "lake:stages", summary)
        command.add_argument("--dry-run", action="store_true", help="say what would be done")
        command.set_defaults(inputs=[], names=False, columns=None, update_models=False)
        if name in ("run", "ingest"):
            command.add_argument(
                "inputs", nargs="*", metavar="INPUT", help="files, folders, globs, or tables by path or catalog name"
            )
            command.add_argument("--columns", metavar="OURS=THEIRS,...", help=_COLUMNS)
        if name in ("run", "parse"):
            command.add_argument(
                "--update-models", action="store_true", help="download Stanza's models anew, in place of the lake's"
            )
        if name in ("run", "report"):
            command.add_argument("--names", action="store_true", help="show user names in place of pseudonyms")
        if name == "run":
            command.add_argument("--until", choices=STAGE_NAMES, default="report", help="the last stage to run")


def _lake(commands: Any) -> None:
    command = _lake_command(commands, "status", "status:status", "show the last run and what the lake holds")
    command.add_argument("--json", action="store_true")
    command.add_argument("--check", action="store_true", help="exit with 1 if the last run failed or was killed")
    command.add_argument("--max-age", type=float, metavar="HOURS", help="with --check: also if it is older than this")
    command.add_argument("--metrics", metavar="FILE", help="write metrics for Prometheus's textfile collector")
    command = _lake_command(commands, "export", "lake:export", "write a table, or language statistics, to one file")
    command.add_argument("what", choices=("documents", "parses", "counts", "tfidf", "scores", "reference"))
    command.add_argument(
        "--out", required=True, help="a .jsonl, .csv or .parquet file, for parses also .conllu, and for reference .json"
    )
    command.add_argument(
        "--feature",
        nargs="+",
        action="extend",
        default=[],
        help="for counts, any feature, and by default the grid's; for tfidf, stored ones, and by default all",
    )
    command.add_argument("--names", action="store_true", help="write user names and stored ids, not keyed ones")
    command = _lake_command(commands, "compare", "lake:compare", "compare every document with every author's graph")
    command.add_argument("pair", help="such as en-de: profiles come from the first domain, texts from the second")
    command.add_argument("--out", required=True, help="a .jsonl, .csv or .parquet file")
    command.add_argument("--feature-set", choices=_FEATURE_SETS, default=DEFAULT_FEATURE_SET)
    command.add_argument("--names", action="store_true", help="write user names and stored ids, not keyed ones")
    command = _lake_command(commands, "forget", "lake:forget", "erase an author, for good")
    command.add_argument("author")
    command.add_argument("--in-advance", action="store_true", help="keep out an author whom the lake doesn't have")
    command = _lake_command(commands, "remove", "lake:remove", "take an input's rows out of the lake")
    command.add_argument("source", metavar="SOURCE", help="the file, folder, glob or table that it was read from")
    command = _command(commands, "generate", "texts:generate", "write a small synthetic dump with planted styles")
    command.add_argument("out", metavar="FOLDER")
    command.add_argument("--corpus", action="store_true", help="write the tutorial's texts in place of a dump")


def _texts(commands: Any) -> None:
    command = _text_command(commands, "grams", "texts:grams", "count the grams of a text or a CoNLL-U file")
    command.add_argument("file")
    command.add_argument(
        "--feature", nargs="+", action="extend", required=True, metavar="NAME", help="such as pq-2-3-upos"
    )
    command = _text_command(commands, "graph", "texts:graph", "draw a text's graph with its shortest paths")
    command.add_argument("file")
    command.add_argument("--out", required=True, help="an SVG file")
    _graph_options(command, by=False)
    command = _text_command(commands, "attribute", "attribute:attribute", "say which candidate wrote each text, if any")
    command.set_defaults(models=None)
    command.add_argument("problems", nargs="?", help="a folder in PAN's or C10's layout, in place of the next two")
    command.add_argument("--known", action=_Once, metavar="P", help=f"texts with authors: {_CORPUS}")
    command.add_argument("--unknown", action=_Once, metavar="P", help=_CORPUS)
    command.add_argument(
        "--background", action=_Once, metavar="P", help=f"what is usual in each language: {_BACKGROUND}"
    )
    command.add_argument("--method", choices=METHOD_NAMES, default="auto")
    command.add_argument(
        "--feature", metavar="NAME", help=f"by default words for Delta, and {RECIPE} for svm and others"
    )
    command.add_argument(
        "--closed",
        action=argparse.BooleanOptionalAction,
        help="a candidate wrote each text, so always name one; the default for PAN'18's and C10's folders",
    )
    command.add_argument("--together", action="store_true", help="all unknown texts are by one writer")
    command.add_argument(
        "--out", required=True, help="a CSV file; for PAN's problems a folder; with --spark also a Delta table"
    )
    command.add_argument("--spark", action="store_true", help="judge the texts on Spark, and read tables as `run` does")
    command.add_argument("--columns", metavar="OURS=THEIRS,...", help=f"with --spark: {_COLUMNS}")
    command.add_argument("--explain", "--html", metavar="FILE", help="also write an HTML explanation")
    command.add_argument(
        "--against", metavar="NAME", help="whom --explain sets against the best; by default the second"
    )
    _delta_options(command, "words in a sample of a long text, or 0 for whole texts; by default 6,000 characters")
    _graph_options(command)


def _verification(commands: Any) -> None:
    command = _text_command(commands, "verify", "verify:verify", "say whether two sets of texts have one author")
    command.set_defaults(models=None)
    command.add_argument("problems", nargs="?", help="a folder of PAN-style problems, or a pairs.jsonl")
    command.add_argument("--known", action=_Once, metavar="P", help="in place of PROBLEMS: one author's texts")
    command.add_argument(
        "--unknown", "--questioned", action=_Once, metavar="FILE", help="with --known: the questioned text"
    )
    command.add_argument("--train", metavar="PROBLEMS", help="solved problems, with a truth file")
    command.add_argument("--background", action=_Once, metavar="P", help=_BACKGROUND)
    command.add_argument("--method", choices=("combined", "impostors", "lambdag", "isg"), default="combined")
    command.add_argument("--rule", choices=("extrinsic", "intrinsic"), default="extrinsic", help="for isg")
    command.add_argument("--spark", action="store_true", help="for isg: compare the graphs on Spark")
    command.add_argument("--truth", metavar="FILE", help="by default the one in PROBLEMS, if there is one")
    command.add_argument("--out", required=True, help="the answers file; one named .jsonl is in PAN'20's format")
    command.add_argument("--explain", metavar="FILE", help="also write an HTML explanation")
    _graph_options(command)
    command = _command(commands, "score", "verify:score", "measure an answers file, or test two against each other")
    command.add_argument("answers")
    command.add_argument("other", nargs="?", help="a second answers file")
    command.add_argument("--truth", required=True, metavar="FILE", help="a truth file, or a folder of problems")


def _models(commands: Any) -> None:
    parent = commands.add_parser("models", help="fetch, check or train parser models")
    actions = parent.add_subparsers(dest="action", required=True, metavar="ACTION")
    fetch = _command(actions, "fetch", "models:fetch", "download models once, for a cluster or for offline use")
    fetch.add_argument("--to", metavar="FOLDER", help="also copy them here, to be named with --models")
    check = _command(actions, "check", "models:check", "check that the tuned parser agrees with plain Stanza")
    check.add_argument("--sample", metavar="P", help=f"your own texts: {_CORPUS}")
    for command in (fetch, check):
        command.add_argument("languages", nargs="*", metavar="LANGUAGE")
        command.add_argument("--pairs", default="", help="or the languages of these pairs")
        command.add_argument("--models", default="auto", help=_MODELS)
    train = _command(actions, "train", "models:train", "train a parser's models from a treebank")
    train.add_argument("language")
    train.add_argument("--train", required=True, metavar="FILE", help="CoNLL-U, which may be compressed")
    train.add_argument("--dev", metavar="FILE", help="CoNLL-U, by which Stanza's trainers choose checkpoints")
    train.add_argument("--parser", choices=("stanza", "spark-nlp"), default="stanza", help="whose models to train")
    train.add_argument("--to", required=True, metavar="FOLDER", help="a new folder, or one with other languages")
    train.add_argument("--effort", type=float, default=1.0, help="scales the number of training steps")
