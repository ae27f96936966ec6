"""A lake's lock, key and state, none of which needs Spark."""

import json
import os
import subprocess
import sys
import time

import pytest

from dtgrams.errors import DtgramsError
from dtgrams.lake.files import lock
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.lock import Lock
from support import comments, write_dump


@pytest.fixture
def folder(tmp_path):
    """A new lake, whose first lock has been released."""
    folder = Folder(str(tmp_path / "lake"))
    with Lock(folder):
        pass
    return folder


def test_a_second_run_is_refused_until_the_first_ends(folder, dtgrams, tmp_path):
    with Lock(folder):
        result = dtgrams("run", write_dump(tmp_path / "a.zst", comments([0])), "--lake", folder.url)
    assert result.status == 1
    assert f"another run is writing to {folder.url} (process {os.getpid()}" in result.err
    with Lock(folder):
        assert len(folder.entries("lock")) == 1


def test_the_lock_of_a_dead_process_is_taken_at_once(folder):
    process = subprocess.Popen([sys.executable, "-c", ""])
    process.wait()
    folder.write("lock/7", json.dumps({"host": lock._host_id(), "pid": process.pid}).encode())
    with Lock(folder):
        assert folder.entries("lock") == ["8"]


def test_a_holder_without_a_heartbeat_loses_the_lock_and_may_write_no_more(folder):
    with Lock(folder) as sleeper:
        os.utime(folder.path("lock/2"), (0, time.time() - lock.LEASE_SECONDS - 1))
        with Lock(folder), pytest.raises(DtgramsError, match="took over"):
            sleeper.check()


@pytest.mark.parametrize("content", [bytes(64), b"[]", b'{"host": 1}', b"\xff"])
def test_a_damaged_lock_holds_until_it_lapses(folder, content):
    folder.write("lock/1", content)
    with pytest.raises(DtgramsError, match="lock/1 lapses"), Lock(folder):
        pass
    os.utime(folder.path("lock/1"), (0, time.time() - 2 * 86_400))
    with Lock(folder):
        assert folder.entries("lock") == ["2"]


def test_a_newer_format_is_refused(folder, dtgrams):
    folder.write("lake.json", b'{"format": 4}')
    assert "has lake format 4, and this release reads up to 3" in dtgrams("status", "--lake", folder.url).err


def test_a_folder_with_other_files_never_becomes_a_lake(dtgrams, tmp_path):
    dump = write_dump(tmp_path / "a.zst", comments([0]))
    assert "holds other files" in dtgrams("run", dump, "--lake", tmp_path).err
    assert list(tmp_path.iterdir()) == [dump]


def test_a_missing_input_or_lake_makes_nothing(dtgrams, tmp_path):
    result = dtgrams("run", tmp_path / "absent.zst", "--lake", tmp_path / "lake")
    assert result.status == 1
    assert f"{tmp_path}/absent.zst: no such file or folder" in result.err
    assert "there is no lake" in dtgrams("forget", "ann", "--lake", tmp_path / "lake").err
    assert not list(tmp_path.iterdir())


def test_missing_java_is_explained(dtgrams, folder, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    (tmp_path / "a.jsonl").write_text('{"author": "ann", "body": "Hello."}\n')
    assert "Spark needs Java 17" in dtgrams("ingest", tmp_path / "a.jsonl", "--lake", folder.url).err


def test_pseudonyms_are_stable_in_a_lake_and_differ_between_lakes(folder, tmp_path):
    other_lake = Folder(str(tmp_path / "other"))
    other_lake.create_or_repair()
    pseudonym = folder.names().pseudonym("ann")
    assert Folder(folder.url).names().pseudonym("ann") == pseudonym
    assert other_lake.names().pseudonym("ann") != pseudonym


def test_an_erased_author_is_recognised_in_any_letter_case_but_is_not_named(folder):
    folder.remember_erased("Some_Name")
    assert folder.names().is_erased("some_name")
    assert not folder.names().is_erased("other_name")
    assert b"some_name" not in folder.read("lake.json").lower()


def test_only_the_owner_can_read_the_key(folder):
    assert os.stat(folder.path("key")).st_mode & 0o077 == 0


def test_the_state_is_written_only_if_a_field_changes(folder):
    folder.update(settings={"features": ("char-3",)})
    generation = folder.state().generation
    # The tuple was stored as a JSON array, and is read back as a list.
    folder.update(settings={"features": ("char-3",)}, unsettled=[])
    assert folder.state().generation == generation
    folder.update(settings={"features": ("char-3",)}, unsettled=["a source"])
    assert folder.state().generation == generation + 1
