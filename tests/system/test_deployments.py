import http.server
import json
import shutil
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
import s3fs

from dtgrams.cli.session import DELTA, delta_package
from dtgrams.syntax.models import Models
from lakes import CONFIG
from processes import DTGRAMS, SPARK, finish, free_ports, listens, wait_for
from support import AUTHORS, ROOT, serving

FEW_PARTITIONS = (
    "spark.sql.shuffle.partitions=2",
    "spark.databricks.delta.snapshotPartitions=1",
    "spark.ui.enabled=false",
    "spark.log.level=WARN",
)


@pytest.fixture
def scores(built):
    return (built / "lake/report/scores.csv").read_bytes()


def as_conf(*settings):
    return [part for setting in (*FEW_PARTITIONS, *settings) for part in ("--conf", setting)]


def test_the_installed_wheel_runs_the_main_job_from_a_folder_of_jars(
    spark, built, scores, wheel, python_without_dtgrams, tmp_path, start
):
    python, log = python_without_dtgrams, tmp_path / "log"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "--python",
            python,
            "install",
            "--quiet",
            "--no-deps",
            "--ignore-installed",
            wheel,
        ],
        check=True,
    )
    (tmp_path / "jars").mkdir()
    for jar in spark.conf.get("spark.jars").split(","):
        shutil.copy(jar.removeprefix("file://"), tmp_path / "jars")
    command = ("run", built / "dumps", "--lake", "my lake", "--config", CONFIG, f"--set=spark.jars={tmp_path / 'jars'}")
    finish(start(python.with_name("dtgrams"), *command, log=log, PYSPARK_PYTHON=python), log)
    assert (tmp_path / "my lake/report/scores.csv").read_bytes() == scores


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
    built, scores, wheel, python_without_dtgrams, tmp_path, start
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
        "spark.executor.cores=1", "spark.executor.memory=1g", "spark.driver.memory=1g", "spark.driver.host=127.0.0.1"
    )
    submit = (
        SPARK / "bin/spark-submit",
        "--master",
        url,
        "--properties-file",
        ROOT / "conf/cluster.conf",
        *small,
        "--py-files",
        shutil.copy(wheel, tmp_path / "dtgrams.zip"),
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
    assert output.index("Lost executor") < output.index("parse: read 49")
    assert len(list((tmp_path / "cache/dtgrams/shipped").glob("*/resources.json"))) == 2
    assert (lake / "report/scores.csv").read_bytes() == scores


def test_dumps_and_lake_on_s3(built, scores, tmp_path, start):
    assert shutil.which("weed"), "this test needs SeaweedFS: micromamba create -p DIR -c conda-forge seaweedfs"
    names = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    identity = {
        "name": "test",
        "credentials": [{"accessKey": "dummy", "secretKey": "dummy"}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = (
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-s3",
        "-s3.config=s3.json",
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=40",
    )
    server = start(
        "weed",
        "server",
        f"-dir={tmp_path}",
        *options,
        *(f"{name}={port}" for name, port in ports.items()),
        log=tmp_path / "weed.log",
    )
    wait_for(lambda: listens(ports["-s3.port"]), server, tmp_path / "weed.log")
    endpoint, log = f"http://127.0.0.1:{ports['-s3.port']}", tmp_path / "log"
    store = s3fs.S3FileSystem(
        key="dummy",
        secret="dummy",
        endpoint_url=endpoint,
        client_kwargs={"region_name": "us-east-1"},
        use_listings_cache=False,
    )
    store.mkdir("bucket")
    store.put(str(built / "dumps"), "bucket/dumps", recursive=True)
    aws = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    command = (*DTGRAMS, "run", "s3a://bucket/dumps/RC_*.zst", "--lake", "s3a://bucket/lake", "--config", CONFIG)
    first = start(*command, log=log, **aws)
    wait_for(lambda: store.exists("bucket/lake/lake.json"), first, log)
    assert start(*command, log=tmp_path / "second.log", **aws).wait() == 1
    assert "another run is writing" in (tmp_path / "second.log").read_text()
    finish(first, log)
    assert store.cat_file("bucket/lake/report/scores.csv") == scores
    assert finish(start(*command, log=log, **aws), log).count("nothing new") == 7


def test_spark_connect_with_the_lake_in_a_catalog(built, scores, tmp_path, start):
    port, log = free_ports(1)[0], tmp_path / "log"
    settings = (
        *(f"{key}={value}" for key, value in DELTA.items()),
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
    assert dtgrams("run", built / "dumps", "--config", CONFIG).count("nothing new") == 7
    assert "wrote 49 rows" in dtgrams("export", "parses", "--out", tmp_path / "parses.parquet")
    assert "Erased 8 comments" in dtgrams("forget", AUTHORS[1])
    assert "en-de: 5 authors" in dtgrams("status")
