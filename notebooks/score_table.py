# Databricks notebook source
# MAGIC %md
# MAGIC # Score and investigate a table of reviews
# MAGIC Attach the rsbe wheel to the cluster first. Leave `model` empty for the starter.

# COMMAND ----------

dbutils.widgets.text("input_table", "main.default.reviews")
dbutils.widgets.text("text_column", "text")
dbutils.widgets.text("output_table", "main.default.review_scores")
dbutils.widgets.text("model", "")
dbutils.widgets.text("report", "/Volumes/main/default/rsbe/report.html")

# COMMAND ----------

import rsbe
from rsbe.cli import run

detector = rsbe.load(dbutils.widgets.get("model") or None)
print(detector.card)

# COMMAND ----------

# This fails if the output table exists, so that no earlier result is lost.
reviews = spark.table(dbutils.widgets.get("input_table"))
scored = detector.transform(reviews, text_column=dbutils.widgets.get("text_column"))
# Delta needs column mapping for names such as `Review Text`.
scored.write.option("delta.columnMapping.mode", "name").saveAsTable(dbutils.widgets.get("output_table"))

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

# COMMAND ----------

# MAGIC %md Rings, bursts, copies and policy breaches, and the reviews with the highest risk.

# COMMAND ----------

found = detector.investigate(scores, text_column=dbutils.widgets.get("text_column"))
display(found.cases)
display(found.reviews.orderBy("risk", ascending=False).limit(100))

# COMMAND ----------

# MAGIC %md A moderator's queue, as one HTML page. Download it, and open it in a browser.

# COMMAND ----------

get = dbutils.widgets.get
source = ["--input", get("output_table"), "--text-column", get("text_column")]
model = ["--model", get("model")] if get("model") else []
run(["report", *source, *model, "--output", get("report")])
