"""`dtgrams status`. It imports Spark only for what the last run could not leave in the lake."""

import json
from argparse import Namespace
from typing import Any

from dtgrams.api.status import problem
from dtgrams.api.status import status as status_of
from dtgrams.cli.arguments import lake_folder
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.lake.files.folder import KEY, STATE_FILES, Folder
from dtgrams.lake.versions import require_pyspark
from dtgrams.output import check_targets, text_output
from dtgrams.report.pipeline.metrics import metrics_text
from dtgrams.report.pipeline.status import status_text


def status(arguments: Namespace) -> None:
    if arguments.max_age is not None and not (arguments.check and arguments.max_age >= 0):
        raise SettingsError("--max-age goes with --check, and takes a number of hours")
    folder = lake_folder(arguments)
    folder.require_lake()
    folder.require_own_key()
    check_targets(arguments.metrics, inputs=[folder.path(name) for name in (*STATE_FILES, KEY)])
    found = status_of(folder, _summary(arguments, folder))
    if arguments.metrics:
        with text_output(arguments.metrics) as file:
            file.write(metrics_text(found, folder.url))
    if arguments.json:
        print(json.dumps(found, indent=2))
    elif not arguments.metrics:
        print(status_text(found))
    if arguments.check and (message := problem(found, arguments.max_age)):
        raise DtgramsError(message)


def _summary(arguments: Namespace, folder: Folder) -> dict[str, Any]:
    """A lake of an older format has none stored, and other settings give other figures."""
    stored = folder.state().summary
    is_monitoring = arguments.check or arguments.metrics
    if (stored or is_monitoring) and not _asks_for_other_settings(arguments, folder):
        return stored
    require_pyspark()
    from dtgrams.api.summary import summarise
    from dtgrams.cli.opening import for_reading

    with for_reading(arguments) as run:
        return summarise(run)


def _asks_for_other_settings(arguments: Namespace, folder: Folder) -> bool:
    assignments = [*arguments.set, *([f"pairs={arguments.pairs}"] if arguments.pairs else [])]
    if not arguments.config and not assignments:
        return False
    from dtgrams.config import load_settings

    stored = folder.settings()
    return load_settings(arguments.config, assignments, stored).public() != load_settings(base=stored).public()
