# Databricks notebook source
# MAGIC %md
# MAGIC # The papers' results
# MAGIC Open this from a Git folder of the repository: `baselines/` is not in the wheel. It runs on the driver alone.

# COMMAND ----------

# MAGIC %pip install "..[hf]" textblob markdown-it-py "joblib>=1.4" "matplotlib>=3.7"

# COMMAND ----------

dbutils.widgets.text("output", "/Volumes/main/default/rsbe/reproduce")
dbutils.widgets.text("table", "rsbe-3")

# COMMAND ----------

import sys
from pathlib import Path

import joblib

sys.path.insert(0, str(Path.cwd().parent))  # A notebook's working directory is its own folder.

from baselines import corpora
from baselines.experiments import Protocol
from baselines.published import ROWS
from baselines.reproduce import reproduce

# An empty `table` means all that `make reproduce-local` runs.
table = dbutils.widgets.get("table")
rows = [row for row in ROWS if row.local and table in ("", row.table_name)]
protocol = Protocol(corpora.three_domains(), corpora.hotels())
display(reproduce(rows, protocol, Path(dbutils.widgets.get("output")), joblib.cpu_count()))
