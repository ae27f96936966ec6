"""A run does no more than it must, and its shortcuts change no result."""

from dtgrams import Lake
from dtgrams.cli import session
from dtgrams.lake import small_tables
from dtgrams.lake.files.folder import Folder
from lakes import CONFIG, USUAL_STAGES, contents
from support import AUTHORS, comments, write_dump


def test_a_run_with_nothing_new_starts_no_spark(spark, built, copy, dtgrams, ledger, lake_status, monkeypatch):
    command = ("run", built / "dumps", "--lake", copy, "--config", CONFIG)
    rows_before = Lake(spark, str(copy)).read("runs").count()
    started = []
    monkeypatch.setattr(session, "start_spark", lambda *arguments: started.append(arguments) or spark)

    result = dtgrams(*command)
    assert (result.status, started) == (0, [])
    assert "Report: " in result.out
    assert [ledger(copy)[stage].status for stage in USUAL_STAGES] == ["skipped"] * len(USUAL_STAGES)
    assert lake_status(copy)["last_run"]["state"] == "done"
    assert Lake(spark, str(copy)).read("runs").count() == rows_before

    (copy / "report/index.html").unlink()
    assert dtgrams(*command).status == 0
    assert len(started) == 1
    assert (copy / "report/index.html").exists()
    assert lake_status(copy)["last_run"]["application_id"] == spark.sparkContext.applicationId


def test_the_states_copy_of_the_ledger_is_not_trusted_once_the_table_has_changed(spark, built, copy, dtgrams, ledger):
    Lake(spark, str(copy)).store.delete("runs", "stage = 'report'")
    assert "report" in Folder(str(copy)).state().ledger["latest"]
    assert dtgrams("run", built / "dumps", "--lake", copy, "--config", CONFIG, spark=spark).status == 0
    assert [stage for stage in USUAL_STAGES if ledger(copy)[stage].status == "done"] == ["report"]


def test_a_night_keeps_the_fits_that_it_does_not_touch_and_equals_a_build_without_shortcuts(
    spark, built, copy, tmp_path, dtgrams, monkeypatch
):
    def first_draws_svm_fits():
        return Lake(spark, str(copy)).read("scores").where("model = 'svm' AND draw = 0").collect()

    before = first_draws_svm_fits()
    [not_drawn] = set(AUTHORS) - set(before[0].authors)
    night = write_dump(tmp_path / "night.jsonl", comments([8], [not_drawn], ["en"]))
    assert dtgrams("run", built / "dumps", night, "--lake", copy, "--config", CONFIG, spark=spark).status == 0
    # The new document changes the idf of English, but not that of German.
    kept_keys = {fit.key for fit in before} & {fit.key for fit in first_draws_svm_fits()}
    assert kept_keys == {fit.key for fit in before if fit.train == "de"} != set()

    monkeypatch.setattr(small_tables, "MAX_SMALL_BYTES", -1)
    large = tmp_path / "large"
    assert dtgrams("run", built / "dumps", night, "--lake", large, "--config", CONFIG, spark=spark).status == 0
    assert contents(Lake(spark, str(copy))) == contents(Lake(spark, str(large)))
