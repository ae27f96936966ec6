"""`dtgrams status`, which shows how the last run ended and what the lake (the pipeline's tables and files) holds.

Monitoring calls this often and perhaps without Java, so Spark and the settings are imported only if they are needed.
"""

import json
from argparse import Namespace
from typing import Any

from dtgrams.api.status import find_fault, lake_status
from dtgrams.cli.arguments import lake_folder
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.lake.files.folder import KEY_FILE, STATE_FILES, Folder
from dtgrams.lake.migrations.engine_state import has_stored_summary
from dtgrams.lake.versions import require_pyspark
from dtgrams.output import check_targets, text_output
from dtgrams.report.pipeline.metrics import metrics_text
from dtgrams.report.pipeline.status import status_text


def status(arguments: Namespace) -> None:
    """Print the status or write it as metrics. With `--check`, raise if something is wrong."""
    if arguments.max_age is not None and not (arguments.check and arguments.max_age >= 0):
        raise SettingsError("--max-age goes with --check, and takes a number of hours")
    folder = lake_folder(arguments)
    folder.require_lake()
    # Each lake has a secret key for hashing authors' names. This raises if the key is missing or is another lake's.
    folder.require_matching_key()
    # The metrics file must not overwrite the lake's state or that key.
    check_targets(arguments.metrics, inputs=[folder.path(name) for name in (*STATE_FILES, KEY_FILE)])
    current_status = lake_status(folder, _get_summary(arguments, folder))
    if arguments.metrics:
        with text_output(arguments.metrics) as file:
            file.write(metrics_text(current_status, folder.url))
    if arguments.json:
        print(json.dumps(current_status, indent=2))
    elif not arguments.metrics:
        print(status_text(current_status))
    if arguments.check:
        problem = find_fault(current_status, arguments.max_age)
        if problem:
            raise DtgramsError(problem)


def _get_summary(arguments: Namespace, folder: Folder) -> dict[str, Any]:
    """Return the figures about what the lake holds: the stored ones if they will do, or else new ones from Spark."""
    # `--check` and `--metrics` are mainly about the runs. If no figures are stored, they do not start Spark for them.
    is_monitoring = arguments.check or arguments.metrics
    if (is_monitoring or has_stored_summary(folder)) and not _asks_for_other_settings(arguments, folder):
        return folder.state().summary
    require_pyspark()
    from dtgrams.api.summary import summarise
    from dtgrams.cli.opening import open_for_reading

    with open_for_reading(arguments) as run:
        return summarise(run)


def _asks_for_other_settings(arguments: Namespace, folder: Folder) -> bool:
    """Return whether `--config`, `--set` or `--pairs` change the lake's settings, and so perhaps its figures."""
    assignments = list(arguments.set)
    if arguments.pairs:
        assignments.append(f"pairs={arguments.pairs}")
    if not arguments.config and not assignments:
        return False
    from dtgrams.engine.settings import resolve_settings, stored_settings

    requested = resolve_settings(folder, arguments.config, assignments).recordable_values()
    stored = stored_settings(folder).recordable_values()
    # The section `report` is skipped, since no figure depends on it. Otherwise a `--config` file that sets
    # `report.names` would always count as a change, because that setting is never inherited from the lake.
    return any(requested[section] != stored[section] for section in stored if section != "report")
