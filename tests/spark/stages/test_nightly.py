"""A lake that is run again and again redoes only what has changed, and ends up equal to a fresh build."""

import os
import re
import shutil
import time

import pytest

from dtgrams import Lake
from dtgrams.corpus.synthetic.dump import json_lines
from dtgrams.lake import small_tables
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.state import ModelCheck
from dtgrams.lake.session import temporary_settings
from dtgrams.syntax.models import Models
from lakes import CONFIG, USUAL_STAGES, contents
from support import comments, deepl_server, other_weights, texts, write_dump

SECONDS_PER_DAY = 86_400


def test_after_any_history_and_maintenance_a_lake_equals_a_fresh_build(
    spark, built, tmp_path, dtgrams, ledger, monkeypatch
):
    """The fresh build also had other file names and order, and another number of partitions."""
    lake = tmp_path / "lake"
    write_dump(tmp_path / "in/z.zst", [*comments([0, 7]), *comments([0, 1], ["gone_later"])])
    command = ("run", tmp_path / "in", "--lake", lake, "--config", CONFIG)
    earlier = (
        "select.min_documents=2",
        "ingest.min_chars=20",
        "ingest.min_words=5",
        "features=char-3,upos-1",
        "evaluate.methods=",
    )
    assert dtgrams(*command, *(f"--set={setting}" for setting in earlier), spark=spark).status == 0

    shutil.copy(built / "dumps/RC_2020-01.zst", tmp_path / "in/z.zst")
    shutil.copy(built / "dumps/RC_2020-02.zst", tmp_path / "in/a.zst")
    assert "ingest: would read 2 files" in dtgrams(*command, "--dry-run", spark=spark).out
    # Delta treats a file that no version lists as a file of an old version.
    old_files = {days: lake / f"documents/{days}-days-old.parquet" for days in (10, 20)}
    for days, path in old_files.items():
        shutil.copy(next((lake / "documents").glob("part-*.parquet")), path)
        os.utime(path, (0, time.time() - days * SECONDS_PER_DAY))
    # Small tables would be kept in one partition.
    monkeypatch.setattr(small_tables, "MAX_SMALL_BYTES", -1)
    two_partitions = {"spark.sql.shuffle.partitions": "2", "spark.sql.leafNodeDefaultParallelism": "2"}
    with temporary_settings(spark, two_partitions) as applied:
        assert len(applied) == 2
        maintenance = ("--set=maintenance.every_days=0", "--set=maintenance.keep_versions_days=15")
        assert dtgrams(*command, *maintenance, spark=spark).status == 0
    assert ledger(lake)["parse"].read == 37
    assert contents(Lake(spark, str(lake))) == contents(Lake(spark, str(built / "lake")))
    assert (lake / "report/scores.csv").read_bytes() == (built / "lake/report/scores.csv").read_bytes()
    assert len(Lake(spark, str(lake)).store.data_files("parses")) == 1
    assert {days: path.exists() for days, path in old_files.items()} == {10: True, 20: False}
    dry_run = dtgrams("run", tmp_path / "in", "--lake", lake, "--dry-run", spark=spark)
    assert dry_run.out.count("nothing to do") == len(USUAL_STAGES)


def test_a_grid_that_is_narrowed_and_widened_again_fits_nothing_twice(spark, copy, dtgrams, ledger):
    command = ("run", "--lake", copy, "--config", CONFIG, "--until", "evaluate")
    dtgrams(*command, "--set=evaluate.draws=1", spark=spark)
    assert ledger(copy)["evaluate"].read == 0
    assert Lake(spark, str(copy)).read("scores").count() == 6
    assert "would make 6 fits" in dtgrams(*command, "--set=evaluate.draws=3", "--dry-run", spark=spark).out
    result = dtgrams(*command, "--set=evaluate.draws=3", spark=spark)
    assert "evaluate: 6 fits (adapted 2, svm 4); 12 are done" in result.err
    assert ledger(copy)["weight"].status == "skipped"
    assert Lake(spark, str(copy)).read("predictions").count() == 18 * 20


def test_another_parser_redoes_only_what_depends_on_it(spark, copy, tmp_path, dtgrams, ledger):
    other_weights(tmp_path / "mine")
    result = dtgrams(
        "run", "--lake", copy, "--config", CONFIG, "--models", tmp_path / "mine", "--until", "count", spark=spark
    )
    stages = ledger(copy)
    assert stages["parse"].read == stages["count"].read == 24
    labels = Lake(spark, str(copy)).read("parses").selectExpr("language", "split(models, ', ')[1]").distinct().collect()
    assert dict(labels) == {"en": "compact models", "de": "folder mine models"}
    assert result.err.count("checking the tuned parser") == 1
    assert [check.agreement for check in Folder(str(copy)).state().checked.values()] == [1.0]


