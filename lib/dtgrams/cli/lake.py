"""The commands that change a lake, which is the set of tables and files that the pipeline writes.

A `Run` is an open lake with one command's settings.
"""

from argparse import Namespace
from collections.abc import Sequence

from dtgrams.api import pipeline
from dtgrams.cli.arguments import lake_folder
from dtgrams.cli.opening import command_settings, lock_and_record_run, open_on_spark
from dtgrams.cli.session import stop_and_clear_scratch
from dtgrams.config import Settings
from dtgrams.corpus.files.inputs import Inputs, find_inputs, parse_columns
from dtgrams.errors import SettingsError
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.lock import Lock
from dtgrams.lake.sources import group_by_path
from dtgrams.stages import report
from dtgrams.stages.parse.coverage import configured_models


def stages(arguments: Namespace) -> None:
    """Carry out `dtgrams run`, or the command of a single stage, such as `dtgrams parse`."""
    stage_names = pipeline.stages_until(arguments.until) if arguments.command == "run" else (arguments.command,)
    folder = lake_folder(arguments)
    if not arguments.inputs and not folder.is_lake():
        if "ingest" in stage_names:
            raise SettingsError("a new lake needs input: name a file, a folder or a glob")
        folder.require_lake()
    if arguments.dry_run:
        _print_plan(arguments, folder, stage_names)
        return
    # A wrong call must not create a lake, so for a new lake the call is checked first. For an existing lake it is
    # checked within the journal, the lake's record of its runs, so that the wrong call shows as a failed run.
    checked_call = None if folder.is_lake() else _check_call(arguments, folder, stage_names)
    with lock_and_record_run(arguments, folder) as journal:
        settings, inputs = checked_call or _check_call(arguments, folder, stage_names)
        with open_on_spark(arguments, settings, inputs, journal.lock, journal) as run:
            run.update_models = arguments.update_models
            try:
                pipeline.run_stages(run, stage_names)
            finally:
                # A run can write its report and still fail, for example because one input file is broken.
                if "report" in run.finished and folder.exists(report.PAGE):
                    print(f"{folder.read(report.SUMMARY).decode()}Report: {folder.url}/{report.PAGE}")


def forget(arguments: Namespace) -> None:
    """Carry out `dtgrams forget`, which erases an author."""
    author = arguments.author.strip().removeprefix("/u/").removeprefix("u/")
    folder = lake_folder(arguments)
    folder.require_lake()
    # This command is not recorded as a run, because its record or log might hold the name.
    with Lock(folder) as lock, open_on_spark(arguments, command_settings(arguments, folder), lock=lock) as run:
        erased_count = pipeline.forget(run, author, arguments.in_advance)
    # A session that the caller of `main` supplied is not ours to stop.
    if arguments.session is None:
        # Spark's temporary files may hold the name too.
        stop_and_clear_scratch(run.spark)
    if erased_count is None:
        print("The lake has nothing by that name, so nothing was erased. Later runs will skip this author.")
        return
    print(
        f"Erased {erased_count:,} comments and all that was made from them. Later runs will skip this author.\n"
        "Older versions of every table are gone too, as are the reports and logs; `dtgrams run` makes a new report.\n"
        "Your input files, and exports and backups outside the lake, are unchanged."
    )


def remove(arguments: Namespace) -> None:
    """Carry out `dtgrams remove`, which takes an input's rows out of the lake."""
    folder = lake_folder(arguments)
    folder.require_lake()
    with lock_and_record_run(arguments, folder) as journal:
        settings = command_settings(arguments, folder)
        with open_on_spark(arguments, settings, lock=journal.lock, journal=journal) as run:
            removed_sources = pipeline.remove(run, arguments.source)
    for path, parts in group_by_path(removed_sources).items():
        print(f"Removed {path}, with {sum(part.written for part in parts):,} comments.")
    print("`dtgrams run` brings the scores and the report up to date. A run that is given this input reads it again.")


def _check_call(arguments: Namespace, folder: Folder, stage_names: Sequence[str]) -> tuple[Settings, Inputs]:
    """Return the command's settings and inputs. Raise if either is wrong, which needs no Spark."""
    settings = command_settings(arguments, folder)
    inputs = find_inputs(arguments.inputs, parse_columns(arguments.columns))
    if "parse" in stage_names:
        # With no languages, this downloads nothing. It only checks that the setting `models` names parser models.
        configured_models(settings).ensure_available([])
    return settings, inputs


def _print_plan(arguments: Namespace, folder: Folder, stage_names: Sequence[str]) -> None:
    """Print what the stages would do, for `--dry-run`."""
    settings, inputs = _check_call(arguments, folder, stage_names)
    if folder.needs_migration():
        print("would first migrate the lake to this release's format; `dtgrams status` does that and nothing else")
        return
    with open_on_spark(arguments, settings, inputs) as run:
        run.dry_run = True
        print("\n".join(pipeline.plan_stages(run, stage_names)))
