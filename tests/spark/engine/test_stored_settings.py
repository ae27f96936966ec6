"""How a lake stores the settings of its runs. tests/unit/test_settings.py tests which settings a command uses."""

import json
import re

import pytest

from dtgrams import Lake, lake_settings, run_pipeline
from dtgrams.lake.store import Store
from lakes import CONFIG, USUAL_STAGES
from support import comments, write_dump


def skipped_stages(dtgrams, lake):
    """Return the names of the stages that had nothing to do when they last ran."""
    stages = json.loads(dtgrams("status", "--lake", lake, "--json").out)["stages"]
    return {name for name, stage in stages.items() if stage["status"] == "skipped"}


def announced_stages(output, key, old_value, new_value):
    """Return the stages that the line about a changed setting names."""
    pattern = rf"{key}\b.*\b{old_value}\b.*\b{new_value}\b"
    line = next(line for line in output.splitlines() if re.search(pattern, line))
    words = re.findall(r"\w+", line.partition(key)[2])
    return [word for word in words if word in USUAL_STAGES]


def test_a_run_without_a_config_goes_on_from_the_stored_settings(spark, copy, dtgrams):
    stored = (copy / "settings.json").read_bytes()
    assert dtgrams("run", "--lake", copy, spark=spark).status == 0
    # Ingest looks again because this run names no input, and finds nothing.
    assert skipped_stages(dtgrams, copy) >= set(USUAL_STAGES) - {"ingest"}
    assert run_pipeline(spark, [], str(copy)).read("runs").orderBy("number").tail(1)[0].status == "skipped"
    assert (copy / "settings.json").read_bytes() == stored
    assert not (copy / "reports").exists()


def test_a_single_stage_stores_the_settings_of_its_file_in_place_of_the_lakes(spark, built, copy, dtgrams):
    assert dtgrams("ingest", "--lake", copy, "--set=seed=7", spark=spark).status == 0
    assert lake_settings(str(copy)).seed == 7
    assert dtgrams("ingest", "--lake", copy, "--config", CONFIG, spark=spark).status == 0
    assert lake_settings(str(copy)) == lake_settings(str(built / "lake"))


@pytest.mark.parametrize(
    ("key", "old_value", "first_stages"),
    [("select.min_documents", 4, ["select", "parse"]), ("ingest.min_distinct_words", 10, ["ingest", "select"])],
)
def test_a_run_that_fails_changes_neither_settings_nor_documents_nor_report(
    spark, copy, dtgrams, key, old_value, first_stages
):
    def state():
        files = [(copy / name).read_bytes() for name in ("settings.json", "report/index.html")]
        return files, Lake(spark, str(copy)).store.version("documents")

    before = state()
    result = dtgrams("run", "--lake", copy, f"--set={key}=500", spark=spark)
    assert (result.status, state()) == (1, before)
    assert announced_stages(result.err, key, old_value, 500)[:2] == first_stages
    result = dtgrams("run", "--lake", copy, "--until=evaluate", spark=spark)
    assert (result.status, state()) == (0, before)
    assert "evaluate" in skipped_stages(dtgrams, copy)


def test_a_new_lake_keeps_no_setting_that_failed(spark, built, tmp_path, dtgrams):
    lake = tmp_path / "lake"
    command = ("run", built / "dumps", "--lake", lake, "--config", CONFIG, "--pairs=en-fr")
    assert dtgrams(*command, spark=spark).status == 1
    stored = lake_settings(str(lake))
    assert (stored.pairs, stored.ingest.min_distinct_words, stored.models) == ((), 10, "compact")


def test_other_settings_are_announced_and_stored_and_the_earlier_report_is_kept(spark, copy, dtgrams):
    earlier = {path.name: path.read_bytes() for path in (copy / "report").iterdir()}
    command = ("run", "--lake", copy, "--set=evaluate.draws=1", "--set=maintenance.keep_versions_days=40")
    plan = dtgrams(*command, "--dry-run", spark=spark).out
    log = dtgrams(*command, spark=spark).err
    for output in (plan, log):
        assert announced_stages(output, "evaluate.draws", 2, 1) == ["evaluate", "report"]
    assert json.loads((copy / "settings.json").read_text())["evaluate"]["draws"] == 1
    assert {path.name: path.read_bytes() for path in copy.glob("reports/*/*")} == earlier
    assert (copy / "report/scores.csv").read_bytes() != earlier["scores.csv"]
    store = Lake(spark, str(copy)).store
    for table in ("comments", "scores"):
        properties = store.sql("DESCRIBE DETAIL {table}", table)[0].properties
        assert properties["delta.deletedFileRetentionDuration"] == "interval 40 days"
        assert properties["delta.logRetentionDuration"] == "interval 40 days"
    # Changing the tables' retention has made no stage out of date.
    plan = dtgrams("run", "--lake", copy, "--dry-run", spark=spark).out
    assert [line.partition(":")[0] for line in plan.splitlines()] == USUAL_STAGES
    assert "would" not in plan


def test_a_session_that_lacks_our_settings_has_them_while_stages_run(spark, tmp_path, monkeypatch):
    batch_size = "spark.sql.execution.arrow.maxRecordsPerBatch"
    batch_sizes_while_writing = set()
    original_append = Store.append

    def watched_append(store, *arguments, **options):
        batch_sizes_while_writing.add(spark.conf.get(batch_size))
        original_append(store, *arguments, **options)

    monkeypatch.setattr(Store, "append", watched_append)
    assert spark.conf.get(batch_size) == "10000"
    dump = write_dump(tmp_path / "a.zst", comments([0], length=1_100))
    run_pipeline(spark, [str(dump)], str(tmp_path / "lake"), until="ingest")
    assert batch_sizes_while_writing == {"256"}
    assert spark.conf.get(batch_size) == "10000"
