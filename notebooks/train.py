# Databricks notebook source
# MAGIC %md
# MAGIC # Prepare, train and evaluate
# MAGIC Needs a dedicated ML cluster with the rsbe wheel, and a free task slot for each worker.
# MAGIC `test_table` must share no review with `training_table`.

# COMMAND ----------

dbutils.widgets.text("training_table", "main.default.labelled_reviews")
dbutils.widgets.text("test_table", "main.default.test_reviews")
dbutils.widgets.text("label_column", "label")
dbutils.widgets.text("fake_label", "deceptive")
dbutils.widgets.text("folder", "/Volumes/main/default/rsbe")
dbutils.widgets.text("workers", "2")
dbutils.widgets.text("config", "")

# COMMAND ----------

from rsbe.cli import run

get = dbutils.widgets.get
prepared, model = f"{get('folder')}/prepared", f"{get('folder')}/model"
labels = ["--label-column", get("label_column"), "--fake-label", get("fake_label")]
config = ["--config", get("config")] if get("config") else []

run(["prepare", "--input", get("training_table"), "--output", prepared, "--overwrite", *labels, *config])

# COMMAND ----------

# MAGIC %md If this cell is interrupted, run it again: it resumes from the last epoch.

# COMMAND ----------

run(["train", "--input", prepared, "--output", model, "--workers", get("workers"), *config])

# COMMAND ----------

run(["evaluate", "--input", get("test_table"), "--model", model, *labels])

# COMMAND ----------

# MAGIC %md The test reviews, scored and investigated with the new model, as a moderator would see them.

# COMMAND ----------

run(["report", "--input", get("test_table"), "--model", model, "--output", f"{model}-report.html"])
