import json
import runpy
import shutil
from types import SimpleNamespace

import numpy as np
import yaml
from databricks.sdk.service.jobs import JobSettings

from baselines import corpora
from tests.processes import ROOT

JOB = yaml.safe_load((ROOT / "conf" / "databricks-job.yaml").read_text())["resources"]["jobs"]["score_reviews"]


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
    paths = {"model": tmp_path / "model", "report": tmp_path / "report.html"}
    counts, flagged, cases, risky = run_notebook("score_table.py", spark, **paths, **tables)
    assert "strength" in cases.columns and risky.where("risk is not null").count() == 50
    assert {page.name for page in tmp_path.glob("*.html")} == {"model-report.html", "report.html"}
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


def test_the_example_job_has_only_known_settings_and_its_nodes_have_a_disk():
    settings = JobSettings.from_dict(JOB)
    assert settings.as_dict() == JOB
    assert settings.job_clusters[0].new_cluster.aws_attributes.ebs_volume_count == 1


def test_the_example_job_runs(spark, synthetic, model_folder, command, tmp_path):
    shutil.copytree(model_folder, tmp_path / "model")
    spark.createDataFrame(synthetic(5).assign(review_id=range(5))).write.saveAsTable("nightly_reviews")
    printed = ""
    for task in JOB["tasks"]:
        words = " ".join(task["python_wheel_task"]["parameters"]).replace("main.default.", "default.nightly_")
        printed += command(*words.replace("/Volumes/main/default/rsbe", str(tmp_path)).split())
    assert "Wrote 5 rows to the table default.nightly_review_scores" in printed
    assert spark.table("nightly_review_risk").where("risk is not null").count() == 5
    assert "strength" in spark.table("nightly_review_cases").columns
    assert "nightly_review_risk" in json.loads((tmp_path / "summary.json").read_text())["input"]
