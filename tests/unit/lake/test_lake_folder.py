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
    with Lock(made := Folder(str(tmp_path / "lake"))):
        pass
    return made


def test_a_second_run_is_refused_until_the_first_ends(folder, dtgrams, tmp_path):
    with Lock(folder):
        result = dtgrams("run", write_dump(tmp_path / "a.zst", comments([0])), "--lake", folder.url)
    assert result.status == 1
    assert f"another run is writing to {folder.url} (process {os.getpid()}" in result.err
    with Lock(folder):
        assert len(folder.entries("lock")) == 1


def test_a_dead_holder_is_passed_over_at_once(folder):
    process = subprocess.Popen([sys.executable, "-c", ""])
    process.wait()
    folder.write("lock/7", json.dumps({"host": lock._host(), "pid": process.pid}).encode())
    with Lock(folder):
        assert folder.entries("lock") == ["8"]


def test_a_silent_holder_loses_the_lake_and_may_write_no_more(folder):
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
    assert dtgrams("run", tmp_path / "absent.zst", "--lake", tmp_path / "lake")[::2] == (
        1,
        f"dtgrams: {tmp_path}/absent.zst: no such file or folder\n",
    )
    assert "there is no lake" in dtgrams("forget", "ann", "--lake", tmp_path / "lake").err
    assert not list(tmp_path.iterdir())


def test_missing_java_is_explained(dtgrams, folder, monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    assert "Spark needs Java 17" in dtgrams("select", "--lake", folder.url).err


def test_pseudonyms_are_stable_in_a_lake_and_differ_between_lakes(folder, tmp_path):
    with Lock(folder), Lock(other := Folder(str(tmp_path / "other"))):
        assert (
            folder.names().pseudonym("ann")
            == Folder(folder.url).names().pseudonym("ann")
            != other.names().pseudonym("ann")
        )
    folder.remember_erased("Some_Name")
    assert folder.names().is_erased("some_name")
    assert [len(each) for each in folder.state().erased] == [64]
    assert os.stat(folder.path("key")).st_mode & 0o077 == 0
