"""The commands that write something from a lake, the pipeline's set of tables and files, to a file of the user's.

A `Run` is an open lake with one command's settings. `--names` asks for real user names in place of pseudonyms.
"""

from argparse import Namespace

from dtgrams.cli.opening import open_for_reading
from dtgrams.engine.run import Run
from dtgrams.features.names import expand_features
from dtgrams.lake import export as exporting
from dtgrams.lake.queries.reference import export_reference
from dtgrams.lake.sources import load_sources
from dtgrams.output import check_targets
from dtgrams.progress import log
from dtgrams.spark.graph_similarity import export_similarities


def export(arguments: Namespace) -> None:
    """Carry out `dtgrams export`, which writes one of the lake's tables to a file.

    `export reference` instead writes statistics of what is usual in each language, for use as a `--background`.
    """
    if arguments.what == "reference":
        _export_language_statistics(arguments)
    else:
        _export_table(arguments)


def compare(arguments: Namespace) -> None:
    """Carry out `dtgrams compare`, which writes the similarity of each document to each author's syntactic graph."""
    exporting.check_format("similarities", arguments.out)
    with open_for_reading(arguments) as run:
        _check_output_file(arguments, run)
        row_count = export_similarities(run, arguments.pair, arguments.feature_set, arguments.out, arguments.names)
    log.info(f"wrote {row_count:,} rows to {arguments.out}")


def _export_language_statistics(arguments: Namespace) -> None:
    with open_for_reading(arguments) as run:
        _check_output_file(arguments, run)
        text_counts = export_reference(run.store, arguments.out)
    languages = ", ".join(f"{language} ({count:,} texts)" for language, count in text_counts.items())
    log.info(f"wrote statistics of {languages} to {arguments.out}")


def _export_table(arguments: Namespace) -> None:
    exporting.check_format(arguments.what, arguments.out)
    features = expand_features(arguments.feature)
    with open_for_reading(arguments) as run:
        _check_output_file(arguments, run)
        if arguments.what == "counts" and not features:
            features = run.settings.counted_features
        rows = exporting.table_for(run.store, arguments.what, arguments.names, features)
        row_count = exporting.export(run.store, rows, arguments.out, arguments.names)
    log.info(f"wrote {row_count:,} rows to {arguments.out}")


def _check_output_file(arguments: Namespace, run: Run) -> None:
    """Raise if `--out` would overwrite one of the lake's files, one of its inputs, or the settings file."""
    input_paths = [path for source in load_sources(run.store) for path in source.places]
    check_targets(arguments.out, inputs=[*run.store.folder.managed_paths(), arguments.config, *input_paths])
