import datetime
import io
import re
import zipfile

import openpyxl
import pytest

from rsbe import RsbeError


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_a_hidden_sheet_is_never_read(read):
    content = workbook(
        ["Old"], Cover=[["Reviews"]], All=[["id", "text"], [1, "a"], ["Total", 1]], Old=[["email", "text"], ["x", "b"]]
    )
    assert read({"a.xlsx": content}) == [{"id": 1, "text": "a"}]
    with pytest.raises(RsbeError, match=r"no visible sheet 'Old'.*'Cover', 'All'"):
        read({}, sheet="Old")


def test_the_user_names_one_of_several_sheets(read):
    with pytest.raises(RsbeError, match=r"'All', 'Bad'.*--sheet"):
        read({"a.xlsx": workbook(All=[["text"], ["a"], ["b"]], Bad=[["text"], ["b"]])})
    assert read({}, sheet="bad") == [{"text": "b"}]


def test_a_workbook_under_another_name(read):
    assert read({"a.csv": workbook(All=[["text"], ["a"]])}) == [{"text": "a"}]
    with pytest.raises(RsbeError, match=r"an old \.xls workbook"):
        read({"a.csv": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"})


def test_an_empty_fill_and_an_escaped_emoji(read):
    content = workbook(All=[["text", "date"], ["Nice _xD83D__xDE00_ _xD83D_", datetime.date(2024, 2, 1)]])
    with zipfile.ZipFile(io.BytesIO(content)) as sound, zipfile.ZipFile(changed := io.BytesIO(), "w") as odd:
        for name in sound.namelist():
            odd.writestr(name, re.sub(rb"<fill>.*?</fill>", b"<fill/>", sound.read(name)))
    assert read({"a.xlsx": changed.getvalue()}) == [{"text": "Nice 😀 \ufffd", "date": "2024-02-01"}]
