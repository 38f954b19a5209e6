"""Arguments in, exit code out. `rsbe X` and `spark-submit jobs/X.py` are both this."""

import argparse
import sys
from collections.abc import Sequence

from rsbe.console import showing_log
from rsbe.errors import RsbeError


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def _parser() -> argparse.ArgumentParser:
    reading = argparse.ArgumentParser(add_help=False)
    add = reading.add_argument
    add("--input", required=True, metavar="PATH|TABLE", help="a file, folder, glob or catalog table")
    add(
        "--text-column",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="several are joined (default: a column with a usual name, such as text or review_body)",
    )
    add("--encoding", default="utf-8", help="of CSV and JSON input (default: utf-8)")
    add("--format", help="read the input with this Spark format, such as delta or orc")
    add("--master", help="a Spark master (default: spark-submit's, or local[*])")
    add("--conf", type=_setting, action="append", default=[], metavar="KEY=VALUE", help="a Spark setting")

    labels = argparse.ArgumentParser(add_help=False)
    add = labels.add_argument
    add("--label-column", metavar="NAME", help="default: a column with a usual name, such as label; '' for none")
    add("--fake-label", metavar="VALUE", help="the label that marks a fake")
    add("--group-column", metavar="NAME", help="keep each product or reviewer on one side of every split")

    recipe = argparse.ArgumentParser(add_help=False)
    add = recipe.add_argument
    add("--config", metavar="FILE", help="YAML settings, which the options below override")
    add("--architecture", metavar="NAME", help="rsbe (the default), or a stack such as cnn or cnn-rnn-lstm")
    add("--vectors", help="corpus, random, a fastText or GloVe text file, or hf:ENCODER")
    add("--epochs", type=int, metavar="N", help="the most epochs to train for")
    add("--seed", type=int, metavar="N")

    parser = argparse.ArgumentParser(prog="rsbe", description="Find fake reviews.")
    commands = parser.add_subparsers(dest="command", required=True)

    add = commands.add_parser("score", parents=[reading], help="score reviews on Spark").add_argument
    add("--output", required=True, metavar="PATH|TABLE", help="a .csv or .jsonl file, a Parquet folder or schema.table")
    add("--model", metavar="DIR", help="default: the starter model")
    add("--prefix", default="", help="put before the names of the new columns")
    add("--overwrite", action="store_true", help="replace an earlier result")
    add("--append", action="store_true", help="add only the rows that this model has not scored yet")
    add("--id-column", metavar="NAME", help="what tells reviews apart, for --append")

    add = commands.add_parser("prepare", parents=[reading, labels], help="tokenise into shards for train").add_argument
    add("--output", required=True, metavar="DIR", help="the prepared folder to write")
    add("--config", metavar="FILE", help="YAML settings, for the vocabulary's size and the held-out shares")
    add("--seed", type=int, metavar="N")
    add("--overwrite", action="store_true", help="replace an earlier prepared folder")

    add = commands.add_parser("train", parents=[reading, labels, recipe], help="train a model").add_argument
    add("--output", required=True, metavar="DIR", help="the model folder to write")
    add("--false-alarm-rate", type=float, metavar="SHARE", help="genuine reviews to flag (default: 0.02)")
    add("--overwrite", action="store_true", help="replace an earlier model")
    add("--workers", type=int, metavar="N", help="train on this many Spark tasks (default: in this process)")
    add("--launcher", choices=["horovod", "torch"], help="default: Horovod where it is installed")
    add("--reader", choices=["pyarrow", "petastorm"], default="pyarrow", help="what reads prepared shards")

    add = commands.add_parser("evaluate", parents=[reading, labels, recipe], help="measure on labels").add_argument
    add("--model", metavar="DIR", help="a saved model (default: the starter, unless a recipe or --folds is given)")
    add("--folds", type=int, metavar="N", help="cross-validate the recipe (default: 5)")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        from rsbe import commands

        with showing_log():
            print(getattr(commands, arguments.command)(arguments))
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
