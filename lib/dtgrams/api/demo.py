"""The demo's lake, for notebooks and first tries."""

from pathlib import Path

import platformdirs
from pyspark.sql import SparkSession

from dtgrams.api.lake import Lake
from dtgrams.api.pipeline import run_pipeline
from dtgrams.config import load_settings
from dtgrams.corpus.synthetic.dump import write_dump

# Those of conf/demo.toml, which is not in the wheel.
DEMO_SETTINGS = (
    "models=compact",
    "features=pq-2-3-upos,inv-2-2-upos,anc-3-dep,sib-2-both,char-3,word-1,upos-2",
    "select.min_chars=1000",
    "select.min_documents=10",
    "evaluate.draws=5",
    "report.synthetic=true",
)


def demo_lake(spark: SparkSession, folder: str | None = None, until: str = "report") -> Lake:
    """Build the lake of `make demo` from synthetic comments, or open it if it is built.

    Args:
        spark: A session with Delta Lake.
        folder: Where to put the dumps and the lake; by default the user's cache folder. On a cluster of several
            machines, name one that they all share, such as a Databricks volume.
        until: The last stage to run.

    Example:
        demo_lake(spark, until="weight").read("tfidf").show()
    """
    root = Path(folder or platformdirs.user_cache_path("dtgrams")) / "dtgrams-demo"
    write_dump(root / "dumps")
    return run_pipeline(spark, root / "dumps", str(root / "lake"), load_settings(None, DEMO_SETTINGS), until=until)
