"""Excel workbooks. One sheet is read: the one that the user names, or the only visible one with a text column."""

import datetime
import logging
import warnings
import zipfile
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any
from xml.etree import ElementTree

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import ARC_CONTENT_TYPES, ARC_STYLE

from rsbe.io import limits
from rsbe.io.header import ROWS_SEARCHED, header_position, is_total, text_header_position
from rsbe.io.records import Doubt, Header, ReadOptions, Records, column_names

log = logging.getLogger(__name__)

_LAST_ROW = 1_048_576


class _WithoutLooks(zipfile.ZipFile):
    """A workbook whose styles are only its number formats. openpyxl fails on fills and fonts that Excel accepts."""

    def read(self, name: str | zipfile.ZipInfo, pwd: bytes | None = None) -> bytes:
        content = super().read(name, pwd)
        if name != ARC_STYLE:
            return content
        styles = ElementTree.fromstring(content)
        styles[:] = [part for part in styles if part.tag.endswith(("numFmts", "cellXfs"))]
        for style in styles.findall("{*}cellXfs/{*}xf"):
            number_format = style.get("numFmtId", "0")
            style.clear()
            style.set("numFmtId", number_format)
        return bytes(ElementTree.tostring(styles))


def read(stream: IO[bytes], options: ReadOptions) -> Records:
    rows = _filled_rows(_chosen(_visible_sheets(stream), options))
    if not (top := list(islice(rows, ROWS_SEARCHED))):
        return
    start = header_position([_as_text(row) for row in top], options)
    header = _as_text(top[start])
    names = column_names(header)
    yield Header(names, start)
    for row in chain(top[start + 1 :], rows):
        if len(row) > len(names):
            names = column_names(header + [""] * (len(row) - len(header)))
        if is_total(_as_text(row)):
            yield Doubt(f"its row {row[0]!r}", "it is a row of totals, and is left out")
        elif len(header) == 1 or row != top[start]:  # A header may be repeated for each printed page.
            yield dict(zip(names, row, strict=False))


def _visible_sheets(stream: IO[bytes]) -> list[Any]:
    if not zipfile.is_zipfile(stream):
        raise ValueError("it is not a workbook, or is cut short. If it is text, give it a name that ends in .csv")
    archive = _WithoutLooks(stream)
    if ARC_CONTENT_TYPES not in archive.namelist():
        raise ValueError("it is a zip archive, but no Excel workbook. Name it .zip, or save it as .xlsx")
    packed, size = (sum(getattr(part, key) for part in archive.infolist()) for key in ("compress_size", "file_size"))
    limits.check("the number of bytes it expands to", size, min(limits.WORKBOOK_BYTES, limits.expanded_bytes(packed)))
    reader = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)
    reader.archive = archive
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About styles, which are not read.
        try:
            reader.read()
        except TypeError as error:  # as openpyxl reports XML that it does not expect
            raise ValueError(f"it is not a sound workbook ({error}). Save it again in Excel, or as .csv") from None
    if not (sheets := [sheet for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"]):
        raise ValueError("it has no visible sheet")
    return sheets


def _chosen(sheets: list[Any], options: ReadOptions) -> Any:
    def listed(some: list[Any]) -> str:
        return ", ".join(repr(sheet.title) for sheet in some)

    if options.sheet is not None:
        for sheet in sheets:
            if sheet.title.strip().casefold() == options.sheet.strip().casefold():
                return sheet
        raise ValueError(f"it has no visible sheet {options.sheet!r}. Its sheets are {listed(sheets)}")
    tops = [(sheet, [_as_text(row) for row in islice(_filled_rows(sheet), ROWS_SEARCHED)]) for sheet in sheets]
    filled = [sheet for sheet, top in tops if top]
    headers = [(sheet, top, text_header_position(top, options)) for sheet, top in tops]
    with_text = [(sheet, top, start) for sheet, top, start in headers if start is not None]
    # A cover sheet may bear the title "Reviews", with no table under it.
    tables = [sheet for sheet, top, start in with_text if len(top[start]) > 1 and len(top) > start + 1]
    candidates = tables or [sheet for sheet, _, _ in with_text] or filled or sheets[:1]
    if len(candidates) > 1:
        raise ValueError(f"several of its sheets could hold the reviews: {listed(candidates)}. Name one with --sheet")
    if len(filled) > 1:
        log.info("Reading the sheet %s, of %s.", listed(candidates), listed(filled))
    return candidates[0]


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
        # Excel stores a carriage return as _x000D_, and some programs an emoji as the two halves of a UTF-16 pair.
        return unescape(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace") if "_x" in value else value
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return str(value)
    if type(value) is int and len(shown := cell.number_format or "") > 1 and not shown.strip("0"):
        return str(value).zfill(len(shown))  # 007, as the sheet shows it
    return value


def _as_text(row: list[Any]) -> list[str]:
    return ["" if value is None else str(value) for value in row]
