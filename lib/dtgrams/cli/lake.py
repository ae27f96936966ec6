"""The commands that work on a lake."""

import json
import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from dtgrams.api import pipeline
from dtgrams.api.compare import export_similarities
from dtgrams.api.lake import lake_settings, opened
from dtgrams.api.status import status as status_of
from dtgrams.cli.session import spark_session
from dtgrams.config import Settings
from dtgrams.corpus.inputs import Inputs, find_inputs, parse_columns
from dtgrams.engine.progress import log
from dtgrams.engine.run import Run
from dtgrams.engine.settings import stored_settings
from dtgrams.errors import SettingsError
from dtgrams.features.names import expand_features
from dtgrams.lake import export as exporting
from dtgrams.lake.folder import Folder, folder_of
from dtgrams.lake.lock import Lock
from dtgrams.lake.reference import export_reference
from dtgrams.lake.sources import by_path
from dtgrams.output import check_targets
from dtgrams.report.status import status_text
from dtgrams.stages import report
from dtgrams.stages.parse.coverage import models_of


def stages(arguments: Namespace) -> None:
    names = pipeline.stages_until(arguments.until) if arguments.command == "run" else (arguments.command,)
    folder = _folder(arguments)
    if not arguments.inputs and "ingest" in names and not folder.is_lake():
        raise SettingsError("a new lake needs input: name a file, a folder or a glob")
    settings, inputs = _settings(arguments, folder), find_inputs(arguments.inputs, parse_columns(arguments.columns))
    if "parse" in names:
        models_of(settings).stage([])
    if arguments.dry_run and folder.needs_migration():
        print("would first migrate the lake to this release's format; `dtgrams status` does that and nothing else")
        return
    with _opened(arguments, settings, inputs, write=not arguments.dry_run) as run:
        if arguments.dry_run:
            run.dry_run = True
            print("\n".join(pipeline.plan_stages(run, names)))
            return
        try:
            pipeline.run_stages(run, names)
        finally:
            if "report" in run.finished and folder.exists(report.PAGE):
                print(f"{folder.read(report.SUMMARY).decode()}Report: {folder.url}/{report.PAGE}")


def status(arguments: Namespace) -> None:
    with _opened(arguments) as run:
        found = status_of(run)
    print(json.dumps(found, indent=2) if arguments.json else status_text(found))


def export(arguments: Namespace) -> None:
    if arguments.what == "reference":
        check_targets(arguments.out)
        with _opened(arguments) as run:
            texts = export_reference(run.store, arguments.out)
        log.info(
            f"wrote statistics of {', '.join(f'{code} ({n:,} texts)' for code, n in texts.items())} to {arguments.out}"
        )
        return
    exporting.check_format(arguments.what, arguments.out)
    features = expand_features(arguments.feature)
    with _opened(arguments) as run:
        if arguments.what == "counts" and not features:
            features = run.settings.counted
        rows = exporting.table_for(run.store, arguments.what, arguments.names, features)
        written = exporting.export(run.store, rows, arguments.out, arguments.names)
    log.info(f"wrote {written:,} rows to {arguments.out}")


def compare(arguments: Namespace) -> None:
    exporting.check_format("similarities", arguments.out)
    with _opened(arguments) as run:
        written = export_similarities(run, arguments.pair, arguments.feature_set, arguments.out, arguments.names)
    log.info(f"wrote {written:,} rows to {arguments.out}")


def forget(arguments: Namespace) -> None:
    author = arguments.author.strip().removeprefix("/u/").removeprefix("u/")
    with _opened(arguments, write=True) as run:
        erased = pipeline.forget(run, author, arguments.in_advance)
    if erased is None:
        print("The lake has nothing by that name, so nothing was erased. Later runs will skip this author.")
        return
    print(
        f"Erased {erased:,} comments and all that was made from them. Later runs will skip this author.\n"
        "Older versions of every table are gone too, as are the reports and logs; `dtgrams run` makes a new report.\n"
        "Your input files, and exports and backups outside the lake, are unchanged."
    )


def remove(arguments: Namespace) -> None:
    with _opened(arguments, write=True) as run:
        removed = pipeline.remove(run, arguments.source)
    for path, parts in by_path(removed).items():
        print(f"Removed {path}, with {sum(part.written for part in parts):,} comments.")
    print("`dtgrams run` brings the scores and the report up to date. If it is given that input, it reads it again.")


def _folder(arguments: Namespace) -> Folder:
    elsewhere = os.environ.keys() & {"SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION"}
    if elsewhere and not arguments.folder and "/" not in arguments.lake:
        raise SettingsError("a lake in a catalog needs --folder as well, for its reports, models and logs")
    return folder_of(arguments.lake, arguments.folder)


def _settings(arguments: Namespace, folder: Folder) -> Settings:
    """For `run`, a file takes the place of the stored settings. For other commands it only changes them."""
    options = {
        "models": arguments.models,
        "pairs": arguments.pairs,
        "report.names": getattr(arguments, "names", None) and "true",
    }
    assignments = [*arguments.set, *(f"{key}={value}" for key, value in options.items() if value)]
    if arguments.command == "run":
        return lake_settings(arguments.lake, arguments.config, assignments, arguments.folder)
    return stored_settings(folder, arguments.config, assignments)


@contextmanager
def _opened(
    arguments: Namespace, settings: Settings | None = None, inputs: Inputs | None = None, write: bool = False
) -> Iterator[Run]:
    folder = _folder(arguments)
    files, tables = inputs or ([], [])
    if not files and not tables:
        folder.require_lake()
    settings = settings or _settings(arguments, folder)
    with ExitStack() as stack:
        # The lock comes first, so that a second run hears of the first without waiting for Spark.
        lock = stack.enter_context(Lock(folder)) if write else None
        keep_log = write and arguments.command != "forget"
        parser = settings.parser if arguments.command in ("run", "parse") else "stanza"
        places = [table.name for table in tables]
        spark = stack.enter_context(spark_session(arguments.session, settings.spark, folder, keep_log, parser, places))
        yield Run(stack.enter_context(opened(spark, arguments.lake, arguments.folder, lock)), settings, files, tables)
