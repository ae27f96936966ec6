"""Which settings a command uses on a lake. Nothing here needs Spark.

A lake is the set of tables and files that the pipeline writes. It stores the settings of its last successful run,
except for the section `spark`.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

from dtgrams.config import Settings, build_settings, read_settings_file
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.migrations.engine_state import read_settings_of_any_format

# Changing the parser or its models means parsing every document again, so a settings file does so only by naming them.
_KEPT_UNDER_A_FILE = ("parser", "models")
# These put user names into the report, or quoted sentences by which a search finds their authors. So they hold only for
# the run that asks for them.
_NEVER_INHERITED_REPORT_SETTINGS = ("names", "examples")


def resolve_settings(folder: Folder, config: str | None = None, assignments: Iterable[str] = ()) -> Settings:
    """Return the settings for any command on this lake.

    Without a settings file, the command uses the lake's stored settings. A file takes their place, so that the same
    file gives the same results on any lake: what it does not name has its default. There are two exceptions. The lake
    keeps its `parser` and `models` unless the file names them, and a file with only the section `spark` replaces
    nothing, since it says nothing about the lake. The assignments are applied last.

    Args:
        folder: The lake's folder. The lake need not exist yet.
        config: The TOML file from `--config`.
        assignments: The changes from `--set`, such as `evaluate.draws=20`.
    """
    inherited = read_settings_of_any_format(folder)
    for name in _NEVER_INHERITED_REPORT_SETTINGS:
        inherited.get("report", {}).pop(name, None)
    if not config:
        return build_settings([inherited], assignments)

    file_values = read_settings_file(config)
    if not _has_only_spark_settings(file_values):
        inherited = {name: inherited[name] for name in _KEPT_UNDER_A_FILE if name in inherited}
    return build_settings([inherited, file_values], assignments)


def stored_settings(folder: Folder) -> Settings:
    """Return the settings that a command uses if it asks for no change. For a new lake they are the defaults."""
    return resolve_settings(folder)


def with_stored_models(settings: Settings, folder: Folder) -> Settings:
    """Return a caller's `settings`, with the lake's parser and models if the caller has chosen no others.

    A `Settings` object does not show whether a value was named or left at its default. Taking a default as not named
    keeps the promise of `resolve_settings` that no document is parsed again unasked. A caller who names models, or a
    parser that is neither the default nor the lake's, gets those.
    """
    stored = stored_settings(folder)
    defaults = Settings()
    if settings.models == defaults.models and settings.parser in (defaults.parser, stored.parser):
        return msgspec.structs.replace(settings, parser=stored.parser, models=stored.models)
    return settings


def _has_only_spark_settings(file_values: Mapping[str, Any]) -> bool:
    sections = {key.partition(".")[0] for key in file_values}
    return sections == {"spark"}
