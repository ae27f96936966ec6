"""Keeping the texts of files that have gone from a corpus folder.

A folder is one source, whose rows are replaced when it changes. But a missing file's rows stay until they are removed,
so they first become sources of their own: one for each subfolder or file that is gone.
"""

from collections.abc import Container, Sequence
from pathlib import PurePosixPath
from uuid import uuid4

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.files.opening import text_files
from dtgrams.corpus.text.cleaning import without_surrogates
from dtgrams.engine.progress import log
from dtgrams.engine.run import Run
from dtgrams.lake.sources import GONE_FILES, StoredSource, mark_in_doubt
from dtgrams.lake.store import is_one_of
from dtgrams.stages.ingest.changes import Unread
from dtgrams.stages.ingest.storing import append_comments


def earlier_sources(stored: Sequence[StoredSource], unread: Unread) -> list[StoredSource]:
    """The sources that hold what a corpus folder has had so far."""
    if not unread.file.is_folder:
        return []
    paths = {file.path for file in unread.files}
    return [source for source in stored if paths & source.places.keys() or source.former_folder in paths]


def keep_texts(run: Run, folder: str, earlier: Sequence[StoredSource], new_rows: DataFrame) -> list[StoredSource]:
    """Store the earlier texts whose files are gone, and give their sources. The earlier sources are to be deleted."""
    store = run.store
    # A source is not replaced if a copy of the old folder still exists at another path.
    replaced = [source for source in earlier if source.former_folder or not source.places]
    for source in replaced:
        source.places = {}
    rows = store.read("comments").where(is_one_of("source", (source.source for source in replaced))).drop("source")
    files = {PurePosixPath(without_surrogates(file.name)) for file in text_files(folder)}
    present = files | {parent for file in files for parent in file.parents}
    # In a folder, a text's id is the name of its file.
    gone = {name: path for (name,) in rows.select("id").collect() if (path := _outermost_missing(name, present))}
    if not gone:
        return []
    source_names = {path: uuid4().hex for path in set(gone.values())}
    sources = store.frame(
        ({"id": name, "source": source_names[gone[name]]} for name in gone), "id string, source string"
    )
    with store.staging() as keep:
        # A text that is still there under another name was only moved.
        texts = keep(rows.join(sources, "id", "inner").join(new_rows.select("text"), "text", "left_anti"))
        sizes = texts.groupBy("source").agg(F.count("*").alias("texts"), F.sum("length").alias("chars")).collect()
        counts = {size.source: size.texts for size in sizes}
        if counts:
            mark_in_doubt(store, counts)
            append_comments(run, texts, sum(size.chars for size in sizes), len(counts))
            log.warning(
                f"ingest: the files of {sum(counts.values()):,} texts are gone from {folder}. Their rows stay until "
                "`dtgrams remove` is given the paths that they had"
            )
    return [
        StoredSource(name, GONE_FILES, replaced[0].settings, {f"{folder}/{path}": folder}, counts[name], {})
        for path, name in source_names.items()
        if name in counts
    ]


def _outermost_missing(name: str, present: Container[PurePosixPath]) -> PurePosixPath | None:
    path = PurePosixPath(name)
    return next((place for place in [*reversed(path.parents[:-1]), path] if place not in present), None)
