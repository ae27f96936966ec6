import http.server
import shutil
import sys
from contextlib import suppress

import psutil

from dtgrams import Lake
from dtgrams.cli.spark_conf import DELTA_CONF
from dtgrams.lake.versions import delta_package
from dtgrams.syntax.models import Models
from lakes import CONFIG, contents, stages_with_work
from processes import DTGRAMS, SPARK, finish, free_ports, listens, wait_for
from support import AUTHORS, ROOT, serving, texts, write_table

OWN_JOB = ROOT / "tests/system/own_job.py"
FEW_PARTITIONS = (
    "spark.sql.shuffle.partitions=2",
    "spark.databricks.delta.snapshotPartitions=1",
    "spark.ui.enabled=false",
    "spark.log.level=WARN",
)


def as_conf(*settings):
    return [part for setting in (*FEW_PARTITIONS, *settings) for part in ("--conf", setting)]


def test_the_installed_wheel_runs_from_a_folder_of_jars(spark, built, installed, tmp_path, start):
    (tmp_path / "jars").mkdir()
    for jar in spark.conf.get("spark.jars").split(","):
        shutil.copy(jar.removeprefix("file://"), tmp_path / "jars")
    log, jars = tmp_path / "log", f"--set=spark.jars={tmp_path / 'jars'}"
    command = ("ingest", built / "dumps", "--lake", "my lake", "--config", CONFIG, jars)
    finish(start(installed.with_name("dtgrams"), *command, log=log, PYSPARK_PYTHON=installed), log)
    here, there = (contents(Lake(spark, str(lake)), ["comments"]) for lake in (built / "lake", tmp_path / "my lake"))
    assert here == there


def test_the_wheel_detects_and_parses_from_a_zip_as_py_files_leaves_it(wheel, python_without_dtgrams, tmp_path, start):
    (tmp_path / "a.txt").write_text("De kat slaapt op de bank in de kamer.")
    command, log = ("-m", "dtgrams", "grams", "a.txt", "--feature=upos-1", "--models=compact"), tmp_path / "log"
    zipped = shutil.copy(wheel, tmp_path / "dtgrams.zip")
    assert '"NOUN": 3' in finish(start(python_without_dtgrams, *command, log=log, PYTHONPATH=zipped), log)


