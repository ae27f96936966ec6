# Databricks notebook source
# MAGIC %md
# MAGIC # 5. DT-grams in your own Spark ML pipeline
# MAGIC `StanzaParser` and `GramExtractor` are ordinary Spark ML stages, so the rest can be MLlib's. This notebook
# MAGIC learns a lake's authors in one language and tests them in another. Any DataFrame of texts and labels will do as
# MAGIC well.

# COMMAND ----------

dbutils.widgets.text("lake", "", "Lake: catalog.schema, or a path; empty for the demo")
dbutils.widgets.text("folder", "", "A volume folder, for the demo or for a lake in a catalog")
dbutils.widgets.text("train", "en", "The language to learn from")
dbutils.widgets.text("test", "de", "The language to test on")
dbutils.widgets.text("models", "compact", "The models that parsed the lake: auto, compact, official or a folder")

# COMMAND ----------

from pyspark.ml import Pipeline
from pyspark.ml.classification import LogisticRegression
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.feature import IDF, CountVectorizer, Normalizer, StringIndexer
from pyspark.sql import functions as F

import dtgrams
from dtgrams.spark import GramExtractor, StanzaParser, register_functions

widget = dbutils.widgets.get
folder = widget("folder") or None
if widget("lake"):
    lake = dtgrams.Lake(spark, widget("lake"), folder)
else:
    lake = dtgrams.demo_lake(spark, folder, until="weight")

# Ten authors who write both languages.
languages = [widget("train"), widget("test")]
documents = lake.read("documents").where(F.col("language").isin(languages) & (F.size("pairs") > 0))
bilingual = documents.groupBy("author").agg(F.count_distinct("language").alias("languages")).where("languages = 2")
authors = bilingual.orderBy("author").limit(10).select("author")

# COMMAND ----------

# MAGIC %md
# MAGIC ## From texts to trees
# MAGIC `StanzaParser` adds a column of trees. For a text that cannot be parsed, `trees` is null and `trees_error` says
# MAGIC why.

# COMMAND ----------

parser = StanzaParser(inputCol="text", outputCol="trees", languageCol="language", models=widget("models"))
examples = spark.createDataFrame([("The cat sleeps.", "en"), ("", "en")], "text string, language string")
display(parser.transform(examples).select("text", "trees.upos", "trees.heads", "trees_error"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Grams, TF-IDF and a classifier
# MAGIC Parsing is by far the slowest step, and each estimator reads its input again. So fit on trees that are stored:
# MAGIC `GramExtractor` takes the lake's `parses` as they are. The vocabulary and the idf come from the training
# MAGIC language alone. `model.save(path)` keeps all of it.

# COMMAND ----------

pipeline = Pipeline(
    stages=[
        GramExtractor(outputCol="grams", feature="pq-2-3-upos"),
        CountVectorizer(inputCol="grams", outputCol="counts"),
        IDF(inputCol="counts", outputCol="weights"),
        Normalizer(inputCol="weights", outputCol="features"),
        StringIndexer(inputCol="author", outputCol="label"),
        LogisticRegression(regParam=0.001, standardization=False, maxIter=20),
    ]
)
model = pipeline.fit(lake.read("parses").where(F.col("language") == widget("train")).join(authors, "author"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Test it in the other language
# MAGIC New texts go through the parser and then through the model.

# COMMAND ----------

test_documents = documents.where(F.col("language") == widget("test")).join(authors, "author")
texts = test_documents.select("author", "language", "text")
predictions = model.transform(parser.transform(texts))
accuracy = MulticlassClassificationEvaluator(metricName="accuracy").evaluate(predictions)
author_indexer = model.stages[-2]
chance = 1 / len(author_indexer.labels)
display(spark.createDataFrame([(accuracy, chance)], "accuracy double, chance double"))

# COMMAND ----------

# MAGIC %md
# MAGIC Such a classifier always names one of its authors, whoever wrote the text. To answer "who wrote this?", use
# MAGIC `AuthorAttributor` from notebook 4, which can say that no candidate fits.
# MAGIC
# MAGIC ## The same steps in SQL

# COMMAND ----------

register_functions(spark, models="compact")
display(
    spark.sql("""
        SELECT text, dtgrams_language(text) AS language, dtgrams_grams(dtgrams_parse(text), 'anc-2-upos') AS grams
        FROM VALUES
            ('The old teacher often visits the city with her sister.'),
            ('Die alte Lehrerin besucht oft die Stadt mit ihrer Schwester.') AS sentences(text)
    """)
)
