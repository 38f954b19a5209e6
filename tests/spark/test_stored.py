"""Folders that an earlier release wrote."""

import json

import pandas as pd

import rsbe
from tests.model.test_folder import STORED


def test_a_prepared_folder_still_trains(command, small_recipe, tmp_path):
    command("train", "--input", STORED / "v1-prepared", "--output", tmp_path / "m", "--config", small_recipe)
    reviews = pd.read_parquet(STORED / "v1-scores")
    decided = rsbe.load(tmp_path / "m").predict(reviews.text).fake_probability > 0.5
    assert (decided == (reviews.label == "deceptive")).mean() > 0.8


def test_a_smaller_vocabulary_than_was_prepared_still_knows_the_language(command, small, tmp_path):
    (tmp_path / "tiny.yaml").write_text(json.dumps(small | {"vocabulary_size": 8, "epochs": 1}))
    command("train", "--input", STORED / "v1-prepared", "--output", tmp_path / "m", "--config", tmp_path / "tiny.yaml")
    statuses = rsbe.load(tmp_path / "m").predict(pd.read_parquet(STORED / "v1-scores").text).status
    assert (statuses == "ok").mean() > 0.9


def test_scores_and_their_model_still_give_a_report(spark, command, tmp_path):
    options = "--input", STORED / "v1-scores", "--model", STORED / "v1-rsbe", "--output", tmp_path / "report.html"
    assert "of 200 scored reviews" in command("report", *options)
