# Databricks notebook source
# MAGIC %md
# MAGIC # Explore grams and authors
# MAGIC Tables hold real user names. This notebook shows pseudonyms, since its output is saved and shared with it.

# COMMAND ----------

dbutils.widgets.text("lake", "main.dtgrams", "Lake: catalog.schema, or a path")
dbutils.widgets.text("folder", "", "A volume folder, if the lake is in a catalog")
dbutils.widgets.text("feature", "pq-2-2-upos", "Feature")

# COMMAND ----------

from pyspark.sql import Window
from pyspark.sql import functions as F

import dtgrams

widget = dbutils.widgets.get
lake = dtgrams.Lake(spark, widget("lake"), widget("folder") or None)
counts = dtgrams.readable_counts(lake, [widget("feature")])

# COMMAND ----------

# MAGIC %md ## The commonest grams, by language

# COMMAND ----------

by_language = counts.groupBy("gram").pivot("language").sum("count").fillna(0)
display(by_language.orderBy(F.desc(by_language.columns[1])).limit(50))

# COMMAND ----------

# MAGIC %md ## What each author uses more than others who write that language

# COMMAND ----------

own = counts.groupBy("language", "author", "gram").agg(F.sum("count").alias("count"))


def total(*columns):
    return F.sum("count").over(Window.partitionBy(*columns))


usual = total("language", "gram") / total("language")
lifts = own.withColumn("lift", F.col("count") / total("language", "author") / usual).where("count >= 5")
place = F.row_number().over(Window.partitionBy("author", "language").orderBy(F.desc("lift")))
top = lifts.withColumn("place", place).where("place <= 3").orderBy("author", "language", "place").limit(500).toPandas()
top["author"] = top["author"].map(lake.folder.names().pseudonym)
display(top)
