"""Reviews in this process's memory, to train or evaluate on. Files are read without a JVM."""

from argparse import Namespace
from contextlib import suppress

from rsbe.cli.common import input_of, spark_of
from rsbe.datasets.labels import Labelled, LabelledColumns
from rsbe.datasets.unlabelled import MOST_TEXTS, sample_texts
from rsbe.errors import RsbeError
from rsbe.io.address import Input
from rsbe.io.records import ReadOptions


def labelled(arguments: Namespace) -> Labelled:
    source, wanted = input_of(arguments), (arguments.label_column, arguments.group_column)
    if source.sources:
        table = source.open()
        columns = LabelledColumns.find(table.layout.schema.names, table.text_columns, *wanted)
        return columns.read(table.to_pandas(columns.names), arguments.fake_label)
    from rsbe.spark.read import collect, read

    with spark_of(arguments) as spark:
        corpus = read(spark, source)
        columns = LabelledColumns.find(corpus.columns, corpus.text_columns, *wanted)
        return columns.read(collect(corpus.frame.where(~corpus.malformed), columns.names), arguments.fake_label)


def unlabelled(arguments: Namespace) -> list[str]:
    """Its text is where --unlabelled-text-column says, else where --text-column does, else under a usual name."""
    if arguments.text_column and arguments.input and not arguments.unlabelled_text_column:
        with suppress(RsbeError):
            return _texts(arguments, arguments.text_column)
    try:
        return _texts(arguments, arguments.unlabelled_text_column or arguments.text_column * (not arguments.input))
    except RsbeError as error:
        raise RsbeError(f"--unlabelled: {error}".replace("--text-column", "--unlabelled-text-column")) from None


def _texts(arguments: Namespace, text_columns: list[str]) -> list[str]:
    spark_format = None if arguments.input else arguments.format
    source = Input.find(arguments.unlabelled, ReadOptions(arguments.encoding, tuple(text_columns)), spark_format)
    if source.sources:
        return sample_texts(source.open().texts())
    from rsbe.spark.read import read, some_texts

    with spark_of(arguments) as spark:
        corpus = read(spark, source)
        return sample_texts(some_texts(corpus.frame, corpus.text_columns, MOST_TEXTS))
