"""The commands that work on a lake."""

from argparse import Namespace
from collections.abc import Sequence

from dtgrams.api import pipeline
from dtgrams.cli.arguments import lake_folder
from dtgrams.cli.opening import for_reading, on_spark, recorded, settings_of
from dtgrams.cli.session import end_own_session
from dtgrams.config import Settings
from dtgrams.corpus.files.inputs import Inputs, find_inputs, parse_columns
from dtgrams.engine.progress import log
from dtgrams.engine.run import Run
from dtgrams.errors import SettingsError
from dtgrams.features.names import expand_features
from dtgrams.lake import export as exporting
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.lock import Lock
from dtgrams.lake.queries.reference import export_reference
from dtgrams.lake.sources import by_path, load_sources
from dtgrams.output import check_targets
from dtgrams.spark.graph_similarity import export_similarities
from dtgrams.stages import report
from dtgrams.stages.parse.coverage import models_of


def stages(arguments: Namespace) -> None:
    names = pipeline.stages_until(arguments.until) if arguments.command == "run" else (arguments.command,)
    folder = lake_folder(arguments)
    if not arguments.inputs and not folder.is_lake():
        if "ingest" in names:
            raise SettingsError("a new lake needs input: name a file, a folder or a glob")
        folder.require_lake()
    if arguments.dry_run:
        _dry_run(arguments, folder, names)
        return
    # A wrong call makes no new lake. On one that exists, it is recorded like any other failure.
    checked = None if folder.is_lake() else _checked_call(arguments, folder, names)
    with recorded(arguments, folder) as journal:
        settings, inputs = checked or _checked_call(arguments, folder, names)
        with on_spark(arguments, settings, inputs, journal.lock, journal) as run:
            run.update_models = arguments.update_models
            try:
                pipeline.run_stages(run, names)
            finally:
                if "report" in run.finished and folder.exists(report.PAGE):
                    print(f"{folder.read(report.SUMMARY).decode()}Report: {folder.url}/{report.PAGE}")


def export(arguments: Namespace) -> None:
    if arguments.what == "reference":
        with for_reading(arguments) as run:
            _check_out(arguments, run)
            texts = export_reference(run.store, arguments.out)
        log.info(
            f"wrote statistics of {', '.join(f'{code} ({n:,} texts)' for code, n in texts.items())} to {arguments.out}"
        )
        return
    exporting.check_format(arguments.what, arguments.out)
    features = expand_features(arguments.feature)
    with for_reading(arguments) as run:
        _check_out(arguments, run)
        if arguments.what == "counts" and not features:
            features = run.settings.counted
        rows = exporting.table_for(run.store, arguments.what, arguments.names, features)
        written = exporting.export(run.store, rows, arguments.out, arguments.names)
    log.info(f"wrote {written:,} rows to {arguments.out}")


def compare(arguments: Namespace) -> None:
    exporting.check_format("similarities", arguments.out)
    with for_reading(arguments) as run:
        _check_out(arguments, run)
        written = export_similarities(run, arguments.pair, arguments.feature_set, arguments.out, arguments.names)
    log.info(f"wrote {written:,} rows to {arguments.out}")


def forget(arguments: Namespace) -> None:
    author = arguments.author.strip().removeprefix("/u/").removeprefix("u/")
    folder = lake_folder(arguments)
    folder.require_lake()
    # It keeps no record or log, which might hold the name.
    with Lock(folder) as lock, on_spark(arguments, settings_of(arguments, folder), lock=lock) as run:
        erased = pipeline.forget(run, author, arguments.in_advance)
    if arguments.session is None:
        end_own_session(run.spark)
    if erased is None:
        print("The lake has nothing by that name, so nothing was erased. Later runs will skip this author.")
        return
    print(
        f"Erased {erased:,} comments and all that was made from them. Later runs will skip this author.\n"
        "Older versions of every table are gone too, as are the reports and logs; `dtgrams run` makes a new report.\n"
        "Your input files, and exports and backups outside the lake, are unchanged."
    )


def remove(arguments: Namespace) -> None:
    folder = lake_folder(arguments)
    folder.require_lake()
    with (
        recorded(arguments, folder) as journal,
        on_spark(arguments, settings_of(arguments, folder), lock=journal.lock, journal=journal) as run,
    ):
        removed = pipeline.remove(run, arguments.source)
    for path, parts in by_path(removed).items():
        print(f"Removed {path}, with {sum(part.written for part in parts):,} comments.")
    print("`dtgrams run` brings the scores and the report up to date. If it is given that input, it reads it again.")


def _checked_call(arguments: Namespace, folder: Folder, names: Sequence[str]) -> tuple[Settings, Inputs]:
    settings, inputs = settings_of(arguments, folder), find_inputs(arguments.inputs, parse_columns(arguments.columns))
    if "parse" in names:
        models_of(settings).stage([])
    return settings, inputs


def _dry_run(arguments: Namespace, folder: Folder, names: Sequence[str]) -> None:
    settings, inputs = _checked_call(arguments, folder, names)
    if folder.needs_migration():
        print("would first migrate the lake to this release's format; `dtgrams status` does that and nothing else")
        return
    with on_spark(arguments, settings, inputs) as run:
        run.dry_run = True
        print("\n".join(pipeline.plan_stages(run, names)))


def _check_out(arguments: Namespace, run: Run) -> None:
    """An export must not take the place of a file that the lake was built from, or of one of the lake's own."""
    sources = [path for source in load_sources(run.store) for path in source.places]
    check_targets(arguments.out, inputs=[*run.store.folder.own_paths(), arguments.config, *sources])
