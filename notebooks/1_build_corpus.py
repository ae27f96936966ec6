# Databricks notebook source
# MAGIC %md
# MAGIC # Build a corpus
# MAGIC Reads Reddit dumps, finds bilingual authors, parses their comments and counts grams.
# MAGIC Install the dtgrams wheel on the cluster first, and use dedicated compute. A rerun does only new work.

# COMMAND ----------

dbutils.widgets.text("dumps", "", "Dumps: a file, folder or glob")
dbutils.widgets.text("lake", "main.dtgrams", "Lake: catalog.schema, or a path")
dbutils.widgets.text("folder", "", "A volume folder, if the lake is in a catalog")
dbutils.widgets.text("models", "", "Models: official, compact or a folder; by default as before, or official")
dbutils.widgets.text("config", "", "A TOML file of settings; by default the lake's own")

# COMMAND ----------

import logging

import dtgrams

logging.basicConfig(format="%(message)s")
logging.getLogger("dtgrams").setLevel(logging.INFO)

widget = dbutils.widgets.get
changes = [f"models={widget('models')}"] if widget("models") else []
settings = dtgrams.lake_settings(widget("lake"), widget("config") or None, changes, widget("folder") or None)
lake = dtgrams.run_pipeline(spark, [widget("dumps")], widget("lake"), settings, widget("folder") or None, until="count")

# COMMAND ----------

# MAGIC %md ## Where rows went

# COMMAND ----------

display(lake.read("runs").orderBy("number", ascending=False).select("stage", "status", "read", "written", "dropped"))

# COMMAND ----------

from pyspark.sql import functions as F

by_pair = lake.read("documents").withColumn("pair", F.explode("pairs")).groupBy("pair", "domain")
display(by_pair.agg(F.count_distinct("author").alias("authors"), F.count("*").alias("documents")))
