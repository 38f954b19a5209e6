import datetime
import gzip
import json
import zipfile

import openpyxl
import pytest

from rsbe import RsbeError
from rsbe.io import limits
from rsbe.io.batches import MALFORMED

CLEAN = 'id,text\n007,"Good, but; a 27"" screen\nis big"\n8,NA\n'
ROWS = [{"id": "007", "text": 'Good, but; a 27" screen\nis big'}, {"id": "8", "text": "NA"}]


def with_separator(separator):
    return CLEAN.replace("id,", f"id{separator}").replace("7,", f"7{separator}").replace("8,", f"8{separator}")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *map(with_separator, ";\t|"),
        "\ufeff" + CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("text\n", "text\r\n").replace('big"\n', 'big"\r\n'),
        "\n" + CLEAN.replace("8,", "\n,\n8,") + "\n,\n",
        "Reviews\nExported, March\n\n" + CLEAN,
        "Reviews,\n,\n" + CLEAN,
        "Export of reviews, 2024\nsep=;\n" + with_separator(";"),
        CLEAN.replace("NA", "NA,,"),
        CLEAN.replace('""', '\\"'),
    ],
)
def test_csv_as_people_save_it(read, content):
    assert read({"a.csv": content}) == ROWS


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("text", ['a 27" screen', '"Best ever" she said', "ends in \\", "null", "None", " padded "])
def test_texts_that_are_not_quoted(read, separator, text):
    rows = read({"a.csv": f"text{separator}id\n{text}{separator}1\nnext{separator}2\n"})
    assert [row["text"] for row in rows] == [text, "next"]


@pytest.mark.parametrize("before", [0, 2_000])
def test_a_bare_quote_in_a_tsv_swallows_no_rows(read, before):
    texts = ["plain"] * before + ['"Starts with a quote', "in between", 'the screen is 27"', "last"]
    rows = read({"a.tsv": "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))})
    assert [row["text"] for row in rows] == texts


def test_a_quoted_text_may_end_in_a_backslash(read):
    assert read({"a.csv": 'text,id\n"a, b\\",1\n"c",2\n'}) == [{"text": "a, b\\", "id": "1"}, {"text": "c", "id": "2"}]


def test_one_column(read):
    rows = read({"a.csv": 'Review\nGood, cheap; fast\n"Two\nlines"\n\n""\n'})
    assert [row["Review"] for row in rows] == ["Good, cheap; fast", "Two\nlines", ""]


def test_odd_headers(read):
    assert read({"a.csv": ", Review Text ,a.b,a.b\n0,hi,1,2\n"}) == [
        {"Unnamed: 0": "0", " Review Text ": "hi", "a.b": "1", "a.b.1": "2"}
    ]
    assert read({"a.csv": "id,text\n"}) == []


def test_a_folder_a_glob_and_archives(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("c.jsonl", '{"id": "3", "text": "c"}')
        archive.writestr("__MACOSX/._c.jsonl", b"\0\5\x16\7")
    files = {
        "a.csv": "id,text\n1,a\n",
        "b.tsv.gz": gzip.compress(b"Text\tid\nb\t2\n"),
        ".DS_Store": "",
        "README.txt": "Hi",
    }
    assert read(files) == [{"id": str(n), "text": text} for n, text in enumerate("abc", 1)]
    assert [row["id"] for row in read({}, "[ac].*")] == ["1", "3"]
    with pytest.raises(RsbeError, match=r"d\.csv has no column 'text'"):
        read({"d.csv": "id,price\n1,2\n"})


@pytest.mark.parametrize(
    ("name", "head", "good", "broken", "raw"),
    [
        ("a.csv", b"id,text\n", b"1,fine\n", b"2,caf\xe9\n", "2,caf\\xe9"),
        ("a.csv", b"id,text\n", b"1,fine\n", b"2,too,many\n", "2,too,many"),
        ("a.csv", b"id,text\n", b'1,"fine"\n', b'2,"cut off\n', '2,"cut off'),
        ("a.csv", b"id,text\n", b"1,fine\n", b'2,"two\nlines",3\n', '2,"two\nlines",3'),
        ("a.jsonl", b"", b'{"text": "fine"}\n', b'{"text": "cut\n', '{"text": "cut'),
        ("a.jsonl", b"", b'{"text": "fine"}\n', b'{"text": "\xe9"}\n', '{"text": "\\xe9"}'),
        ("a.jsonl", b"", b'{"text": "fine"}\n', b'{"text": "a", "text": "b"}\n', '{"text": "a", "text": "b"}'),
        ("a.jsonl", b"", b'{"text": "fine"}\n', b"[1]\n", "[1]"),
    ],
)
def test_a_broken_record_is_kept_until_there_are_too_many(read, name, head, good, broken, raw):
    rows = read({name: head + good * 50 + broken + good * 49}, encoding="utf-8")
    assert rows.pop(50) == {"text": raw, MALFORMED: True}
    assert [row["text"] for row in rows] == ["fine"] * 99
    with pytest.raises(RsbeError, match=r"1 of 11 records are broken[^$]*line [67]"):
        read({name: head + good * 5 + broken + good * 5}, encoding="utf-8")


RECORDS = [{"text": "a", "id": 1234567890123456789, "ID": "007"}, {"text": "b", "id": None, "late": [{"x": 1}]}]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS),
        " " + json.dumps(RECORDS, indent=2),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    ],
)
def test_json(read, content):
    assert read({"a.json": content}) == [RECORDS[0], {"text": "b", "late": '[{"x": 1}]'}]


