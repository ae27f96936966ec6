"""The Maven coordinates with which a Spark session downloads Spark NLP."""

from importlib.metadata import version

from dtgrams.errors import import_extra
from dtgrams.lake.versions import scala_version


def maven_package() -> str:
    """Return the coordinates of the jar that matches the installed `spark-nlp`, for `spark.jars.packages`."""
    # This raises an error that says what to install, if the Python package is missing.
    import_extra("sparknlp", "spark-nlp")
    return f"com.johnsnowlabs.nlp:spark-nlp_{scala_version()}:{version('spark-nlp')}"


def unneeded_dependencies() -> list[str]:
    """Return the dependencies that no parser uses, for `spark.jars.excludes`.

    These neural runtimes, storage clients and file readers make up most of Spark NLP's download.
    """
    neural_runtimes = ("tensorflow-cpu", "jsl-llamacpp-cpu", "jsl-openvino-cpu")
    return [
        *(f"com.johnsnowlabs.nlp:{name}_{scala_version()}" for name in neural_runtimes),
        "com.microsoft.onnxruntime:onnxruntime",
        "org.rocksdb:rocksdbjni",
        "com.google.cloud:google-cloud-storage",
        "com.azure:azure-identity",
        "com.azure:azure-storage-blob",
        "org.apache.poi:poi-ooxml",
        "org.apache.poi:poi-scratchpad",
        "org.eclipse.angus:angus-mail",
    ]
