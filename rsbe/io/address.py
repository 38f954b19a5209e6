"""What --input names: files that rsbe reads, or something that Spark reads."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.parquet as pq

from rsbe.columns import simplified, text_columns
from rsbe.errors import RsbeError
from rsbe.io.batches import FileTable
from rsbe.io.paths import StoragePath
from rsbe.io.records import ReadOptions
from rsbe.io.sources import KINDS, InputFile, base_folder, find_sources
from rsbe.io.survey import Mapper, survey

_TABLE_NAME = re.compile(r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`)){0,2}")


def could_be_table(address: str) -> bool:
    file_like = address.lower().endswith((*KINDS, ".gz", ".zip"))
    return bool(_TABLE_NAME.fullmatch(address)) and not file_like and not StoragePath.of(address).exists()


def may_name_a_table(output: str) -> bool:
    """An output is a table if the part before its last dot names a schema, which only Spark can tell."""
    return "." in output and could_be_table(output)


@dataclass(frozen=True)
class Input:
    address: str
    options: ReadOptions
    format: str | None  # for Spark's own reader
    sources: list[InputFile]  # none for a catalog table or a named format

    @staticmethod
    def find(address: str, options: ReadOptions, spark_format: str | None = None) -> "Input":
        try:
            "".encode(options.encoding)
        except LookupError:
            raise RsbeError(f"There is no encoding named {options.encoding!r}. Try utf-8, cp1252 or utf-16.") from None
        for_spark = spark_format or could_be_table(address)
        return Input(address, options, spark_format, [] if for_spark else find_sources(StoragePath.of(address)))

    @property
    def size(self) -> int:
        """Roughly how many bytes the files hold when unpacked."""
        return sum(
            each.size * (1 if KINDS[each.suffix] in ("delimited", "json") and not each.packed else 3)
            for each in self.sources
        )

    @cached_property
    def is_plain_parquet(self) -> bool:
        """Whether Spark's own reader gives every row and column of these files. It keeps types best."""
        if not self.sources or any(KINDS[each.suffix] != "parquet" or each.packed for each in self.sources):
            return False
        base = base_folder(StoragePath.of(self.address)).path
        # Hadoop passes over a name that starts with an underscore, and cannot open one with a colon.
        if any(":" in each.place.path or "/_" in each.place.path.removeprefix(base) for each in self.sources):
            return False
        fields = {(field.name, str(field.type)) for schema in self.parquet_schemas for field in schema}
        most = max(map(len, self.parquet_schemas))
        return len(fields) == most or len(fields) == len({simplified(name) for name, _ in fields})

    @cached_property
    def parquet_schemas(self) -> list[pa.Schema]:
        def schema_of(source: InputFile) -> pa.Schema:
            try:
                with source.open() as stream:
                    return pq.read_schema(stream)
            except (OSError, ValueError) as error:
                raise RsbeError(f"Cannot read {source}: {error}") from None

        with ThreadPoolExecutor() as pool:
            return list(pool.map(schema_of, self.sources))

    def check_apart_from(self, output: StoragePath) -> None:
        inputs = [StoragePath.of(self.address), *(each.place for each in self.sources)]
        if any(output.holds(place) or place.holds(output) for place in inputs):
            raise RsbeError(f"The output {output} would replace, or become, part of the input. Choose another output.")

    def open(self, each: Mapper = map) -> FileTable:
        layout = survey(self.sources, self.options, each)
        return FileTable(
            self.sources, self.options, layout, text_columns(layout.schema.names, self.options.text_columns)
        )