def test_a_mirror_that_lacks_the_jars_is_asked_and_the_failure_explained(built, tmp_path, start):
    asked = []

    class Mirror(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

        do_GET = do_HEAD

    with serving(Mirror) as url:
        settings = (f"--set=spark.repository={url}", f"--set=spark.conf.spark.jars.ivy={tmp_path}/ivy")
        assert start(*DTGRAMS, "ingest", built / "dumps", "--lake=lake", *settings, log=tmp_path / "log").wait() == 1
    assert "could not download its jars" in (tmp_path / "log").read_text()
    assert any("delta-spark" in path for path in asked)


def test_a_standalone_cluster_gives_the_same_scores_though_an_executor_is_killed(
    built, scores, installed, python_without_dtgrams, tmp_path, start
):
    port, lake, log = free_ports(1)[0], tmp_path / "lake", tmp_path / "submit.log"
    url, places = (
        f"spark://127.0.0.1:{port}",
        {"PYSPARK_PYTHON": python_without_dtgrams, "XDG_CACHE_HOME": tmp_path / "cache"},
    )

    def daemon(name, *options, log):
        return start(
            SPARK / "bin/spark-class",
            f"org.apache.spark.deploy.{name}",
            "--host",
            "127.0.0.1",
            "--webui-port",
            0,
            *options,
            log=log,
            **places,
        )

    master = daemon("master.Master", "--port", port, log=tmp_path / "master.log")
    wait_for(lambda: listens(port), master, tmp_path / "master.log")
    workers = [
        daemon(
            "worker.Worker",
            "--cores",
            1,
            "--memory",
            "2g",
            "--work-dir",
            tmp_path / name,
            url,
            log=tmp_path / f"{name}.log",
        )
        for name in "ab"
    ]
    Models.named("compact").copy(["en", "de"], tmp_path / "models")
    small = as_conf(
        "spark.executor.cores=1",
        "spark.executor.memory=1g",
        "spark.driver.memory=1g",
        "spark.driver.host=127.0.0.1",
        "spark.pyspark.python=./environment/bin/python",
        f"spark.pyspark.driver.python={installed}",
    )
    submit = (
        SPARK / "bin/spark-submit",
        "--master",
        url,
        "--properties-file",
        ROOT / "conf/cluster.conf",
        *small,
        "--archives",
        f"{shutil.make_archive(tmp_path / 'environment', 'gztar', installed.parents[1])}#environment",
    )
    job = (
        shutil.copy(ROOT / "jobs/run_job.py", tmp_path),
        built / "dumps",
        "--lake",
        lake,
        "--config",
        CONFIG,
        "--models",
        tmp_path / "models",
    )
    process = start(*submit, *job, log=log, **places)
    # From here on only the driver has seen the models' folder, as on a cluster without a shared disk.
    wait_for(lambda: "parse: 49 documents" in log.read_text(), process, log)
    shutil.rmtree(tmp_path / "models")

    def parsing_executor():
        # A Python worker may end while it is looked at.
        with suppress(psutil.NoSuchProcess):
            for executor in (child for worker in workers for child in psutil.Process(worker.pid).children()):
                pythons = executor.children(recursive=True)
                if any("libtorch" in part.path for python in pythons for part in python.memory_maps()):
                    return executor
        return None

    wait_for(parsing_executor, process, log).kill()
    output = finish(process, log)
    assert list(tmp_path.glob("a/app-*/*/environment/bin/dtgrams"))
    assert output.index("Lost executor") < output.index("parse: read 49")
    assert len(list(lake.glob("models/*/resources.json"))) == 2
    assert (lake / "report/scores.csv").read_bytes() == scores
    assert "the job is done" in finish(start(*submit, OWN_JOB, tmp_path, log=log, **places), log)


def test_the_attribution_job_under_spark_submit_gives_attributes_file(tmp_path, start, dtgrams):
    known = write_table(tmp_path / "known.jsonl", texts("en", range(4), AUTHORS[:3]))
    corpora = ("--known", known, "--unknown", write_table(tmp_path / "unknown.jsonl", texts("en", [7])))
    dtgrams("attribute", *corpora, "--out", tmp_path / "plain.csv")
    submit = (SPARK / "bin/spark-submit", "--properties-file", ROOT / "conf/laptop.conf", *as_conf())
    log = tmp_path / "log"
    finish(start(*submit, ROOT / "jobs/attribute_job.py", *corpora, "--out", "job.csv", log=log), log)
    assert (tmp_path / "job.csv").read_bytes() == (tmp_path / "plain.csv").read_bytes()


def test_spark_connect_with_the_lake_in_a_catalog(built, scores, tmp_path, start):
    port, log = free_ports(1)[0], tmp_path / "log"
    settings = (
        *(f"{key}={value}" for key, value in DELTA_CONF.items()),
        f"spark.connect.grpc.binding.port={port}",
        "spark.connect.grpc.binding.address=127.0.0.1",
    )
    main_class = ("--class", "org.apache.spark.sql.connect.service.SparkConnectServer")
    server = start(
        SPARK / "bin/spark-submit",
        *main_class,
        "--master",
        "local[2]",
        "--packages",
        delta_package(),
        *as_conf(*settings),
        log=tmp_path / "server.log",
    )
    wait_for(lambda: listens(port), server, tmp_path / "server.log")

    def dtgrams(*arguments):
        lake = ("--lake", "spark_catalog.reddit", "--folder", tmp_path / "files")
        return finish(start(*DTGRAMS, *arguments, *lake, log=log, SPARK_REMOTE=f"sc://127.0.0.1:{port}"), log)

    dtgrams("run", built / "dumps", "--config", CONFIG)
    assert (tmp_path / "files/report/scores.csv").read_bytes() == scores
    assert (tmp_path / "spark-warehouse/reddit.db/parses/_delta_log").is_dir()
    assert not any(AUTHORS[0] in path.read_text() for path in tmp_path.glob("spark-warehouse/*/*/_delta_log/*.json"))
    dtgrams("run", built / "dumps", "--config", CONFIG)
    assert stages_with_work(dtgrams("status", "--json")) == []
    assert "wrote 49 rows" in dtgrams("export", "parses", "--out", tmp_path / "parses.parquet")
    assert "Erased 8 comments" in dtgrams("forget", AUTHORS[1])
    assert "en-de: 5 authors" in dtgrams("status")
    job = start(sys.executable, OWN_JOB, tmp_path, log=log, SPARK_REMOTE=f"sc://127.0.0.1:{port}")
    assert "the job is done" in finish(job, log)
    script = (
        "from pyspark.sql import SparkSession; from dtgrams.spark_nlp.jvm import require_spark_nlp; "
        "require_spark_nlp(SparkSession.builder.getOrCreate())"
    )
    assert start(sys.executable, "-c", script, log=log, SPARK_REMOTE=f"sc://127.0.0.1:{port}").wait() == 1
    assert "Spark NLP needs a classic Spark session" in log.read_text()
