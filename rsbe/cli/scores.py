"""An earlier result of `rsbe score`, as the input of another command."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from rsbe.calibration.threshold import adjusted
from rsbe.cli.common import input_of, spark_of
from rsbe.columns import Roles
from rsbe.io.address import Input
from rsbe.io.results import recorded_options
from rsbe.model.folder import Model
from rsbe.spark.read import open_early, read
from rsbe.spark.scored import Scored
from rsbe.tracking import open_model


def scores_input(arguments: Namespace) -> Input:
    """A Parquet result remembers its options, which fill in those that are not given again."""
    for name, value in recorded_options(arguments.input).items():
        if getattr(arguments, name, None) in (None, []):
            setattr(arguments, name, value)
    return input_of(arguments, guarded=True)


def model_of(arguments: Namespace) -> Model:
    return adjusted(open_model(arguments.model), arguments.false_alarm_rate, arguments.prevalence)


def roles_of(arguments: Namespace, columns: list[str]) -> Roles:
    named = arguments.product_column, arguments.reviewer_column, arguments.rating_column, arguments.date_column
    return Roles(*named, arguments.date_order).found_in(columns)


@contextmanager
def opened(arguments: Namespace, source: Input, model: Model, or_any_one: bool = False) -> Iterator[Scored]:
    table = open_early(source)
    with spark_of(arguments) as spark:
        corpus = read(spark, source, table).held()
        yield Scored.of(corpus.frame, corpus.text_columns, arguments.prefix, model, or_any_one)
