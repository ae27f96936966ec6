"""Keep the texts of files that have gone from a corpus folder.

The lake (the pipeline's set of Delta tables and files) records a corpus folder as one source (one input), and replaces
all of its rows when the folder changes. But the rows of a missing file must stay until the user removes them with
`dtgrams remove`. So before the old rows are deleted, they are copied into new sources: one for each subfolder or file
that is gone.

A source's `places` are the paths at which it was seen. A source of gone files also has a `former_folder`, the corpus
folder that they were in. The lake stores every text as a row of its `comments` table.
"""

from collections.abc import Container, Sequence
from pathlib import PurePosixPath
from uuid import uuid4

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.corpus.files.listing import text_files
from dtgrams.corpus.text.cleaning import without_surrogates
from dtgrams.engine.run import Run
from dtgrams.lake.delta.sql import is_one_of
from dtgrams.lake.sources import GONE_FILES, StoredSource, mark_unsettled
from dtgrams.progress import log
from dtgrams.stages.ingest.changes import UnreadSource
from dtgrams.stages.ingest.storing import append_comments


def earlier_sources(stored: Sequence[StoredSource], unread: UnreadSource) -> list[StoredSource]:
    """Return the sources that hold a corpus folder's texts so far, gone files included.

    `unread` is the input that is about to replace them. The result is empty if that is not a folder.
    """
    if not unread.file.is_folder:
        return []
    paths = {file.path for file in unread.files}
    return [source for source in stored if paths & source.places.keys() or source.former_folder in paths]


def keep_texts(run: Run, folder: str, earlier: Sequence[StoredSource], new_comments: DataFrame) -> list[StoredSource]:
    """Copy the texts whose files are gone from `folder` into new sources, and return those sources.

    `new_comments` has the folder's present texts. The `earlier` sources that they replace lose their paths here, so
    that `save_sources` deletes them.
    """
    store = run.store
    # A source that still has a path is not replaced: a copy of the old folder exists there.
    replaced = [source for source in earlier if source.former_folder or not source.places]
    for source in replaced:
        source.places = {}
    replaced_names = [source.source for source in replaced]
    old_comments = store.read("comments").where(is_one_of("source", replaced_names)).drop("source")

    gone_path_by_id = _find_gone_paths(folder, old_comments)
    if not gone_path_by_id:
        return []
    source_by_path = {path: uuid4().hex for path in set(gone_path_by_id.values())}
    rows = ({"id": text_id, "source": source_by_path[path]} for text_id, path in gone_path_by_id.items())
    gone_comments = old_comments.join(store.frame(rows, "id string, source string"), "id", "inner")
    # A text that is still in the folder under another name was only moved.
    gone_comments = gone_comments.join(new_comments.select("text"), "text", "left_anti")

    text_counts = _store_texts(run, folder, gone_comments)
    return [
        StoredSource(name, GONE_FILES, replaced[0].settings, {f"{folder}/{path}": folder}, text_counts[name], {})
        for path, name in source_by_path.items()
        if name in text_counts
    ]


def _find_gone_paths(folder: str, old_comments: DataFrame) -> dict[str, PurePosixPath]:
    """Map the id of each text whose file is gone to the outermost subfolder or file on its path that is gone."""
    existing_paths = set()
    for file in text_files(folder):
        path = PurePosixPath(without_surrogates(file.name))
        existing_paths.add(path)
        existing_paths.update(path.parents)
    gone_path_by_id = {}
    for row in old_comments.select("id").collect():
        # In a corpus folder, a text's id is the relative path of its file.
        gone_path = _outermost_missing(PurePosixPath(row.id), existing_paths)
        if gone_path is not None:
            gone_path_by_id[row.id] = gone_path
    return gone_path_by_id


def _outermost_missing(path: PurePosixPath, existing_paths: Container[PurePosixPath]) -> PurePosixPath | None:
    """Return the first of `a`, `a/b` and `a/b/c.txt` that does not exist, or None if the file exists."""
    # The last of the parents is the corpus folder itself.
    subfolders = reversed(path.parents[:-1])
    for candidate in [*subfolders, path]:
        if candidate not in existing_paths:
            return candidate
    return None


def _store_texts(run: Run, folder: str, gone_comments: DataFrame) -> dict[str, int]:
    """Append the comments under their new sources, warn the user, and return the number of texts in each source."""
    with run.store.staging() as keep:
        comments = keep(gone_comments)
        sizes = comments.groupBy("source").agg(F.count("*").alias("texts"), F.sum("length").alias("chars")).collect()
        text_counts = {size.source: size.texts for size in sizes}
        if text_counts:
            # If the run dies before these sources are saved, the next run deletes their rows.
            mark_unsettled(run.store, text_counts)
            append_comments(run, comments, sum(size.chars for size in sizes), len(text_counts))
            log.warning(
                f"ingest: the files of {sum(text_counts.values()):,} texts are gone from {folder}. The texts stay in "
                "the lake until you give their old paths to `dtgrams remove`"
            )
    return text_counts
