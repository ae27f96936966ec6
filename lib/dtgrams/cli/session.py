"""Starting a Spark session for a command, and explaining its failures. No other module creates a session."""

import logging
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dtgrams import scratch
from dtgrams.cli.spark_conf import CONNECTOR_BY_SCHEME, JAVA_ADVICE, jvm_conf, local_dir_conf
from dtgrams.config import SparkSettings
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.journal import Journal
from dtgrams.lake.versions import require_pyspark

# These are file descriptors.
_STDOUT_AND_STDERR = (1, 2)
_MAX_CAUSE_CHARS = 500
# A line of a Java or Python stack trace that names an exception.
_EXCEPTION_LINE = re.compile(r"^(?:Caused by: |: )?[\w.]+(?:Error|Exception)\b.*", re.MULTILINE)


@contextmanager
def spark_session(
    given: Any,
    settings: SparkSettings,
    places: Sequence[str] = (),
    parser: str = "stanza",
    journal: Journal | None = None,
) -> Iterator[Any]:
    """Yield the caller's Spark session, or start one.

    A session that is started here writes its output to a log file and not to the terminal. If it fails within the
    block, the error becomes a short `DtgramsError` that says where that file is.

    Args:
        given: The caller's session, or None.
        settings: The jars and the configuration of a new session.
        places: The paths and URIs of the tables that Spark will use, whose object store may need a connector.
        parser: `stanza`, or `spark-nlp`, which needs a jar.
        journal: The record of a pipeline run, whose log then gets Spark's output. Otherwise a temporary file gets it.
    """
    if given is not None:
        yield given
        return
    require_pyspark()
    from py4j.protocol import Py4JError
    from pyspark.errors import PySparkException

    log_file = journal.log_file if journal else scratch.scratch_folder() / "spark.log"
    try:
        with _redirecting_output(log_file):
            spark = start_spark(settings, _object_store_scheme(places), parser)
        yield spark
    except (PySparkException, Py4JError, ConnectionRefusedError) as error:
        with suppress(OSError), log_file.open("a", encoding="utf-8", errors="replace") as file:
            print(error, file=file)
        lasting_log = journal.log_url if journal else scratch.copy_to_outlast_process(log_file)
        cause = _explain_failure(error, log_file)
        raise DtgramsError(f"Spark failed: {cause}\nThe details are in {lasting_log}") from error


def start_spark(settings: SparkSettings, scheme: str = "", parser: str = "stanza") -> Any:
    """Return a session with Delta Lake, and with any jars that `parser` and the URI `scheme`, such as `s3a`, need.

    A master that the user has configured is never overridden.
    """
    from pyspark.sql import SparkSession

    # These loggers would print each Spark error a second time, as JSON.
    for name in ("DataFrameQueryContextLogger", "SQLQueryContextLogger"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    conf = {key: _as_conf_string(value) for key, value in settings.conf.items()}
    # A Spark Connect server and Databricks have their JVM running already.
    has_remote_jvm = "SPARK_REMOTE" in os.environ or "spark.remote" in conf
    if not has_remote_jvm and "DATABRICKS_RUNTIME_VERSION" not in os.environ:
        conf = jvm_conf(settings, conf, scheme, parser)
        if SparkSession.getActiveSession() is None:
            conf |= local_dir_conf(conf)
    return SparkSession.builder.config(map=dict(conf)).getOrCreate()


def stop_and_clear_scratch(spark: Any) -> None:
    """Stop a local session and delete its temporary (scratch) folders at once, if `start_spark` made those folders."""
    from dtgrams.lake.session import on_one_machine

    if on_one_machine(spark) and scratch.PREFIX in str(spark.conf.get("spark.local.dir", "")):
        spark.stop()
        scratch.clear_this_process()


def _object_store_scheme(places: Sequence[str]) -> str:
    """Return the first URI scheme among the places that needs a connector, or an empty string."""
    for place in places:
        scheme = urlsplit(place).scheme
        if scheme in CONNECTOR_BY_SCHEME:
            return scheme
    return ""


def _as_conf_string(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


@contextmanager
def _redirecting_output(log_file: Path) -> Iterator[None]:
    """Send this process's standard output and error to a file. A JVM that starts in the block keeps writing there."""
    sys.stdout.flush()
    sys.stderr.flush()
    originals = {descriptor: os.dup(descriptor) for descriptor in _STDOUT_AND_STDERR}
    try:
        with log_file.open("ab") as file:
            for descriptor in originals:
                os.dup2(file.fileno(), descriptor)
        yield
    finally:
        for descriptor, original in originals.items():
            os.dup2(original, descriptor)
            os.close(original)


def _explain_failure(error: Exception, log_file: Path) -> str:
    """Return one line on why Spark failed: advice for a known failure, and otherwise the innermost exception."""
    message = str(error)
    if "JAVA_GATEWAY_EXITED" in message and "unresolved dependency" in log_file.read_text(errors="replace"):
        return "it could not download its jars. Name a Maven mirror in spark.repository, or a folder in spark.jars"
    # Hadoop calls `getSubject`, which a Java that is too new refuses.
    if re.search("JAVA_GATEWAY_EXITED|getSubject is", message):
        return f"it did not start. {JAVA_ADVICE}"
    if re.search("(ClassNotFound|Cannot find|Failed to find).*(DeltaCatalog|data source: delta)", message):
        return "it has no Delta Lake. Give spark-submit Delta's jars with --packages, as in conf/cluster.conf"
    if re.search("UDF_PYSPARK_(USER_CODE_)?ERROR.(OOM|MEMORY_LIMIT)", message):
        return "a task ran out of the memory that shared or serverless compute allows it: see docs/cluster.md"
    lost_connection = re.search("Answer from Java side is empty|Error while sending", message)
    if lost_connection or isinstance(error, ConnectionRefusedError):
        return "its JVM ended in the middle of the work: it was stopped, or the system killed it for want of memory"
    exception_lines = _EXCEPTION_LINE.findall(message)
    if exception_lines:
        return exception_lines[-1][:_MAX_CAUSE_CHARS]
    first_line = message.strip().partition("\n")[0]
    return first_line[:_MAX_CAUSE_CHARS]
