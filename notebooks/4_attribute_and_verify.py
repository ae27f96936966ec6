# Databricks notebook source
# MAGIC %md
# MAGIC # 4. Who wrote this?
# MAGIC **Attribution** chooses among candidates whose texts you supply, or says that none fits. **Verification**
# MAGIC weighs whether two sets of texts have one author. Neither result is evidence against a person.
# MAGIC
# MAGIC With empty widgets, the texts are the tutorial's: five synthetic writers, A to E, and three texts in question.
# MAGIC The letter is B's, the pamphlet is a stranger's, and the serial was begun by A and ended by D.

# COMMAND ----------

dbutils.widgets.text("known", "", "Known texts: a folder for each author, or a table file; empty for the tutorial's")
dbutils.widgets.text("unknown", "", "Unknown texts")
dbutils.widgets.text("models", "compact", "Models: auto, compact, official or a folder")

# COMMAND ----------

import math
import tempfile

import pandas as pd

import dtgrams
from dtgrams.cli import main
from dtgrams.spark import AuthorAttributor

widget = dbutils.widgets.get
with tempfile.TemporaryDirectory() as tutorial:
    if not widget("known"):
        main(["generate", "--corpus", tutorial])
    known = dtgrams.read_table(widget("known") or f"{tutorial}/known")
    unknown = dtgrams.read_table(widget("unknown") or f"{tutorial}/unknown")

lengths = known.assign(characters=known.text.str.len())
display(lengths.groupby("author").characters.agg(["count", "sum"]).reset_index())

# COMMAND ----------

# MAGIC %md
# MAGIC ## Attribute
# MAGIC `closest` is the best candidate. `probability` is the chance that they wrote the text, given that the writer may
# MAGIC be none of the candidates. `author` is filled in only if that is at least 0.6.

# COMMAND ----------

result = dtgrams.attribute(known=known, unknown=unknown, models=widget("models"), explain=True)
display(result.table[["id", "author", "closest", "probability", "caution"]])

# COMMAND ----------

# MAGIC %md
# MAGIC ## Why?
# MAGIC The page lists the habits that speak for the closest candidate and against the next, with examples.

# COMMAND ----------

displayHTML(result.explanation)

# COMMAND ----------

# MAGIC %md
# MAGIC ## The same for a table of any size
# MAGIC `AuthorAttributor` learns the candidates on the driver, and adds the same answers to a DataFrame in its tasks.

# COMMAND ----------

model = AuthorAttributor(inputCol="text", labelCol="author", models=widget("models")).fit(spark.createDataFrame(known))
answers = model.transform(spark.createDataFrame(unknown))
display(answers.select("id", "author", "closest", "probability", "caution"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Verify
# MAGIC Is the first unknown text by its closest candidate? The other candidates' texts show what is usual. A
# MAGIC likelihood ratio above 1 speaks for one author, and below 1 for two.

# COMMAND ----------

answer = next(answer for answer in result.answers if answer.closest)
# The parser is needed only if the texts are in two languages.
parser = dtgrams.Parser(models=widget("models"))
texts = parser.transform(dtgrams.read_corpus(known))
candidate_texts = [text for text in texts if text.author == answer.closest]
other_texts = [text for text in texts if text.author != answer.closest]

[questioned] = parser.transform([answer.text])
problem = dtgrams.Problem.of(answer.text.id, candidate_texts, questioned)
# Without training problems, the verifier uses its built-in calibration.
verifier = dtgrams.Verifier(background=other_texts).fit([], [])
[log_ratio] = verifier.decision_function([problem])
display(pd.DataFrame([{"id": problem.name, "candidate": answer.closest, "likelihood_ratio": math.exp(log_ratio)}]))
