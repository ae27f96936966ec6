"""Real object stores and HDFS, on loopback.

The pipeline runs as far as `select`. Those stages read dumps, take the lock, write plain and temporary files, and
create and read tables. The later stages' partitioned tables and deletions are tested only on a local disk.
"""

import base64
import json
import re
import shutil
from contextlib import suppress
from urllib.request import urlopen

import fsspec
import pytest
import s3fs

from dtgrams import Lake
from dtgrams.corpus.files.sources import find_sources
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.files.lock import Lock
from dtgrams.lake.versions import jar_version
from lakes import CONFIG, UP_TO_SELECT, contents, stages_with_work
from processes import DTGRAMS, SPARK, finish, free_ports, listens, wait_for

UNTIL_SELECT = ("--config", CONFIG, "--until=select")


def assert_one_writer_at_a_time(folder):
    with Lock(folder):
        with pytest.raises(DtgramsError, match="another run is writing"), Lock(folder):
            pass
        with pytest.raises(FileExistsError):
            folder.write_new(f"lock/{folder.entries('lock')[-1]}", b"{}")


@pytest.fixture
def s3_endpoint(tmp_path, start):
    """Start SeaweedFS, and return the address of its S3 interface."""
    assert shutil.which("weed"), "this test needs SeaweedFS: micromamba create -p DIR -c conda-forge seaweedfs"
    port_options = [f"-{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(port_options, free_ports(len(port_options)), strict=True))
    identity = {
        "name": "test",
        "credentials": [{"accessKey": "dummy", "secretKey": "dummy"}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = [
        f"-dir={tmp_path}",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-s3",
        "-s3.config=s3.json",
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=40",
        *(f"{option}={port}" for option, port in ports.items()),
    ]
    log = tmp_path / "weed.log"
    server = start("weed", "server", *options, log=log)
    wait_for(lambda: listens(ports["-s3.port"]), server, log)
    return f"http://127.0.0.1:{ports['-s3.port']}"


def test_dumps_a_lake_and_an_input_table_on_s3(spark, built, s3_endpoint, tmp_path, start):
    store = s3fs.S3FileSystem(
        key="dummy",
        secret="dummy",
        endpoint_url=s3_endpoint,
        client_kwargs={"region_name": "us-east-1"},
        use_listings_cache=False,
    )
    store.mkdir("bucket")
    store.put(str(built / "dumps"), "bucket/dumps", recursive=True)
    aws = {
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_ENDPOINT_URL": s3_endpoint,
        "AWS_REGION": "us-east-1",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    log = tmp_path / "log"
    command = (*DTGRAMS, "run", "s3a://bucket/dumps/RC_*.zst", *UNTIL_SELECT)
    first = start(*command, "--lake=s3://bucket/lake", log=log, **aws)
    wait_for(lambda: store.exists("bucket/lake/lake.json"), first, log)
    assert start(*command, "--lake=s3://bucket/lake", log=tmp_path / "second.log", **aws).wait() == 1
    assert "another run is writing" in (tmp_path / "second.log").read_text()
    finish(first, log)
    store.get("bucket/lake", str(tmp_path / "downloaded"), recursive=True)
    downloaded = Lake(spark, str(tmp_path / "downloaded"))
    assert contents(downloaded, UP_TO_SELECT) == contents(Lake(spark, str(built / "lake")), UP_TO_SELECT)

    # Under its other scheme the lake is the same one. It skips the dumps, and takes in a Delta table from the store.
    store.put(str(built / "lake/documents"), "bucket/table", recursive=True)
    inputs = ("s3://bucket/dumps/RC_*.zst", "s3://bucket/table")
    output = finish(start(*DTGRAMS, "ingest", *inputs, "--lake=s3a://bucket/lake", log=log, **aws), log)
    assert "read 49, wrote 49" in output


def test_dumps_and_a_lakes_files_on_azure(spark, built, tmp_path, start, dtgrams, monkeypatch):
    """Azurite has only the Blob interface, which Hadoop's connector does not speak."""
    assert shutil.which("azurite-blob"), "this test needs Azurite: npm install --global azurite"
    port, key, log = free_ports(1)[0], base64.b64encode(b"dummy").decode(), tmp_path / "azurite.log"
    options = ("--blobHost=127.0.0.1", f"--blobPort={port}", "--disableTelemetry", "--skipApiVersionCheck")
    server = start("azurite-blob", *options, "--inMemoryPersistence", log=log, AZURITE_ACCOUNTS=f"account:{key}")
    wait_for(lambda: listens(port), server, log)
    endpoint = f"BlobEndpoint=http://127.0.0.1:{port}/account"
    connection = f"DefaultEndpointsProtocol=http;AccountName=account;AccountKey={key};{endpoint}"
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", connection)
    root = "abfss://container@account.dfs.core.windows.net"
    store, _ = fsspec.url_to_fs(root + "/")
    store.mkdir("container")
    store.put(str(built / "dumps"), "container/dumps", recursive=True)
    found = find_sources([f"{root}/dumps/RC_*.zst"])
    assert [each.path for each in found] == [f"{root}/dumps/RC_2020-0{month}.zst" for month in (1, 2)]
    assert find_sources([f"{root}/dumps"]) == found
    command = (*DTGRAMS, "ingest", f"{root}/dumps", "--lake", tmp_path / "lake", "--config", CONFIG)
    finish(start(*command, log=tmp_path / "log"), tmp_path / "log")
    here, there = (contents(Lake(spark, str(each / "lake")), ["comments"]) for each in (built, tmp_path))
    assert here == there
    assert_one_writer_at_a_time(Folder(f"{root}/lake"))
    # This session has no connector for Azure, and so asks no server.
    assert "needs the hadoop-azure jar" in dtgrams("run", built / "dumps", "--lake", f"{root}/lake", spark=spark).err


def test_dumps_and_lake_on_hdfs(spark, built, tmp_path, start, dtgrams):
    port, *others = free_ports(5)
    root = f"hdfs://127.0.0.1:{port}"
    services = ("namenode.http-address", "datanode.address", "datanode.ipc.address", "datanode.http.address")
    settings = {f"dfs.{name}": f"127.0.0.1:{own}" for name, own in zip(services, others, strict=True)}
    settings |= {"fs.defaultFS": root, "hadoop.tmp.dir": tmp_path / "hdfs", "dfs.datanode.hostname": "127.0.0.1"}

    # Spark's resolver fetches the servers' jar.
    version, log = jar_version("hadoop-client-api"), tmp_path / "fetch.log"
    fetch = ("--packages", f"org.apache.hadoop:hadoop-client-minicluster:{version}", "--verbose")
    fetch += ("--class", "org.apache.hadoop.util.VersionInfo", "spark-internal")
    said = finish(start(SPARK / "bin/spark-submit", *fetch, log=log), log)
    jar = re.findall(r"^file://(.*minicluster.*jar)$", said, re.MULTILINE)[0]

    def hadoop(name, *arguments):
        program, log = (SPARK / "bin/spark-class", f"org.apache.hadoop.hdfs.server.{name}"), tmp_path / f"{name}.log"
        options = [f"-D{key}={value}" for key, value in settings.items()]
        return start(*program, *options, *arguments, log=log, SPARK_DIST_CLASSPATH=jar), log

    finish(*hadoop("namenode.NameNode", "-format"))
    name_node, _ = hadoop("namenode.NameNode"), hadoop("datanode.DataNode")

    def has_a_data_node():
        with suppress(OSError, ValueError):
            state = f"http://127.0.0.1:{others[0]}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
            return any(each["NumLiveDataNodes"] for each in json.load(urlopen(state))["beans"])
        return False

    wait_for(has_a_data_node, *name_node)
    fsspec.url_to_fs(root)[0].put(str(built / "dumps"), "/dumps", recursive=True)
    command = ("run", f"{root}/dumps/RC_*.zst", "--lake", f"{root}/lake", *UNTIL_SELECT)
    result = dtgrams(*command, spark=spark)
    assert result.status == 0, result.err
    on_hdfs = Lake(spark, f"{root}/lake")
    assert contents(on_hdfs, UP_TO_SELECT) == contents(Lake(spark, str(built / "lake")), UP_TO_SELECT)
    assert dtgrams(*command, spark=spark).status == 0
    assert stages_with_work(dtgrams("status", "--lake", f"{root}/lake", "--json").out) == []
    assert_one_writer_at_a_time(Folder(f"{root}/lake"))
