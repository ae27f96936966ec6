# Databricks notebook source
# MAGIC %md
# MAGIC # 2. From a tree to TF-IDF
# MAGIC What a DT-gram is, and what the lake's tables say about an author. The tables hold real user names. This
# MAGIC notebook shows pseudonyms, since its output is saved and shared with it.

# COMMAND ----------

dbutils.widgets.text("lake", "", "Lake: catalog.schema, or a path; empty for the demo")
dbutils.widgets.text("folder", "", "A volume folder, for the demo or for a lake in a catalog")
dbutils.widgets.text("feature", "anc-3-upos", "A stored feature")
dbutils.widgets.text("language", "de", "A language of the lake")
dbutils.widgets.text("author", "", "An author's pseudonym; by default the first")
dbutils.widgets.text("sentence", "The old teacher often visits the city.", "An English sentence to draw")

# COMMAND ----------

from matplotlib import pyplot as plt
from pyspark.sql import functions as F

import dtgrams
from dtgrams.spark import GramExtractor, StanzaParser

widget = dbutils.widgets.get
folder = widget("folder") or None
feature = widget("feature")
if widget("lake"):
    lake = dtgrams.Lake(spark, widget("lake"), folder)
else:
    lake = dtgrams.demo_lake(spark, folder, until="weight")

# COMMAND ----------

# MAGIC %md
# MAGIC ## A tree
# MAGIC The parser gives each word a tag, such as NOUN, and a head: the word that it depends on. Tags and relations
# MAGIC have the same names in every language, which is why patterns of them can be compared across languages.

# COMMAND ----------

sentence = spark.createDataFrame([(widget("sentence"),)], "text string")
parsed = StanzaParser(inputCol="text", outputCol="trees", language="en", models="compact").transform(sentence)
tree = parsed.first().trees
word_count = tree.sentence_lengths[0]


def depth(word):
    """Return a word's level in the tree. Words are numbered from 1, and the root's head is 0."""
    if word == 0:
        return 0
    return 1 + depth(tree.heads[word - 1])


figure, axes = plt.subplots(figsize=(1.2 * word_count, 3.5))
for word, head in enumerate(tree.heads[:word_count], start=1):
    if head:
        axes.plot([head, word], [-depth(head), -depth(word)], color="grey")
    label = f"{tree.words[word - 1]}\n{tree.upos[word - 1]}\n{tree.deprels[word - 1]}"
    axes.text(word, -depth(word), label, ha="center", va="center", bbox={"facecolor": "white"}, parse_math=False)
axes.margins(0.15)
axes.set_axis_off()
display(figure)

# COMMAND ----------

# MAGIC %md
# MAGIC ## Its grams
# MAGIC `anc-3-upos` takes every chain of three words from a head downwards, and keeps their tags. `VERB NOUN ADJ` is
# MAGIC an adjective of a noun of a verb. A `*` stands where the chain runs off the tree. Other features take siblings
# MAGIC too.

# COMMAND ----------

grams = GramExtractor(inputCol="trees", outputCol="grams", feature=feature).transform(parsed)
display(grams.select(F.explode("grams").alias("gram")).groupBy("gram").count().orderBy(F.desc("count"), "gram"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## The counts, in SQL
# MAGIC `gram_counts` has such counts for every document. It is a plain Delta table, so any SQL cell or dashboard can
# MAGIC read it. Here it gets a view with one feature, and with pseudonyms in place of names.

# COMMAND ----------

names = [row.author for row in lake.read("samples").select("author").distinct().collect()]
name_pairs = [(name, lake.folder.names().pseudonym(name)) for name in names]
pseudonyms = spark.createDataFrame(name_pairs, "author string, pseudonym string")
for table in ("gram_counts", "tfidf"):
    lake.read(table, feature).join(pseudonyms, "author").drop("author", "id").createOrReplaceTempView(table)

display(
    spark.sql("""
        SELECT language, gram, sum(count) AS occurrences, count(*) AS documents
        FROM gram_counts
        GROUP BY language, gram
        ORDER BY occurrences DESC, gram
        LIMIT 20
    """)
)

# COMMAND ----------

# MAGIC %md
# MAGIC ## Which grams does this author over-use in German?
# MAGIC Compare a gram's share of the author's grams with its share of everyone else's. Adding 1 to the others' count
# MAGIC keeps a gram that nobody else uses from dividing by zero.

# COMMAND ----------

author = widget("author") or pseudonyms.agg(F.min("pseudonym")).first()[0]
choice = spark.createDataFrame([(author, widget("language"))], "author string, language string")
choice.createOrReplaceTempView("choice")

display(
    spark.sql("""
        SELECT author, gram, mine,
            round(mine / sum(mine) OVER () / ((others + 1) / sum(others) OVER ()), 1) AS times_usual
        FROM (
            SELECT author, gram,
                sum(if(pseudonym = author, count, 0)) AS mine, sum(if(pseudonym = author, 0, count)) AS others
            FROM gram_counts JOIN choice USING (language)
            GROUP BY author, gram
        )
        ORDER BY mine / (others + 1) DESC, gram
        LIMIT 10
    """)
)

# COMMAND ----------

# MAGIC %md
# MAGIC ## TF-IDF
# MAGIC A gram that every document has tells nothing about an author, so it gets a low **idf**. The idf comes from the
# MAGIC language that a classifier is trained on, `train`, so that the tested texts have no say in it.

# COMMAND ----------

idf = lake.read("idf", feature).where(F.col("train").isin(widget("language"), "both"))
display(idf.orderBy("idf", "gram").select("pair", "train", "gram", "documents", "idf").limit(10))

# COMMAND ----------

# MAGIC %md
# MAGIC A document's vector is its counts times the idf, scaled to length 1. These grams weigh most in the author's
# MAGIC documents. A gram with a high weight in both languages is a habit that carries over between them.

# COMMAND ----------

weights = spark.table("tfidf").where((F.col("pseudonym") == author) & F.col("train").isin(widget("language"), "both"))
by_language = weights.groupBy("pair", "gram").pivot("language").agg(F.round(F.sum("weight"), 2)).fillna(0)
display(by_language.orderBy(F.desc(widget("language")), "gram").limit(15))
