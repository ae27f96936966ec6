"""The lake records exactly what it has read, even when an input is replaced or partly deleted."""

import os
import shutil

import pandas as pd
import pytest

from dtgrams import Lake
from dtgrams.lake import sources
from dtgrams.stages.ingest import changes, reading
from lakes import CONFIG, UP_TO_SELECT, contents
from support import AUTHORS, comments, texts, write_dump, write_folders


def stored_ids(spark, lake):
    return sorted(row.id for row in Lake(spark, str(lake)).read("comments").collect())


@pytest.mark.parametrize(("module", "step"), [(changes, "content_hash"), (reading, "read_round")])
def test_a_dump_that_is_rotated_during_a_run_is_neither_lost_nor_stored_twice(
    spark, tmp_path, dtgrams, monkeypatch, module, step
):
    dumps = tmp_path / "dumps"
    original = getattr(module, step)
    current = write_dump(dumps / "current.jsonl", comments([0], ["ann"], ["en"]))
    command = ("ingest", dumps, "--lake", tmp_path / "lake", "--config", CONFIG)

    def rotate_first(*arguments):
        # The next dump has the same size and time, and so the same signature.
        earlier = current.rename(dumps / "earlier.jsonl")
        current.write_bytes(earlier.read_bytes().replace(b"ann", b"bob"))
        os.utime(current, ns=(0, earlier.stat().st_mtime_ns))
        return original(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(module, step, rotate_first)
        result = dtgrams(*command, spark=spark)
    assert result.status == 1 and "replaced during this run" in result.err
    assert dtgrams(*command, spark=spark).status == 0
    assert stored_ids(spark, tmp_path / "lake") == ["ann-en-0", "bob-en-0"]


def test_the_texts_of_files_that_are_gone_from_a_folder_stay_until_they_are_removed(
    spark, tmp_path, dtgrams, lake_status
):
    corpus = write_folders(tmp_path / "corpus", texts("en", [0, 1], AUTHORS[:3]))
    lake = tmp_path / "lake"

    def ingest():
        result = dtgrams("ingest", corpus, "--lake", lake, "--config", CONFIG, spark=spark)
        assert result.status == 0, result.err
        return result.err

    ingest()
    everything = stored_ids(spark, lake)
    shutil.rmtree(corpus / "writer_00")
    away = (corpus / "writer_01/writer_01-en-0.txt").rename(tmp_path / "away.txt")
    assert "the files of 3 texts are gone" in ingest()
    assert stored_ids(spark, lake) == everything

    # One file comes back, and another is only renamed.
    away.rename(corpus / "writer_01/writer_01-en-0.txt")
    (corpus / "writer_02/writer_02-en-1.txt").rename(corpus / "writer_02/z.txt")
    ingest()
    assert stored_ids(spark, lake) == [*everything[:-1], "writer_02/z.txt"]
    assert {path: counts["written"] for path, counts in lake_status(lake)["sources"].items()} == {
        str(corpus): 4,
        str(corpus / "writer_00"): 2,
    }
    assert "with 2 comments" in dtgrams("remove", corpus / "writer_00", "--lake", lake, spark=spark).out
    assert stored_ids(spark, lake) == [*everything[2:-1], "writer_02/z.txt"]


def test_a_remove_that_is_interrupted_finishes_when_it_is_repeated(
    spark, built, copy, tmp_path, dtgrams, lake_status, monkeypatch
):
    night = write_dump(tmp_path / "night.zst", comments(range(4), ["newcomer"]))
    dtgrams("run", night, "--lake", copy, "--until=select", spark=spark)
    assert lake_status(copy)["pairs"]["en-de"]["authors"] == 7
    night.unlink()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(sources, "settle", lambda *arguments: 1 / 0)
        dtgrams("remove", night, "--lake", copy, spark=spark)
    assert "with 8 comments" in dtgrams("remove", night, "--lake", copy, spark=spark).out
    assert contents(Lake(spark, str(copy)), UP_TO_SELECT) == contents(Lake(spark, str(built / "lake")), UP_TO_SELECT)
    assert "has no source" in dtgrams("remove", night, "--lake", copy, spark=spark).err


def test_a_parquet_dump_without_marks_of_deletion_is_named_and_no_export_replaces_it(spark, tmp_path, dtgrams):
    dump = tmp_path / "a.parquet"
    lake = tmp_path / "lake"
    pd.DataFrame(comments([0], ["ann"], length=1_100)).to_parquet(dump)
    assert "no `_meta` column" in dtgrams("ingest", dump, "--lake", lake, spark=spark).err
    for out in (dump, next((lake / "comments").glob("*.parquet"))):
        result = dtgrams("export", "documents", "--lake", lake, "--out", out, spark=spark)
        assert result.status == 2 and "would be lost" in result.err
