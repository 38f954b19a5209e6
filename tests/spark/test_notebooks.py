import runpy
from types import SimpleNamespace

import numpy as np
import yaml

from baselines import corpora
from tests.processes import ROOT


def run_notebook(name, spark, **values):
    """Gives what the notebook displayed."""
    shown = []
    widgets = SimpleNamespace(text=values.setdefault, get=lambda key: str(values[key]))
    given = {"spark": spark, "dbutils": SimpleNamespace(widgets=widgets), "display": shown.append}
    assert (ROOT / "notebooks" / name).read_text().startswith("# Databricks notebook source\n")
    runpy.run_path(ROOT / "notebooks" / name, given)
    return shown


def test_train_then_score(spark, synthetic, small_recipe, tmp_path, capsys):
    spark.createDataFrame(synthetic(600)).write.saveAsTable("for_training")
    spark.createDataFrame(synthetic(50, seed=1)).write.saveAsTable("for_testing")
    tables = {"training_table": "for_training", "test_table": "for_testing"}
    run_notebook("train.py", spark, folder=tmp_path, config=small_recipe, **tables)
    assert "roc_auc" in capsys.readouterr().out
    tables = {"input_table": "for_testing", "output_table": "from_notebook"}
    counts, flagged = run_notebook("score_table.py", spark, model=tmp_path / "model", **tables)
    assert {row.flagged: row["count"] for row in counts.collect()} == {
        True: flagged.count(),
        False: 50 - flagged.count(),
    }


def test_the_papers_results(synthetic, tmp_path, monkeypatch):
    reviews = synthetic(150).assign(fake=lambda table: table.label == "deceptive")[["text", "fake"]]
    domains = reviews.assign(domain=np.repeat(["hotel", "restaurant", "doctor"], 50), expert=False)
    monkeypatch.setattr(corpora, "three_domains", lambda: domains)
    monkeypatch.setattr(corpora, "hotels", lambda: reviews.assign(hotel="luxury"))
    monkeypatch.chdir(ROOT / "notebooks")
    [table] = run_notebook("papers.py", None, output=tmp_path, table="sequential-figure-6")
    assert set(table.model) == {"logistic-regression", "naive-bayes", "svm", "tfidf-svm"}


def test_the_example_job_runs(spark, synthetic, model_folder, command):
    job = yaml.safe_load((ROOT / "conf" / "databricks-job.yaml").read_text())["resources"]["jobs"]["score_reviews"]
    words = " ".join(job["tasks"][0]["python_wheel_task"]["parameters"])
    spark.createDataFrame(synthetic(5).assign(review_id=range(5))).write.saveAsTable("nightly_reviews")
    local = words.replace("main.default.", "default.nightly_").replace(
        "/Volumes/main/default/rsbe/model", str(model_folder)
    )
    assert "Wrote 5 rows to the table default.nightly_review_scores" in command(*local.split())
