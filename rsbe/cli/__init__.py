"""Arguments in, exit code out. `rsbe X` and `spark-submit jobs/X.py` are both this.

Each command is a module here. Its `run` returns the text to print, and it imports only what it needs.
"""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module

from rsbe.cli.arguments import parser
from rsbe.console import showing_log
from rsbe.errors import RsbeError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    try:
        with showing_log(), ExitStack() as cleanup:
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
