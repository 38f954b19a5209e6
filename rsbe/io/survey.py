"""A first pass over the input, which finds its columns and its faults before any work is done."""

import logging
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from importlib import import_module
from xml.etree.ElementTree import ParseError

import pyarrow as pa

from rsbe.columns import LABEL_SOURCE, refuse_own_names, simplified
from rsbe.errors import RsbeError
from rsbe.io import limits
from rsbe.io.dialect import Dialect
from rsbe.io.encoding import detect_encoding
from rsbe.io.formulas import restored
from rsbe.io.kinds import kind_by_columns
from rsbe.io.parquet import ParquetReader
from rsbe.io.paths import record_path
from rsbe.io.records import Block, Bookmark, Broken, Doubt, Header, ReadOptions, Records, not_in
from rsbe.io.sources import InputFile
from rsbe.io.splits import Split, splits_of

log = logging.getLogger(__name__)

UNREADABLE = (
    *(ValueError, OSError, EOFError, LookupError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, ParseError),
)
_READERS = {"delimited": "delimited", "json": "json_records", "workbook": "workbook"}
_RECORD_TYPES = (pa.bool_(), pa.int64(), pa.float64())
_EXAMPLES = 3


def encoding_of(source: InputFile, options: ReadOptions) -> str | None:
    """The encoding that the options name, or else that of a text file's bytes."""
    if options.encoding or source.kind not in ("delimited", "json"):
        return options.encoding
    with source.open() as stream:
        return detect_encoding(stream)


def records(source: InputFile, options: ReadOptions, split: Split | None = None) -> Records:
    """What a text file or a workbook holds, or only a CSV's records from the start of a split."""
    reader = import_module(f"rsbe.io.{_READERS[source.kind]}")  # Each has its own slow imports.
    with source.open() as stream:
        yield from reader.read(stream, options, split) if split and split.dialect else reader.read(stream, options)


@dataclass
class Survey:
    """What one source holds. It can travel from an executor as JSON."""

    kinds: dict[str, set[str]] = field(default_factory=dict)  # the kinds of value in each column
    parquet_schema: bytes = b""  # serialised by Arrow
    encoding: str | None = None
    guarded: bool = False  # whether it is a CSV result whose formulas are to be restored
    headed: bool = False
    rows: int = 0
    broken: int = 0
    skipped_rows: int = 0
    examples: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    dialect: Dialect | None = None
    bookmarks: list[tuple[int, Bookmark]] = field(default_factory=list)  # each with the number of rows before it
    failure: str = ""  # Not raised, as it may have to travel from an executor.


def survey_source(source: InputFile, options: ReadOptions) -> Survey:
    found = Survey()
    try:
        source.check_expansion()
        if source.kind == "parquet":
            with source.open() as stream:
                file = ParquetReader(stream)
            found.rows, found.headed, found.parquet_schema = file.rows, True, file.schema.serialize().to_pybytes()
            found.kinds = {name: set() for name in file.schema.names}
        else:
            found.encoding = encoding_of(source, options)
            _survey_records(source, replace(options, encoding=found.encoding), found)
    except UnicodeError:
        found.failure = f"Cannot read {source}: it holds {not_in(found.encoding)}."
    except UNREADABLE as error:
        found.failure = f"Cannot read {source}: {error}."
    if options.guarded and source.kind == "delimited":
        names = list(found.kinds)
        found.guarded = bool(kind_by_columns(names)) or LABEL_SOURCE in names or record_path(source.place).exists()
    for name, _ in source.partitions if found.kinds else ():
        found.kinds.setdefault(name, {"str"})
    return found


def _survey_records(source: InputFile, options: ReadOptions, found: Survey) -> None:
    only_strings = source.kind == "delimited"
    for record in records(source, options):
        if isinstance(record, Header):
            found.headed, found.skipped_rows = True, found.skipped_rows + record.skipped_rows
            found.dialect = record.dialect
            for name in record.names:
                found.kinds.setdefault(name, {"str"} if only_strings else set())
        elif isinstance(record, Doubt):
            # Only the first of each kind.
            if not any(each.endswith(record.remark) for each in found.doubts):
                found.doubts.append(f"{record.where}: {record.remark}")
        elif isinstance(record, Block):
            found.rows += len(record.rows)
        elif isinstance(record, Bookmark):
            found.bookmarks.append((found.rows, record))
        elif isinstance(record, Broken):
            found.rows, found.broken = found.rows + 1, found.broken + 1
            if len(found.examples) < _EXAMPLES:
                found.examples.append(f"{source}, {record.where}: {record.reason}: {record.text[:120]!r}")
            if found.broken > 100_000 and 2 * found.broken > found.rows:
                break  # No need to read the rest of a file that is being misread.
        else:
            found.rows += 1
            if not only_strings:
                _note_kinds(found.kinds, record)


