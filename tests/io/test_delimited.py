import bz2
import lzma
import time

import pytest

from rsbe import RsbeError
from rsbe.io.batches import MALFORMED


def texts(rows):
    return [row["text"] for row in rows]


@pytest.mark.parametrize(
    ("header", "last"),
    [
        ("id,stars,text", '3,5,"I love this soap.\nGood for face, body, hair, hands"'),
        ("id,stars,text", '3,5,"Scores:\ntext,body,rating,date\nall good"'),
        ("id;stars;text", "3;5;Good for face, body, hair, hands"),
        ("id\tstars\ttext", "3\t5\tGood for face, body, hair, hands"),
    ],
)
def test_no_line_of_a_review_is_taken_for_the_header(read, header, last):
    plain = header[2].join(["1", "5", "It boils quickly"])
    rows = read({"a.csv": f"{header}\n{plain}\n{plain}\n{last}\n"})
    assert texts(rows) == ["It boils quickly"] * 2 + [last[4:].strip('"')]


@pytest.mark.parametrize(
    "others", ["", "Bob,review,It broke in a day\n", "Cy,question,Is it all right for the price\n"]
)
def test_no_record_is_taken_for_the_header(read, others):
    content = f"name,type,message\nAnn,review,Love it\n{others}"
    with pytest.raises(RsbeError, match="'name', 'type', 'message'"):
        read({"a.csv": content})
    for options in ({"text_columns": ("message",)}, {"remembered": ("message",)}, {"text_optional": True}):
        rows = read({}, **options)
        assert len(rows) == 1 + bool(others) and rows[0] == {"name": "Ann", "type": "review", "message": "Love it"}


def test_notes_as_wide_as_the_table(read):
    assert read({"a.csv": "Shop,North\nMonth,March\nid,text\n1,It boils quickly\n"}) == [
        {"id": "1", "text": "It boils quickly"}
    ]


def test_a_table_without_text_under_a_title(read):
    rows = read({"a.csv": "Ratings, March\n\nsku;stars;day\np1;5;2024-03-01\n"}, text_optional=True)
    assert rows == [{"sku": "p1", "stars": "5", "day": "2024-03-01"}]


@pytest.mark.parametrize(
    ("header", "line"), [("id,text", "{0},{1}"), ("id;text;stars", "{0};{1};5"), ("name,text", "Ann,{1}")]
)
def test_two_stray_quotes_join_no_records(read, header, line):
    written = ['"Great tablet', "It broke", 'Big enough at 10"', "I like it"]
    assert texts(read({"a.csv": "\n".join([header, *(line.format(*each) for each in enumerate(written))])})) == written


@pytest.mark.parametrize("text", ["Good\nnice, cheap", "Good\nI paid 1,200", "a\nfast, light\nsmall, cheap"])
def test_a_review_of_several_lines_stays_whole(read, text):
    assert texts(read({"a.csv": f'id,text\n1,"{text}"\n2,next\n'})) == [text, "next"]


def test_rows_may_end_early(read):
    content = 'id,text,reply\n0,"Loose"\n1,"Cold",Thank you\n2,"It works, mostly"\n3,Plain\n4\n'
    assert [tuple(row.values()) for row in read({"a.csv": content})] == [
        ("0", "Loose", ""),
        ("1", "Cold", "Thank you"),
        ("2", "It works, mostly", ""),
        ("3", "Plain", ""),
        ("4", "", ""),
    ]


@pytest.mark.parametrize("end", ["the second half of a review,5\n", "Exported by the shop\n", "9,cut of"])
def test_a_piece_of_a_record_is_no_short_row(read, end):
    rows = read({"a.csv": "id,text,stars\n" + "1,fine,5\n" * 200 + end})
    assert rows[-1] == {"text": end.rstrip(), MALFORMED: True}


@pytest.mark.parametrize("line", ['1,a 27","b\n', '1,"never closed\n', '1,x\\","y\\"\n'])
def test_unclosed_quotes_take_linear_time(read, line):
    started = time.process_time()
    with pytest.raises(RsbeError, match="line 2"):
        read({"a.csv": "id,text\n" + line * 20_000})
    assert time.process_time() - started < 5


def test_records_across_the_edge_of_a_block(read):
    written = [f"line {n}\n\nand more" if n % 7 == 0 else f"plain {n}" for n in range(9_000)]
    content = "id,text\n" + "".join(f'{n},"{text}"\n' for n, text in enumerate(written))
    assert texts(read({"a.csv": content})) == written
    with pytest.raises(RsbeError, match=f"line {content.count(chr(10)) + 1}: 3 fields"):
        read({"a.csv": content + "1,too,many\n" * 100})


def test_a_row_of_totals_is_no_review(read, caplog):
    assert texts(read({"a.csv": "shop,stars,text\nTotal,5,Good fuel\nB,4,Fine\nTotal,9,\n"})) == ["Good fuel", "Fine"]
    assert "line 4: it is a row of totals" in caplog.text


def test_joined_files_repeat_their_header(read):
    assert texts(read({"a.csv": "\ufeffid,text\n1,a\n" * 2})) == ["a", "a"]


@pytest.mark.parametrize(
    ("name", "pack", "format"),
    [("a.csv.bz2", bz2.compress, None), ("a.csv.xz", lzma.compress, "csv"), ("a.dat", bytes, "csv")],
)
def test_a_named_format_goes_through_our_reader(read, name, pack, format):
    assert texts(read({name: pack(b'id,text\n1,"two\nlines"\n')}, name, format)) == ["two\nlines"]


def test_a_column_with_our_prefix_is_refused_by_name(read):
    with pytest.raises(RsbeError, match="'_rsbe_note'"):
        read({"a.csv": "_rsbe_note,text\nmine,a\n"})


def test_a_broken_record_of_a_table_without_text(read):
    rows = read({"a.csv": "sku,stars\n" + "p1,5\n" * 200 + "p1,5,6\n"}, text_optional=True)
    assert rows[-2:] == [{"sku": "p1", "stars": "5"}, {MALFORMED: True}]
