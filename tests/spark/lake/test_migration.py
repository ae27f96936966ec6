"""Lakes that earlier releases wrote are migrated without loss, and without parsing again."""

import json

import pytest
from pyspark.sql import functions as F

from dtgrams import DtgramsError, Lake, lake_settings
from dtgrams.corpus.files.opening import zstd
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.gram_tables import GRAM_TABLES
from lakes import FORMAT_1_TABLES, RESULTS, SUBJECT_COLUMNS, contents, unpack_lake, write_months
from support import AUTHORS, comments, write_dump

# Format 1 kept the unwanted rows of each of these in a `spare_` table.
TABLES_WITH_SPARES = ("translations", "parses", "predictions", "scores")
# Earlier formats had no comparison with the subject baseline, so every fit is made again.
EVALUATION_TABLES = ("predictions", "scores", "curves")


def svm_predictions(lake):
    return sorted(lake.read("predictions").where("model = 'svm'").drop("key").collect())


def test_a_lake_of_format_1_keeps_all_rows_and_can_be_run_without_its_dumps(spark, built, tmp_path, dtgrams):
    path = unpack_lake(tmp_path, 1)

    def stored(table):
        return spark.read.load(str(path / table), "delta").drop("source").toArrow().to_pylist()

    before = {table: sorted(repr(row) for row in stored(table)) for table in FORMAT_1_TABLES}
    spare = {table: {row["key"] for row in stored(f"spare_{table}")} for table in TABLES_WITH_SPARES}
    arrays = stored("gram_counts")
    pseudonym = Folder(str(path)).names().pseudonym(AUTHORS[0])
    assert all(before.values()) and all(spare.values())
    assert "would first migrate" in dtgrams("run", "--lake", path, "--dry-run", spark=spark).out
    assert json.loads((path / "lake.json").read_text()) == {"format": 1}

    status = json.loads(dtgrams("status", "--lake", path, "--json", spark=spark).out)
    assert json.loads((path / "lake.json").read_text())["format"] == 3
    assert status["pairs"] == {"en-de": {"authors": 6, "documents": 48}}
    threshold = {"pair": "en-de", "min_chars": 500, "join_short": False, "min_documents": 4, "authors": 6}
    assert threshold in status["thresholds"]
    lake = Lake(spark, str(path))
    assert contents(lake, FORMAT_1_TABLES, without=SUBJECT_COLUMNS) == before
    # The arrays of hashes have become rows.
    counts = lake.read("gram_counts", "pq-2-3-upos").groupBy("id").agg(F.sort_array(F.collect_list("count")))
    assert dict(counts.collect()) == {
        row["id"]: sorted(row["counts"]) for row in arrays if row["feature"] == "pq-2-3-upos"
    }
    for table, keys in spare.items():
        assert {row.key for row in lake.store.read_all(table).where("retired IS NOT NULL").collect()} == keys
    assert not list(path.glob("spare_*"))
    assert lake_settings(str(path)).parse.all

    assert dtgrams("report", "--lake", path, spark=spark).status == 0
    assert svm_predictions(lake) == svm_predictions(Lake(spark, str(built / "lake")))
    result = dtgrams("run", "--lake", path, spark=spark)
    assert all(f"{stage}: read 0," in result.err for stage in ("parse", "count", "weight")), result.err
    assert contents(lake) == contents(Lake(spark, str(built / "lake")))
    assert lake.folder.names().pseudonym(AUTHORS[0]) == pseudonym
    assert "<mark>" not in (path / "report/index.html").read_text()

    # The dumps come back from a backup, in another place and with the author who was forgotten.
    write_dump(write_months(tmp_path / "restored") / "more.zst", comments([1], ["leaver"]))
    # One comment has a different ending, as it might under newer cleaning rules. Only that one is parsed again.
    dump = tmp_path / "restored/RC_2020-02.zst"
    rows = [json.loads(line) for line in zstd.decompress(dump.read_bytes()).splitlines()]
    rows[0]["body"] += " So."
    write_dump(dump, rows)
    result = dtgrams("run", tmp_path / "restored", "--lake", path, "--until=parse", spark=spark)
    assert "erased 2" in result.err and "parse: read 1," in result.err, result.err
    assert lake.read("comments").count() == 50


def test_a_lake_of_format_2_is_read_as_it_is_and_gains_its_gram_tables_without_parsing(spark, built, tmp_path, dtgrams):
    path = unpack_lake(tmp_path, 2)
    fresh = Lake(spark, str(built / "lake"))
    lake = Lake(spark, str(path))
    format_2_tables = [table for table in RESULTS if table not in (*GRAM_TABLES, *EVALUATION_TABLES)]
    assert contents(lake, format_2_tables) == contents(fresh, format_2_tables)
    assert svm_predictions(lake) == svm_predictions(fresh)
    evaluation = contents(lake, EVALUATION_TABLES)
    assert all(evaluation.values())
    with pytest.raises(DtgramsError, match="has not stored gram_counts yet"):
        lake.read("gram_counts")
    assert "count: would" in dtgrams("run", "--lake", path, "--dry-run", spark=spark).out
    assert json.loads((path / "lake.json").read_text()) == {"format": 2}

    assert dtgrams("report", "--lake", path, spark=spark).status == 0
    assert json.loads((path / "lake.json").read_text())["format"] == 3
    assert contents(lake, EVALUATION_TABLES) == evaluation
    assert "style or subject" not in (path / "report/index.html").read_text()
    result = dtgrams("run", "--lake", path, spark=spark)
    assert "parse: read 0," in result.err, result.err
    assert contents(lake) == contents(fresh)
    assert (path / "report/scores.csv").read_bytes() == (built / "lake/report/scores.csv").read_bytes()
