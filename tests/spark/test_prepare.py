import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rsbe
from rsbe.calibration.threshold import sigmoid
from rsbe.config import make_settings
from rsbe.datasets.held_out import TRAINING
from rsbe.datasets.prepared import Prepared
from rsbe.datasets.shards import Shards
from rsbe.io.paths import StoragePath
from rsbe.model.folder import Model
from rsbe.scoring.scorer import Scorer
from rsbe.text.tokenise import tokenise
from rsbe.text.vocabulary import UNKNOWN, Vocabulary
from rsbe.training.distilled import FOLDER, VOCABULARY
from rsbe.training.loop import Feed
from tests.model.test_folder import STORED

READERS = ["pyarrow", pytest.param("petastorm", marks=pytest.mark.petastorm)]


@pytest.fixture
def prepare(spark, command, tmp_path):
    def run(table, *more, code=0):
        table.to_csv(tmp_path / "in.csv", index=False)
        return command("prepare", "--input", tmp_path / "in.csv", "--output", tmp_path / "prepared", *more, code=code)

    return run


def test_shards_hold_the_one_tokenisers_ids_and_copies_share_a_split(prepare, synthetic, tmp_path):
    distinct = synthetic(600)
    table = pd.concat([distinct, distinct.assign(text=distinct.text.str.replace(" ", "  "))[::-1]])
    printed = prepare(pd.concat([table, pd.DataFrame({"text": ["", "Too short"], "label": "truthful"})]))
    assert "Left out 2 reviews" in printed
    prepared, rows = Prepared.find(StoragePath.of(tmp_path / "prepared")), pd.read_parquet(tmp_path / "prepared")
    reviews = Vocabulary(prepared.manifest.words).encode(tokenise(table.text))
    ids = map(tuple, np.split(reviews.ids, np.cumsum(reviews.lengths))[:-1])
    expected = zip(ids, map(tuple, reviews.spans), table.label == "deceptive", strict=True)
    assert sorted(zip(rows.ids.map(tuple), rows.spans.map(tuple), rows.label, strict=True)) == sorted(expected)
    assert rows.groupby(rows.ids.map(tuple)).split.nunique().max() == 1
    assert prepared.rows(TRAINING) == (rows.split == TRAINING).sum() == pytest.approx(0.675 * 1_200, rel=0.1)
    assert prepared.manifest.words[1] == "."
    sizes = [pq.read_metadata(shard.path).num_rows for shard in prepared.shards(TRAINING)]
    assert len(sizes) == 2
    assert max(sizes) < 1.25 * min(sizes)


def test_groups_stay_whole_and_a_text_that_groups_share_stays_in_one_split(prepare, synthetic, tmp_path):
    table = synthetic(500).assign(shop=np.arange(500) % 50)
    # The length of the last sentence tells the shop.
    table = table.assign(text=table.text + table.shop.map(lambda shop: " Stop! " + "Word " * (shop + 20)))
    everywhere = table[:50].assign(text="The same text stands in every shop")
    prepare(pd.concat([table, everywhere]), "--group-column", "shop")
    rows = pd.read_parquet(tmp_path / "prepared")
    assert rows.groupby(rows.spans.map(lambda spans: spans[2])).split.nunique().tolist() == [1] * 51
    assert rows.split.nunique() == 3


@pytest.mark.parametrize("reader", READERS)
def test_shards_of_100_3_and_0_rows_give_each_row_once_an_epoch(prepare, synthetic, tmp_path, reader, monkeypatch):
    monkeypatch.setattr("rsbe.datasets.shards._ROWS_IN_MEMORY", 40)
    prepare(synthetic(200))
    prepared = Prepared.find(StoragePath.of(tmp_path / "prepared"))
    rows = pa.concat_tables(pq.ParquetFile(shard.path).read() for shard in prepared.shards(TRAINING))[:103]
    for shard in prepared.shards(TRAINING):
        shard.remove()
    for number, piece in enumerate([rows[:100], rows[100:], rows[:0]]):
        pq.write_table(piece, tmp_path / "prepared" / "split=training" / f"part-{number}.parquet", row_group_size=30)

    def epoch(name, seed):
        settings = make_settings(word_dropout=0, batch_size=8, balance_classes=False)
        feed = Feed(Shards(prepared, name, 20_000), stopping=None)
        return [
            batch.take(np.array([n])).reviews.ids.tolist()
            for batch in feed.batches(settings, np.random.default_rng(seed))
            for n in range(len(batch))
        ]

    assert sorted(epoch(reader, 0)) == sorted(ids[:-1] for ids in rows["ids"].to_pylist())  # less the stop
    assert epoch(reader, 0) == epoch("pyarrow", 0) != epoch(reader, 1)


@pytest.mark.parametrize("reader", READERS)
def test_training_from_shards_in_this_process(prepare, command, synthetic, small_recipe, tmp_path, reader):
    prepare(synthetic(800))
    command(
        "train",
        "--input",
        tmp_path / "prepared",
        "--output",
        tmp_path / "model",
        "--config",
        small_recipe,
        "--reader",
        reader,
    )
    fresh = synthetic(200, seed=3)
    decided = rsbe.load(tmp_path / "model").predict(fresh.text).fake_probability > 0.5
    assert (decided == (fresh.label == "deceptive")).mean() > 0.8


