"""The options of the commands that work directly on texts, without a lake (the pipeline's Delta tables).

A gram is a short pattern of characters, words or tags, and a feature is a kind of gram, such as `char-4` for character
4-grams. A work is a whole, such as a novel, that texts are parts of. PAN and C10 are benchmarks, and a problem is one
task from them. Of the methods, `blend` mixes character and word n-grams, `adapted` compares syntax across languages,
and `isg` compares integrated syntactic graphs, which merge the dependency trees of a text or an author.

`commands` is argparse's subparsers. A handler such as `texts:grams` is the `module:function` in `dtgrams.cli` that runs
a command.
"""

from argparse import ArgumentParser, BooleanOptionalAction
from os import PathLike
from typing import Any

from dtgrams.cli.shared_arguments import (
    COLUMNS_HELP,
    CORPUS_HELP,
    FEATURE_SET_HELP,
    FEATURE_SETS,
    MODELS_HELP,
    StoreOnce,
    add_command,
    add_encoder_options,
    add_word_options,
)
from dtgrams.features.names import RECIPE_FEATURE
from dtgrams.methods.catalog import METHOD_NAMES

_BACKGROUND_HELP = "other authors' texts, or a file from `export reference`"
_EXPLAIN_HELP = "also write an HTML page with the reasons for each answer"
_FREQUENCIES_HELP = "for Delta also a table of word frequencies"
_TEXT_FILE_HELP = "a text, or a CoNLL-U file"


class _Location(PathLike[str]):
    """A path or an address, which `explore` will not take for a text. A `Path` would spoil the `//` in an address."""

    def __init__(self, location: str) -> None:
        self.location = location

    def __fspath__(self) -> str:
        return self.location

    __str__ = __fspath__


def add_text_commands(commands: Any) -> None:
    _add_generate(commands)
    _add_crossval(commands)
    _add_explore(commands)
    _add_grams_and_graph(commands)
    _add_attribute(commands)
    _add_verify(commands)
    _add_score(commands)


def _add_generate(commands: Any) -> None:
    summary = "write a small synthetic Reddit dump whose authors have distinct styles"
    command = add_command(commands, "generate", "texts:generate", summary)
    command.add_argument("out", metavar="FOLDER", help="where to write it")
    command.add_argument("--corpus", action="store_true", help="write the tutorial's texts in place of a dump")


def _add_crossval(commands: Any) -> None:
    command = _add_study_command(commands, "crossval", "measure how well each method does on a corpus", "3,000")
    command.add_argument(
        "--by", metavar="COLUMN", help="what stays together in one fold: work (the default), text, a column, or none"
    )
    command.add_argument(
        "--methods", metavar="M,...", help=f"any of {', '.join(METHOD_NAMES)}; burrows:char-4 also names a feature"
    )
    command.add_argument("--folds", type=int, metavar="N", help="the number of folds; by default 5")
    command.add_argument(
        "--vocabulary-sizes",
        metavar="SIZES",
        help="also draw Delta's score by the number of most frequent words: 100,300,1000 or FROM:TO:STEP",
    )
    command.add_argument("--train", metavar="LANGUAGE", help="the language of the known texts")
    command.add_argument("--test", metavar="LANGUAGE", help="the language of the tested texts")
    command.add_argument(
        "--background", action=StoreOnce, metavar="CORPUS", help=f"for --open or the adapted method: {_BACKGROUND_HELP}"
    )

    add_encoder_options(command)
    group = command.add_argument_group("strangers, who are none of the candidates")
    group.add_argument("--open", action="store_true", help="also measure how often `attribute` names a stranger")
    group.add_argument("--prior", type=float, metavar="P", help="with --open: as for `attribute`")
    group.add_argument("--name-from", type=float, metavar="P", help="with --open: as for `attribute`")


