import datetime
import decimal
import subprocess
import sys
import uuid

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rsbe import RsbeError
from rsbe.io.address import Input
from rsbe.io.cells import field_text, joined_text
from rsbe.io.records import ReadOptions

NOON = datetime.datetime(2024, 3, 1, 12)
UTC_NOON = NOON.replace(tzinfo=datetime.UTC)
needs_new_arrow = pytest.mark.skipif(not hasattr(pa, "uuid"), reason="This pyarrow cannot write the type.")


def stored(tmp_path, column, **options):
    pq.write_table(pa.table({"text": ["a"] * len(column), "value": column}), tmp_path / "a.parquet", **options)
    source = Input.find(str(tmp_path / "a.parquet"), ReadOptions())
    table = source.open()
    return source, pa.Table.from_batches(table.all_batches(), table.schema)["value"]


@pytest.mark.parametrize(
    ("values", "kind", "expected", "portable", "plain"),
    [
        (["a", None], pa.large_string(), None, pa.string(), True),
        (["a", None], pa.dictionary(pa.int32(), pa.string()), None, pa.string(), True),
        ([255], pa.uint8(), None, pa.int16(), True),
        ([2**64 - 1], pa.uint64(), None, pa.decimal128(20, 0), True),
        ([decimal.Decimal("4.50")], pa.decimal128(3, 2), None, pa.decimal128(3, 2), True),
        ([NOON], pa.timestamp("ns"), None, pa.timestamp("us"), True),
        ([UTC_NOON], pa.timestamp("ms", "Europe/Paris"), None, pa.timestamp("us", "UTC"), True),
        ([[1, 2], None, [3, 4]], pa.large_list(pa.uint8()), None, pa.list_(pa.int16()), True),
        ([[1, 2], [3, 4]], pa.list_(pa.int8(), 2), None, pa.list_(pa.int8()), True),
        ([None], pa.null(), None, pa.string(), False),
        ([datetime.time(9, 5, 0, 250_000), None], pa.time64("us"), ["09:05:00.25", None], pa.string(), False),
        ([5_400, -1, 0], pa.duration("s"), ["PT1H30M0S", "-PT0H0M1S", "PT0H0M0S"], pa.string(), False),
        ([[NOON], None, []], pa.list_(pa.timestamp("ns")), None, pa.list_(pa.timestamp("us")), False),
        (
            [{"at": datetime.time(9)}, None],
            pa.struct({"at": pa.time32("ms")}),
            [{"at": "09:00:00"}, None],
            pa.struct({"at": pa.string()}),
            False,
        ),
        (
            [[("a", datetime.time(9))], None],
            pa.map_(pa.string(), pa.time32("ms")),
            [[("a", "09:00:00")], None],
            pa.map_(pa.string(), pa.string()),
            False,
        ),
    ],
)
def test_types_that_spark_can_carry(tmp_path, values, kind, expected, portable, plain):
    source, column = stored(tmp_path, pa.array(values * 1_500, kind))
    assert (column.to_pylist(), column.type) == ((expected or values) * 1_500, portable)
    assert source.is_plain_parquet == plain


@needs_new_arrow
@pytest.mark.parametrize("store_schema", [True, False])
def test_uuids_and_half_floats(tmp_path, store_schema):
    one = uuid.UUID(int=12345)
    source, column = stored(tmp_path, pa.array([one.bytes, None], pa.uuid()), store_schema=store_schema)
    assert column.to_pylist() == [str(one), None] and not source.is_plain_parquet
    source, column = stored(tmp_path, pa.array(np.float16([4.5, 0]), mask=np.array([False, True])))
    assert (column.to_pylist(), column.type) == ([4.5, None], pa.float32()) and not source.is_plain_parquet


def test_sparks_timestamps_are_instants(tmp_path):
    assert stored(tmp_path, pa.array([NOON]), use_deprecated_int96_timestamps=True)[1].to_pylist() == [UTC_NOON]


def test_a_time_that_would_change_is_refused(tmp_path):
    with pytest.raises(RsbeError, match="'value' has times finer than a microsecond"):
        stored(tmp_path, pa.array([1], pa.timestamp("ns")))


def test_files_that_disagree_make_one_table(read, tmp_path):
    first = {"text": ["a"], "n": pa.array([1], pa.int8()), "id": [7], "day": [None], "by": [{"x": 1}]}
    second = {"Text": ["b"], "n": [2.5], "id": ["x"], "day": [NOON.date()], "by": [{"y": "z"}]}
    for year, columns in (("2023", first), ("2024", second)):
        (tmp_path / f"year={year}").mkdir()
        pq.write_table(pa.table(columns), tmp_path / f"year={year}" / "a.parquet")
    assert read({}) == [
        {"text": "a", "n": 1.0, "id": "7", "by": {"x": 1, "y": None}, "year": "2023"},
        {"text": "b", "n": 2.5, "id": "x", "day": NOON.date(), "by": {"x": None, "y": "z"}, "year": "2024"},
    ]


def test_size_is_that_of_the_unpacked_values(tmp_path):
    source, _ = stored(tmp_path, pa.array([f"{n:0100}" for n in range(5_000)]), compression="zstd")
    assert 500_000 < source.size < 600_000


@pytest.mark.parametrize(
    ("values", "field", "expected"),
    [
        ([5.0, None], "a", ["5.0", None]),
        ([True], "a", ["true"]),
        ([UTC_NOON], "a", ["2024-03-01 12:00:00"]),
        ([b"bytes"], "a", ["bytes"]),
        ([{"b": {"c": 7}}, None], "a.b.c", ["7", None]),
        ([{"b": [1]}], "a", ['{"b": [1]}']),
        (['{"b": 76561198000000001}', '{"b": "x"}', '{"b": null}', "{cut", None], "a.b", ["76561198000000001", "x"]),
        (['{"im:name": {"é b": "x"}}'], "a.im:name.é b", ["x"]),
        (pa.array([[("b", 1)]], pa.map_(pa.string(), pa.int8())), "a.b", ["1"]),
    ],
)
def test_any_field_as_text(values, field, expected):
    assert field_text(pa.table({"a": values}), field).to_list() == expected + [None] * (len(values) - len(expected))


def test_texts_are_joined_without_nulls_and_filler():
    rows = pa.table({"pros": ["Quiet", None, "No Positive"], "cons": ["Small", "Dark", None]})
    assert joined_text(rows, ["pros", "cons"]).to_list() == ["Quiet Small", "Dark", ""]


def test_reading_needs_no_slow_import():
    code = "import sys, rsbe.io.results; print(sorted({'pandas', 'openpyxl', 'torch'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