def test_models_on_which_the_tuned_parser_failed_its_check_go_through_plain_stanza(spark, copy, tmp_path, dtgrams):
    models = other_weights(tmp_path / "mine")
    lake = Lake(spark, str(copy))
    first_version = lake.store.version("parses")
    # At this speed the 24 documents are a few minutes' work, and so more than one commit.
    check = ModelCheck(agreement=0.5, chars_per_second=100)
    Folder(str(copy)).update(checked={Models.named(models).fingerprint("de"): check})
    result = dtgrams("parse", "--lake", copy, "--models", models, spark=spark)
    assert "agrees with plain Stanza on only 50.0%" in result.err
    assert re.search(r"24 documents \(de 24\) with .* folder mine models, which will take about \d min", result.err)
    # The first commit retires the earlier parses.
    assert lake.store.version("parses") - first_version > 2
    assert lake.read("parses").where("models LIKE '%not tuned'").count() == 24


def test_a_language_without_a_parser_leaves_out_its_pair_and_no_other(spark, built, copy, tmp_path, dtgrams, ledger):
    others = [f"other_{number}" for number in range(5)]
    finnish = [row | {"language": "fi" if row["language"] == "de" else "en"} for row in corpus_rows(others)]
    (tmp_path / "more.jsonl").write_bytes(json_lines(finnish))
    result = dtgrams("run", tmp_path / "more.jsonl", "--lake", copy, spark=spark)
    assert result.status == 0, result.err
    assert "en-fi has 5 authors" in result.err
    for output in (result.err, result.out, (copy / "report/index.html").read_text()):
        assert "en-fi is left out: there is no parser for fi" in output
    assert "en-fi is left out" in dtgrams("status", "--lake", copy, spark=spark).out
    assert (copy / "report/scores.csv").read_bytes() == (built / "lake/report/scores.csv").read_bytes()
    assert ledger(copy)["parse"].read == 0


def corpus_rows(authors):
    documents = [*texts("en", range(4), authors), *texts("de", range(4), authors)]
    return [{"author": document.author, "language": document.language, "text": document.text} for document in documents]


def test_a_language_without_models_and_a_workers_error_each_get_one_message(spark, copy, tmp_path, dtgrams):
    Models.named("compact").copy(["en"], tmp_path / "english")
    result = dtgrams("parse", "--lake", copy, "--models", tmp_path / "english", spark=spark)
    assert result.status == 1
    assert re.fullmatch(r"settings: models changes .*\ndtgrams: no parser for the language 'de'.*\n", result.err)
    deepl = ("--set=translate.directions=de-en", "--set=translate.translator=deepl")
    result = dtgrams("translate", "--lake", copy, *deepl, spark=spark)
    assert result.err.endswith("dtgrams: the DeepL translator needs a key in the environment variable DEEPL_AUTH_KEY\n")
    assert Lake(spark, str(copy)).read("parses").count() == 49


def test_every_model_runs_on_spark_and_translations_are_paid_for_once(
    spark, copy, dtgrams, lake_status, deepl_on_workers
):
    grid = (
        "features=life,char-3",
        "evaluate.draws=1",
        "evaluate.authors=2",
        "evaluate.documents=2",
        "xgboost.features=char-3",
        "doc2vec.features=upos-1",
        "cnn.features=upos-1",
        "cnn.epochs=1",
        "isg.feature_sets=Wordless",
    )
    command = (
        "run",
        "--lake",
        copy,
        "--config",
        CONFIG,
        "--set=translate.directions=de-en",
        "--set=translate.translator=deepl",
    )
    assert dtgrams(*command, *(f"--set={setting}" for setting in grid), spark=spark).status == 0
    evaluated = (
        Lake(spark, str(copy)).read("scores").where("train = 'de>en'").select("pair", "model").distinct().collect()
    )
    assert lake_status(copy)["pairs"]["en-de>en"] == {"authors": 6, "documents": 48}
    assert sorted(evaluated) == [("en-de>en", model) for model in ("blend", "cnn", "doc2vec", "isg", "svm", "xgboost")]
    assert dtgrams("translate", "--lake", copy, "--set=translate.directions=", spark=spark).status == 0
    assert dtgrams(*command, "--until=translate", spark=spark).status == 0
    assert len(deepl_on_workers) == Lake(spark, str(copy)).read("translations").count() == 24


@pytest.fixture
def deepl_on_workers(spark):
    """Point Spark's workers at a local stand-in for DeepL, and give the list of what that server is sent."""
    seen = []
    environment = spark.sparkContext.environment
    with deepl_server(seen) as url:
        environment.update(DEEPL_SERVER_URL=url, DEEPL_AUTH_KEY="dummy")
        yield seen
    del environment["DEEPL_SERVER_URL"], environment["DEEPL_AUTH_KEY"]
