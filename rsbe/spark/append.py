"""The rows that an earlier result does not hold yet."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from rsbe.columns import find_column
from rsbe.errors import RsbeError
from rsbe.io.formulas import inert
from rsbe.spark.expressions import column
from rsbe.spark.read import Corpus, user_columns
from rsbe.spark.write import Output

_KEY = "_rsbe_key"
_LOSSLESS_CASTS = {("bigint", "string"), ("double", "string"), ("boolean", "string"), ("bigint", "double")}


def _key(identifier: Column, raw_text: Column, malformed: Column) -> Column:
    """A broken record has no id, so its raw text stands in. The key is null where an id is missing."""
    value = F.when(malformed, raw_text).otherwise(identifier.cast("string"))
    return F.concat(malformed.cast("string"), F.when(F.trim(value) != "", value)).alias(_KEY)


def unscored_rows(
    corpus: Corpus, output: Output, id_column: str, model_id: str, prefix: str, added: list[str]
) -> DataFrame:
    frame, name = corpus.frame, find_column(corpus.columns, id_column)
    identifier, text, id_type = column(name), column(corpus.text_columns[0]), dict(frame.dtypes)[name]
    counts = frame.where(~corpus.malformed).groupBy(identifier.cast("string")).count().toDF("id", "rows")
    if fault := counts.where("id is null or trim(id) = '' or rows > 1").first():
        problem = f"share the id {fault.id!r}" if (fault.id or "").strip() else "are empty"
        raise RsbeError(f"--append needs one id for each review, but in {name!r} {fault.rows:,} rows {problem}.")
    if not output.appending:
        return frame

    earlier = output.earlier(frame.sparkSession, prefix + "model_id")
    if output.is_csv or not output.is_text:
        frame = frame if output.is_csv else _in_earlier_types(frame, earlier)
        _check_fit(user_columns(frame), earlier, added, output)
    # A text file spells a fraction or a time in its own way, which a cast undoes.
    stored = identifier if id_type in ("string", "bigint") or not output.is_text else identifier.cast(id_type)
    was_malformed = column(prefix + "status") == "malformed"
    done = earlier.where(column(prefix + "model_id") == model_id).select(_key(stored, text, was_malformed))
    if output.is_csv:  # Some ids start with a minus sign, and CSV output guards those.
        guarded = F.udf(lambda value: value and inert(value))
        identifier, text = guarded(identifier) if id_type == "string" else identifier, guarded(text.cast("string"))
    keyed = frame.select("*", _key(identifier, text, corpus.malformed))
    return keyed.join(done, _KEY, "left_anti").drop(_KEY)


def _in_earlier_types(frame: DataFrame, earlier: DataFrame) -> DataFrame:
    """A JSON column's type follows its values, and so may differ from one day's file to the next."""
    wanted = dict(earlier.dtypes)
    for name, kind in frame.dtypes:
        differs = wanted.get(name, kind) != kind
        if differs and ((kind, wanted[name]) in _LOSSLESS_CASTS or frame.where(column(name).isNotNull()).isEmpty()):
            frame = frame.withColumn(name, column(name).cast(wanted[name]))
    return frame


def _check_fit(new: DataFrame, earlier: DataFrame, added: list[str], output: Output) -> None:
    if output.is_csv:
        ours, theirs = {*map(inert, new.columns), *added}, set(earlier.columns)
    else:
        ours = {*(f"{name} {kind}" for name, kind in new.dtypes), *added}
        theirs = {name if name in added else f"{name} {kind}" for name, kind in earlier.dtypes}
    if ours != theirs:
        raise RsbeError(
            f"Cannot append to {output}: only it has {sorted(theirs - ours)}, and only the new rows have "
            f"{sorted(ours - theirs)}. Score into a new output. A .jsonl output takes any columns."
        )
