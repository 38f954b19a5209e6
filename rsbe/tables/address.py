"""What --input names: files that rsbe reads, or something that Spark reads."""

import re
from dataclasses import dataclass

from rsbe.columns import text_columns
from rsbe.errors import RsbeError
from rsbe.storage import Place
from rsbe.tables.batches import Table
from rsbe.tables.records import Options
from rsbe.tables.sources import KINDS, Source, find_sources
from rsbe.tables.survey import Mapper, survey

_TABLE_NAME = re.compile(r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`)){0,2}")


def could_be_table(address: str) -> bool:
    file_like = address.lower().endswith((*KINDS, ".gz", ".zip"))
    return bool(_TABLE_NAME.fullmatch(address)) and not file_like and not Place.of(address).exists()


@dataclass(frozen=True)
class Input:
    address: str
    options: Options
    format: str | None  # for Spark's own reader
    sources: list[Source]  # none for a catalog table or a named format

    @staticmethod
    def find(address: str, options: Options, spark_format: str | None = None) -> "Input":
        try:
            "".encode(options.encoding)
        except LookupError:
            raise RsbeError(f"There is no encoding named {options.encoding!r}. Try utf-8, cp1252 or utf-16.") from None
        for_spark = spark_format or could_be_table(address)
        return Input(address, options, spark_format, [] if for_spark else find_sources(Place.of(address)))

    @property
    def size(self) -> int:
        """Roughly how many bytes the files hold when unpacked."""
        return sum(
            each.size * (1 if each.suffix in (".csv", ".tsv", ".json", ".jsonl") and not each.packed else 3)
            for each in self.sources
        )

    @property
    def is_plain_parquet(self) -> bool:
        return bool(self.sources) and all(KINDS[each.suffix] == "parquet" and not each.packed for each in self.sources)

    def check_apart_from(self, output: Place) -> None:
        inputs = [each.place for each in self.sources] or [Place.of(self.address)]
        if any(output.holds(place) or place.holds(output) for place in inputs):
            raise RsbeError(f"The output {output} is, or holds, part of the input. Choose another output.")

    def open(self, each: Mapper = map) -> Table:
        layout = survey(self.sources, self.options, each)
        return Table(self.sources, self.options, layout, text_columns(layout.schema.names, self.options.text_columns))
