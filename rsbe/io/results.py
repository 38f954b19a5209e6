"""A result on disk, from Parquet parts: a folder or one text file, whole or not at all."""

import csv
from collections.abc import Callable
from typing import Any

import msgspec

from rsbe.columns import SCORE_COLUMNS
from rsbe.errors import RsbeError
from rsbe.io.address import Input
from rsbe.io.formulas import inert
from rsbe.io.parquet import count_rows
from rsbe.io.paths import RECORD, StoragePath, check_target, is_our_parquet, publish, scratch_beside
from rsbe.io.write import SUFFIXES, rows_in_order, write_csv, write_jsonl

FORMAT_VERSION = 1
_ADJUSTMENTS = "false_alarm_rate", "prevalence"


def recorded_options(address: str) -> dict[str, Any]:
    """The options of `rsbe score` that made a Parquet result. Other inputs keep none."""
    record = StoragePath.of(address) / RECORD
    try:
        run = msgspec.json.decode(record.read(), type=dict[str, Any]) if record.exists() else {}
    except msgspec.DecodeError as error:
        raise RsbeError(f"{record} is damaged: {error}. Delete it, or score again.") from None
    options = {name: run.get(name) for name in _ADJUSTMENTS} | {"text_column": run.get("text_columns")}
    return {name: value for name, value in options.items() if value}


class Result:
    """Making one checks that it may be written."""

    def __init__(
        self, address: str, source: Input, overwrite: bool, append: bool = False, kind: str = "scores"
    ) -> None:
        self.target, self._kind, self._may_replace = StoragePath.of(address), kind, overwrite or append
        self.is_text, self.is_csv = address.lower().endswith(SUFFIXES), address.lower().endswith(".csv")
        source.check_apart_from(target := self.target)
        self._check_target()
        self.appending = (
            append and target.exists() and bool(target.names() if target.is_folder() else target.fs.size(target.path))
        )
        self._header: list[str] = []
        if self.is_csv and self.appending:
            with self._open_earlier() as earlier:
                self._header = next(csv.reader(earlier), [])
            if not any(name.endswith("model_id") for name in self._header) or len(self._header) <= len(SCORE_COLUMNS):
                raise RsbeError(f"Cannot append to {target}: it is not a comma-separated result, as rsbe writes them.")

    def _check_target(self) -> None:
        check_target(self.target, self._may_replace, None if self.is_text else is_our_parquet)

    def _open_earlier(self) -> Any:
        return self.target.open("r", encoding="utf-8-sig", errors="surrogateescape", newline="")

    def write(self, names: list[str], write_parts: Callable[[StoragePath], dict[str, Any]]) -> None:
        """`write_parts` fills a folder, and gives the run's settings and counts, with `rows` among them.

        For a text file, each part is sorted by its column ROW.
        """
        with scratch_beside(self.target) as scratch:
            run = write_parts(parts := scratch / "parts")
            if (seen := sum(map(count_rows, parts.parts()))) != run["rows"]:
                raise RsbeError(
                    f"The executors wrote {run['rows']:,} rows, and the driver sees {seen:,}. "
                    "Choose an output on storage that every node shares."
                )
            finished = self._text_file(parts, names) if self.is_text else self._folder(parts, run)
            self._check_target()  # It may have appeared meanwhile.
            publish(finished, self.target)

    def _folder(self, parts: StoragePath, run: dict[str, Any]) -> StoragePath:
        for part in self.target.parts() if self.appending else ():
            part.duplicate(parts / part.name)
        if self.appending:  # An option is remembered only if it holds for every row.
            earlier = recorded_options(str(self.target))
            run = run | {name: None for name in _ADJUSTMENTS if run.get(name) != earlier.get(name)}
        record = {"format_version": FORMAT_VERSION, "kind": self._kind, **run}
        (parts / RECORD).write(msgspec.json.format(msgspec.json.encode(record)))
        return parts

    def _text_file(self, parts: StoragePath, names: list[str]) -> StoragePath:
        finished = parts.parent / self.target.name
        with finished.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
            if self.appending:
                with self._open_earlier() as earlier:
                    file.writelines(line if line.endswith(("\n", "\r")) else line + "\n" for line in earlier)
            if self.is_csv:
                if self.appending:  # New rows follow the order of the header that is there.
                    names = sorted(names, key=lambda name: self._header.index(inert(name)))
                write_csv(file, names, rows_in_order(parts), header=not self.appending)
            else:
                write_jsonl(file, names, rows_in_order(parts))
        return finished
