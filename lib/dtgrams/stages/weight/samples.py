"""Fill the `samples` table, which lists the documents that each pair is evaluated on.

A pair is two domains (languages or subreddits) that are compared. A row has the `ids` of one author's documents in one
domain of one pair. Its `train` column says which document frequencies, for TF-IDF, those documents count towards: their
own domain's with `weight.idf = "training"`, and otherwise those of `both` domains together.
"""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from dtgrams.engine.run import Run
from dtgrams.engine.stage import Keyed
from dtgrams.lake.queries.pairs import studied_documents
from dtgrams.lake.queries.samples import sampled

ROWS_PER_TASK = 1_000_000
# The value of `train` when document frequencies come from both domains of a pair.
BOTH_DOMAINS = "both"


def wanted(run: Run) -> DataFrame:
    """Return the complete rows that the table should have. A row's `key` changes when its documents do."""
    train = F.col("domain") if run.settings.weight.idf == "training" else F.lit(BOTH_DOMAINS)
    # `sampled` keeps only the documents that the evaluation needs, unless the setting `parse.all` is true.
    documents = sampled(studied_documents(run.store), run.settings).join(run.store.read("parses"), "id", "left_semi")
    groups = documents.groupBy("pair", "author", "domain", "language", train.alias("train"))
    samples = groups.agg(F.sort_array(F.collect_list("id")).alias("ids"))
    key = F.md5(F.concat_ws(" ", "pair", "domain", "train", "ids"))
    return samples.withColumns({"key": key, "kind": F.col("pair"), "size": F.lit(1)})


def compute(run: Run, missing: DataFrame, tasks: int) -> DataFrame:
    """Return the missing rows in one partition. `wanted` has already given them all of their columns."""
    return missing.coalesce(1)


# The engine calls `compute` for the rows of `wanted` that are not stored yet. Their column `size` measures the work,
# and messages count them by their column `kind`. `together` names a column: rows with the same value in it go to
# the same call of `compute`.
WORK = Keyed(wanted, compute, task_size=lambda run: ROWS_PER_TASK, together="author", verb="list", unit="samples")
