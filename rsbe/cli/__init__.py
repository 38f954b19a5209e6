"""Arguments in, exit code out. `rsbe X` and `spark-submit jobs/X.py` are both this.

Each command is a module here. Its `run` returns the text to print, and it imports only what it needs.
"""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module

from rsbe.cli.arguments import parser
from rsbe.console import showing_log
from rsbe.errors import RsbeError


def _start_spark_for_yarn(arguments: Namespace, cleanup: ExitStack) -> None:
    """YARN's cluster mode fails a driver that has no SparkContext after 100 seconds, or that ends without one."""
    if "SPARK_YARN_STAGING_DIR" in os.environ:  # Spark sets it in YARN's containers, so not for a client's driver.
        from rsbe.spark.session import spark_session

        cleanup.enter_context(spark_session(arguments.master, dict(arguments.conf)))


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    try:
        with showing_log(), ExitStack() as cleanup:
            _start_spark_for_yarn(arguments, cleanup)
            print(import_module(f"rsbe.cli.{arguments.command}").run(arguments, cleanup))
    except RsbeError as error:
        print(f"rsbe: {error}", file=sys.stderr)
        return error.exit_code
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] not in ("pyspark", "py4j"):
            raise
        print('rsbe: This needs Spark. Install rsbe with the extra [spark]: pip install ".[spark]"', file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def run(argv: Sequence[str] | None = None) -> None:
    """The entry point. It raises on failure only: a Databricks wheel task ignores what is returned."""
    if code := main(argv):
        sys.exit(code)
