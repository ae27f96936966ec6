"""The commands that work on a lake."""

import json
import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

from dtgrams.api.compare import compare_in_lake
from dtgrams.cli.session import spark_session
from dtgrams.config import Settings, load_settings
from dtgrams.corpus.files import Source, find_sources
from dtgrams.engine.progress import log
from dtgrams.engine.run import Run
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.features.names import expand_features
from dtgrams.lake.folder import Folder, folder_of
from dtgrams.lake.lock import Lock
from dtgrams.lake.pairs import pairs_in
from dtgrams.lake.tables import Lake
from dtgrams.stages import STAGE_NAMES, report, runner
from dtgrams.stages import export as exporting
from dtgrams.stages import forget as forgetting
from dtgrams.stages.status import status as status_of
from dtgrams.stages.status import status_text
from dtgrams.syntax.models import Models


def stages(arguments: Namespace) -> None:
    names = (
        STAGE_NAMES[: STAGE_NAMES.index(arguments.until) + 1] if arguments.command == "run" else (arguments.command,)
    )
    folder = _folder(arguments)
    if not arguments.inputs and "ingest" in names and not folder.is_lake():
        raise SettingsError("a new lake needs input: name a file, a folder or a glob")
    settings, sources = _settings(arguments, folder), find_sources(arguments.inputs)
    if "parse" in names:
        Models.named(settings.models).stage([])
    with _opened(arguments, settings, sources, write=not arguments.dry_run) as run:
        if arguments.dry_run:
            print("\n".join(runner.plan_stages(run, names)))
            return
        try:
            runner.run_stages(run, names)
        finally:
            if "report" in run.finished:
                print(f"{folder.read(report.SUMMARY).decode()}Report: {folder.url}/{report.PAGE}")


def status(arguments: Namespace) -> None:
    with _opened(arguments) as run:
        found = status_of(run)
    print(json.dumps(found, indent=2) if arguments.json else status_text(found))


def export(arguments: Namespace) -> None:
    exporting.check_format(arguments.what, arguments.out)
    features = expand_features(arguments.feature)
    with _opened(arguments) as run:
        rows = exporting.table_for(run.lake, arguments.what, arguments.names, features)
        log.info(f"wrote {exporting.export(run.lake, rows, arguments.out, arguments.names):,} rows to {arguments.out}")


def compare(arguments: Namespace) -> None:
    exporting.check_format("similarities", arguments.out)
    domains = arguments.pair.lower().split("-")
    with _opened(arguments) as run:
        pairs = pairs_in(run.lake)
        pair = next((each for each in pairs if set(each.sizes) == set(domains)), None)
        if pair is None:
            raise DtgramsError(
                f"the lake has no pair {arguments.pair}; it has {', '.join(each.name for each in pairs) or 'none'}"
            )
        runner.require_earlier(run, "count")
        with compare_in_lake(run.lake, pair.name, domains[0], arguments.feature_set) as rows:
            log.info(
                f"wrote {exporting.export(run.lake, rows, arguments.out, arguments.names):,} rows to {arguments.out}"
            )


def forget(arguments: Namespace) -> None:
    author = arguments.author.strip().removeprefix("/u/").removeprefix("u/")
    with _opened(arguments, write=True) as run:
        erased = forgetting.forget(run.lake, author)
    found = (
        f"Erased {erased:,} comments and all that was made from them."
        if erased
        else "The lake had no comments by that name."
    )
    print(
        f"{found} Later runs will skip this author.\n"
        "Older versions of every table are gone too, as are the report and logs; `dtgrams run` makes a new report.\n"
        "Your input files, and exports and backups outside the lake, are unchanged."
    )


def _folder(arguments: Namespace) -> Folder:
    elsewhere = os.environ.keys() & {"SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION"}
    if elsewhere and not arguments.folder and "/" not in arguments.lake:
        raise SettingsError("a lake in a catalog needs --folder as well, for its reports, models and logs")
    return folder_of(arguments.lake, arguments.folder)


def _settings(arguments: Namespace, folder: Folder) -> Settings:
    """`run` starts from the defaults, so that its command line always means the same; others go on from the last."""
    saved = folder.read_json("settings.json", {}) if folder.is_lake() and arguments.command != "run" else {}
    # Names are shown only while they are asked for.
    saved.get("report", {}).pop("names", None)
    options = {
        "models": arguments.models,
        "pairs": arguments.pairs,
        "report.names": getattr(arguments, "names", None) and "true",
    }
    return load_settings(
        arguments.config, [*arguments.set, *(f"{key}={value}" for key, value in options.items() if value)], saved
    )


@contextmanager
def _opened(
    arguments: Namespace, settings: Settings | None = None, sources: Sequence[Source] = (), write: bool = False
) -> Iterator[Run]:
    folder = _folder(arguments)
    if not sources:
        folder.require_lake()
    settings = settings or _settings(arguments, folder)
    with ExitStack() as stack:
        # The lock comes first, so that a second run hears of the first without waiting for Spark.
        check = stack.enter_context(Lock(folder)).check if write else lambda: None
        keep_log = write and arguments.command != "forget"
        spark = stack.enter_context(spark_session(arguments.session, settings.spark, folder, keep_log))
        yield Run(Lake(spark, arguments.lake, arguments.folder, check), settings, sources)
