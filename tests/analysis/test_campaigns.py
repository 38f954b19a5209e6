import numpy as np
import pandas as pd
import pytest

import rsbe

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


def test_the_command_groups_copies_and_nothing_else(reviews, command, tmp_path):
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


def test_without_reviewers_a_repeated_review_is_a_campaign(reviews):
    frame = reviews[reviews.kind.isin(["variants", "stock"])][["kind", "text"]]
    found = rsbe.campaigns(frame)
    assert found[list(frame)].equals(frame)
    assert found.groupby("kind").campaign_size.max().fillna(0).to_dict() == {"variants": 6, "stock": 0}


def test_a_campaign_s_id_is_the_least_of_spark_s_hashes_of_its_texts(reviews, spark):
    found = rsbe.campaigns(spark.createDataFrame(reviews[reviews.kind == "identical"]))
    assert found.where("campaign_id = lower(lpad(hex(xxhash64(text)), 16, '0'))").count() == 300


def test_a_corpus_with_nothing_long_enough(spark):
    table = pd.DataFrame({"text": ["Nice.", None]})
    assert len(rsbe.shared_sentences(table)) == rsbe.shared_sentences(spark.createDataFrame(table)).count() == 0
    with pytest.raises(rsbe.RsbeError, match="pandas or Spark DataFrame"):
        rsbe.campaigns(["Nice."])


def test_only_an_apostrophe_that_rsbe_added_is_taken_off(command, tmp_path):
    (tmp_path / "in.csv").write_text("text\n- a list\n'= typed so\n")
    command("score", "--input", tmp_path / "in.csv", "--output", tmp_path / "scores.csv")
    for name in ("in", "scores"):
        command("campaigns", "--input", tmp_path / f"{name}.csv", "--output", tmp_path / f"{name}.jsonl")
    assert list(pd.read_json(tmp_path / "in.jsonl", lines=True).text) == ["- a list", "'= typed so"]
    assert pd.read_json(tmp_path / "scores.jsonl", lines=True).text[0] == "- a list"
