import os
import random
import shutil

import pytest

from dtgrams.corpus.files.opening import content_hash, find_sources
from dtgrams.lake.sources import StoredSource
from dtgrams.stages.ingest.changes import InputChanges


@pytest.fixture
def inputs():
    return InputChanges([], {}, "filters")


def night(inputs, *paths):
    """As ingest does it, with every file read well. Gives the names of those that had to be read."""
    unread = inputs.find_unread(find_sources(list(map(str, paths))))
    for each in unread:
        inputs.add(each, 1, {})
    inputs.stored = [each for each in inputs.stored if each.places]
    return sorted(os.path.basename(each.file.path) for each in unread)


def places(inputs):
    return sorted(sorted(map(os.path.basename, each.places)) for each in inputs.stored)


def write(folder, **contents):
    for name, content in contents.items():
        (folder / f"{name}.jsonl").write_text(content)


def test_a_file_that_is_moved_copied_or_touched_is_not_read_again(inputs, tmp_path):
    write(tmp_path, a="one", twin="one", b="two")
    assert night(inputs, tmp_path) == ["a.jsonl", "b.jsonl"]
    (tmp_path / "b.jsonl").rename(tmp_path / "c.jsonl")
    os.utime(tmp_path / "a.jsonl", (1, 1))
    assert night(inputs, tmp_path) == []
    assert places(inputs) == [["a.jsonl", "twin.jsonl"], ["c.jsonl"]]


def test_files_that_swap_or_rotate_their_names_keep_their_rows(inputs, tmp_path):
    write(tmp_path, a="one", b="three")
    night(inputs, tmp_path)
    write(tmp_path, a="three", b="one")
    assert (night(inputs, tmp_path), places(inputs)) == ([], [["a.jsonl"], ["b.jsonl"]])
    write(tmp_path, a="newest", b="three", c="one")
    assert (night(inputs, tmp_path), places(inputs)) == (["a.jsonl"], [["a.jsonl"], ["b.jsonl"], ["c.jsonl"]])


def test_a_changed_file_replaces_its_rows_unless_a_copy_still_has_them(inputs, tmp_path):
    write(tmp_path, a="one", twin="one", b="two", lost_twin="two")
    night(inputs, tmp_path)
    (tmp_path / "lost_twin.jsonl").unlink()
    write(tmp_path, a="first", b="second")
    assert night(inputs, tmp_path / "a.jsonl", tmp_path / "b.jsonl") == ["a.jsonl", "b.jsonl"]
    assert places(inputs) == [["a.jsonl"], ["b.jsonl"], ["twin.jsonl"]]


def test_a_deleted_file_keeps_its_rows_and_other_filters_read_the_rest_again(inputs, tmp_path):
    write(tmp_path, a="one", b="two")
    night(inputs, tmp_path)
    (tmp_path / "b.jsonl").unlink()
    inputs.filters = "other filters"
    assert (night(inputs), places(inputs)) == (["a.jsonl"], [["a.jsonl"], ["b.jsonl"]])


def test_sources_of_format_1_are_known_again_by_name_and_signature(inputs, tmp_path):
    write(tmp_path, a="one")
    [file] = find_sources([str(tmp_path)])
    for path in ("/first/place/a.jsonl", "/second/place/a.jsonl"):
        inputs.stored.append(StoredSource(path, None, "filters", {path: file.signature}, 1, {}))
    assert (night(inputs, tmp_path), places(inputs)) == ([], [["a.jsonl"]])


@pytest.mark.parametrize("for_good", [True, False])
def test_only_a_fault_in_the_content_is_remembered_and_only_until_the_file_changes(inputs, tmp_path, for_good):
    write(tmp_path, a="one")
    [unread] = inputs.find_unread(find_sources([str(tmp_path)]))
    inputs.refuse(unread, "a fault", for_good)
    assert len(inputs.find_unread(find_sources([str(tmp_path)]))) == (not for_good)
    assert len(inputs.failures) == 1 + for_good
    os.utime(tmp_path / "a.jsonl", (1, 1))
    assert (night(inputs, tmp_path), inputs.broken) == (["a.jsonl"], {})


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
