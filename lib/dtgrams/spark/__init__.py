"""dtgrams as steps of your own Spark job, with no lake. docs/spark.md describes these names."""

from dtgrams.lake.versions import require_pyspark

require_pyspark()

from dtgrams.spark.attributor import AuthorAttributor, AuthorAttributorModel  # noqa: E402
from dtgrams.spark.dumps import read_dumps  # noqa: E402
from dtgrams.spark.functions import register_functions  # noqa: E402
from dtgrams.spark.grams import GramExtractor  # noqa: E402
from dtgrams.spark.parser import StanzaParser  # noqa: E402

__all__ = [
    "AuthorAttributor",
    "AuthorAttributorModel",
    "GramExtractor",
    "StanzaParser",
    "read_dumps",
    "register_functions",
]
