"""A user's job with `dtgrams.spark`, which the tests run on a cluster and over Spark Connect. It works in argv[1]."""

import shutil
import sys
from pathlib import Path

from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import HashingTF
from pyspark.sql import SparkSession

import dtgrams
from dtgrams.corpus.synthetic.dump import synthetic_comment
from dtgrams.spark import AuthorAttributor, GramExtractor, StanzaParser, read_dumps, register_functions
from dtgrams.syntax.models import Models

spark, work = SparkSession.builder.getOrCreate(), Path(sys.argv[1])
writers = ["writer_00", "writer_01", "writer_02"]


def comments(numbers):
    return spark.createDataFrame([synthetic_comment(name, "en", number) for name in writers for number in numbers])


known, unknown = (read_dumps(spark, comments(numbers)).coalesce(1) for numbers in (range(4), [7]))

Models.named("compact").copy(["en"], work / "own_models")
parsed = StanzaParser(language="en", models=str(work / "own_models")).transform(unknown)
# From here on the workers can have the models only from Spark.
shutil.rmtree(work / "own_models")
assert parsed.where("trees IS NOT NULL").count() == 3

stages = [
    StanzaParser(language="en", models="compact"),
    GramExtractor(feature="anc-2-upos"),
    HashingTF(inputCol="grams", outputCol="features"),
    AuthorAttributor(closed=True),
]
Pipeline(stages=stages).fit(known).save(f"file:{work}/pipeline")
rows = PipelineModel.load(f"file:{work}/pipeline").transform(unknown).collect()
expected = dtgrams.attribute(known=known.toPandas(), unknown=unknown.toPandas(), closed=True).table
answers = sorted((row.id, row.author, row.probability) for row in rows)
assert answers == sorted(zip(expected.id, expected.author, expected.probability, strict=True)), answers
assert all("VERB NOUN" in row.grams and row.features.numNonzeros() for row in rows)

register_functions(spark, models="compact")
[(grams,)] = spark.sql("SELECT dtgrams_grams(dtgrams_parse('The cat sleeps.', 'en'), 'upos-1')").collect()
assert grams == ["DET", "NOUN", "VERB", "PUNCT"]

for numbers in ([0], [1, 2]):
    comments(numbers).write.save(f"file:{work}/posts", "delta", "append")
    lake = dtgrams.run_pipeline(spark, work / "posts", work / "own_lake", until="ingest")
assert [row.read for row in lake.read("runs").orderBy("number").collect()] == [3, 6]
print("the job is done")
