"""Telling which input files are new, moved or changed since an earlier run of the pipeline."""

import os
import random
import shutil

import pytest

from dtgrams.corpus.files.sources import content_hash, find_sources
from dtgrams.lake.sources import StoredSource
from dtgrams.stages.ingest.changes import InputChanges


@pytest.fixture
def inputs():
    return InputChanges([], {}, "filters")


def ingest(inputs, *paths):
    """Record the files as a successful run of ingest would, and return the names of those that had to be read."""
    unread = inputs.find_unread(find_sources([str(path) for path in paths]))
    for entry in unread:
        inputs.add(entry, 1, {})
    inputs.stored = [source for source in inputs.stored if source.places]
    return sorted(os.path.basename(entry.file.path) for entry in unread)


def places(inputs):
    """Return, for each stored source, the names of the files that have its content."""
    names_by_source = []
    for source in inputs.stored:
        names_by_source.append(sorted(os.path.basename(path) for path in source.places))
    return sorted(names_by_source)


def write(folder, **contents):
    for name, content in contents.items():
        (folder / f"{name}.jsonl").write_text(content)


def test_a_file_that_is_moved_copied_or_touched_is_not_read_again(inputs, tmp_path):
    write(tmp_path, a="one", twin="one", b="two")
    assert ingest(inputs, tmp_path) == ["a.jsonl", "b.jsonl"]
    (tmp_path / "b.jsonl").rename(tmp_path / "c.jsonl")
    os.utime(tmp_path / "a.jsonl", (1, 1))
    assert ingest(inputs, tmp_path) == []
    assert places(inputs) == [["a.jsonl", "twin.jsonl"], ["c.jsonl"]]


def test_files_that_swap_or_rotate_their_names_keep_their_rows(inputs, tmp_path):
    write(tmp_path, a="one", b="three")
    ingest(inputs, tmp_path)
    write(tmp_path, a="three", b="one")
    assert (ingest(inputs, tmp_path), places(inputs)) == ([], [["a.jsonl"], ["b.jsonl"]])
    write(tmp_path, a="newest", b="three", c="one")
    assert (ingest(inputs, tmp_path), places(inputs)) == (["a.jsonl"], [["a.jsonl"], ["b.jsonl"], ["c.jsonl"]])


def test_a_changed_file_replaces_its_rows_unless_a_copy_still_has_them(inputs, tmp_path):
    write(tmp_path, a="one", twin="one", b="two", lost_twin="two")
    ingest(inputs, tmp_path)
    (tmp_path / "lost_twin.jsonl").unlink()
    write(tmp_path, a="first", b="second")
    assert ingest(inputs, tmp_path / "a.jsonl", tmp_path / "b.jsonl") == ["a.jsonl", "b.jsonl"]
    assert places(inputs) == [["a.jsonl"], ["b.jsonl"], ["twin.jsonl"]]


def test_a_deleted_file_keeps_its_rows_and_other_filters_read_the_rest_again(inputs, tmp_path):
    write(tmp_path, a="one", b="two")
    ingest(inputs, tmp_path)
    (tmp_path / "b.jsonl").unlink()
    inputs.filters = "other filters"
    assert (ingest(inputs), places(inputs)) == (["a.jsonl"], [["a.jsonl"], ["b.jsonl"]])


def test_sources_of_format_1_are_known_again_by_name_and_signature(inputs, tmp_path):
    write(tmp_path, a="one")
    [file] = find_sources([str(tmp_path)])
    for path in ("/first/place/a.jsonl", "/second/place/a.jsonl"):
        inputs.stored.append(StoredSource(path, None, "filters", {path: file.signature}, 1, {}))
    assert (ingest(inputs, tmp_path), places(inputs)) == ([], [["a.jsonl"]])


@pytest.mark.parametrize(("is_permanent", "retried", "failures"), [(True, 0, 2), (False, 1, 1)])
def test_only_a_fault_in_the_content_is_remembered_and_only_until_the_file_changes(
    inputs, tmp_path, is_permanent, retried, failures
):
    write(tmp_path, a="one")
    [unread] = inputs.find_unread(find_sources([str(tmp_path)]))
    inputs.refuse(unread, "a fault", is_permanent)
    assert len(inputs.find_unread(find_sources([str(tmp_path)]))) == retried
    assert len(inputs.failures) == failures
    os.utime(tmp_path / "a.jsonl", (1, 1))
    assert (ingest(inputs, tmp_path), inputs.broken) == (["a.jsonl"], {})


def test_an_edit_of_the_same_length_in_the_middle_of_a_large_file_or_a_folder_is_seen(tmp_path):
    def hash_of(path):
        return content_hash(find_sources([str(path)])[0])

    content = bytearray(random.Random(0).randbytes(5 * 2**20))
    (tmp_path / "corpus/ann").mkdir(parents=True)
    seen = set()
    for byte in (0, 1):
        content[len(content) // 2] = byte
        (tmp_path / "a.csv").write_bytes(content)
        (tmp_path / "corpus/ann/1.txt").write_text(str(byte))
        seen |= {hash_of(tmp_path / "a.csv"), hash_of(tmp_path / "corpus")}
    assert len(seen) == 4
    assert hash_of(shutil.copytree(tmp_path / "corpus", tmp_path / "elsewhere")) in seen
