# Databricks notebook source
# MAGIC %md
# MAGIC # 1. From comments to Delta tables
# MAGIC The pipeline reads Reddit comments, finds people who write in two languages, parses what they wrote, and stores
# MAGIC counts and TF-IDF weights of small pieces of the trees. Its tables are called a **lake**.
# MAGIC
# MAGIC Install the dtgrams wheel first, and use dedicated compute. With empty widgets, these notebooks work on a small
# MAGIC synthetic corpus. On a cluster with workers, always set `folder` to a volume, which all machines can reach.

# COMMAND ----------

dbutils.widgets.text("dumps", "", "Input: a file, folder, glob or table; empty for the demo")
dbutils.widgets.text("lake", "main.dtgrams", "Lake for your input: catalog.schema, or a path")
dbutils.widgets.text("folder", "", "A volume folder, for the demo or for a lake in a catalog")
dbutils.widgets.text("models", "", "Models: auto, compact, official or a folder; by default as before, or auto")
dbutils.widgets.text("config", "", "A TOML file of settings; by default the lake's own")

# COMMAND ----------

# MAGIC %md
# MAGIC ## Run the stages
# MAGIC `ingest` cleans the comments, `select` finds the authors, `parse` makes trees, `count` fills `gram_counts`, and
# MAGIC `weight` fills `idf` and `tfidf`. Run the cell again after adding input, and only the new work is done.

# COMMAND ----------

import logging

from pyspark.sql import functions as F

import dtgrams

logging.basicConfig(format="%(message)s")
logging.getLogger("dtgrams").setLevel(logging.INFO)

widget = dbutils.widgets.get
folder = widget("folder") or None
if widget("dumps"):
    changed_settings = [f"models={widget('models')}"] if widget("models") else []
    settings = dtgrams.lake_settings(widget("lake"), widget("config") or None, changed_settings, folder)
    lake = dtgrams.run_pipeline(spark, [widget("dumps")], widget("lake"), settings, folder, until="weight")
else:
    lake = dtgrams.demo_lake(spark, folder, until="weight")

# COMMAND ----------

# MAGIC %md
# MAGIC ## Where did the rows go?
# MAGIC Most comments are too short to show a style. Every row that a stage drops is counted under a reason.

# COMMAND ----------

display(lake.read("runs").orderBy(F.desc("number")).select("stage", "status", "read", "written", "dropped"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Who is left?
# MAGIC A **pair** is two languages, with the authors who wrote enough in both.

# COMMAND ----------

by_pair = lake.read("documents").withColumn("pair", F.explode("pairs")).groupBy("pair", "domain")
display(by_pair.agg(F.count_distinct("author").alias("authors"), F.count("*").alias("documents")))

# COMMAND ----------

# MAGIC %md
# MAGIC ## What was counted?
# MAGIC A **feature** is one shape and size of gram. The next notebook shows what these are.

# COMMAND ----------

by_feature = lake.read("gram_counts").groupBy("feature")
display(by_feature.agg(F.count_distinct("gram").alias("different_grams"), F.sum("count").alias("occurrences")))