def _add_explore(commands: Any) -> None:
    command = _add_study_command(commands, "explore", "draw pictures of a corpus", "0")
    command.add_argument(
        "--unknown", type=_Location, action="append", metavar="CORPUS", help="more texts, which are drawn in black"
    )
    command.add_argument("--by", metavar="COLUMN", help="what groups the texts: author (the default), or any column")
    command.add_argument("--feature", metavar="NAME", help="such as words (the default), char-4, upos-2 or pq-2-3-upos")
    command.add_argument("--distance", help="cosine (the default), burrows, eder, argamon, simple or minmax")
    command.add_argument("--linkage", help="ward (the default), average or complete")
    command.add_argument(
        "--resamples",
        type=int,
        metavar="N",
        help="for the consensus tree: how often each size of vocabulary is resampled; by default 10",
    )
    command.add_argument(
        "--zeta", nargs="+", metavar="GROUP", help="two sides to contrast, or one against the rest; A,B is one side"
    )
    command.add_argument(
        "--segment", type=int, metavar="WORDS", help="the length of Zeta's segments; at most 2,000 by default"
    )
    command.add_argument("--rolling", metavar="TEXT", help="a text's name or a file, to attribute window by window")
    command.add_argument(
        "--window", type=int, metavar="WORDS", help="a window's length; by default a tenth of the text, 500 to 5,000"
    )


def _add_grams_and_graph(commands: Any) -> None:
    grams = _add_parsing_command(commands, "grams", "texts:grams", "count the grams of a text")
    grams.add_argument("file", help=_TEXT_FILE_HELP)
    grams.add_argument(
        "--feature", nargs="+", action="extend", required=True, metavar="NAME", help="such as pq-2-3-upos"
    )
    grams.set_defaults(models="auto")
    add_word_options(grams)

    graph = _add_parsing_command(commands, "graph", "texts:graph", "draw a text's graph with its shortest paths")
    graph.add_argument("file", help=_TEXT_FILE_HELP)
    graph.add_argument("--out", required=True, help="an SVG file")
    graph.set_defaults(models="auto")
    _add_graph_options(graph, with_by=False)


def _add_attribute(commands: Any) -> None:
    summary = "say which candidate wrote each text, if any"
    command = _add_parsing_command(commands, "attribute", "attribute:attribute", summary)
    command.add_argument(
        "problems", nargs="?", help="a folder in PAN's or C10's layout, in place of --known and --unknown"
    )
    command.add_argument(
        "--known", action=StoreOnce, metavar="CORPUS", help=f"texts with authors: {CORPUS_HELP}; {_FREQUENCIES_HELP}"
    )
    command.add_argument(
        "--unknown", action=StoreOnce, metavar="CORPUS", help="the texts to attribute, in the same forms"
    )
    command.add_argument(
        "--background",
        action=StoreOnce,
        metavar="CORPUS",
        help="texts of the same kind by other people, who are never named; "
        "across languages also a file from `export reference`",
    )
    command.add_argument(
        "--save", metavar="MODEL", help="keep what was learnt in this file, which holds the known texts' words"
    )
    command.add_argument(
        "--model", action=StoreOnce, metavar="MODEL", help="a file from --save, in place of --known and --background"
    )
    command.add_argument(
        "--method", choices=METHOD_NAMES, help="auto, the default, is blend within a language, and adapted across"
    )
    command.add_argument(
        "--feature",
        metavar="NAME",
        help=f"what is counted; by default words for Delta, and {RECIPE_FEATURE} for svm and others",
    )
    command.add_argument(
        "--prior",
        type=float,
        metavar="P",
        help="how likely it is beforehand that some candidate wrote a text; by default 0.5",
    )
    command.add_argument(
        "--name-from",
        type=float,
        metavar="P",
        help="the probability from which the closest candidate is named; by default one that strangers seldom reach",
    )
    command.add_argument(
        "--closed",
        action=BooleanOptionalAction,
        help="a candidate wrote each text (--prior 1), so always name one; the default for PAN'18's and C10's folders",
    )
    command.add_argument("--together", action="store_true", help="all unknown texts are by one author")
    command.add_argument(
        "--out", help="the answers: a CSV file; for PAN's problems a folder; with --spark also a Delta table"
    )
    command.add_argument("--spark", action="store_true", help="attribute on Spark, and read tables as `run` does")
    command.add_argument("--columns", metavar="OURS=THEIRS,...", help=f"with --spark: {COLUMNS_HELP}")
    command.add_argument("--explain", "--html", metavar="FILE", help=_EXPLAIN_HELP)
    command.add_argument(
        "--against",
        metavar="NAME",
        help="the candidate whom --explain compares with the closest; by default the second",
    )
    add_encoder_options(command)
    add_word_options(command)
    _add_delta_options(command, default_sample="6,000 characters")
    _add_graph_options(command, with_by=True)


