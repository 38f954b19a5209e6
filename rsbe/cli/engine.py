"""The choice between one process and Spark."""

import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rsbe.engines.base import Engine
from rsbe.errors import RsbeError
from rsbe.io.address import Input, may_name_a_table

if TYPE_CHECKING:
    from rsbe.spark.engine import SparkEngine

# With Spark at hand, one process takes inputs up to these sizes: it then stays under 4 GB.
_MOST_BYTES = 500_000_000
_MOST_ROWS = 1_500_000
# Set by spark-submit, on Databricks, and for a Spark Connect client.
_ON_SPARK = "PYSPARK_GATEWAY_PORT", "DATABRICKS_RUNTIME_VERSION", "SPARK_REMOTE"


def choose_engine(arguments: Namespace, inputs: Sequence[Input], cleanup: ExitStack) -> Engine:
    """Spark where it is asked for or needed, or where the input is large and it is installed."""
    outputs = [getattr(arguments, name, None) for name in ("output", "cases", "sentences")]
    asked_for = arguments.master or arguments.conf
    needed = not all(each.sources for each in inputs) or any(may_name_a_table(each) for each in outputs if each)
    if arguments.engine == "local" and asked_for:
        raise RsbeError("--master and --conf are for Spark, so they do not go with --engine local.")
    at_hand = find_spec("pyspark") is not None
    better = needed or any(name in os.environ for name in _ON_SPARK) or not _fits(inputs)
    if arguments.engine == "spark" or (arguments.engine == "auto" and (asked_for or (at_hand and better))):
        return spark_engine(arguments, cleanup)
    from rsbe.engines.local import LocalEngine

    return LocalEngine()


def spark_engine(arguments: Namespace, cleanup: ExitStack) -> "SparkEngine":
    from rsbe.spark.engine import SparkEngine

    return SparkEngine(cleanup, arguments.master, dict(arguments.conf), getattr(arguments, "output", None))


def _fits(inputs: Sequence[Input]) -> bool:
    return (
        sum(each.size for each in inputs) <= _MOST_BYTES and sum(each.estimated_rows for each in inputs) <= _MOST_ROWS
    )
