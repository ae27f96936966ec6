"""Versions, places and imports: what can be known about a platform without starting Spark."""

import ast
import subprocess
import sys
import tomllib

import pyspark
import pytest

import dtgrams as package
from dtgrams.cli.session import _explain_failure
from dtgrams.corpus.files import locations
from dtgrams.corpus.files.locations import full_path, spark_urls
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.versions import delta_coordinate
from support import ROOT, texts, write_folders


@pytest.mark.parametrize("version", ["3.4.4", "4.2.0", "5.0.0.dev1"])
def test_another_spark_is_named_before_anything_is_written(version, tmp_path, monkeypatch, dtgrams):
    monkeypatch.setattr(pyspark, "__version__", version)
    result = dtgrams("run", tmp_path, "--lake", tmp_path / "lake")
    assert f"runs on Spark 3.5, 4.0, 4.1, and this is Spark {version}" in result.err
    assert not (tmp_path / "lake").exists()
    with pytest.raises(DtgramsError, match="this is Spark"):
        package.run_pipeline  # noqa: B018


@pytest.mark.parametrize(
    ("spark", "delta", "scala", "artifact"),
    [
        ("3.5.2-amzn-1", "3.2.0", "2.12", "delta-spark_2.12"),
        ("4.0.1", "4.0.1", "2.13", "delta-spark_2.13"),
        ("4.0.1", "4.4.1", "2.13", "delta-spark_4.0_2.13"),
        ("4.1.4", "4.4.1", "2.13", "delta-spark_4.1_2.13"),
    ],
)
def test_each_spark_gets_its_delta(spark, delta, scala, artifact):
    assert delta_coordinate(spark, delta, scala) == f"io.delta:{artifact}:{delta}"


@pytest.mark.parametrize(("spark", "delta"), [("3.5.7", "4.0.0"), ("4.1.4", "4.0.0"), ("4.0.1", "3.3.3")])
def test_a_delta_for_another_spark_is_refused(spark, delta):
    with pytest.raises(DtgramsError, match=f"delta-spark {delta} is not for Spark {spark}"):
        delta_coordinate(spark, delta, "2.13")


def unportable_names(file):
    """Yield the Spark attributes in a Python file that Spark 3.5 or Databricks' serverless compute lacks."""
    lacking = {"toArrow", "applyInArrow", "rdd", "sparkContext", "_jvm", "persist", "localCheckpoint", "addArtifact"}
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Attribute) and node.attr in lacking:
            yield node.attr
        # A DataFrame's `cache()` has no arguments, unlike `functools.cache(function)`.
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "cache" and not node.args:
            yield "cache"


def test_no_code_uses_what_spark_3_5_or_serverless_compute_lacks():
    files = [file for folder in ("lib", "jobs", "notebooks") for file in (ROOT / folder).rglob("*.py")]
    used = {(file.name, name) for file in files for name in unportable_names(file)}
    # Spark NLP needs a classic session in any case.
    for_spark_nlp = {("jvm.py", "_jvm"), ("jvm.py", "sparkContext")}
    # A job without a lake sends its models with `addArtifact` over Spark Connect, and otherwise through the context.
    sending_models = {("models.py", "addArtifact"), ("models.py", "sparkContext")}
    # Small tables are held in memory only in a classic session on one machine.
    holding_small_tables = {("store.py", "localCheckpoint")}
    assert used == for_spark_nlp | sending_models | holding_small_tables


def test_attribution_by_delta_and_a_spark_driver_import_no_pytorch(tmp_path):
    known = write_folders(tmp_path / "known", texts("en", [0, 1, 2]))
    unknown = write_folders(tmp_path / "unknown", texts("en", [3]))
    command = ["attribute", "--method=delta", f"--known={known}", f"--unknown={unknown}", f"--out={tmp_path}/a.csv"]
    script = (
        f"import sys, dtgrams.cli.lake, dtgrams.stages; dtgrams.stages.pipeline(); dtgrams.cli.main({command}); "
        "sys.exit(len({'torch', 'stanza'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
    assert (tmp_path / "a.csv").read_text().count("writer_") >= 6


@pytest.mark.parametrize("given", ["file:/data/a b", "file:///data/a b/", "file://localhost/data/a b", "/data/a b"])
def test_a_file_uri_is_its_path(given):
    assert (full_path(given), spark_urls(given)) == ("/data/a b", ["file:/data/a b"])


def test_a_colon_in_a_name_makes_no_uri(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert full_path("file:2020.txt") == str(tmp_path / "file:2020.txt")


@pytest.mark.parametrize("lake", ["dbfs:/lake", "dbfs:/Volumes/main/a/b/lake", "dbfs://lake/x", "file://host/lake"])
def test_a_place_that_cannot_be_reached_is_refused_and_no_folder_takes_its_name(lake, tmp_path, monkeypatch, dtgrams):
    monkeypatch.chdir(tmp_path)
    result = dtgrams("status", "--lake", lake)
    assert "use a volume" in result.err or "names a machine" in result.err
    assert not list(tmp_path.iterdir())


def test_on_databricks_python_and_spark_mean_the_same_place(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "15.4")
    assert spark_urls("/Volumes/main/a/b") == ["dbfs:/Volumes/main/a/b"]
    assert spark_urls("/dbfs/lake") == ["dbfs:/lake"]
    for name in ("DBFS", "VOLUMES"):
        (tmp_path / name).mkdir()
        monkeypatch.setattr(locations, name, str(tmp_path / name))
    assert Folder("dbfs:/Volumes/main/a/b").root == f"{tmp_path}/VOLUMES/main/a/b"
    assert Folder("dbfs:/lake").root == f"{tmp_path}/DBFS/lake"
    assert spark_urls(Folder("dbfs:/lake").url) == ["dbfs:/lake"]


@pytest.mark.parametrize("code", ["UDF_PYSPARK_ERROR.OOM", "UDF_PYSPARK_USER_CODE_ERROR.MEMORY_LIMIT"])
def test_a_task_beyond_the_memory_of_serverless_compute_is_explained(code, tmp_path):
    error = RuntimeError(f"org.apache.spark.SparkRuntimeException: [{code}] Execution of function parse failed.")
    assert "memory that shared or serverless compute allows" in _explain_failure(error, tmp_path / "log")


def test_a_store_without_its_library_names_the_extra(monkeypatch, dtgrams):
    monkeypatch.setitem(sys.modules, "gcsfs", None)
    assert "pip install '.[gcs]'" in dtgrams("status", "--lake", "gs://bucket/lake").err


def test_only_spark_holds_pandas_back():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert not [name for name in project["dependencies"] if name.startswith("pandas") and "<" in name]
    assert all("pandas<3" in project["optional-dependencies"][extra] for extra in ("spark", "connect"))
