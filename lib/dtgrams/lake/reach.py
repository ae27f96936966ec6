"""Making sure that Spark reaches the same lake as Python does. Each has its own connectors and credentials."""

import re
from urllib.parse import urlsplit

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from dtgrams.corpus.files.locations import spark_urls
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.session import on_one_machine

_REMEDIES = {
    "file": "Every machine must have that folder at the same path: share it, or keep the lake in an object store",
    "dbfs": "The compute needs to be allowed to read and write that volume",
    "s3a": "Spark needs the hadoop-aws jar of its Hadoop version, and the same credentials and endpoint as Python",
    "abfss": "Spark needs the hadoop-azure jar of its Hadoop version, its own credentials (spark.hadoop.fs.azure.*), "
    "and a URI of the form abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH",
    "gs": "Spark needs the shaded jar of Google's gcs-connector, which Dataproc has, and its own credentials",
    "hdfs": "Name the name node, as in hdfs://HOST:PORT/PATH, or give Spark and Python the same HADOOP_CONF_DIR",
}
_OTHERWISE = "A lake can be on a shared disk, or at s3://, s3a://, abfss://, gs:// or hdfs://"


def root_for_spark(spark: SparkSession, folder: Folder) -> str:
    """The folder's URL as Spark knows it. Raises, with the remedy, if Spark's tasks cannot read the lake there."""
    urls, cause = spark_urls(folder.url), "it finds another file there"
    if (folder.is_local and on_one_machine(spark)) or not folder.exists("lake.json"):
        return urls[-1]
    for url in urls:
        try:
            before = folder.read("lake.json")
            seen = [row.value for row in spark.read.text(f"{url}/lake.json", wholetext=True).collect()]
            # A run may be changing the file just now.
            if before != folder.read("lake.json") or "".join(seen) == before.decode(errors="replace"):
                return url
        except (PySparkException, Py4JError) as error:
            cause = first_line(error)
    remedy = _REMEDIES.get(urlsplit(urls[-1]).scheme, _OTHERWISE)
    raise DtgramsError(f"this machine sees the lake at {folder.url}, but Spark does not ({cause}). {remedy}")


def first_line(error: Exception) -> str:
    return re.sub(r"^An error occurred while calling .*\n: ", "", str(error)).strip().partition("\n")[0][:300]
