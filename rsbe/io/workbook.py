"""Excel workbooks. Every sheet that has a text column is read, like the files of a folder."""

import datetime
import logging
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from rsbe.columns import simplified
from rsbe.io import limits
from rsbe.io.records import ROWS_SEARCHED_FOR_HEADER, Header, ReadOptions, Records, column_names, header_position

log = logging.getLogger(__name__)

_LAST_ROW = 1_048_576


def read(stream: IO[bytes], options: ReadOptions) -> Records:
    with zipfile.ZipFile(stream) as archive:
        packed, size = (
            sum(getattr(part, key) for part in archive.infolist()) for key in ("compress_size", "file_size")
        )
    limits.check("the number of bytes it expands to", size, min(limits.WORKBOOK_BYTES, limits.expanded_bytes(packed)))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles, which are not read.
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
    sheets = []
    for sheet in book.worksheets:
        rows = _filled_rows(sheet)
        if top := list(islice(rows, ROWS_SEARCHED_FOR_HEADER)):
            sheets.append((sheet.title, header_position([_as_text(row) for row in top], options), top, rows))
    with_text = [sheet for sheet in sheets if sheet[1] is not None]
    for title, start, _, _ in sheets:
        if with_text and start is None:
            log.warning("Skipped the sheet %r, which has no text column.", title)
    spellings: dict[str, str] = {}  # `Text` on a later sheet is the first sheet's `text`.
    for _, start, top, rows in with_text or sheets[:1]:
        start = start or 0
        header = [spellings.get(simplified(cell), cell) for cell in _as_text(top[start])]
        spellings = {simplified(cell): cell for cell in header} | spellings
        names = column_names(header)
        yield Header(names, start)
        for row in chain(top[start + 1 :], rows):
            if len(row) > len(names):
                names = column_names(header + [""] * (len(row) - len(header)))
            yield dict(zip(names, row, strict=False))


def _filled_rows(sheet: Any) -> Iterator[list[Any]]:
    sheet.reset_dimensions()  # Some programs write a wrong size, which would cut the table short.
    for number, cells in enumerate(sheet.iter_rows(), 1):
        limits.check("the number of rows", number, _LAST_ROW)
        limits.check("the number of columns", len(cells), limits.COLUMNS)
        row = [_value(cell) for cell in cells]
        while row and row[-1] in (None, ""):
            row.pop()
        if any(str(value).strip() for value in row if value is not None):
            yield row


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return unescape(value)  # Excel stores a carriage return as _x000D_.
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    if type(value) is int and len(shown := cell.number_format or "") > 1 and not shown.strip("0"):
        return str(value).zfill(len(shown))  # 007, as the sheet shows it
    return value


def _as_text(row: list[Any]) -> list[str]:
    return ["" if value is None else str(value) for value in row]
