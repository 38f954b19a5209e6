"""A result on disk: a Parquet folder or one text file, with its run record, written whole or not at all."""

import uuid
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from rsbe.columns import OWN_PREFIX, simplified
from rsbe.errors import RsbeError
from rsbe.io.address import Input
from rsbe.io.batches import MALFORMED
from rsbe.io.cells import Rows, field_text
from rsbe.io.formulas import restored
from rsbe.io.kinds import OWN_COLUMNS, kind_by_columns
from rsbe.io.paths import (
    RECORD,
    StoragePath,
    check_target,
    is_our_parquet,
    keep_permissions,
    not_ours,
    publish,
    record_path,
    scratch_beside,
)
from rsbe.io.records import Header, ReadOptions
from rsbe.io.sources import KINDS, InputFile, compression_of, table_suffix, through_compression
from rsbe.io.survey import UNREADABLE, encoding_of, records
from rsbe.io.write import SEPARATORS, SUFFIXES, write_text

FORMAT_VERSION = 1
_NOT_WRITTEN = ".xlsx .xlsm .xls .ods .txt .zip .zst .tar .html .xml .orc .avro .feather .arrow .pkl .sqlite".split()
_BYTES_IN_A_ROW_GROUP = 32_000_000
_HEADER_HINTS = tuple(name for names in OWN_COLUMNS.values() for name in names)


def record_of(address: str) -> dict[str, Any]:
    """The settings and counts of the run that wrote a result. Any other input has none."""
    target = StoragePath.of(address)
    if not target.exists() or not (record := record_path(target)).exists():
        return {}
    try:
        return msgspec.json.decode(record.read(), type=dict[str, Any])
    except (msgspec.DecodeError, OSError) as error:
        raise RsbeError(f"Cannot read {record}: {error}. Delete it, or make the result again.") from None


class Result:
    """Where a result will be written. Refuses a target that exists, unless it may replace one of its own kind.

    With `append`, the caller supplies the earlier rows that stay as well as the new ones.
    """

    def __init__(
        self, address: str, source: Input, overwrite: bool, append: bool = False, kind: str = "scores"
    ) -> None:
        self.target, self._kind, self._may_replace = StoragePath.of(address), kind, overwrite or append
        self._name = address.rstrip("/")  # A link's own name tells the format.
        self._suffix = table_suffix(self._name)
        self.is_text, self.is_csv = self._suffix in SUFFIXES, self._suffix in SEPARATORS
        if not self.is_text and (self._suffix in _NOT_WRITTEN or compression_of(self._name)):
            raise RsbeError(
                f"rsbe does not write {self._suffix}{compression_of(self._name)} files. End the output in .csv, which "
                "Excel opens, or in .tsv, .jsonl or .json, with or without .gz. Another name gives a Parquet folder."
            )
        source.check_apart_from(self.target)
        self.appending = self._check_target() and append

    def _check_target(self) -> bool:
        """Whether there is an earlier result. Raises if it must stay."""
        target = self.target
        check_target(target, self._may_replace, None if self.is_text else is_our_parquet)
        if not target.exists() or not (target.names() if target.is_folder() else target.fs.size(target.path)):
            return False
        record = record_of(str(target))
        found = self._kind_of_file(record) if self.is_text else record.get("kind")
        if found is None:
            raise not_ours(target)
        if found != self._kind:
            raise RsbeError(
                f"{target} holds another kind of result ({found}, not {self._kind}), and stays as it is. "
                "Choose another output."
            )
        if found == "sample" and self._has_labels():
            raise RsbeError(f"{target} is a sample with labels filled in, and stays as it is. Choose another output.")
        return True

    def _earlier(self) -> Input:
        options = ReadOptions(text_optional=True, header_hints=_HEADER_HINTS)
        if not self.is_text:
            return Input.find(str(self.target), options)
        file = InputFile(self.target, self.target.fs.size(self.target.path), (), format=KINDS[self._suffix])
        return Input(str(self.target), options, None, [file])

    def _kind_of_file(self, record: dict[str, Any]) -> str | None:
        """None for a file that rsbe did not write, or to which somebody has added a column."""
        earlier = self._earlier()
        try:
            options = replace(earlier.options, encoding=encoding_of(earlier.sources[0], earlier.options))
            first = next(records(earlier.sources[0], options), {})
        except UNREADABLE:
            return None
        if not isinstance(first, Header | dict):
            return None
        names = list(map(restored, first.names)) if isinstance(first, Header) else list(first)
        if "columns" not in record:
            return kind_by_columns(names)
        return record.get("kind") if not names or names == record["columns"] else None

    def _has_labels(self) -> bool:
        earlier = self._earlier()
        try:
            table = replace(earlier, options=replace(earlier.options, text_columns=("label",))).open()
        except RsbeError:
            raise not_ours(self.target) from None
        labels = [name for name in table.schema.names if simplified(name) == "label"]
        return any(
            batch[MALFORMED].null_count < len(batch) or (field_text(batch, name).str.strip_chars() != "").any()
            for batch in table.all_batches()
            for name in labels
        )

    def write_folder(self, names: list[str], write_parts: Callable[[StoragePath], dict[str, Any]]) -> None:
        """Publish the Parquet parts that `write_parts` puts into a folder. It gives the run's settings and counts."""
        with scratch_beside(self.target) as scratch:
            run = write_parts(finished := scratch / "parts")
            self._publish(finished, names, run)

    def write_batches(self, schema: pa.Schema, batches: Iterable[Rows], record: Callable[[], dict[str, Any]]) -> None:
        """Stream batches that are already in order. `record` is called once they are written."""
        names = [name for name in schema.names if not name.startswith(OWN_PREFIX)]
        with scratch_beside(self.target) as scratch:
            if self.is_text:
                finished = self._text_file(scratch, names, batches)
            else:
                finished = _parquet_folder(scratch, pa.schema(map(schema.field, names)), batches)
            self._publish(finished, names, record())

    def _text_file(self, scratch: StoragePath, names: list[str], batches: Iterable[Rows]) -> StoragePath:
        finished = scratch / "result"
        with finished.open("wb") as stored, through_compression(stored, self._name, "wb") as file:
            write_text(file, self._suffix, names, batches)
        return finished

    def _publish(self, finished: StoragePath, names: list[str], run: dict[str, Any]) -> None:
        record = {"format_version": FORMAT_VERSION, "kind": self._kind, **run, "columns": names}
        written = (finished.parent if self.is_text else finished) / RECORD
        written.write(msgspec.json.format(msgspec.json.encode(record)))
        self._check_target()  # It may have appeared, or been filled in, meanwhile.
        if not self.is_text:
            publish(finished, self.target)
            return
        # The earlier record goes first, so that a crash never leaves it beside the new rows.
        sidecar = record_path(self.target)
        sidecar.remove()
        publish(finished, self.target)
        keep_permissions(written, self.target)
        written.move(sidecar)


def _parquet_folder(scratch: StoragePath, schema: pa.Schema, batches: Iterable[Rows]) -> StoragePath:
    (folder := scratch / "parts").make_folder()
    with (folder / f"part-00000-{uuid.uuid4()}.parquet").open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        group: list[pa.Table] = []
        size = 0
        for batch in batches:
            group.append(pa.table(batch.select(schema.names).columns, schema=schema))
            if (size := size + group[-1].nbytes) > _BYTES_IN_A_ROW_GROUP:
                writer.write_table(pa.concat_tables(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.concat_tables(group))
    (folder / "_SUCCESS").write(b"")  # Spark writes one, and schedulers wait for it.
    return folder
