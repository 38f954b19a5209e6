# Databricks notebook source
# MAGIC %md
# MAGIC # Score a table of reviews
# MAGIC Attach the rsbe wheel to the cluster first. Leave `model` empty for the starter.

# COMMAND ----------

dbutils.widgets.text("input_table", "main.default.reviews")
dbutils.widgets.text("text_column", "text")
dbutils.widgets.text("output_table", "main.default.review_scores")
dbutils.widgets.text("model", "")

# COMMAND ----------

import rsbe

detector = rsbe.load(dbutils.widgets.get("model") or None)
print(detector.card)

# COMMAND ----------

# This fails if the output table exists, so that no earlier result is lost.
reviews = spark.table(dbutils.widgets.get("input_table"))
scored = detector.transform(reviews, text_column=dbutils.widgets.get("text_column"))
scored.write.saveAsTable(dbutils.widgets.get("output_table"))

# COMMAND ----------

# MAGIC %md A flag is a reason to look, not proof.

# COMMAND ----------

scores = spark.table(dbutils.widgets.get("output_table"))
display(scores.groupBy("status", "flagged").count())
display(scores.where("flagged").orderBy("fake_probability", ascending=False).limit(100))

# COMMAND ----------

# MAGIC %md The sentences that raise the highest scores most.

# COMMAND ----------

top = scores.where("flagged").orderBy("fake_probability", ascending=False).limit(10).collect()
detector.explain([row[dbutils.widgets.get("text_column")] for row in top])
