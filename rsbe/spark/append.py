"""The rows that an earlier result does not hold yet."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from rsbe.columns import SCORE_COLUMNS, find_column
from rsbe.errors import RsbeError
from rsbe.spark.read import Corpus, user_columns
from rsbe.spark.udf import column
from rsbe.spark.write import Output
from rsbe.tables.write import inert

_KEY = "_rsbe_key"


def _key(id_column: str, text_column: str, malformed: Column, in_csv: bool) -> Column:
    """A row's id. A broken record has none, so its raw text stands in."""
    value = F.when(malformed, column(text_column)).otherwise(column(id_column).cast("string"))
    if in_csv:  # Some ids start with a minus sign, and CSV output guards those.
        value = F.udf(lambda text: text and inert(text))(value)
    return F.concat(malformed.cast("string"), F.when(F.trim(value) != "", value)).alias(_KEY)


def unscored_rows(corpus: Corpus, output: Output, id_column: str, model_id: str, prefix: str) -> DataFrame:
    frame, text = corpus.frame, corpus.text_columns[0]
    id_column = find_column(corpus.columns, id_column)
    keyed = frame.select("*", _key(id_column, text, corpus.malformed, output.is_csv))
    counts = keyed.where(~corpus.malformed).groupBy(_KEY).agg(F.count("*"), F.first(column(id_column)))
    if fault := counts.where(F.col(_KEY).isNull() | (counts[1] > 1)).first():
        problem = "are empty" if fault[0] is None else f"share the id {fault[2]!r}"
        raise RsbeError(f"--append needs one id for each review, but in {id_column!r} {fault[1]:,} rows {problem}.")
    if not output.appending:
        return frame
    earlier = output.earlier(frame.sparkSession, prefix + "model_id")
    _check_fit(user_columns(frame), earlier, [prefix + name for name in SCORE_COLUMNS], output)
    done = earlier.where(column(prefix + "model_id") == model_id).select(
        _key(id_column, text, column(prefix + "status") == "malformed", in_csv=False)
    )
    return keyed.join(done, _KEY, "left_anti").drop(_KEY)


def _check_fit(new: DataFrame, earlier: DataFrame, added: list[str], output: Output) -> None:
    if not output.has_schema:
        return
    if output.is_csv:
        ours, theirs = [*map(inert, new.columns), *added], earlier.columns
    else:
        ours = sorted(f"{name} {kind}" for name, kind in new.dtypes) + added
        theirs = sorted(f"{name} {kind}" for name, kind in earlier.dtypes if name not in added)
        theirs += [name for name in added if name in earlier.columns]
    if sorted(ours) != sorted(theirs):
        raise RsbeError(
            f"Cannot append to {output}: only it has {sorted(set(theirs) - set(ours))}, and only the new rows have "
            f"{sorted(set(ours) - set(theirs))}. Give the input the same columns, or choose another output."
        )
