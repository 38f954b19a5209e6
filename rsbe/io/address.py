"""What --input names: files that rsbe reads, or something that Spark reads."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from rsbe.columns import OWN_PREFIX, simplified, text_columns
from rsbe.errors import RsbeError
from rsbe.io.batches import FileTable
from rsbe.io.parquet import ParquetReader
from rsbe.io.paths import StoragePath
from rsbe.io.records import ReadOptions
from rsbe.io.sources import COMPRESSIONS, KINDS, InputFile, base_folder, find_sources
from rsbe.io.survey import UNREADABLE, Mapper, survey

_TABLE_NAME = re.compile(r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`)){0,2}")
_UNPACKED_TO_PACKED = 4


def could_be_table(address: str) -> bool:
    file_like = address.lower().endswith((*KINDS, *COMPRESSIONS, ".zip", ".xls", ".html", ".htm"))
    return bool(_TABLE_NAME.fullmatch(address)) and not file_like and not StoragePath.of(address).exists()


def may_name_a_table(output: str) -> bool:
    """An output is a table if the part before its last dot names a schema, which only Spark can tell."""
    return "." in output and could_be_table(output)


@dataclass(frozen=True)
class _Footer:
    """What a Parquet file's metadata tells."""

    schema: pa.Schema
    rows: int
    unpacked_bytes: int
    suits_spark: bool

    @staticmethod
    def of(source: InputFile) -> "_Footer":
        try:
            with source.open() as stream:
                file = ParquetReader(stream)
                return _Footer(file.stored, file.rows, file.unpacked_bytes, file.suits_spark)
        except UNREADABLE as error:
            raise RsbeError(f"Cannot read {source}: {error}") from None


@dataclass(frozen=True)
class Input:
    """An address that has been resolved to files, or left for Spark to read. Nothing is parsed until `open`."""

    address: str
    options: ReadOptions
    format: str | None  # for Spark's own reader
    sources: list[InputFile]  # none for a catalog table, or a format that only Spark reads

    @staticmethod
    def find(address: str, options: ReadOptions, spark_format: str | None = None) -> "Input":
        try:
            "".encode(options.encoding or "utf-8")
        except LookupError:
            raise RsbeError(f"There is no encoding named {options.encoding!r}. Try utf-8, cp1252 or utf-16.") from None
        kind = KINDS.get(f".{spark_format}".lower())
        if could_be_table(address) or (spark_format and not kind):
            return Input(address, options, spark_format, [])
        return Input(address, options, spark_format, find_sources(StoragePath.of(address), kind))

    @cached_property
    def _footers(self) -> dict[InputFile, _Footer]:
        files = [each for each in self.sources if each.kind == "parquet" and not each.packed]
        with ThreadPoolExecutor() as pool:
            return dict(zip(files, pool.map(_Footer.of, files), strict=True))

    def _unpacked_bytes(self, file: InputFile) -> int:
        if file in self._footers:
            return self._footers[file].unpacked_bytes
        return file.size * (_UNPACKED_TO_PACKED if file.packed or file.kind == "workbook" else 1)

    @property
    def size(self) -> int:
        """Roughly how many bytes the files hold when unpacked."""
        return sum(map(self._unpacked_bytes, self.sources))

    @property
    def estimated_rows(self) -> int:
        """Parquet's own count, and for other files one from the lines at the start of the first."""
        rows = sum(footer.rows for footer in self._footers.values())
        if others := [each for each in self.sources if each not in self._footers]:
            with suppress(*UNREADABLE), others[0].open() as stream:  # Opening the input will say what is wrong.
                start = stream.read(1 << 18)
                rows += start.count(b"\n") * sum(map(self._unpacked_bytes, others)) // max(len(start), 1)
        return rows

    @property
    def lasting_address(self) -> str:
        """The address, so that it holds from another working directory too."""
        return self.address if could_be_table(self.address) else str(StoragePath.of(self.address))

    @cached_property
    def is_plain_parquet(self) -> bool:
        """Whether Spark's own reader gives every row, column and value of these files as ours does."""
        if not self.sources or any(each.kind != "parquet" or each.packed for each in self.sources):
            return False
        base = base_folder(StoragePath.of(self.address)).path
        # Hadoop passes over a name that starts with an underscore, and cannot open one with a colon.
        if any(":" in each.place.path or "/_" in each.place.path.removeprefix(base) for each in self.sources):
            return False
        if not all(footer.suits_spark for footer in self._footers.values()):
            return False
        fields = {(field.name, str(field.type)) for schema in self.parquet_schemas for field in schema}
        if any(name.lower().startswith(OWN_PREFIX) for name, _ in fields):
            return False  # Our reader refuses these by name.
        most = max(map(len, self.parquet_schemas))
        return len(fields) == most or len(fields) == len({simplified(name) for name, _ in fields})

    @property
    def parquet_schemas(self) -> list[pa.Schema]:
        """The Parquet files' schemas, as stored."""
        return [footer.schema for footer in self._footers.values()]

    def check_apart_from(self, output: StoragePath) -> None:
        inputs = [StoragePath.of(self.address), *(each.place for each in self.sources)]
        if any(output.holds(place) or place.holds(output) for place in inputs):
            raise RsbeError(f"The output {output} would replace, or become, part of the input. Choose another output.")

    def open(self, each: Mapper = map) -> FileTable:
        """Survey the files, with `each` as the map over them, and find their text."""
        options = self.options
        layout = survey(self.sources, options, each)
        text = text_columns(layout.schema.names, options.text_columns, options.remembered, options.text_optional)
        return FileTable(self.sources, options, layout, text)
