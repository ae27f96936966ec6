import json
import os
import shutil
import time

import pytest

from dtgrams import Lake, lake_settings, run_pipeline
from dtgrams.lake.session import SESSION_SETTINGS
from dtgrams.lake.store import Store
from lakes import CONFIG
from support import comments, write_dump


def test_a_run_without_a_config_goes_on_from_the_stored_settings(spark, copy, dtgrams):
    stored = (copy / "settings.json").read_bytes()
    assert dtgrams("run", "--lake", copy, spark=spark).err.count("nothing new") == 6
    assert run_pipeline(spark, [], str(copy)).read("runs").orderBy("number").tail(1)[0].status == "skipped"
    assert (copy / "settings.json").read_bytes() == stored
    assert not (copy / "reports").exists()


@pytest.mark.parametrize(
    ("key", "old", "stages"),
    [("select.min_documents", 4, "select, parse,"), ("ingest.min_distinct_words", 10, "ingest, select, parse,")],
)
def test_a_run_that_fails_changes_neither_settings_nor_documents_nor_report(spark, copy, dtgrams, key, old, stages):
    def state():
        files = [(copy / name).read_bytes() for name in ("settings.json", "report/index.html")]
        return files, Lake(spark, str(copy)).store.version("documents")

    before = state()
    result = dtgrams("run", "--lake", copy, f"--set={key}=500", spark=spark)
    assert (result.status, state()) == (1, before)
    assert f"{key} changes from {old} to 500; this redoes what depends on it in {stages}" in result.err
    result = dtgrams("run", "--lake", copy, "--until=evaluate", spark=spark)
    assert (result.status, state()) == (0, before)
    assert "evaluate: nothing new" in result.err


def test_a_new_lake_keeps_no_setting_that_failed(spark, built, tmp_path, dtgrams):
    lake = tmp_path / "lake"
    command = ("run", built / "dumps", "--lake", lake, "--config", CONFIG, "--pairs=en-fr")
    assert dtgrams(*command, spark=spark).status == 1
    stored = lake_settings(str(lake))
    assert (stored.pairs, stored.ingest.min_distinct_words, stored.models) == ((), 10, "compact")


def test_other_settings_are_announced_and_stored_and_the_earlier_report_is_kept(spark, copy, dtgrams):
    earlier = {path.name: path.read_bytes() for path in (copy / "report").iterdir()}
    command = ("run", "--lake", copy, "--set=evaluate.draws=1", "--set=maintenance.keep_versions_days=40")
    announced = "settings: evaluate.draws changes from 2 to 1; this redoes what depends on it in evaluate, report\n"
    assert announced in dtgrams(*command, "--dry-run", spark=spark).out
    assert announced in dtgrams(*command, spark=spark).err
    assert json.loads((copy / "settings.json").read_text())["evaluate"]["draws"] == 1
    assert {path.name: path.read_bytes() for path in copy.glob("reports/*/*")} == earlier
    assert (copy / "report/scores.csv").read_bytes() != earlier["scores.csv"]
    store = Lake(spark, str(copy)).store
    for table in ("comments", "scores"):
        properties = store.sql("DESCRIBE DETAIL {table}", table)[0].properties
        assert properties["delta.deletedFileRetentionDuration"] == "interval 40 days"
        assert properties["delta.logRetentionDuration"] == "interval 40 days"
    assert dtgrams("run", "--lake", copy, "--dry-run", spark=spark).out.count("nothing to do") == 7


def test_old_versions_stay_for_as_many_days_as_the_setting_says(spark, copy, dtgrams):
    # Delta takes a file that no version lists for one of an old version.
    files = {days: copy / f"documents/{days}-days-old.parquet" for days in (10, 20)}
    for days, path in files.items():
        shutil.copy(next((copy / "documents").glob("part-*.parquet")), path)
        os.utime(path, (0, time.time() - days * 86_400))
    policy = ("--set=maintenance.every_days=0", "--set=maintenance.keep_versions_days=15")
    assert dtgrams("run", "--lake", copy, *policy, spark=spark).status == 0
    assert {days: path.exists() for days, path in files.items()} == {10: True, 20: False}


def test_a_session_that_lacks_our_settings_has_them_while_stages_run(spark, tmp_path, monkeypatch):
    seen, append = [], Store.append

    def watched(store, *arguments, **options):
        seen.append({key: spark.conf.get(key) for key in SESSION_SETTINGS})
        append(store, *arguments, **options)

    monkeypatch.setattr(Store, "append", watched)
    batch = "spark.sql.execution.arrow.maxRecordsPerBatch"
    assert spark.conf.get(batch) == "10000"
    run_pipeline(
        spark,
        [str(write_dump(tmp_path / "a.zst", comments([0], length=1_100)))],
        str(tmp_path / "lake"),
        until="ingest",
    )
    assert {each[batch] for each in seen} == {"256"}
    assert spark.conf.get(batch) == "10000"
