import datetime
import decimal
import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rsbe.io.address import Input
from rsbe.io.records import ReadOptions
from rsbe.spark.read import read as read_on_spark
from rsbe.spark.staging import Staging

ADDED = ["fake_probability", "flagged", "status", "model_id"]
TEXT = "The room was very small and we had our bed in the elevator."


@pytest.fixture
def score(spark, command, model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda source, output, *more, code=0: command(
        "score", "--input", source, "--output", output, "--model", model_folder, "--engine", "spark", *more, code=code
    )


def read(path):
    if path.endswith(".csv"):
        return pd.read_csv(path, dtype=str, keep_default_na=False)
    return pd.read_json(path, lines=True, dtype=False) if path.endswith(".jsonl") else pd.read_parquet(path)


def test_csv_comes_back_in_order_and_unchanged(score, synthetic, detector):
    table = synthetic(300).assign(id=[f"{n:03}" for n in range(300)], date="2024-02-30", change="-5")
    table.loc[:3, "text"] = [f'{TEXT}\r\nA 27" screen, "twice".', "NA", "", "Kamar hotel ini sangat bersih sekali"]
    table = table.rename(columns={"change": "a.b `c`"})
    table.to_csv("in.csv", index=False)
    with Path("in.csv").open("a") as file:
        file.write("=far,too,many,fields,in,here\n")
    summary = score("in.csv", "out.csv")
    out = read("out.csv")
    assert out[list(table)][:300].equals(table)
    assert list(out.status[:300]) == list(detector.predict(table.text).status)
    assert list(out.iloc[300]) == ["'=far,too,many,fields,in,here", *[""] * 6, "malformed", detector.model_id]
    assert "Wrote 301 rows" in summary
    assert f"Flagged: {(out.flagged == 'true').sum()} of 297 scored" in summary
    assert "ok 297, empty 1, too_short 1, unknown_language 1, malformed 1" in summary
    assert "rsbe train --input" in summary
    assert sorted(path.name for path in Path().iterdir()) == [".out.csv.rsbe.json", "in.csv", "out.csv"]


def test_json_values_come_back_exactly(score):
    records = [
        {"text": "=" + TEXT, "id": 2**63 - 1, "ID": "007", "rating": 5, "more": {"a": [1, None]}, "big": 2**70},
        {"text": 12, "id": None, "ID": "8", "rating": "N/A", "more": "{}", "big": 1},
    ]
    Path("in.json").write_text("\n".join(map(json.dumps, records)))
    score("in.json", "out.jsonl")
    out = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [{name: row[name] for name in row if name not in ADDED} for row in out] == records
    score("in.json", "out")
    assert sorted(pq.read_table("out")["rating"].to_pylist()) == ["5", "N/A"]


def test_parquet_keeps_its_types_and_one_row_group_uses_every_core(score):
    moment = datetime.datetime(2024, 2, 29, 12, 30)
    row = {"title": "Our stay.", "body": TEXT, "price": decimal.Decimal("1.10"), "tags": [{"a": 1}], "at": moment}
    table = pa.Table.from_pylist([row] * 40)
    pq.write_table(table.set_column(4, "at", table["at"].cast("timestamp[ns]")), "in[1].parquet")
    score("in[1].parquet", "out", "--text-column", "title", "body", "--prefix", "p_")
    out = pq.read_table("out")
    assert out.select(list(row)).to_pylist() == [row] * 40
    assert set(out["p_status"].to_pylist()) == {"ok"}
    assert sum(pq.read_metadata(part).num_rows > 0 for part in Path("out").glob("part-*")) == 2
    assert json.loads(Path("out/_rsbe.json").read_text())["rows"] == 40
    assert "--prefix" in score("out", "again", "--prefix", "p_", code=2)


@pytest.mark.parametrize("source", ["in", "in/*/*.parquet"])
def test_partition_folders_become_columns(score, synthetic, source):
    synthetic(2).assign(product=["007", "7"]).to_parquet("in", partition_cols=["product"])
    score(source, "out.csv")
    assert sorted(read("out.csv")["product"]) == ["007", "7"]


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("_b", {"text": TEXT, "reply": "x"}),
        ("10:00", {"text": TEXT, "reply": "x"}),
        ("b", {"Text": TEXT, "reply": "x"}),
        ("b", {"text": TEXT, "reply": None}),
        ("deeper/b", {"text": TEXT, "more": 1}),
    ],
)
def test_parquet_files_that_spark_would_skip_or_refuse(score, name, row):
    Path("in/deeper").mkdir(parents=True)
    pd.DataFrame([{"text": TEXT, "reply": "x"}]).to_parquet("in/a.parquet")
    pd.DataFrame([row]).to_parquet(f"in/{name}.parquet")
    assert "Status: ok 2" in score("in", "out")


