"""`samples`: for each author of a pair, the documents that it is evaluated on.

They also give the pair's document frequencies. With `idf = "training"` each domain that may be trained on has its own.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed
from dtgrams.lake.queries.pairs import studied
from dtgrams.lake.queries.samples import sampled

ROWS_PER_TASK = 1_000_000
# The `train` of frequencies that come from both sides of a pair.
BOTH = "both"


def wanted(run: Run) -> DataFrame:
    train = F.col("domain") if run.settings.weight.idf == "training" else F.lit(BOTH)
    documents = sampled(studied(run.store), run.settings).join(run.store.read("parses"), "id", "left_semi")
    groups = documents.groupBy("pair", "author", "domain", "language", train.alias("train"))
    samples = groups.agg(F.sort_array(F.collect_list("id")).alias("ids"))
    key = F.md5(F.concat_ws(" ", "pair", "domain", "train", "ids"))
    return samples.withColumns({"key": key, "kind": F.col("pair"), "size": F.lit(1)})


WORK = Keyed(
    wanted,
    compute=lambda run, missing, tasks: missing.coalesce(1),
    task_size=lambda run: ROWS_PER_TASK,
    together="author",
    verb="list",
    unit="samples",
)
