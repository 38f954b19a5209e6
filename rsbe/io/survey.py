"""A first pass over the input, which finds its columns and its faults before any work is done."""

import logging
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any
from xml.etree.ElementTree import ParseError

import pyarrow as pa

from rsbe.columns import simplified
from rsbe.errors import RsbeError
from rsbe.io import limits
from rsbe.io.records import Broken, Doubt, Header, ReadOptions, Records, not_in
from rsbe.io.sources import KINDS, InputFile

log = logging.getLogger(__name__)

_READERS = {"delimited": "delimited", "json": "json_records", "workbook": "workbook", "parquet": "parquet"}
_UNREADABLE = (ValueError, OSError, EOFError, LookupError, RuntimeError, zipfile.BadZipFile, zlib.error, ParseError)
_EXAMPLES = 3


def records(source: InputFile, options: ReadOptions) -> Records:
    reader = import_module(f"rsbe.io.{_READERS[KINDS[source.suffix]]}")  # Each has its own slow imports.
    with source.open() as stream:
        found = reader.read(stream, options)
        yield from (_with_partitions(each, dict(source.partitions)) for each in found) if source.partitions else found


def _with_partitions(record: Any, partitions: dict[str, str | None]) -> Any:
    if isinstance(record, Header):
        return Header([*record.names, *partitions], record.skipped_rows)
    return record | partitions | record if isinstance(record, dict) else record


@dataclass
class Survey:
    """What one source holds."""

    kinds: dict[str, set[str]] = field(default_factory=dict)  # the kinds of value in each column
    headed: bool = False
    rows: int = 0
    broken: int = 0
    skipped_rows: int = 0
    examples: list[str] = field(default_factory=list)
    doubt: str = ""
    failure: str = ""  # Not raised, as it may have to travel from an executor.


def survey_source(source: InputFile, options: ReadOptions) -> Survey:
    found = Survey()
    only_strings = KINDS[source.suffix] == "delimited"
    try:
        source.check_expansion()
        for record in records(source, options):
            if isinstance(record, Header):
                found.headed, found.skipped_rows = True, found.skipped_rows + record.skipped_rows
                for name in record.names:
                    found.kinds.setdefault(name, {"str"} if only_strings else set())
                continue
            if isinstance(record, Doubt):
                found.doubt = found.doubt or record.remark
                continue
            found.rows += 1
            if isinstance(record, Broken):
                found.broken += 1
                if len(found.examples) < _EXAMPLES:
                    found.examples.append(f"{source}, {record.where}: {record.reason}: {record.text[:120]!r}")
                if found.broken > 100_000 and 2 * found.broken > found.rows:
                    break  # No need to read the rest of a file that is being misread.
            elif not only_strings:
                _note_kinds(found.kinds, record)
    except UnicodeError:
        found.failure = f"Cannot read {source}: it holds {not_in(options.encoding)}."
    except _UNREADABLE as error:
        found.failure = f"Cannot read {source}: {error}."
    return found


def _note_kinds(kinds: dict[str, set[str]], record: dict[str, object]) -> None:
    for name, value in record.items():
        if name not in kinds:
            kinds[name] = set()
            limits.check("the number of columns", len(kinds), limits.COLUMNS)
        if type(value) is int and abs(value) > 2**53:
            kinds[name].add("long" if abs(value) < 2**63 else "huge")
        elif value is not None:
            kinds[name].add(type(value).__name__)


def _arrow_type(kinds: set[str]) -> pa.DataType:
    """The type that holds every value exactly. Text does, where nothing narrower does."""
    for fitting, arrow in (({"bool"}, pa.bool_()), ({"int", "long"}, pa.int64()), ({"int", "float"}, pa.float64())):
        if kinds and kinds <= fitting:
            return arrow
    return pa.string()


@dataclass(frozen=True)
class Layout:
    """The one table that all the sources make."""

    schema: pa.Schema
    spellings: list[dict[str, str]]  # for each source, its own name for a column where that differs
    mixed: list[str]  # text columns in which some values are JSON
    nested: list[str]  # those that hold arrays or objects, and never a string
    rows: int


Mapper = Callable[[Callable[[InputFile], Survey], list[InputFile]], Iterable[Survey]]


def survey(sources: list[InputFile], options: ReadOptions, each: Mapper = map) -> Layout:
    surveys = list(each(lambda source: survey_source(source, options), sources))
    kinds: dict[str, set[str]] = {}
    spellings = []
    for source, found in zip(sources, surveys, strict=True):
        if found.failure:
            raise RsbeError(found.failure)
        if found.doubt:
            log.warning("Check %s, %s.", source, found.doubt)
        if found.skipped_rows:
            log.info("Skipped %d rows above the header of %s.", found.skipped_rows, source)
        # People retype headers, so `Text` in one file is `text` in another. JSON keys are exact.
        others = {simplified(name): name for name in kinds if name not in found.kinds} if found.headed else {}
        spelling = {name if name in kinds else others.pop(simplified(name), name): name for name in found.kinds}
        for name, own in spelling.items():
            kinds.setdefault(name, set()).update(found.kinds[own])
        spellings.append(spelling)
    _check_broken(surveys)
    if not kinds:
        raise RsbeError(f"{sources[0]} is empty: it has no header and no records.")
    schema = pa.schema({name: _arrow_type(found) for name, found in kinds.items()})
    mixed = [name for name, found in kinds.items() if schema.field(name).type == pa.string() and found - {"str"}]
    nested = [name for name in mixed if kinds[name] & {"list", "dict"} and "str" not in kinds[name]]
    return Layout(schema, spellings, mixed, nested, sum(found.rows for found in surveys))


def _check_broken(surveys: list[Survey]) -> None:
    rows, broken = sum(found.rows for found in surveys), sum(found.broken for found in surveys)
    examples = "".join([f"\n  {example}" for found in surveys for example in found.examples][:_EXAMPLES])
    if broken > limits.MALFORMED_SHARE * rows:
        raise RsbeError(
            f"{broken:,} of {rows:,} records are broken, more than {limits.MALFORMED_SHARE:.0%}, so the input was "
            f"probably misread. Mend these, or export it again:{examples}"
        )
    if broken:
        log.warning("%d of %d records are broken:%s", broken, rows, examples)
