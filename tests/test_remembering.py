"""What an earlier step decided is remembered, or else noticed."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import rsbe

REPLY = "Thank you for the amazing review, and we had a perfect luxury vacation with your husband in the hotel room."


@pytest.fixture
def reviews(synthetic, tmp_path, monkeypatch):
    """The shop's reply is under the usual name."""
    monkeypatch.chdir(tmp_path)
    table = synthetic(600).rename(columns={"text": "opinion"}).assign(comment=REPLY, asin=lambda rows: rows.index % 9)
    table.to_csv("in.csv", index=False)
    return table


def test_a_model_remembers_its_text_columns(reviews, command, small_recipe):
    command("train", "--input", "in.csv", "--output", "m", "--text-column", "opinion", "--config", small_recipe)
    [auc] = [
        line.split()[1]
        for line in command("evaluate", "--input", "in.csv", "--model", "m").splitlines()
        if "roc_auc" in line
    ]
    assert float(auc) > 90
    command("score", "--input", "in.csv", "--output", "out.csv", "--model", "m")
    expected = list(rsbe.load("m").predict(reviews.opinion).fake_probability)
    assert list(pd.read_csv("out.csv").fake_probability) == pytest.approx(expected, abs=1e-5)
    assert list(rsbe.load("m").investigate(reviews).reviews.fake_probability) == pytest.approx(expected, abs=1e-5)


def test_a_csv_result_remembers_its_text_model_and_options_or_is_refused(reviews, command, model_folder):
    options = "--model", model_folder, "--prevalence", 0.07
    command("score", "--input", "in.csv", "--output", "out.csv", "--text-column", "opinion", *options)
    command("sample", "--input", "out.csv", "--output", "sample.csv")
    assert pd.read_csv("sample.csv").eval("scored_text == opinion").all()

    shutil.copy("out.csv", "moved.csv")
    moved = "sample", "--input", "moved.csv", "--output", "other.csv", *options
    assert "not made from the text in 'comment'" in command(*moved, code=2)
    command(*moved, "--text-column", "opinion")
    assert Path("other.csv").read_bytes() == Path("sample.csv").read_bytes()


def test_scores_whose_model_is_gone_still_open(reviews, command, model_folder):
    shutil.copytree(model_folder, "m")
    command("score", "--input", "in.csv", "--output", "out", "--text-column", "opinion", "--model", "m")
    shutil.rmtree("m")
    assert "not at hand" in command("rollup", "--input", "out", "--output", "products.csv")
    assert pd.read_csv("products.csv").flagged.sum() == pd.read_parquet("out").flagged.sum() > 0
    other = "--model", Path(__file__).parent / "stored" / "v1-rsbe"
    assert "did not make these scores" in command("rollup", "--input", "out", "--output", "again.csv", *other, code=2)
