"""The one place that creates a Spark session."""

import logging
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkstemp
from typing import Any
from urllib.parse import urlsplit

import psutil

from dtgrams.config import Spark
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.lake.folder import Folder
from dtgrams.lake.versions import delta_package, jar_version, require_pyspark
from dtgrams.spark_nlp import jars as spark_nlp_jars

KEPT_LOGS = 50
DELTA = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}
FOR_A_COMMAND = {
    "spark.app.name": "dtgrams",
    "spark.ui.showConsoleProgress": "false",
    # Otherwise each column expression costs a look at Python's stack and two more calls to the JVM.
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
ON_A_LAPTOP = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
    "spark.databricks.delta.snapshotPartitions": "1",
    # Java's optimising compiler would keep a core busy for minutes on Spark's planner. Loops over rows still reach it.
    "spark.driver.defaultJavaOptions": "-XX:Tier4InvocationThreshold=300000 -XX:Tier4MinInvocationThreshold=40000 "
    "-XX:Tier4CompileThreshold=1000000 -XX:Tier4BackEdgeThreshold=1000000 -XX:ReservedCodeCacheSize=512m",
}
# Each of these means that someone else has set Spark up.
_SET_UP_BY = ("PYSPARK_SUBMIT_ARGS", "SPARK_CONF_DIR", "MASTER")
_JAVA = "Spark needs Java 17, or from Spark 4 on 21: install openjdk-17-jdk-headless, or point JAVA_HOME at one"
_CONNECTORS = {"s3": "hadoop-aws", "s3a": "hadoop-aws", "abfs": "hadoop-azure", "abfss": "hadoop-azure"}


@contextmanager
def spark_session(
    given: Any,
    settings: Spark,
    lake: Folder | None = None,
    keep_log: bool = False,
    parser: str = "stanza",
    tables: Sequence[str] = (),
) -> Iterator[Any]:
    """`given`, if there is one. Otherwise Spark's noise goes to a file, which `keep_log` then moves into the lake.

    `tables` are the places of other tables that Spark will read or write, whose store may need a connector.
    """
    if given is not None:
        yield given
        return
    require_pyspark()
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    handle, log = mkstemp(prefix="dtgrams-", suffix=".log")
    name = f"logs/{datetime.now(UTC):%Y%m%d-%H%M%S}.log"
    schemes = [urlsplit(place).scheme for place in (lake.url if lake else "", *tables)]
    failed = False
    try:
        with _output_to(handle):
            spark = start_spark(settings, next((scheme for scheme in schemes if scheme in _CONNECTORS), ""), parser)
        yield spark
    except (PySparkException, Py4JError) as error:
        failed = True
        os.write(handle, str(error).encode(errors="replace"))
        place = f"{lake.url}/{name}" if lake and keep_log else log
        raise DtgramsError(f"Spark failed: {_cause(error, Path(log))}\nThe details are in {place}") from error
    finally:
        os.close(handle)
        if lake and keep_log:
            lake.write(name, Path(log).read_bytes())
            for old in lake.entries("logs")[:-KEPT_LOGS]:
                lake.remove(f"logs/{old}")
        if keep_log or not failed:
            os.remove(log)


def start_spark(settings: Spark, scheme: str = "", parser: str = "stanza") -> Any:
    """A session with Delta, and the jars for a lake's store and parser. A master that was given is never overridden."""
    from pyspark.sql import SparkSession

    # These print each Spark error again, as JSON.
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    conf = {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in settings.conf.items()}
    if not ({"SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION"} & os.environ.keys() or "spark.remote" in conf):
        conf = _for_a_jvm(settings, conf, _CONNECTORS.get(scheme), parser)
    return SparkSession.builder.config(map=dict(conf)).getOrCreate()


def _for_a_jvm(settings: Spark, conf: dict[str, str], connector: str | None, parser: str) -> dict[str, str]:
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        # Under spark-submit the JVM is running, with its jars and its master.
        return DELTA | conf
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=os.path.join(home, "bin") if home else None):
        raise DtgramsError(_JAVA)
    ours = DELTA | _jars(settings, connector, parser) | FOR_A_COMMAND
    defaults = Path(os.environ.get("SPARK_HOME", os.devnull), "conf", "spark-defaults.conf")
    set_up = defaults.exists() or os.environ.keys() & set(_SET_UP_BY)
    if not set_up and conf.get("spark.master", "local").startswith("local"):
        ours |= ON_A_LAPTOP
    if connector == "hadoop-aws" and (endpoint := os.environ.get("AWS_ENDPOINT_URL")):
        ours |= {"spark.hadoop.fs.s3a.endpoint": endpoint, "spark.hadoop.fs.s3a.path.style.access": "true"}
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{max(2, psutil.virtual_memory().total // 4 // 2**30)}g")
    return ours | conf


def _jars(settings: Spark, connector: str | None, parser: str) -> dict[str, str]:
    if folder := settings.jars or os.environ.get("DTGRAMS_JARS"):
        jars = sorted(str(jar.absolute()) for jar in Path(folder).glob("*.jar"))
        if not jars:
            raise SettingsError(f"spark.jars: found no jars in {folder}")
        return {"spark.jars": ",".join(jars)}
    packages, left_out = [delta_package()], {}
    if connector:
        packages.append(f"org.apache.hadoop:{connector}:{jar_version('hadoop-client-api')}")
    if parser == "spark-nlp":
        packages.append(spark_nlp_jars.package())
        left_out["spark.jars.excludes"] = ",".join(spark_nlp_jars.unneeded())
    if mirror := settings.repository or os.environ.get("DTGRAMS_MAVEN_REPOSITORY"):
        # Spark asks this one in place of Maven Central.
        os.environ["DEFAULT_ARTIFACT_REPOSITORY"] = mirror
    return {"spark.jars.packages": ",".join(packages)} | left_out


@contextmanager
def _output_to(handle: int) -> Iterator[None]:
    """A JVM that starts within this keeps the file as its standard output and error."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        for stream in saved:
            os.dup2(handle, stream)
        yield
    finally:
        for stream, original in saved.items():
            os.dup2(original, stream)
            os.close(original)


def _cause(error: Exception, log: Path) -> str:
    message = str(error)
    if "JAVA_GATEWAY_EXITED" in message and "unresolved dependency" in log.read_text(errors="replace"):
        return "it could not download its jars. Name a Maven mirror in spark.repository, or a folder in spark.jars"
    if re.search("JAVA_GATEWAY_EXITED|getSubject is", message):
        return f"it did not start. {_JAVA}"
    if re.search("(ClassNotFound|Cannot find|Failed to find).*(DeltaCatalog|data source: delta)", message):
        return "it has no Delta Lake. Give spark-submit Delta's jars with --packages, as in conf/cluster.conf"
    if re.search("UDF_PYSPARK_(USER_CODE_)?ERROR.(OOM|MEMORY_LIMIT)", message):
        return "a task ran out of the memory that shared or serverless compute allows it: see docs/cluster.md"
    named = re.findall(r"^(?:Caused by: |: )?[\w.]+(?:Error|Exception)\b.*", message, re.MULTILINE)
    return (named[-1] if named else message.strip().partition("\n")[0])[:500]
