"""`dtgrams forget` leaves no trace of an author, or else says so."""

import json
import shutil

import pytest

from dtgrams import Lake
from dtgrams.lake import upkeep
from dtgrams.lake.files.folder import STATE_FILES
from lakes import CONFIG, files_with, write_months
from support import AUTHORS, comments, texts, write_dump


def test_a_forgotten_author_is_gone_from_every_file_and_stays_gone(spark, built, copy, tmp_path, dtgrams):
    author = AUTHORS[2]
    text = texts("de", [1], [author])[0].text[:80]
    command = ("run", "--lake", copy, "--config", CONFIG, "--names")
    # These leave the author in older table versions, in retired rows, in two reports and in the settings.
    dtgrams("report", "--lake", copy, "--names", spark=spark)
    dtgrams(*command, "--set=select.max_documents=3", f"--set=bots.exempt={author}", spark=spark)
    store = Lake(spark, str(copy)).store
    store.sql("ALTER TABLE {table} SET TBLPROPERTIES (delta.enableDeletionVectors = true)", "comments")
    retired_parses = store.read_all("parses").where(f"author = '{author}' AND retired IS NOT NULL").collect()
    assert {name.split("/")[0] for name in files_with(copy, author)} >= {
        *("comments", "tallies", "authors", "encodings", "gram_counts", "tfidf", "samples", "scores", "curves"),
        *("report", "reports", "settings.json", "lake.json"),
    }
    assert files_with(copy, text)
    result = dtgrams("forget", author.upper(), "--lake", copy, spark=spark)
    assert "Erased 8 comments" in result.out
    assert "Older versions of every table are gone" in result.out
    for trace in (author, text, retired_parses[0].id):
        assert files_with(copy, trace) == []
    assert not list(copy.glob("idf/pair=*/**/*.parquet"))
    status = json.loads(dtgrams("status", "--lake", copy, "--json", spark=spark).out)
    assert status["totals"]["ingest"]["dropped"]["erased"] == 8
    assert status["pairs"]["en-de"]["authors"] == 5
    # The files are read again, since `bots.exempt` has changed back.
    result = dtgrams(*command, write_months(tmp_path / "again"), "--until=select", spark=spark)
    assert "erased 8" in result.err
    assert "en-de has 5 authors" in result.err
    assert not files_with(copy, author)


def test_a_mistyped_name_is_an_error_and_destroys_nothing(spark, copy, dtgrams):
    def files():
        return {path: path.read_bytes() for path in copy.rglob("*") if path.is_file() and path.parent.name != "lock"}

    (copy / "logs").mkdir(exist_ok=True)
    (copy / "logs/earlier.log").write_text("a log")
    before = files()
    result = dtgrams("forget", "wrietr_02", "--lake", copy, spark=spark)
    assert (result.status, files()) == (1, before)
    assert "found nothing by 'wrietr_02'" in result.err
    assert dtgrams("forget", "not_yet_here", "--lake", copy, "--in-advance", spark=spark).status == 0
    assert {path.name for path, content in files().items() if before.get(path) != content} == set(STATE_FILES)
    assert Lake(spark, str(copy)).folder.names().is_erased("not_yet_here")


def test_an_author_whom_only_old_versions_hold_is_erased_even_after_an_interruption(
    spark, tmp_path, dtgrams, monkeypatch
):
    lake_option = ("--lake", tmp_path / "lake")
    dump = tmp_path / "a.zst"
    for authors in (["stays", "leaves"], ["stays"]):
        dtgrams("ingest", write_dump(dump, comments([0], authors, length=1_100)), *lake_option, spark=spark)
    assert files_with(tmp_path / "lake", "leaves")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(upkeep, "purge", lambda *arguments: 1 / 0)
        dtgrams("forget", "leaves", *lake_option, spark=spark)
    assert "`dtgrams forget` was interrupted" in dtgrams("ingest", *lake_option, spark=spark).err
    assert dtgrams("forget", "leaves", *lake_option, spark=spark).status == 0
    assert not files_with(tmp_path / "lake", "leaves")
    assert dtgrams("ingest", *lake_option, spark=spark).status == 0


def test_what_a_killed_first_build_left_is_erased_though_no_table_lists_it(spark, built, tmp_path, dtgrams):
    lake = tmp_path / "lake"
    author = AUTHORS[1]
    dtgrams("ingest", built / "dumps", "--lake", lake, "--config", CONFIG, spark=spark)
    complete_file = next((built / "lake/documents").glob("*.parquet"))
    # The start of a Parquet file whose writer was killed. It may hold names as plain text.
    torn = b"PAR1" + f"{author} wrote this".encode()
    leftovers = {
        f"documents/{complete_file.name}": complete_file.read_bytes(),
        "comments/part-00007-torn.snappy.parquet": torn,
        "comments/_temporary/0/part-00000.snappy.parquet": complete_file.read_bytes(),
        "staging/1-abc/part-00000.parquet": complete_file.read_bytes(),
        "incoming/abc/.0.parquet.77.draft": torn,
        ".settings.json.77.draft": author.encode(),
    }
    for name, content in leftovers.items():
        (lake / name).parent.mkdir(parents=True, exist_ok=True)
        (lake / name).write_bytes(content)
    assert dtgrams("forget", author, "--lake", lake, spark=spark).status == 0
    assert files_with(lake, author) == []
    assert Lake(spark, str(lake)).read("comments").count() == 42


def test_forget_reports_no_success_while_a_file_has_the_name(spark, tmp_path, dtgrams, monkeypatch):
    lake = tmp_path / "lake"
    for author in ("stays", "leaver"):
        dump = write_dump(tmp_path / f"u_{author}_comments.zst", comments([0], [author], length=1_100))
        dtgrams("ingest", dump, "--lake", lake, spark=spark)
    assert "u_leaver" in dtgrams("ingest", tmp_path / "u_leaver_more.zst", "--lake", lake, spark=spark).err
    dtgrams("ingest", "--lake", lake, spark=spark)
    with monkeypatch.context() as patch:
        patch.setattr(upkeep, "purge", lambda store: None)
        patch.setattr("dtgrams.lake.traces.unused_files", lambda store, table: [])
        result = dtgrams("forget", "leaver", "--lake", lake, spark=spark)
    assert (result.status, result.out) == (1, "")
    assert "the table comments still has the name" in result.err
    assert "`dtgrams forget` has begun" in dtgrams("status", "--lake", lake).out

    (lake / "notes.txt").write_text("Ask u/Leaver about this.")
    result = dtgrams("forget", "leaver", "--lake", lake, spark=spark)
    assert result.status == 1 and "notes.txt has the name" in result.err
    # The path of the author's dump is gone, and so is the error message that quoted such a path.
    assert files_with(lake, "leaver") == ["notes.txt"]
    shutil.move(lake / "notes.txt", tmp_path)
    assert dtgrams("forget", "leaver", "--lake", lake, spark=spark).status == 0