def _note_kinds(kinds: dict[str, set[str]], record: dict[str, object]) -> None:
    for name, value in record.items():
        if name not in kinds:
            kinds[name] = set()
            limits.check("the number of columns", len(kinds), limits.COLUMNS)
        if type(value) is int and abs(value) > 2**53:
            kinds[name].add("long" if abs(value) < 2**63 else "huge")
        elif value is not None:
            kinds[name].add(type(value).__name__)


def _arrow_type(kinds: set[str], stored: set[pa.DataType]) -> pa.DataType:
    """The type that holds these kinds of value, and Parquet's `stored` types. Text does, where no other does."""
    types = set(stored)
    if kinds:
        fits = zip(({"bool"}, {"int", "long"}, {"int", "float"}), _RECORD_TYPES, strict=True)
        types.add(next((arrow for fitting, arrow in fits if kinds <= fitting), pa.string()))
    if len(types) < 2:
        return types.pop() if types else pa.string()
    try:
        common = pa.unify_schemas([pa.schema({"": each}) for each in types], promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()
    return common if not kinds or common in _RECORD_TYPES else pa.string()


@dataclass(frozen=True)
class Layout:
    """The one table that all the sources make."""

    schema: pa.Schema
    spellings: list[dict[str, str]]  # for each source, its own name for each of its columns
    encodings: list[str | None]  # of each source
    guarded: list[bool]  # for each source, whether its formulas are to be restored
    mixed: list[str]  # text columns in which some values are JSON
    nested: list[str]  # the columns that hold arrays or objects, and never a string
    rows: int
    splits: list[Split]


Mapper = Callable[[Callable[[InputFile], Survey], list[InputFile]], Iterable[Survey]]


def survey(sources: list[InputFile], options: ReadOptions, each: Mapper = map) -> Layout:
    surveys = list(each(lambda source: survey_source(source, options), sources))
    kinds: dict[str, set[str]] = {}
    stored: dict[str, set[pa.DataType]] = {}
    spellings = []
    for source, found in zip(sources, surveys, strict=True):
        _report(source, found, options)
        # People retype headers, so `Text` in one file is `text` in another. JSON keys are exact.
        others = {simplified(name): name for name in kinds if name not in found.kinds} if found.headed else {}
        names = {restored(own) if found.guarded else own: own for own in found.kinds}
        spelling = {name if name in kinds else others.pop(simplified(name), name): own for name, own in names.items()}
        parquet = pa.ipc.read_schema(pa.py_buffer(found.parquet_schema)) if found.parquet_schema else ()
        types = {column.name: {column.type} - {pa.null()} for column in parquet}
        for name, own in spelling.items():
            kinds.setdefault(name, set()).update(found.kinds[own])
            stored.setdefault(name, set()).update(types.get(own, ()))
        spellings.append(spelling)
    _check_broken(surveys)
    if not kinds:
        raise RsbeError(f"{sources[0]} is empty: it has no header and no records.")
    schema = pa.schema({name: _arrow_type(kinds[name], stored[name]) for name in kinds})
    mixed = [name for name, found in kinds.items() if schema.field(name).type == pa.string() and found - {"str"}]
    nested = [name for name in mixed if kinds[name] & {"list", "dict"} and "str" not in kinds[name]]
    nested += [column.name for column in schema if pa.types.is_nested(column.type)]
    return Layout(
        schema,
        spellings,
        encodings=[found.encoding for found in surveys],
        guarded=[found.guarded for found in surveys],
        mixed=mixed,
        nested=nested,
        rows=sum(found.rows for found in surveys),
        splits=[
            split
            for number, found in enumerate(surveys)
            for split in splits_of(number, found.dialect, found.bookmarks, sources[number].packed)
        ],
    )


def _report(source: InputFile, found: Survey, options: ReadOptions) -> None:
    if found.failure:
        raise RsbeError(found.failure)
    refuse_own_names(found.kinds, source)
    if found.encoding and not options.encoding and not found.encoding.startswith("utf-8"):
        log.info("Reading %s as %s. If its letters look wrong, name another with --encoding.", source, found.encoding)
    for doubt in found.doubts:
        log.warning("Check %s, %s.", source, doubt)
    if found.skipped_rows:
        log.info("Skipped %d rows above the header of %s.", found.skipped_rows, source)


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
