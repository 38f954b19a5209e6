"""Arrow's reader on well-formed chunks, files cut into splits, and many small files."""

import csv
import gzip
import io
import random
import shutil

import pytest

from rsbe.io import delimited, limits
from rsbe.io.address import Input
from rsbe.io.records import Block, Bookmark, ReadOptions

CELLS = ["", "7", "Fine", "café 好", "Nice, cheap", 'A 27" screen', "two\nlines", "a,b\r\nc,d,e", "a\rb", " x\t", "\\"]
FAULTS = [
    *("", " ", "~~", '""~""~""', "\x1c~\xa0~\u2003", "Total~1~2", "id~text~more", "\ufeffid~text~more", "\ufeff1~a~b"),
    *("1~short", "1~a~b~~", "1~a~b~c", '1~"open~b', '1~shut"~b', '1~"a"b~c', '1~"a \\"b\\""~c', "1~a\0~b", "1~a\rb~c"),
    *('1~"a~2\n2~b"~3', "1~\udce9~b", "1~a\x01b~c"),
]


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(delimited, "_LINES_AT_ONCE", 4)
    monkeypatch.setattr(delimited, "_CHUNK_CHARACTERS", 60)
    monkeypatch.setattr("rsbe.io.splits._CHUNKS_IN_A_SPLIT", 2)


def random_file(rng, separator, faults):
    """Without a separator, it has one column."""
    text, ending = io.StringIO(), rng.choice(["\n", "\r\n"])
    writer = csv.writer(text, delimiter=separator or ",", lineterminator="\r\n")
    header = ["id", "text", "more"] if separator else ["text"]
    writer.writerows([header, *([str(number)] * len(header) for number in range(3))])
    for number in range(40):
        if rng.random() < 0.1:
            text.write(rng.choice(faults).replace("~", separator) + ending)
        writer.writerow([number, *rng.choices(CELLS, k=2)][-len(header) :])
    return text.getvalue()[: rng.choice([None, -2, -5])]


def parsed(content):
    """Every row, broken record and doubt, and whether Arrow read any of them."""
    rows, remarks, used_arrow = [], [], False
    for record in delimited.read(io.BytesIO(content), ReadOptions()):
        if isinstance(record, Block):
            assert {len(column) for column in record.columns().values()} == {len(record.rows)}
            rows += zip(*(column.to_pylist() for column in record.columns().values()), strict=True)
        elif isinstance(record, Bookmark):
            used_arrow = True
        else:
            remarks.append(record)
    return rows, remarks, used_arrow


@pytest.mark.parametrize("separator", [",", "\t", "|", ""])
def test_arrow_gives_what_the_careful_parser_gives(small_chunks, monkeypatch, separator):
    rng = random.Random(0)
    files = [random_file(rng, separator, [fault, rng.choice(FAULTS)]) for fault in FAULTS]
    contents = [file.encode(errors="surrogateescape") for file in files]
    fast = list(map(parsed, contents))
    monkeypatch.setattr(delimited, "count_well_formed", lambda *_: 0)
    assert [each[:2] for each in fast] == [parsed(content)[:2] for content in contents]
    assert 2 * sum(used_arrow for *_, used_arrow in fast) > len(fast)


def test_arrow_takes_over_although_no_block_of_lines_ends_with_a_record(small_chunks):
    rows, _, used_arrow = parsed(b"id,text\n" + b'1,"two\nlines"\n' * 30)
    assert rows == [("1", "two\nlines")] * 30 and used_arrow


def test_a_tsv_without_quoting_keeps_its_quotes(small_chunks):
    rows, _, used_arrow = parsed(b"id\ttext\n" + b'1\t"Fine" at 27"\n' * 30)
    assert rows == [("1", '"Fine" at 27"')] * 30 and used_arrow


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_the_splits_of_a_file_hold_its_rows_once_and_in_order(small_chunks, monkeypatch, tmp_path, encoding):
    content = random_file(random.Random(1), ",", ["1~short", "Total~1~2", ""]) + "\r\n"
    (tmp_path / "a.csv").write_bytes((content * 3 + "1,short").encode(encoding))
    table = Input.find(str(tmp_path / "a.csv"), ReadOptions(encoding=encoding)).open()
    splits = table.layout.splits
    apart = [row for split in splits for batch in table.batches([split]) for row in batch.to_pylist()]
    monkeypatch.setattr(delimited, "count_well_formed", lambda *_: 0)
    whole = Input.find(str(tmp_path / "a.csv"), ReadOptions(encoding=encoding)).open()
    assert apart == [row for batch in whole.all_batches() for row in batch.to_pylist()]
    assert len(splits) > 10 and len(apart) == table.layout.rows


def test_a_packed_file_is_one_split(small_chunks, tmp_path, read):
    content = "id,text\n" + "".join(f"{number},Fine\n" for number in range(100))
    expected = read({"plain/a.csv": content})
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(content.encode()))
    shutil.make_archive(tmp_path / "a", "zip", tmp_path / "plain")
    for name in ("a.csv.gz", "a.zip"):
        assert read({}, name) == expected
        [split] = Input.find(str(tmp_path / name), ReadOptions()).open().layout.splits
        assert split.checked


def test_a_file_of_the_most_columns_is_read(small_chunks):
    line = ",".join(["text"] + ["a"] * (limits.COLUMNS - 1)) + "\n"
    rows, _, _ = parsed((line + line.replace("text", "Fine") * 6).encode())
    assert [len(row) for row in rows] == [limits.COLUMNS] * 6


def test_small_files_are_merged_into_one_batch(tmp_path):
    for number in range(30):
        (tmp_path / f"{number:02}.csv").write_text(f"id,text\n{number},Fine\n")
    [batch] = Input.find(str(tmp_path), ReadOptions()).open().all_batches()
    assert batch["id"].to_pylist() == list(map(str, range(30)))
