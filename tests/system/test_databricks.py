import runpy
from importlib.metadata import entry_points
from types import SimpleNamespace

import pytest
import yaml
from databricks.bundles.jobs import Job

from dtgrams.cli.arguments import argument_parser
from lakes import CONFIG
from support import AUTHORS, ROOT, texts, write_folders, write_problems


def run_notebook(name, spark, **given):
    """With the few names that Databricks provides. Gives all that the notebook displayed, as text."""
    path, values, shown = ROOT / "notebooks" / name, {}, []
    assert path.read_text().startswith("# Databricks notebook source\n")
    widgets = SimpleNamespace(
        text=lambda key, default, label: values.update({key: str(given.pop(key, default))}), get=values.__getitem__
    )

    def display(table):
        shown.append((table.toPandas() if hasattr(table, "toPandas") else table).to_string())

    runpy.run_path(
        str(path),
        {"spark": spark, "dbutils": SimpleNamespace(widgets=widgets), "display": display, "displayHTML": shown.append},
    )
    assert not given
    return shown


def test_the_lake_notebooks_run_in_order_on_the_session_that_they_are_given(spark, built, tmp_path):
    lake = {"lake": "spark_catalog.notebooks", "folder": tmp_path / "files"}
    settings = {"models": "compact", "config": CONFIG}
    assert run_notebook("1_build_corpus.py", spark, dumps=built / "dumps", **lake, **settings)[1].count("en-de") == 2
    grams, authors = run_notebook("2_explore.py", spark, **lake)
    assert "VERB NOUN" in grams
    assert "author-" in authors
    assert "writer_" not in authors
    assert "Confusion matrix" in run_notebook("3_evaluate.py", spark, **lake)[1]
    assert (tmp_path / "files/report/scores.csv").read_bytes() == (built / "lake/report/scores.csv").read_bytes()


def test_the_notebook_that_attributes_and_verifies(tmp_path):
    known, unknown = (write_folders(tmp_path / str(numbers[0]), texts("en", numbers)) for numbers in ([0, 1, 2], [3]))
    problems = write_problems(tmp_path / "problems", AUTHORS)
    authors, page, answers = run_notebook(
        "4_attribute_and_verify.py",
        None,
        known=known,
        unknown=unknown,
        problems=problems,
        models="compact",
        out=tmp_path / "out",
    )
    assert authors.count("blend") == len(AUTHORS)
    assert "speaks for" in page
    assert answers.count("EN") == 2 * len(AUTHORS)


def test_the_bundles_job_fits_databricks_schema_and_our_command_line():
    """`databricks-bundles` has Databricks' own classes, generated from the bundle schema."""
    job = yaml.safe_load((ROOT / "databricks.yml").read_text())["resources"]["jobs"]["nightly"]
    task = Job.from_dict(job).as_dict()["tasks"][0]["python_wheel_task"]
    assert [point.dist.name for point in entry_points(name=task["entry_point"])] == [task["package_name"]]
    assert argument_parser().parse_args(task["parameters"]).folder == "${var.folder}"
    job["tasks"][0]["new_cluster"]["workers"] = 4
    with pytest.raises(ValueError, match="Unexpected field 'workers'"):
        Job.from_dict(job)
