"""The one place that creates a Spark session."""

import logging
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dtgrams import machine, scratch
from dtgrams.config import Spark
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.lake.files.journal import Journal
from dtgrams.lake.versions import delta_package, jar_version, require_pyspark
from dtgrams.machine import GIB
from dtgrams.spark_nlp import jars as spark_nlp_jars

# The JVM beyond its heap, together with this process; and a Python worker that parses.
DRIVER_BYTES, WORKER_BYTES = 1.5 * GIB, 1.4 * GIB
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
    given: Any, settings: Spark, places: Sequence[str] = (), parser: str = "stanza", journal: Journal | None = None
) -> Iterator[Any]:
    """`given`, if there is one. Otherwise a new session, whose own output goes to the run's log or to scratch space.

    `places` are those of the lake and of other tables that Spark will use, whose store may need a connector.
    """
    if given is not None:
        yield given
        return
    require_pyspark()
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    log = journal.log_file if journal else scratch.scratch_folder() / "spark.log"
    schemes = [urlsplit(place).scheme for place in places]
    try:
        with _output_to(log):
            spark = start_spark(settings, next((scheme for scheme in schemes if scheme in _CONNECTORS), ""), parser)
        yield spark
    except (PySparkException, Py4JError, ConnectionRefusedError) as error:
        with suppress(OSError), log.open("a", encoding="utf-8", errors="replace") as file:
            print(error, file=file)
        place = journal.log_url if journal else scratch.leave_behind(log)
        raise DtgramsError(f"Spark failed: {_cause(error, log)}\nThe details are in {place}") from error


def start_spark(settings: Spark, scheme: str = "", parser: str = "stanza") -> Any:
    """A session with Delta, and the jars for a lake's store and parser. A master that was given is never overridden."""
    from pyspark.sql import SparkSession

    # These print each Spark error again, as JSON.
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    conf = {key: str(value).lower() if isinstance(value, bool) else str(value) for key, value in settings.conf.items()}
    if not ({"SPARK_REMOTE", "DATABRICKS_RUNTIME_VERSION"} & os.environ.keys() or "spark.remote" in conf):
        conf = _for_a_jvm(settings, conf, _CONNECTORS.get(scheme), parser)
        if SparkSession.getActiveSession() is None:
            conf |= _private_local_dirs(conf)
    return SparkSession.builder.config(map=dict(conf)).getOrCreate()


def end_own_session(spark: Any) -> None:
    """Stop a session that `start_spark` gave scratch space to, and clear that now, not when the process ends."""
    from dtgrams.lake.session import on_one_machine

    if on_one_machine(spark) and scratch.PREFIX in str(spark.conf.get("spark.local.dir", "")):
        spark.stop()
        scratch.clear_own()


def laptop_sizes() -> tuple[int, int]:
    """The heap in bytes and the number of tasks at once, such that they fit the machine beside Python's workers."""
    memory = machine.total_memory()
    heap = max(GIB, memory // 4)
    return heap, max(1, min(machine.usable_cores(), int((memory - heap - DRIVER_BYTES) / WORKER_BYTES)))


def _private_local_dirs(conf: dict[str, str]) -> dict[str, str]:
    """On one machine, have Spark keep its shuffle files in private folders within those that it would have used."""
    from pyspark import SparkConf, SparkContext

    # Spark prefers this variable to its setting.
    from_environment = os.environ.pop("SPARK_LOCAL_DIRS", None)
    # Only a running JVM knows what spark-submit and spark-defaults.conf have set. The context is not yet made.
    SparkContext._ensure_initialized(conf=SparkConf().setAll(list(conf.items())))
    effective = dict(SparkConf().getAll()) | conf
    parents = from_environment or effective.get("spark.local.dir") or ""
    if not effective.get("spark.master", "local").startswith("local"):
        return {"spark.local.dir": parents} if parents else {}
    return {"spark.local.dir": ",".join(str(scratch.scratch_folder(parent)) for parent in parents.split(","))}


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
    heap, tasks = laptop_sizes()
    if not set_up and conf.get("spark.master", "local").startswith("local"):
        ours |= ON_A_LAPTOP | {"spark.master": f"local[{tasks}]", "spark.sql.shuffle.partitions": str(2 * tasks)}
    if connector == "hadoop-aws" and (endpoint := os.environ.get("AWS_ENDPOINT_URL")):
        ours |= {"spark.hadoop.fs.s3a.endpoint": endpoint, "spark.hadoop.fs.s3a.path.style.access": "true"}
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{heap // 2**20}m")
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
def _output_to(log: Path) -> Iterator[None]:
    """A JVM that starts within this keeps the file as its standard output and error."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with log.open("ab") as file:
            for stream in saved:
                os.dup2(file.fileno(), stream)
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
    lost_connection = re.search("Answer from Java side is empty|Error while sending", message)
    if lost_connection or isinstance(error, ConnectionRefusedError):
        return "its JVM ended in the middle of the work: it was stopped, or the system killed it for want of memory"
    named = re.findall(r"^(?:Caused by: |: )?[\w.]+(?:Error|Exception)\b.*", message, re.MULTILINE)
    return (named[-1] if named else message.strip().partition("\n")[0])[:500]