@pytest.mark.parametrize("output", ["out.csv", "out"])
def test_a_header_and_no_rows(score, output):
    Path("in.csv").write_text("id,text\n")
    assert "Wrote 0 rows" in score("in.csv", output)
    assert list(read(output)) == ["id", "text", *ADDED]


def test_overwrite_replaces_only_our_own_folder(score, synthetic):
    synthetic(5).to_csv("in.csv")
    score("in.csv", "out")
    assert "--overwrite" in score("in.csv", "out", code=2)
    synthetic(3).to_csv("in.csv")
    score("in.csv", "out", "--overwrite")
    Path("out/notes.txt").write_text("mine")
    assert "did not write" in score("in.csv", "out", "--overwrite", code=2)
    Path("out/notes.txt").unlink()
    assert len(read("out")) == 3


def test_catalog_tables(score, spark, synthetic):
    spark.createDataFrame(synthetic(8)).write.saveAsTable("reviews")
    score("reviews", "default.scores")
    score("default.reviews", "default.scores", "--overwrite")
    assert spark.table("scores").count() == 8
    assert "exists" in score("reviews", "default.scores", code=2)
    assert "is the input" in score("scores", "default.scores", "--overwrite", code=2)
    assert "did not write" in score("scores", "default.reviews", "--overwrite", code=2)
    assert "no file, folder or catalog table" in score("nothing", "out", code=2)
    spark.sql("create view failing as select text, raise_error('broken') as more from reviews")
    assert "broken" in score("failing", "default.scores", "--overwrite", code=1)
    assert spark.table("scores").count() == 8


def table_details(spark, name):
    return {row[0]: row[1] for row in spark.sql(f"DESCRIBE EXTENDED {name}").collect()}


def test_a_table_has_the_catalog_s_format_or_its_own_and_never_the_input_s(score, spark, synthetic, tmp_path):
    spark.createDataFrame(synthetic(4)).write.orc(str(tmp_path / "in"))
    assert "Wrote 4 rows" in score("in", "default.from_orc", "--format", "orc")
    details = table_details(spark, "from_orc")
    assert details["Provider"] == "parquet" and "columnMapping" not in str(details)
    spark.table("from_orc").write.saveAsTable("as_json", "json")
    score("in", "default.as_json", "--format", "orc", "--overwrite")
    assert table_details(spark, "as_json")["Provider"] == "json"


@pytest.mark.parametrize("columns", ["'x' AS `Review Title`", "array(named_struct('a=b', 1)) AS nested"])
def test_names_that_delta_refuses_turn_on_its_column_mapping(score, spark, columns):
    spark.sql(f"SELECT '{TEXT}' AS text, {columns}").createOrReplaceTempView("oddly_named")
    score("oddly_named", "default.mapped", "--overwrite")
    assert spark.table("mapped").columns == [*spark.table("oddly_named").columns, *ADDED]
    assert "delta.columnMapping.mode=name" in table_details(spark, "mapped")["Storage Properties"]


def test_many_large_files_are_surveyed_on_executors(score, synthetic, monkeypatch):
    monkeypatch.setattr("rsbe.spark.read._BYTES_WORTH_EXECUTORS", 0)
    for name in "ab":
        synthetic(3).assign(**{name: 1}).to_json(f"{name}.jsonl", orient="records", lines=True)
    score("*.jsonl", "out.csv")
    assert list(read("out.csv").b) == ["", "", "", "1", "1", "1"]


def test_one_large_csv_is_read_by_every_core_and_small_files_share_tasks(spark, tmp_path, monkeypatch):
    monkeypatch.setattr("rsbe.io.splits._CHUNKS_IN_A_SPLIT", 1)
    monkeypatch.setattr("rsbe.spark.read._BYTES_WORTH_EXECUTORS", 0)
    table = pd.DataFrame({"id": range(40_000), "text": f'{TEXT}\n"Twice", too.'}).astype(str)
    table.to_csv(tmp_path / "large.csv", index=False)
    for row in range(9):
        table[row : row + 1].to_csv(tmp_path / f"small{row}.csv", index=False)
    for name, rows in (("large.csv", table), ("small*", table[:9])):
        corpus = read_on_spark(spark, Input.find(str(tmp_path / name), ReadOptions()), Staging())
        assert corpus.frame.rdd.getNumPartitions() == 2
        assert corpus.collect().select(["id", "text"]).to_pandas().equals(rows)