def test_what_cannot_be_trained_on_is_refused(prepare, command, synthetic, tmp_path):
    train = "train", "--input", tmp_path / "prepared", "--output", tmp_path / "model"
    assert "more than two values" in prepare(synthetic(30).assign(label=list("abc") * 10), code=2)
    assert "no labels" in prepare(synthetic(30), "--label-column", "")
    assert "has no labels" in command(*train, code=2)
    prepare(synthetic(300), "--overwrite")
    assert "Asked for 4 workers, but Spark has 2 slots" in command(
        *train, "--workers", 4, "--launcher", "torch", code=2
    )
    assert "with 'deceptive' in 'label' as fake" in command(*train, "--fake-label", "truthful", code=2)
    if int(pa.__version__.split(".")[0]) >= 15:
        assert "needs pyarrow 14 or older" in command(*train, "--reader", "petastorm", code=2)
    next((tmp_path / "prepared" / "split=training").glob("part-*")).unlink()
    assert "its manifest says" in command(*train, code=2)
    (tmp_path / "prepared" / "_rsbe.json").write_text(json.dumps({"format_version": 9, "kind": "prepared"}))
    assert "Upgrade rsbe" in command(*train, code=2)


def test_a_smaller_vocabulary_takes_the_commonest_words(command, small, tmp_path):
    (tmp_path / "few.yaml").write_text(json.dumps(small | {"vocabulary_size": 12, "epochs": 1}))
    command("train", "--input", STORED / "v1-prepared", "--output", tmp_path / "m", "--config", tmp_path / "few.yaml")
    assert Model.load(tmp_path / "m").words == Prepared.find(StoragePath.of(STORED / "v1-prepared")).manifest.words[:12]


def test_calibration_reads_the_words_that_training_added(prepare, command, synthetic, tmp_path):
    english = [word for word in json.loads((FOLDER / VOCABULARY).read_bytes())[5_000:] if word.isalpha()]
    table = synthetic(400)
    table = table.assign(
        text=[f"{text} The {english[row]} was {english[row + 400]}." for row, text in enumerate(table.text)]
    )
    prepare(table)
    command("train", "--input", tmp_path / "prepared", "--output", tmp_path / "model", "--epochs", 1)
    model = Model.load(tmp_path / "model")
    rule = model.calibration
    scores = Scorer(model).score(list(table.text[table.label == "truthful"])).fake_probability.to_numpy(float)
    stored = sigmoid(rule.slope * np.array(model.held_out.genuine.log_odds) + rule.intercept)
    assert model.held_out.word_counts[0][UNKNOWN] == 0
    assert np.abs(stored[:, None] - scores).min(axis=1).max() < 1e-3
    assert model.text_columns == ["text"]


def test_the_shares_are_those_of_the_folder(prepare, command, synthetic, small, small_recipe, tmp_path):
    for share in (0.4, 0.5):
        (tmp_path / f"{share}.yaml").write_text(json.dumps(small | {"calibration_share": share}))
    prepare(synthetic(300), "--config", tmp_path / "0.4.yaml")
    train = "train", "--input", tmp_path / "prepared", "--output", tmp_path / "model", "--epochs", 1, "--config"
    assert "with a calibration_share of 0.4" in command(*train, tmp_path / "0.5.yaml", code=2)
    command(*train, small_recipe)
    assert Model.load(tmp_path / "model").training["settings"]["calibration_share"] == 0.4


def test_moderators_decisions_stay_so_in_shards(prepare, command, synthetic, small_recipe, tmp_path):
    table = synthetic(320).rename(columns={"text": "scored_text"}).assign(label_source="queue")
    table.loc[300:, "label"] = ["unsure", ""] * 10
    assert "Prepared 300 reviews" in prepare(table)
    command("train", "--input", tmp_path / "prepared", "--output", tmp_path / "m", "--config", small_recipe)
    assert Model.load(tmp_path / "m").calibration.base_rate == 0.07


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_folder_gives_a_model_with_its_text_rules(command, small_recipe, synthetic, tmp_path, version):
    command("train", "--input", STORED / f"v{version}-prepared", "--output", tmp_path / "m", "--config", small_recipe)
    assert Model.load(tmp_path / "m").text_rules == version
    fresh = synthetic(200, seed=3)
    decided = rsbe.load(tmp_path / "m").predict(fresh.text).fake_probability > 0.5
    assert (decided == (fresh.label == "deceptive")).mean() > 0.8


def test_a_folder_of_format_1_gains_no_words_that_its_rows_have_lost(command, tmp_path):
    command("train", "--input", STORED / "v1-prepared", "--output", tmp_path / "m", "--epochs", 1)
    assert Model.load(tmp_path / "m").words == Prepared.find(StoragePath.of(STORED / "v1-prepared")).manifest.words
