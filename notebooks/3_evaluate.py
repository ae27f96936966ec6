# Databricks notebook source
# MAGIC %md
# MAGIC # 3. Is an author recognised in another language?
# MAGIC The evaluation draws some authors, learns them from their documents in one language, and attributes their
# MAGIC documents in the other. It starts from the settings that built the lake. You can add features here, and only
# MAGIC the new ones are evaluated.

# COMMAND ----------

dbutils.widgets.text("lake", "", "Lake: catalog.schema, or a path; empty for the demo")
dbutils.widgets.text("folder", "", "A volume folder, for the demo or for a lake in a catalog")
dbutils.widgets.text("models", "", "Models: auto, compact, official or a folder; by default as before")
dbutils.widgets.text("config", "", "A TOML file of settings; by default the lake's own")
dbutils.widgets.text("features", "", "Features, such as pq-2-3-upos,char-3; dtgrams means all 120")

# COMMAND ----------

from matplotlib import pyplot as plt
from pyspark.sql import functions as F

import dtgrams

widget = dbutils.widgets.get
location = widget("lake")
folder = widget("folder") or None
if not location:
    # The demo's lake is at a path, and so needs no separate folder for its files.
    location = dtgrams.demo_lake(spark, folder, until="ingest").folder.url
    folder = None
changed_settings = [f"{name}={widget(name)}" for name in ("models", "features") if widget(name)]
settings = dtgrams.lake_settings(location, widget("config") or None, changed_settings, folder)
lake = dtgrams.run_pipeline(spark, [], location, settings, folder)

# COMMAND ----------

# MAGIC %md
# MAGIC ## The scores
# MAGIC `scores` has a row for each draw, direction, feature and model. Macro-F1 is 1 if every text gets its author.

# COMMAND ----------

configurations = lake.read("scores").groupBy("pair", "feature", "model", "params")
means = configurations.agg(
    F.avg("f1_macro").alias("f1_macro"), F.avg("chance").alias("chance"), F.count("*").alias("trials")
)
display(means.orderBy("pair", F.desc("f1_macro")))

# COMMAND ----------

# MAGIC %md
# MAGIC Characters and words differ between languages, so expect those features near chance. The demo's writers have
# MAGIC the same grammar in both languages, and real people score far lower. The best bar was chosen on the tested
# MAGIC texts, so it overestimates accuracy. The report below starts with the methods that were fixed beforehand, and
# MAGIC gives confidence intervals.

# COMMAND ----------

for pair, scores in means.toPandas().groupby("pair"):
    best = scores.sort_values("f1_macro").tail(20)
    figure, axes = plt.subplots(figsize=(7, 1 + 0.3 * len(best)), layout="constrained")
    axes.barh(best.feature + ", " + best.model + " " + best.params.replace("{}", ""), best.f1_macro)
    axes.plot(best.chance, range(len(best)), "k|", label="chance")
    axes.set(title=pair, xlabel="macro-F1", ylabel="feature and model", xlim=(0, 1))
    axes.legend(loc="lower right")
    display(figure)

# COMMAND ----------

# MAGIC %md
# MAGIC ## The report
# MAGIC Its figures and their numbers are also SVG and CSV files in the lake's `report` folder.

# COMMAND ----------

displayHTML(lake.folder.read("report/index.html").decode())
