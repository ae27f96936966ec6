# Databricks notebook source
# MAGIC %md
# MAGIC # Run the paper's evaluation
# MAGIC This goes on from the settings that built the corpus. Widen the grid here: finished fits are kept.
# MAGIC `conf/paper.toml` is the paper's whole grid.

# COMMAND ----------

dbutils.widgets.text("lake", "main.dtgrams", "Lake: catalog.schema, or a path")
dbutils.widgets.text("folder", "", "A volume folder, if the lake is in a catalog")
dbutils.widgets.text("models", "", "Models: official, compact or a folder; by default as before")
dbutils.widgets.text("config", "", "A TOML file of settings; by default the lake's own")
dbutils.widgets.text("features", "", "Features, such as pq-2-3-upos,char-3; dtgrams means all 120")

# COMMAND ----------

import dtgrams

widget = dbutils.widgets.get
changes = [f"{name}={widget(name)}" for name in ("models", "features") if widget(name)]
settings = dtgrams.lake_settings(widget("lake"), widget("config") or None, changes, widget("folder") or None)
lake = dtgrams.run_pipeline(spark, [], widget("lake"), settings, widget("folder") or None)

# COMMAND ----------

means = lake.read("scores").groupBy("pair", "feature", "model", "params").avg("f1_macro", "chance")
display(means.orderBy("avg(f1_macro)", ascending=False))

# COMMAND ----------

displayHTML(lake.folder.read("report/index.html").decode())
