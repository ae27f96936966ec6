"""Spark sessions that someone else has configured, or has locked down."""

import json
from datetime import UTC, datetime

import pytest
from pyspark.errors import AnalysisException

from dtgrams import Lake, load_settings, run_pipeline
from dtgrams.errors import DtgramsError
from dtgrams.lake.arrow import collect_rows, local_frame
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.session import temporary_settings
from lakes import CONFIG, files_with
from support import AUTHORS


def test_rows_from_the_driver_arrive_as_they_are(spark):
    schema = "number long, mapping map<string,long>, items array<string>, content binary, time timestamp"
    too_large_for_a_float = 2**60 + 1
    full_row = {
        "number": too_large_for_a_float,
        "mapping": {"a": None, "b": too_large_for_a_float},
        "items": [],
        "content": b"\0",
        "time": datetime(2020, 1, 1, tzinfo=UTC),
    }
    null_row = dict.fromkeys(full_row)
    rows = [full_row, null_row]
    first, second = collect_rows(local_frame(spark, rows, schema))
    assert [first | {"time": first["time"].astimezone(UTC)}, second] == rows
    assert local_frame(spark, [], schema).dtypes == local_frame(spark, rows, schema).dtypes


def test_tables_stay_plain_whatever_the_platforms_defaults_and_an_existing_schema_is_not_created(
    spark, built, tmp_path, monkeypatch
):
    defaults = {
        "enableDeletionVectors": "true",
        "enableRowTracking": "true",
        "columnMapping.mode": "name",
        "checkpointPolicy": "v2",
    }
    spark.sql("CREATE SCHEMA granted")
    sql = spark.sql

    def without_the_privilege(statement):
        assert "CREATE SCHEMA" not in statement
        return sql(statement)

    monkeypatch.setattr(spark, "sql", without_the_privilege)
    platform_conf = {f"spark.databricks.delta.properties.defaults.{key}": value for key, value in defaults.items()}
    for key, value in platform_conf.items():
        spark.conf.set(key, value)
    try:
        settings = load_settings(str(CONFIG))
        folder = str(tmp_path / "files")
        run_pipeline(spark, [str(built / "dumps")], "spark_catalog.granted", settings, folder, until="ingest")
    finally:
        for key in platform_conf:
            spark.conf.unset(key)
    detail = sql("DESCRIBE DETAIL granted.comments").first()
    assert (detail.minReaderVersion, detail.minWriterVersion) == (1, 2)
    commits = (line for file in built.glob("lake/*/_delta_log/*.json") for line in file.read_text().splitlines())
    protocols = [json.loads(line)["protocol"] for line in commits if line.startswith('{"protocol"')]
    assert {json.dumps(protocol) for protocol in protocols} == {'{"minReaderVersion": 1, "minWriterVersion": 2}'}


def test_an_author_is_erased_where_no_setting_may_be_changed(spark, built, tmp_path, monkeypatch, dtgrams):
    lake = tmp_path / "lake"
    assert dtgrams("ingest", built / "dumps", "--lake", lake, "--config", CONFIG, spark=spark).status == 0
    original_set = type(spark.conf).set

    def refuse(self, key, value):
        # One setting is allowed, since without it open-source Delta lists each table in 10,000 tasks.
        if "parallelPartitionDiscovery" not in key:
            raise AnalysisException(f"[CONFIG_NOT_AVAILABLE] Configuration {key} is not available.")
        original_set(self, key, value)

    monkeypatch.setattr(type(spark.conf), "set", refuse)
    with temporary_settings(spark, {"spark.sql.files.maxRecordsPerFile": "1"}) as changed:
        assert not changed
    assert "Erased 8 comments" in dtgrams("forget", AUTHORS[1], "--lake", lake, spark=spark).out
    assert files_with(lake, AUTHORS[1]) == []
    properties = Lake(spark, str(lake)).store.sql("DESCRIBE DETAIL {table}", "comments")[0].properties
    assert properties["delta.deletedFileRetentionDuration"] == "interval 7 days"


def test_a_lake_that_only_python_can_reach_is_refused_at_the_start(spark, built):
    with pytest.raises(DtgramsError, match=r"but Spark does not .*No FileSystem.* A lake can be on a shared disk"):
        run_pipeline(spark, [str(built / "dumps")], "memory://only-here/lake")
    assert Folder("memory://only-here/lake").entries("") == ["key", "lake.copy.json", "lake.json", "lock", "logs"]
