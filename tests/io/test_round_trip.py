import csv
import re
import tempfile
from pathlib import Path

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rsbe.io.address import Input
from rsbe.io.formulas import inert, inert_column, restored_column
from rsbe.io.records import ReadOptions
from rsbe.io.write import write_text

NAMES = ["id", "text", "other"]
CELLS = st.text() | st.text('",;\t|\\\r\n =-a')
ROWS = st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=8)


def write(path, rows):
    """Gives the rows that a reader should find."""
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        book.active.append(NAMES)
        for row in rows:  # As Excel escapes what XML cannot hold.
            book.active.append(
                [
                    "".join(c if c.isalnum() or ord(c) > 0xFFFF else f"_x{ord(c):04X}_" for c in text)
                    for text in row.values()
                ]
            )
        book.save(path)
    elif path.suffix == ".tsv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, "excel-tab").writerows([NAMES, *(row.values() for row in rows)])
    else:
        with path.open("wb") as file:
            write_text(file, path.suffix, NAMES, [pa.Table.from_pylist(rows)])
    return [{name: inert(text) for name, text in row.items()} for row in rows] if path.suffix == ".csv" else rows


def reads_two_ways(row, separator):
    """Whether each of a record's lines has a whole record's fields, as when two stray quotes stand in a file."""
    lines = [line for line in re.split(r"[\r\n]", separator.join(["0", *(f'"{cell}"' for cell in row)])) if line]
    return len(lines) > 1 and all(line.count(separator) == len(NAMES) - 1 for line in lines)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
@given(cells=ROWS)
def test_any_table_of_text_survives(suffix, cells):
    if separator := {".csv": ",", ".tsv": "\t"}.get(suffix):
        assume(not any(reads_two_ways(row, separator) for row in cells))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"table{suffix}")
        expected = write(path, [dict(zip(NAMES, (str(n), *row), strict=True)) for n, row in enumerate(cells)])
        found = pa.Table.from_batches(Input.find(str(path), ReadOptions()).open().all_batches()).select(NAMES)
        assert found.to_pandas().fillna("").to_dict("records") == expected


@pytest.mark.parametrize("text", ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "\tx", " =HYPERLINK(1)", "- a list"])
def test_a_formula_stays_text(text):
    assert inert(text) == "'" + text


@pytest.mark.parametrize("text", ["-5", "+4.5", "-1e-3", "-1,5", "-", "a=b", ""])
def test_numbers_and_plain_text_are_untouched(text):
    assert inert(text) == text


@pytest.mark.parametrize(
    ("text", "guarded"),
    [("ok;=1+1", "ok;'=1+1"), ("ok\t@SUM(A1)", "ok\t'@SUM(A1)"), ("ok\n=1", "ok\n'=1"), ("ok\n- light", "ok\n- light")],
)
def test_a_formula_inside_a_cell_is_guarded(text, guarded):
    assert inert(text) == guarded


@given(texts=st.lists(st.text("';\t\r\n \"=-@5a(") | st.text(), max_size=20))
def test_the_guard_can_be_taken_off(texts):
    guarded = inert_column(pl.Series(texts, dtype=pl.String))
    assert guarded.to_list() == list(map(inert, texts))
    assert restored_column(guarded).to_list() == texts
