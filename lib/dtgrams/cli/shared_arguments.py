"""Help texts and helpers that the definitions of several commands share."""

from argparse import Action, ArgumentParser, Namespace
from typing import Any

from dtgrams.encoder import DEFAULT_ENCODER
from dtgrams.features.names import DEFAULT_FEATURE_SET

MODELS_HELP = "the parser models: auto (the default), compact, official, default_fast, or a folder in Stanza's layout"
COLUMNS_HELP = "the table's own names for the columns, such as text=content,author=user_name"
CORPUS_HELP = "a folder of texts, one text, or a JSONL, CSV, TSV, Parquet or CoNLL-U file"
FEATURE_SET_HELP = f"what the graphs hold; by default {DEFAULT_FEATURE_SET}"
# The ways to build an integrated syntactic graph, which merges a text's dependency trees. They are defined in
# features/graphs/paths.py.
FEATURE_SETS = ("MorSyn", "LemFreq", "LemFreqLexMor", "LemFreqLexMorVocSuf", "Wordless")


class StoreOnce(Action):
    """Refuses an option that is given twice. argparse would keep the last of two corpora and drop the first."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} can be given only once; put all of it in one folder or file")
        setattr(namespace, self.dest, values)


def add_command(commands: Any, name: str, handler: str, summary: str) -> ArgumentParser:
    """Add a command to argparse's subparsers. `handler` is the `module:function` in `dtgrams.cli` that runs it."""
    description = f"{summary[0].upper()}{summary[1:]}."
    command = commands.add_parser(name, help=summary, description=description, allow_abbrev=False)
    command.set_defaults(handler=handler)
    return command


def add_encoder_options(command: ArgumentParser) -> None:
    group = command.add_argument_group("across languages")
    group.add_argument(
        "--encoder",
        nargs="?",
        const=DEFAULT_ENCODER,
        metavar="NAME",
        help="add a multilingual encoder's view of function words: a Hugging Face model or a folder, perhaps with "
        f":LAYER; by default {DEFAULT_ENCODER}",
    )
    group.add_argument(
        "--with-subject",
        action="store_true",
        default=None,
        help="also use what the texts are about, which is no longer style alone; it implies --encoder",
    )


def add_word_options(command: ArgumentParser) -> None:
    group = command.add_argument_group("hiding words")
    group.add_argument("--word-list", action=StoreOnce, metavar="FILE", help="count only these words")
    group.add_argument("--stop-list", action=StoreOnce, metavar="FILE", help="do not count these words")
    group.add_argument("--delete-pronouns", action="store_true", help="do not count personal and possessive pronouns")
    group.add_argument(
        "--mask-content",
        action="store_true",
        help="do not count nouns, names, full verbs, adjectives and numbers; this needs the parser",
    )


def word_options(arguments: Namespace) -> dict[str, Any]:
    """Return the options of `add_word_options` as keywords for a Python function."""
    return {name: getattr(arguments, name) for name in ("word_list", "stop_list", "delete_pronouns", "mask_content")}
