import datetime
import errno
import gzip
import json
import ntpath
import os
import stat
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rsbe import RsbeError
from rsbe.io.address import Input
from rsbe.io.paths import StoragePath, write_file
from rsbe.io.records import ReadOptions
from rsbe.io.results import Result, record_of
from rsbe.io.write import ROW, batches_in_order

SCORES = {"text": ["=1+1", "a;@b"], "fake_probability": [0.5, None], "flagged": [True, None]}
SCORES |= {"status": ["ok", "empty"], "model_id": ["m", "m"]}
SAMPLE = {"text": ["café", "b"], "label": ["", ""], "sampling_weight": [1.5, 2.0], "model_id": ["m", "m"]}
ROLLUP = {"product": ["p"], "flagged_share": [0.5], "suspicion": [1.0]}
NO_INPUT = Input("/nowhere/reviews.csv", ReadOptions(), None, [])


def write(path, columns=SCORES, kind="scores", overwrite=True):
    table = pa.table(columns).append_column(ROW, pa.array(range(len(next(iter(columns.values())))), pa.int64()))
    result = Result(str(path), NO_INPUT, overwrite, kind=kind)
    result.write_batches(table.schema, table.to_batches(), lambda: {"rows": len(table), "text_columns": ["text"]})


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    "name", "a a.parquet a.csv a.tsv a.json a.jsonl a.csv.gz a.jsonl.gz a.tsv.bz2 a.json.xz".split()
)
def test_a_result_reads_back_remembers_its_run_and_can_be_replaced(read, tmp_path, name):
    write(tmp_path / name)
    write(tmp_path / name)
    assert (tmp_path / name).is_dir() == (name in ("a", "a.parquet"))
    rows = read({}, guarded=True)
    assert [row["text"] for row in rows] == SCORES["text"] and list(rows[0]) == list(SCORES)
    assert record_of(str(tmp_path / name))["text_columns"] == ["text"]
    with pytest.raises(RsbeError, match="--overwrite"):
        write(tmp_path / name, overwrite=False)
    assert Result(str(tmp_path / name), NO_INPUT, overwrite=False, append=True).appending


def test_a_file_is_what_its_name_says(tmp_path):
    noon = datetime.datetime(2024, 3, 1, 12, tzinfo=datetime.UTC)
    columns = {"a": ["x,y", ""], "n": [-1, None], "at": [noon, None], "in": [[1.0, float("inf")], [float("nan")]]}
    for name in ("a.csv.gz", "a.tsv", "a.json"):
        write(tmp_path / name, columns)
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()) == (
        b'a,n,at,in\r\n"x,y",-1,2024-03-01 12:00:00+00:00,"[1.0, ""Infinity""]"\r\n,,,[null]\r\n'
    )
    assert (tmp_path / "a.tsv").read_text().startswith("a\tn\tat\tin\nx,y\t-1\t")
    rows = json.loads((tmp_path / "a.json").read_text(), parse_constant=pytest.fail)
    assert [row["in"] for row in rows] == [[1.0, "Infinity"], [None]]


@pytest.mark.parametrize("name", ["a.xlsx", "a.zip", "a.parquet.gz", "a.txt"])
def test_other_formats_are_refused_by_name(tmp_path, name):
    with pytest.raises(RsbeError, match=f"does not write {name[1:]} files"):
        write(tmp_path / name)


def test_parts_are_merged_in_order(tmp_path):
    for number, rows in enumerate([range(0, 60_000, 2), range(1, 60_000, 2), [], range(60_000, 60_005)]):
        pq.write_table(pa.table({ROW: pa.array(rows, pa.int64())}), tmp_path / f"part-{number}.parquet")
    merged = pa.concat_tables(batches_in_order(StoragePath.of(tmp_path)))
    assert merged[ROW].to_pylist() == list(range(60_005))


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a"])
def test_only_a_result_of_the_same_kind_is_replaced(tmp_path, name, has_record):
    write(tmp_path / name)
    if not has_record:
        (tmp_path / f".{name}.rsbe.json").unlink(missing_ok=True)
    with pytest.raises(RsbeError, match=r"another kind of result \(scores, not rollup\)"):
        write(tmp_path / name, ROLLUP, "rollup")
    write(tmp_path / name, SCORES | {"new": [1, 2]})
    assert "new" in record_of(str(tmp_path / name))["columns"]


