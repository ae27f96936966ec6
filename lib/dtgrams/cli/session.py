"""The one place that creates a Spark session."""

import logging
import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from tempfile import mkstemp
from typing import Any

import psutil

from dtgrams.config import Spark
from dtgrams.errors import DtgramsError, SettingsError, import_extra
from dtgrams.lake.folder import Folder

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
_JAVA = "Spark needs Java 17 or 21: install one (such as openjdk-17-jdk-headless), or point JAVA_HOME at it"


@contextmanager
def spark_session(given: Any, settings: Spark, lake: Folder | None = None, keep_log: bool = False) -> Iterator[Any]:
    """`given`, if there is one. Otherwise Spark's noise goes to a file, which `keep_log` then moves into the lake."""
    if given is not None:
        yield given
        return
    spark_errors = (
        import_extra("pyspark.errors", "spark").PySparkException,
        import_extra("py4j.protocol", "spark").Py4JError,
    )
    handle, log = mkstemp(prefix="dtgrams-", suffix=".log")
    name = f"logs/{datetime.now(UTC):%Y%m%d-%H%M%S}.log"
    failed = False
    try:
        with _output_to(handle):
            spark = start_spark(settings, bool(lake and lake.url.startswith(("s3://", "s3a://"))))
        yield spark
    except spark_errors as error:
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


def start_spark(settings: Spark, s3: bool = False) -> Any:
    """A session with Delta. A master that was given, here or to Spark itself, is never overridden."""
    from pyspark.sql import SparkSession

    # These print each Spark error again, as JSON.
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        import_extra("pyspark.logger", "spark").PySparkLogger.getLogger(name).setLevel(logging.CRITICAL)
    conf = {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in settings.conf.items()}
    if not ({"SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION"} & os.environ.keys() or "spark.remote" in conf):
        conf = _for_a_jvm(settings, conf, s3)
    return SparkSession.builder.config(map=dict(conf)).getOrCreate()


def delta_package() -> str:
    import_extra("delta", "spark")
    return f"io.delta:delta-spark_{'.'.join(version('pyspark').split('.')[:2])}_2.13:{version('delta-spark')}"


def _for_a_jvm(settings: Spark, conf: dict[str, str], s3: bool) -> dict[str, str]:
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        # Under spark-submit the JVM is running, with its jars and its master.
        return DELTA | conf
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=os.path.join(home, "bin") if home else None):
        raise DtgramsError(_JAVA)
    ours = DELTA | _jars(settings, s3) | FOR_A_COMMAND
    defaults = Path(os.environ.get("SPARK_HOME", os.devnull), "conf", "spark-defaults.conf")
    set_up = defaults.exists() or os.environ.keys() & set(_SET_UP_BY)
    if not set_up and conf.get("spark.master", "local").startswith("local"):
        ours |= ON_A_LAPTOP
    if s3 and (endpoint := os.environ.get("AWS_ENDPOINT_URL")):
        ours |= {"spark.hadoop.fs.s3a.endpoint": endpoint, "spark.hadoop.fs.s3a.path.style.access": "true"}
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{max(2, psutil.virtual_memory().total // 4 // 2**30)}g")
    return ours | conf


def _jars(settings: Spark, s3: bool) -> dict[str, str]:
    if folder := settings.jars or os.environ.get("DTGRAMS_JARS"):
        jars = sorted(str(jar.absolute()) for jar in Path(folder).glob("*.jar"))
        if not jars:
            raise SettingsError(f"spark.jars: found no jars in {folder}")
        return {"spark.jars": ",".join(jars)}
    packages = [delta_package()]
    if s3:
        from pyspark.find_spark_home import _find_spark_home

        hadoop = next(Path(_find_spark_home(), "jars").glob("hadoop-client-api-*.jar")).stem.rpartition("-")[2]
        packages.append(f"org.apache.hadoop:hadoop-aws:{hadoop}")
    if mirror := settings.repository or os.environ.get("DTGRAMS_MAVEN_REPOSITORY"):
        # Spark asks this one in place of Maven Central.
        os.environ["DEFAULT_ARTIFACT_REPOSITORY"] = mirror
    return {"spark.jars.packages": ",".join(packages)}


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
    named = re.findall(r"^(?:Caused by: |: )?[\w.]+(?:Error|Exception)\b.*", message, re.MULTILINE)
    return (named[-1] if named else message.strip().partition("\n")[0])[:500]