def test_a_long_json_array_and_one_cut_short(read):
    content = json.dumps([{"text": "é" * 400, "id": n} for n in range(3_000)])
    assert [row["id"] for row in read({"a.json": content})] == list(range(3_000))
    with pytest.raises(RsbeError, match="item 3000 is not JSON"):
        read({"a.json": content[:-20]})


def test_a_workbook(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Some notes"])
    sheet = book.create_sheet("Data")
    for row in (
        ["Reviews"],
        [],
        ["id", "text", "rating", "date"],
        [7, "a_x000D_\nb", 5, datetime.date(2024, 2, 1)],
        [],
        ["x", "NA", "N/A"],
    ):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert read({}) == [
        {"id": "007", "text": "a\r\nb", "rating": "5", "date": "2024-02-01"},
        {"id": "x", "text": "NA", "rating": "N/A"},
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", lambda: "text\n" + "x" * limits.RECORD_CHARACTERS, "characters in a record is past the limit"),
        ("a.json", lambda: '[{"text": "' + "x" * 20_000_000 + '"}]', "past the limit"),
        ("a.jsonl", lambda: '{"text": "a", "b": ' + "[" * 150 + "]" * 150 + "}", "nesting is past the limit"),
        ("a.jsonl", lambda: '{"text": ' + "[" * 100_000, "nesting is past the limit"),
        ("a.csv", lambda: "text" + ",c" * 3_000, "columns is past the limit"),
        ("a.csv.gz", lambda: gzip.compress(b"text\n" * 1_000_000) * 50, "expands to is past the limit"),
        ("a.csv.gz", lambda: gzip.compress(b"text\nabc\n" * 100)[:-9], "Cannot read"),
        ("a.xlsx", lambda: "not a workbook", "Cannot read"),
        ("a.csv", lambda: "id,text\n" + ",\n" * 2_000_001, "empty lines is past the limit"),
        ("a.parquet", lambda: "", "Cannot read"),
        ("a.zip", lambda: "not an archive", "Cannot read"),
        ("a.csv", lambda: "", "is empty"),
        ("a.xls", lambda: "", "Found no table"),
        ("a.csv", lambda: "text,body\n", "Several columns could hold the text"),
        ("a.csv", lambda: "id;words\n", "Found no text column.*'id', 'words'"),
    ],
)
def test_refusals(read, name, content, message):
    with pytest.raises(RsbeError, match=message):
        read({name: content()})


@pytest.mark.parametrize("title", ["Reviews,exported 2024-03-01,\n", "Report:,Reviews,\n", "Shop, all, 2024\n"])
def test_a_title_is_not_the_header(read, title):
    assert read({"a.csv": f"{title}id,text,stars\n1,fine,5\n"}) == [{"id": "1", "text": "fine", "stars": "5"}]


@pytest.mark.parametrize(
    "content",
    ["id,type,message\n1,question,why\n2,review,fine\n", "Reviews\nid,type,message\n1,a,b\n2,c,d\n"],
)
def test_a_usual_name_elsewhere_does_not_make_a_header(read, content):
    with pytest.raises(RsbeError, match=r"Found no text column.*'id', 'type', 'message'"):
        read({"a.csv": content})


def test_spaces_after_separators(read):
    assert read({"a.csv": 'id, text\n1, "a, b"\n2, c\n'}) == [{"id": "1", "text": "a, b"}, {"id": "2", "text": "c"}]


@pytest.mark.parametrize("content", ['{"text": {"0": "a", "1": "b"}}', '{"reviews": ["a", "b"]}'])
def test_a_whole_corpus_in_one_value_is_not_a_review(read, content):
    with pytest.raises(RsbeError, match="holds arrays or objects"):
        read({"a.json": content})


def test_an_indented_line_in_a_quoted_tsv_field(read):
    assert read({"a.tsv": 'id\ttext\n1\t"one\n\ttwo"\n'}) == [{"id": "1", "text": "one\n\ttwo"}]


def test_a_glob_passes_over_hidden_folders_and_keeps_partitions(read, tmp_path):
    files = {"shop=007/a.csv": "text\na\n", ".ipynb_checkpoints/a.csv": "text\na\n"}
    assert read(files, "**/*.csv") == [{"text": "a", "shop": "007"}]


def test_a_link_has_the_format_of_its_own_name(read, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "blob")
    assert read({"blob": "text\na\n"}, "link.csv") == [{"text": "a"}]
