"""`rsbe score --append`, on both engines."""

import json
from pathlib import Path

import pandas as pd
import pytest

TEXT = "The room was very small and we had our bed in the elevator."
PRAISE = "Amazing luxury vacation, it was perfect for my husband."
OUTPUTS = [*(("local", name) for name in ("out.csv", "out.jsonl", "out")), ("spark", "out.csv"), ("spark", "out")]


@pytest.fixture
def append(request, command, model_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, output, *more, engine="local", code=0):
        if engine == "spark":
            request.getfixturevalue("spark")
        paths = "--input", source, "--output", output, "--engine", engine
        model = () if Path(output).exists() else ("--model", model_folder)
        return command("score", *paths, *model, "--append", "--id-column", "id", *more, code=code)

    return run


@pytest.fixture
def read(request):
    def table(name):
        if name.startswith("default."):
            return request.getfixturevalue("spark").table(name).toPandas()
        if name.endswith(".csv"):
            return pd.read_csv(name, dtype={"model_id": str})
        return pd.read_json(name, lines=True, dtype=False) if name.endswith(".jsonl") else pd.read_parquet(name)

    return table


@pytest.mark.parametrize(("engine", "output"), [*OUTPUTS, ("spark", "default.appended")])
def test_each_id_stands_once_with_its_latest_text(append, read, detector, engine, output):
    def run(table):
        Path("in.csv").write_text(table.to_csv(index=False) + "far,too,many,fields,here\n")
        return append("in.csv", output, engine=engine)

    table = pd.DataFrame({"id": [f"-x{n}" for n in range(120)], "text": TEXT, "rating": 5})
    assert "Wrote 101 rows" in run(table[:100])
    assert "Wrote 20 rows" in run(table)
    assert "Wrote 0 rows" in run(table)
    table.loc[7, "text"], table.loc[8, "rating"] = PRAISE, 1
    assert "2 of them edited" in run(table[5:].assign(country="fi"))
    out = read(output)
    assert len(out) == out.id.nunique(dropna=False) == 121
    edited = out[out.text == PRAISE]
    assert list(edited.fake_probability) == pytest.approx(list(detector.predict([PRAISE]).fake_probability), abs=1e-5)
    assert (out.country.count(), set(out.model_id)) == (2, {detector.model_id})


def test_options_are_remembered_and_others_refused(append, read):
    pd.DataFrame({"id": [1], "title": "Our stay.", "text": TEXT}).to_csv("in.csv", index=False)
    append("in.csv", "out.csv", "--prevalence", 0.07, "--text-column", "title", "text", "--prefix", "p_", "--explain")
    pd.DataFrame({"id": [1, 2], "title": "Our stay.", "text": TEXT}).to_csv("in.csv", index=False)
    assert "with --prevalence 0.07" in append("in.csv", "out.csv", "--prevalence", 0.2, code=2)
    assert "without --false-alarm-rate" in append("in.csv", "out.csv", "--false-alarm-rate", 0.1, code=2)
    assert "from the text in" in append("in.csv", "out.csv", "--text-column", "text", code=2)
    assert "Wrote 1 rows" in append("in.csv", "out.csv")
    assert read("out.csv")[["p_fake_probability", "p_model_id"]].nunique().tolist() == [1, 1]


def test_without_its_record_another_model_id_is_refused(append, model_folder):
    pd.DataFrame({"id": [1], "text": TEXT}).to_csv("in.csv", index=False)
    append("in.csv", "out.csv", "--prevalence", 0.07)
    Path(".out.csv.rsbe.json").unlink()
    assert "holds scores by model" in append("in.csv", "out.csv", "--model", model_folder, code=2)
    assert "Wrote 0 rows" in append("in.csv", "out.csv", "--model", model_folder, "--prevalence", 0.07)


def test_a_new_model_s_rows_stand_beside_the_old_and_it_says_so(append, read):
    pd.DataFrame({"id": [1], "text": TEXT}).to_csv("in.csv", index=False)
    append("in.csv", "out")
    assert "every review is scored again" in append(
        "in.csv", "out", "--model", Path(__file__).parent / "stored" / "v1-rsbe"
    )
    assert read("out").model_id.nunique() == 2


@pytest.mark.parametrize("engine", ["local", "spark"])
def test_ids_that_parquet_and_csv_spell_differently(append, engine):
    pd.DataFrame({"id": [12345678.0, 12345679.0], "text": TEXT, "stars": 4.0}).to_parquet("in.parquet")
    append("in.parquet", "out.csv", engine=engine)
    assert "Wrote 0 rows" in append("in.parquet", "out.csv", engine=engine)


@pytest.mark.parametrize("engine", ["local", "spark"])
def test_a_json_column_whose_type_changes(append, read, engine):
    for number, (votes, tips) in enumerate([(None, 1), (3, None), (4, 2.5)]):
        Path("in.jsonl").write_text(json.dumps({"id": number, "text": PRAISE, "votes": votes, "tips": tips}))
        append("in.jsonl", "out", "--explain", engine=engine)
    out = read("out").sort_values("id")
    assert (list(out.votes.fillna("none")), list(out.tips.fillna(0))) == (["none", "3", "4"], [1, 0, 2.5])


def test_ids_must_be_there_and_distinct(append):
    Path("in.csv").write_text("id,text\n1,a\n1,b\n")
    assert "2 rows share the id '1'" in append("in.csv", "out", code=2)
    Path("in.csv").write_text("id,text\n,a\n1,b\n")
    assert "1 rows are empty" in append("in.csv", "out", code=2)