def _add_verify(commands: Any) -> None:
    command = _add_parsing_command(commands, "verify", "verify:verify", "say whether two sets of texts have one author")
    command.add_argument("problems", nargs="?", help="a folder of problems in PAN's layout, or a pairs.jsonl")
    command.add_argument("--known", action=StoreOnce, metavar="CORPUS", help="in place of problems: one author's texts")
    command.add_argument(
        "--unknown", "--questioned", action=StoreOnce, metavar="CORPUS", help="with --known: the questioned texts"
    )
    command.add_argument("--train", metavar="PROBLEMS", help="solved problems, with a truth file")
    command.add_argument("--background", action=StoreOnce, metavar="CORPUS", help=_BACKGROUND_HELP)
    command.add_argument(
        "--method", choices=("combined", "impostors", "lambdag", "isg"), default="combined", help="by default combined"
    )
    command.add_argument(
        "--rule",
        choices=("calibrated", "extrinsic", "intrinsic"),
        help="for isg; by default calibrated with --train or --background, and otherwise extrinsic",
    )
    command.add_argument("--spark", action="store_true", help="for isg: compare the graphs on Spark")
    command.add_argument("--truth", metavar="FILE", help="the true answers; by default the problems' own, if any")
    command.add_argument("--out", required=True, help="the answers file; one named .jsonl is in PAN'20's format")
    command.add_argument("--explain", metavar="FILE", help=_EXPLAIN_HELP)
    add_encoder_options(command)
    add_word_options(command)
    _add_graph_options(command, with_by=True)


def _add_score(commands: Any) -> None:
    command = add_command(commands, "score", "verify:score", "measure an answers file, or test two against each other")
    command.add_argument("answers", help="a file in one of PAN's formats, or the folder that holds it")
    command.add_argument("other", nargs="?", help="a second answers file")
    command.add_argument("--truth", required=True, metavar="FILE", help="a truth file, or a folder of problems")


def _add_parsing_command(commands: Any, name: str, handler: str, summary: str) -> ArgumentParser:
    """Add a command with the options that say how texts are parsed."""
    command = add_command(commands, name, handler, summary)
    command.add_argument("--models", help=MODELS_HELP)
    command.add_argument("--language", help="the language of all texts; by default each text's is detected")
    command.add_argument("--cache", metavar="FOLDER", help="keep parses here for later calls")
    return command


def _add_study_command(commands: Any, name: str, summary: str, default_sample: str) -> ArgumentParser:
    """Add a command with the options that `crossval` and `explore` share."""
    command = _add_parsing_command(commands, name, f"workbench:{name}", summary)
    command.add_argument("corpus", metavar="CORPUS", help=f"{CORPUS_HELP}; {_FREQUENCIES_HELP}")
    command.add_argument("--out", required=True, metavar="FOLDER", help="for index.html, the figures and their numbers")
    command.add_argument(
        "--max-samples", type=int, metavar="N", help="the most samples from one text, or 0 for all; by default 20"
    )
    command.add_argument("--seed", type=int, help="for all that is drawn at random; by default 0")
    add_word_options(command)
    _add_delta_options(command, default_sample)
    return command


def _add_delta_options(command: ArgumentParser, default_sample: str) -> None:
    group = command.add_argument_group("Delta and its relatives")
    group.add_argument(
        "--words",
        "--mfw",
        type=int,
        metavar="N",
        help="how many of the most frequent words to use; by default 300, or all of --word-list",
    )
    group.add_argument(
        "--culling", type=float, metavar="PERCENT", help="keep only words that this share of texts have; by default 0"
    )
    group.add_argument(
        "--sample",
        type=int,
        metavar="WORDS",
        help=f"cut long texts into samples of this length, or 0 to keep them whole; by default {default_sample}",
    )


def _add_graph_options(command: ArgumentParser, with_by: bool) -> None:
    """Add the options for building graphs. `with_by` adds `--by`, for commands that compare texts with authors."""
    group = command.add_argument_group("integrated syntactic graphs")
    group.add_argument("--feature-set", choices=FEATURE_SETS, help=FEATURE_SET_HELP)
    group.add_argument("--wordnet", metavar="FOLDER", help="add synonyms from this WordNet, such as /usr/share/wordnet")
    if with_by:
        group.add_argument(
            "--by",
            choices=("profile", "instance"),
            help="build a graph for each author (profile, the default) or for each text (instance)",
        )
