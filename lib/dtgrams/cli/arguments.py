"""The command line's argument parser. Nothing heavy is imported here, so that `--help` is quick."""

import argparse
import os
from importlib.metadata import version
from typing import TYPE_CHECKING

from dtgrams.cli.lake_arguments import add_lake_commands, add_model_commands
from dtgrams.cli.text_arguments import add_text_commands
from dtgrams.errors import SettingsError

if TYPE_CHECKING:
    from dtgrams.lake.files.folder import Folder


def argument_parser() -> argparse.ArgumentParser:
    """Return the parser. Each command sets `handler` to the `module:function` in this package that runs it."""
    parser = argparse.ArgumentParser("dtgrams", description="Authorship analysis across languages.")
    parser.add_argument("--version", action="version", version=f"dtgrams {version('dtgrams')}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    add_lake_commands(commands)
    add_text_commands(commands)
    add_model_commands(commands)
    return parser


def lake_folder(arguments: argparse.Namespace) -> "Folder":
    """Return the folder for the reports, models and logs of a lake, which is the pipeline's set of Delta tables.

    That is `--lake` itself, or `--folder` if `--lake` names a schema in Spark's catalog.
    """
    from dtgrams.lake.files.folder import folder_of

    # With Spark Connect or on Databricks, a name without a slash is a catalog's schema and not a relative path.
    has_remote_catalog = "SPARK_REMOTE" in os.environ or "DATABRICKS_RUNTIME_VERSION" in os.environ
    if has_remote_catalog and not arguments.folder and "/" not in arguments.lake:
        raise SettingsError("a lake in a catalog needs --folder as well, for its reports, models and logs")
    return folder_of(arguments.lake, arguments.folder)
