"""The configuration of a Spark session that the command line starts: Delta Lake, jars, and sizes for one machine."""

import os
import shutil
import sys
from pathlib import Path

from dtgrams import machine, scratch
from dtgrams.config import SparkSettings
from dtgrams.errors import DtgramsError, SettingsError
from dtgrams.lake.versions import delta_package, jar_version
from dtgrams.machine import GIB
from dtgrams.spark_nlp import jars as spark_nlp_jars

# The memory of this Python process, plus what the JVM needs beyond its heap.
DRIVER_BYTES = 1.5 * GIB
# The memory of one Python worker that parses.
WORKER_BYTES = 1.4 * GIB

DELTA_CONF = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}
# Otherwise each column expression costs a look at Python's stack and two more calls to the JVM.
_QUICK_COLUMNS_CONF = {"spark.python.sql.dataFrameDebugging.enabled": "false"}
_COMMAND_LINE_CONF = {"spark.app.name": "dtgrams", "spark.ui.showConsoleProgress": "false"} | _QUICK_COLUMNS_CONF
JAVA_OPTIONS = (
    # Java's optimising compiler would keep a core busy for minutes on Spark's planner. With these higher thresholds it
    # still compiles the loops over rows.
    "-XX:Tier4InvocationThreshold=300000 -XX:Tier4MinInvocationThreshold=40000 -XX:Tier4CompileThreshold=1000000 "
    "-XX:Tier4BackEdgeThreshold=1000000 -XX:ReservedCodeCacheSize=512m "
    # Loading Spark's classes would set off a garbage collection each time that their space has to grow.
    "-XX:MetaspaceSize=512m "
    # Huge pages spare a growing heap most of its page faults. Only Linux has them.
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UseTransparentHugePages"
)
# This applies if Spark runs on this machine alone, and nobody has configured it elsewhere.
_LAPTOP_CONF = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.driver.defaultJavaOptions": JAVA_OPTIONS,
}
# The Hadoop library that Spark needs for each kind of URI.
CONNECTOR_BY_SCHEME = {"s3": "hadoop-aws", "s3a": "hadoop-aws", "abfs": "hadoop-azure", "abfss": "hadoop-azure"}
JAVA_ADVICE = (
    "Spark needs Java 17, and Spark 4 also runs on Java 21: install openjdk-17-jdk-headless, or set JAVA_HOME to one"
)


def jvm_conf(settings: SparkSettings, user_conf: dict[str, str], scheme: str, parser: str) -> dict[str, str]:
    """Return the configuration for a session with a JVM on this machine, and set the environment that it starts in.

    Args:
        settings: Where to get the jars.
        user_conf: The user's configuration, which overrides all of dtgrams' choices.
        scheme: The URI scheme of the object store that Spark must reach, or an empty string.
        parser: `stanza`, or `spark-nlp`, which needs a jar.
    """
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        # Under spark-submit the JVM is already running, with its jars and its master.
        return DELTA_CONF | _QUICK_COLUMNS_CONF | user_conf
    _require_java()
    connector = CONNECTOR_BY_SCHEME.get(scheme)
    conf = DELTA_CONF | _jar_conf(settings, connector, parser) | _COMMAND_LINE_CONF
    heap_bytes, tasks = laptop_sizes()
    if not _is_configured_elsewhere() and _has_local_master(user_conf):
        conf |= _LAPTOP_CONF
        conf["spark.master"] = f"local[{tasks}]"
        conf["spark.sql.shuffle.partitions"] = str(2 * tasks)
    s3_endpoint = os.environ.get("AWS_ENDPOINT_URL")
    if connector == "hadoop-aws" and s3_endpoint:
        conf["spark.hadoop.fs.s3a.endpoint"] = s3_endpoint
        conf["spark.hadoop.fs.s3a.path.style.access"] = "true"
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ.setdefault("SPARK_DRIVER_MEMORY", f"{heap_bytes // 2**20}m")
    return conf | user_conf


def laptop_sizes() -> tuple[int, int]:
    """Return the JVM's heap in bytes and the number of tasks at once, such that all processes fit into memory."""
    memory = machine.total_memory()
    heap_bytes = max(GIB, memory // 4)
    workers_that_fit = int((memory - heap_bytes - DRIVER_BYTES) / WORKER_BYTES)
    tasks = max(1, min(machine.usable_cores(), workers_that_fit))
    return heap_bytes, tasks


def local_dir_conf(conf: dict[str, str]) -> dict[str, str]:
    """Return the `spark.local.dir` that keeps a local session's shuffle files, which hold names and texts, private.

    Within each folder that Spark would have used, it names a temporary folder that only this user can read. On a
    cluster the folders stay as they were configured. Calling this function starts the JVM, with `conf`.
    """
    from pyspark import SparkConf, SparkContext

    # Spark would prefer this variable to the setting that is returned here.
    from_environment = os.environ.pop("SPARK_LOCAL_DIRS", None)
    # Only a running JVM knows what spark-submit and spark-defaults.conf have set. This does not yet make the context.
    SparkContext._ensure_initialized(conf=SparkConf().setAll(list(conf.items())))
    effective_conf = dict(SparkConf().getAll()) | conf
    configured_folders = from_environment or effective_conf.get("spark.local.dir") or ""
    if not _has_local_master(effective_conf):
        return {"spark.local.dir": configured_folders} if configured_folders else {}
    # If no folder is configured, `split` gives one empty name, which stands for the system's temporary folder.
    scratch_folders = [str(scratch.scratch_folder(parent)) for parent in configured_folders.split(",")]
    return {"spark.local.dir": ",".join(scratch_folders)}


def _require_java() -> None:
    java_home = os.environ.get("JAVA_HOME")
    search_path = os.path.join(java_home, "bin") if java_home else None
    if not shutil.which("java", path=search_path):
        raise DtgramsError(JAVA_ADVICE)


def _is_configured_elsewhere() -> bool:
    """Return whether the user or an administrator has set Spark up, in the environment or in spark-defaults.conf."""
    defaults_file = Path(os.environ.get("SPARK_HOME", os.devnull), "conf", "spark-defaults.conf")
    variables = ("PYSPARK_SUBMIT_ARGS", "SPARK_CONF_DIR", "MASTER")
    return defaults_file.exists() or any(name in os.environ for name in variables)


def _has_local_master(conf: dict[str, str]) -> bool:
    return conf.get("spark.master", "local").startswith("local")


def _jar_conf(settings: SparkSettings, connector: str | None, parser: str) -> dict[str, str]:
    """Return the configuration that gives Spark its jars: those in the user's folder, or else packages from Maven."""
    jar_folder = settings.jars or os.environ.get("DTGRAMS_JARS")
    if jar_folder:
        jars = sorted(str(jar.absolute()) for jar in Path(jar_folder).glob("*.jar"))
        if not jars:
            raise SettingsError(f"spark.jars: found no jars in {jar_folder}")
        return {"spark.jars": ",".join(jars)}

    conf = {}
    packages = [delta_package()]
    if connector:
        packages.append(f"org.apache.hadoop:{connector}:{jar_version('hadoop-client-api')}")
    if parser == "spark-nlp":
        packages.append(spark_nlp_jars.maven_package())
        conf["spark.jars.excludes"] = ",".join(spark_nlp_jars.unneeded_dependencies())
    conf["spark.jars.packages"] = ",".join(packages)
    mirror = settings.repository or os.environ.get("DTGRAMS_MAVEN_REPOSITORY")
    if mirror:
        # Spark asks this repository in place of Maven Central.
        os.environ["DEFAULT_ARTIFACT_REPOSITORY"] = mirror
    return conf
