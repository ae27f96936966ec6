"""A small lake (the pipeline's tables and files) built from synthetic comments, for notebooks and first experiments."""

from pathlib import Path

import platformdirs
from pyspark.sql import SparkSession

from dtgrams.api.lake import Lake
from dtgrams.api.pipeline import run_pipeline
from dtgrams.config import load_settings
from dtgrams.corpus.synthetic.dump import write_dump

# The same settings as in conf/demo.toml, which is not part of the installed package.
DEMO_SETTINGS = (
    "models=compact",
    "features=pq-2-3-upos,inv-2-2-upos,anc-3-dep,sib-2-both,char-3,word-1,upos-2",
    "select.min_chars=1000",
    "select.min_documents=10",
    "evaluate.draws=5",
    "report.synthetic=true",
)


def demo_lake(spark: SparkSession, folder: str | None = None, until: str = "report") -> Lake:
    """Run the pipeline on synthetic Reddit comments, as `make demo` does. A later call does only what is left.

    The comments are by 15 made-up authors who have the same habits in English and German. Nothing is downloaded.

    Args:
        spark: A session with Delta Lake.
        folder: Where to make the subfolder `dtgrams-demo`, with the files of comments and the lake. By default, the
            user's cache folder. On a cluster, name a folder that all machines share, such as a Databricks volume.
        until: The last stage to run.

    Returns:
        The lake, which is the set of Delta tables and files that the pipeline has written.

    Examples:
        >>> lake = dtgrams.demo_lake(spark, "demo", until="ingest")
        >>> lake.read("comments").where("author LIKE 'writer%'").select("author").distinct().count()
        15
    """
    root = Path(folder or platformdirs.user_cache_path("dtgrams")) / "dtgrams-demo"
    write_dump(root / "dumps")
    settings = load_settings(assignments=DEMO_SETTINGS)
    return run_pipeline(spark, root / "dumps", str(root / "lake"), settings, until=until)
