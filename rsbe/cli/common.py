"""From the arguments that several commands share to the things that they name."""

from argparse import Namespace
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from rsbe.config import Settings, make_settings
from rsbe.io.address import Input
from rsbe.io.records import ReadOptions

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def input_of(arguments: Namespace, guarded: bool = False) -> Input:
    return Input.find(
        arguments.input, ReadOptions(arguments.encoding, tuple(arguments.text_column), guarded), arguments.format
    )


def settings_of(arguments: Namespace) -> Settings:
    given = {key: value for key, value in vars(arguments).items() if key in Settings.__struct_fields__}
    return make_settings(arguments.config, **given)


def spark_of(arguments: Namespace) -> AbstractContextManager["SparkSession"]:
    from rsbe.spark.session import spark_session

    return spark_session(arguments.master, dict(arguments.conf))
