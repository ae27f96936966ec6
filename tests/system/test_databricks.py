import io
import re
import runpy
import shutil
from importlib.metadata import entry_points
from types import SimpleNamespace

import pytest
import yaml
from databricks.bundles.jobs import Job
from matplotlib.figure import Figure

from dtgrams import Lake, load_settings
from dtgrams.api.demo import DEMO_SETTINGS
from dtgrams.cli.arguments import argument_parser
from dtgrams.stages.ingest.planning import TASK_MEMORY_BYTES
from lakes import CONFIG, FORMAT_1_TABLES, SUBJECT_COLUMNS, contents, unpack_lake
from support import ROOT


def run_notebook(name, spark, **given):
    """With the few names that Databricks provides. Gives all that the notebook displayed, as text."""
    path, values, shown = ROOT / "notebooks" / name, {}, []
    assert path.read_text().startswith("# Databricks notebook source\n")
    widgets = SimpleNamespace(
        text=lambda key, default, label: values.update({key: str(given.pop(key, default))}), get=values.__getitem__
    )

    def display(thing):
        if isinstance(thing, Figure):
            thing.savefig(drawn := io.StringIO(), format="svg")
            shown.append(drawn.getvalue())
        else:
            shown.append((thing.toPandas() if hasattr(thing, "toPandas") else thing).to_string())

    runpy.run_path(
        str(path),
        {"spark": spark, "dbutils": SimpleNamespace(widgets=widgets), "display": display, "displayHTML": shown.append},
    )
    assert not given
    return shown


def test_every_notebook_runs_with_its_defaults(spark, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    notebooks = sorted(path.name for path in ROOT.glob("notebooks/*.py"))
    build, explore, evaluate, attribute, pipeline = (run_notebook(name, spark) for name in notebooks)
    assert not [shown for shown in (*build, *explore, *evaluate, *pipeline) if "writer_" in shown]
    assert re.search(r"en-de +de +15 +150", build[1])

    tree, grams, counts, over_used, idf, weights = explore
    assert "teacher" in tree and "nsubj" in tree
    assert "VERB NOUN ADJ" in grams and "VERB NOUN DET" in counts and "VERB NOUN DET" in idf
    assert over_used.count("author-") == 10
    assert weights.split()[:4] == ["pair", "gram", "de", "en"]

    _, plot, report = evaluate
    assert "macro-F1" in plot and "Confusion matrix" in report
    scores = (ROOT / "build/demo/lake/report/scores.csv").read_bytes()
    assert (tmp_path / "dtgrams/dtgrams-demo/lake/report/scores.csv").read_bytes() == scores

    _, answers, reasons, on_spark, verified = attribute
    assert re.search(r"letter.txt +B +B", answers) and re.search(r"pamphlet.txt +None", answers)
    assert on_spark == answers
    assert "speaks for" in reasons
    assert float(verified.split()[-1]) > 1

    assert "the text is empty" in pipeline[0]
    accuracy, chance = map(float, pipeline[1].split()[-2:])
    assert accuracy > 0.7 > chance
    assert pipeline[2].count("VERB NOUN") >= 2


def test_the_demos_settings_are_those_of_make_demo():
    assert load_settings(None, DEMO_SETTINGS) == load_settings(str(ROOT / "conf/demo.toml"))


def test_the_lake_notebooks_take_ones_own_input_and_a_lake_in_a_catalog(spark, built, tmp_path):
    lake = {"lake": "spark_catalog.notebooks", "folder": tmp_path / "files"}
    settings = {"models": "compact", "config": CONFIG}
    assert run_notebook("1_build_corpus.py", spark, dumps=built / "dumps", **lake, **settings)[1].count("en-de") == 2
    assert "author-" in run_notebook("2_explore.py", spark, **lake)[3]
    assert "Confusion matrix" in run_notebook("3_evaluate.py", spark, **lake)[-1]
    assert (tmp_path / "files/report/scores.csv").read_bytes() == (built / "lake/report/scores.csv").read_bytes()


def test_a_lake_of_format_1_in_a_catalog_keeps_all_rows(spark, tmp_path):
    path = unpack_lake(tmp_path, 1)
    before = {}
    spark.sql("CREATE SCHEMA earlier")
    for table in [log.parent for log in path.glob("*/_delta_log")]:
        rows = spark.read.load(str(table), "delta")
        partitions = spark.sql(f"DESCRIBE DETAIL delta.`{table}`").first().partitionColumns
        rows.write.saveAsTable(f"earlier.{table.name}", "delta", partitionBy=partitions)
        before[table.name] = sorted(repr(row) for row in rows.drop("source").toArrow().to_pylist())
        shutil.rmtree(table)

    lake = Lake(spark, "spark_catalog.earlier", str(path))
    assert contents(lake, FORMAT_1_TABLES, SUBJECT_COLUMNS) == {table: before[table] for table in FORMAT_1_TABLES}
    table_names = {row.tableName for row in spark.sql("SHOW TABLES IN earlier").collect()}
    assert "tallies" in table_names
    assert not [name for name in table_names if name.startswith("spare_")]


def test_the_bundles_job_fits_databricks_schema_and_our_command_line():
    """`databricks-bundles` has Databricks' own classes, generated from the bundle schema."""
    job = yaml.safe_load((ROOT / "databricks.yml").read_text())["resources"]["jobs"]["nightly"]
    task = Job.from_dict(job).as_dict()["tasks"][0]["python_wheel_task"]
    assert [point.dist.name for point in entry_points(name=task["entry_point"])] == [task["package_name"]]
    assert argument_parser().parse_args(task["parameters"]).folder == "${var.folder}"
    job["tasks"][0]["new_cluster"]["workers"] = 4
    with pytest.raises(ValueError, match="Unexpected field 'workers'"):
        Job.from_dict(job)


def test_the_bundle_reports_a_failure_and_leaves_python_its_memory():
    job = yaml.safe_load((ROOT / "databricks.yml").read_text())["resources"]["jobs"]["nightly"]
    assert Job.from_dict(job).as_dict()["email_notifications"]["on_failure"] == ["${var.notify}"]
    heap = int(job["tasks"][0]["new_cluster"]["spark_conf"]["spark.executor.memory"].removesuffix("g"))
    # What Databricks leaves of the smallest node that the bundle allows, for each of its four cores.
    assert (0.97 * 24 - 4.8 - heap) / 4 * 2**30 >= TASK_MEMORY_BYTES
