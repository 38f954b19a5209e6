import numpy as np
import pandas as pd
import pytest

import rsbe
from rsbe.io.address import Input
from rsbe.io.records import ReadOptions
from rsbe.spark.read import read

WORDS = ["".join(letters) for letters in np.random.default_rng(0).choice(list("bcdfgaeiou"), (3_000, 6))]
OPENING = "I was given this wonderful item for nothing in return for my own honest opinion."


def prose(rng, words=70):
    return " ".join(rng.choice(WORDS, words))


def reworded(rng, text):
    words = text.split()
    for place in rng.choice(len(words), len(words) // 10, replace=False):
        words[place] = rng.choice(WORDS)
    return " ".join(words)


@pytest.fixture(scope="module")
def reviews():
    rng = np.random.default_rng(1)
    rows = [(f"planted {n}", reworded(rng, text), None) for n in range(20) for text in [prose(rng)] * 8]
    rows += [("alone", prose(rng), None) for _ in range(500)]
    rows += [("identical", text, f"r{n}") for text in [prose(rng)] for n in range(300)]
    rows += [("variants", text, "one person") for text in [prose(rng)] * 6]
    rows += [("stock", "Great product, fast shipping, would buy again!", f"r{n}") for n in range(50)]
    rows += [
        ("stock", text, f"r{n}")
        for n, text in enumerate(["good " * 40, "这家酒店的房间非常干净，服务也很好，下次还会再来"] * 5)
    ]
    rows += [("opening", f"{OPENING} {prose(rng).capitalize()}. Five stars!", f"r{n}") for n in range(7)]
    rows += [("blank", text, None) for text in (None, None, "", "")]
    return pd.DataFrame(rows, columns=["kind", "text", "reviewer_id"]).sample(frac=1, random_state=0, ignore_index=True)


def test_the_command_groups_copies_and_nothing_else(reviews, spark, command, tmp_path):
    reviews.to_csv(tmp_path / "in.csv", index=False)
    paths = "--input", tmp_path / "in.csv", "--output", tmp_path / "out.csv", "--sentences", tmp_path / "sentences.csv"
    printed = command("campaigns", *paths)
    assert "21 campaigns, of which the largest has 300" in printed
    found = pd.read_csv(tmp_path / "out.csv", dtype={"campaign_id": str})
    assert list(found) == [*reviews, "campaign_id", "campaign_size"]
    assert list(found.kind) == list(reviews.kind)
    grouped = found.dropna(subset="campaign_id")
    assert set(grouped.kind.str.split().str[0]) == {"planted", "identical"}
    assert (grouped.groupby("campaign_id").kind.nunique() == 1).all()
    assert grouped.campaign_size.equals(grouped.groupby("campaign_id").kind.transform("size").astype(float))
    assert grouped.kind.str.startswith("planted").sum() >= 0.95 * 160
    assert pd.read_csv(tmp_path / "sentences.csv").values.tolist() == [["opening", OPENING, 7]]
    assert OPENING in printed
    assert "exists" in command("campaigns", *paths, code=2)


def test_without_reviewers_a_repeated_review_is_a_campaign(reviews, spark):
    frame = spark.createDataFrame(reviews[reviews.kind.isin(["variants", "stock"])][["kind", "text"]])
    found = rsbe.campaigns(frame).toPandas().groupby("kind").campaign_size.max()
    assert found["variants"] == 6
    assert pd.isna(found["stock"])


def test_a_corpus_with_nothing_long_enough(spark):
    frame = spark.createDataFrame([("Nice.",), (None,)], "text string")
    assert rsbe.shared_sentences(frame).count() == 0
    with pytest.raises(rsbe.RsbeError, match="Spark DataFrame"):
        rsbe.campaigns(pd.DataFrame({"text": ["Nice."]}))


def test_a_text_file_of_unknown_size_is_never_planned_as_a_broadcast(reviews, spark, tmp_path, capsys):
    reviews.to_csv(tmp_path / "in.csv", index=False)
    frame = read(spark, Input.find(str(tmp_path / "in.csv"), ReadOptions())).held().frame
    frame.join(frame.select("text"), "text").explain()
    plan = capsys.readouterr().out
    assert "Join" in plan
    assert "Broadcast" not in plan


def test_only_an_apostrophe_that_rsbe_added_is_taken_off(spark, command, tmp_path):
    (tmp_path / "in.csv").write_text("text\n- a list\n'= typed so\n")
    command("score", "--input", tmp_path / "in.csv", "--output", tmp_path / "scores.csv")
    for name in ("in", "scores"):
        command("campaigns", "--input", tmp_path / f"{name}.csv", "--output", tmp_path / f"{name}.jsonl")
    assert list(pd.read_json(tmp_path / "in.jsonl", lines=True).text) == ["- a list", "'= typed so"]
    assert pd.read_json(tmp_path / "scores.jsonl", lines=True).text[0] == "- a list"