@pytest.mark.parametrize("after_a_result", [True, False])
@pytest.mark.parametrize("content", [b"id,text\n1,mine\n", b"\0\1\2", b"notes"])
def test_a_users_file_is_never_replaced(tmp_path, content, after_a_result):
    if after_a_result:
        write(tmp_path / "a.csv")
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(RsbeError, match="did not write"):
        write(tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == content


@pytest.mark.parametrize("entry", ["_notes/a.txt", "part-time/a.txt", "split=mine/a.txt", "notes.txt", ".git/HEAD"])
def test_a_users_own_entry_in_a_result_stays(tmp_path, entry):
    write(tmp_path / "out")
    (tmp_path / "out" / entry).parent.mkdir(exist_ok=True)
    (tmp_path / "out" / entry).write_text("mine")
    with pytest.raises(RsbeError, match="did not write"):
        write(tmp_path / "out")


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), (";", "cp1252"), ("\t", "utf-16")])
def test_a_sample_is_replaced_until_a_label_is_filled_in(tmp_path, separator, encoding, has_record):
    path = tmp_path / "sample.csv"
    for label in ("", "fake"):
        write(path, SAMPLE, "sample")
        path.write_text(path.read_text().replace("b,,", f"b,{label},").replace(",", separator), encoding)
        if not has_record:
            (tmp_path / ".sample.csv.rsbe.json").unlink()
    with pytest.raises(RsbeError, match="labels filled in"):
        write(path, SAMPLE, "sample")


def test_permissions_are_kept(tmp_path):
    for name, private in (("a.csv", 0o600), ("a", 0o700)):
        write(tmp_path / name)
        (tmp_path / name).chmod(private)
        write(tmp_path / name)
        assert mode(tmp_path / name) == private
    assert mode(tmp_path / ".a.csv.rsbe.json") == 0o600


@pytest.mark.parametrize("suffix", [".csv", ""])
def test_a_link_stays_a_link(read, tmp_path, suffix):
    (link := tmp_path / f"latest{suffix}").symlink_to(tmp_path / "store" / f"real{suffix}")
    write(link)
    write(link, SCORES | {"text": ["new", "new"]})
    assert link.is_symlink() and read({}, "store")[0]["text"] == "new" and record_of(str(link))["rows"] == 2


def test_one_file_is_written_by_the_same_rules(tmp_path):
    (real := tmp_path / "real.html").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link.html").symlink_to(real)
    with pytest.raises(RsbeError, match="--overwrite"):
        write_file(StoragePath.of(link), b"new", overwrite=False)
    write_file(StoragePath.of(link), b"new", overwrite=True)
    assert (link.is_symlink(), real.read_text(), mode(real)) == (True, "new", 0o640)
    real.chmod(0o444)
    with pytest.raises(RsbeError, match="read-only"):
        write_file(StoragePath.of(link), b"newer", overwrite=True)


@pytest.mark.parametrize("name", ["a.csv", "a"])
def test_a_full_disk_is_named_and_loses_nothing(read, tmp_path, name):
    def batches():
        assert [mode(path) for path in tmp_path.glob(".rsbe-*")] == [0o700]
        yield pa.table(SCORES)
        raise OSError(errno.ENOSPC, "write failed")

    write(tmp_path / name)
    with pytest.raises(RsbeError, match=r"Cannot write to .*: No space left on device"):
        Result(str(tmp_path / name), NO_INPUT, True).write_batches(pa.table(SCORES).schema, batches(), dict)
    assert len(read({})) == 2 and not list(tmp_path.glob(".rsbe-*"))


def test_an_unwritable_folder_is_found_before_any_work(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "refused")

    monkeypatch.setattr(StoragePath, "write", refuse)  # Modes do not stop root.
    with pytest.raises(RsbeError, match="Read-only file system"):
        Result(str(tmp_path / "a.csv"), NO_INPUT, False)


def test_a_result_is_written_and_replaced_with_the_os_module_of_windows(read, tmp_path, monkeypatch):
    windows = SimpleNamespace(
        **{name: getattr(os, name) for name in ("fspath", "link", "strerror")},
        name="nt",
        sep="\\",
        path=SimpleNamespace(realpath=ntpath.normpath, dirname=ntpath.dirname),
    )
    monkeypatch.setattr("rsbe.io.paths.os", windows)
    monkeypatch.chdir(tmp_path)
    for name in ("a.csv", "a.csv", "a", "a"):
        write(tmp_path / name)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".a.csv.rsbe.json", "a", "a.csv"]
    on_a_drive = StoragePath.of(tmp_path).at("C:/scores")
    assert (on_a_drive.for_spark, str(on_a_drive.parent)) == ("file:///C:/scores", "C:/")
