"""Making sure that Spark sees the same lake, the folder of the pipeline's results, as Python does.

Spark and Python each have their own connectors and credentials, so one may reach a place that the other cannot. The
test is to have both read the lake's state file, a small JSON record that every lake has.
"""

import re
from urllib.parse import urlsplit

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from dtgrams.corpus.files.locations import spark_urls
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import STATE_FILE, Folder
from dtgrams.lake.session import on_one_machine

_MAX_CAUSE_CHARS = 300
_REMEDY_BY_SCHEME = {
    "file": "Every machine must have that folder at the same path: share it, or keep the lake in an object store",
    "dbfs": "The compute needs to be allowed to read and write that volume",
    "s3a": "Spark needs the hadoop-aws jar of its Hadoop version, and the same credentials and endpoint as Python",
    "abfss": "Spark needs the hadoop-azure jar of its Hadoop version, its own credentials (spark.hadoop.fs.azure.*), "
    "and a URI of the form abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH",
    "gs": "Spark needs the shaded jar of Google's gcs-connector, which Dataproc has, and its own credentials",
    "hdfs": "Name the name node, as in hdfs://HOST:PORT/PATH, or give Spark and Python the same HADOOP_CONF_DIR",
}
_DEFAULT_REMEDY = "A lake can be on a shared disk, or at s3://, s3a://, abfss://, gs:// or hdfs://"


def root_for_spark(spark: SparkSession, folder: Folder) -> str:
    """Return the URL by which Spark knows the lake's folder. Raise if Spark's tasks cannot read the lake there."""
    candidate_urls = spark_urls(folder.url)
    # Local Spark sees this machine's files, and a lake that does not exist yet has no file to test with.
    if (folder.is_local and on_one_machine(spark)) or not folder.exists(STATE_FILE):
        return candidate_urls[-1]
    cause = f"it finds a different {STATE_FILE} there"
    for url in candidate_urls:
        try:
            if _spark_sees_same_state(spark, folder, url):
                return url
        except (PySparkException, Py4JError) as error:
            cause = first_line(error)
    remedy = _REMEDY_BY_SCHEME.get(urlsplit(candidate_urls[-1]).scheme, _DEFAULT_REMEDY)
    raise DtgramsError(f"this machine sees the lake at {folder.url}, but Spark does not ({cause}). {remedy}")


def first_line(error: Exception) -> str:
    """Return the first line of a Spark error, without Py4J's preamble, and shortened to fit in a message."""
    message = re.sub(r"^An error occurred while calling .*\n: ", "", str(error)).strip()
    return message.partition("\n")[0][:_MAX_CAUSE_CHARS]


def _spark_sees_same_state(spark: SparkSession, folder: Folder, url: str) -> bool:
    """Return whether a Spark task reads the same state file below `url` as Python does in `folder`."""
    seen_by_python = folder.read(STATE_FILE)
    rows = spark.read.text(f"{url}/{STATE_FILE}", wholetext=True).collect()
    if folder.read(STATE_FILE) != seen_by_python:
        # A run has changed the file in the meantime, so a difference would prove nothing.
        return True
    seen_by_spark = "".join(row.value for row in rows)
    return seen_by_spark == seen_by_python.decode(errors="replace")
