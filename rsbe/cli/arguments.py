"""Every command's arguments. This imports nothing slow, so that --help and a mistyped option cost no wait."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any

Add = Callable[..., Any]
_TABLE_OUTPUT = "a .csv or .jsonl file, a Parquet folder or schema.table"


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value


def _reading(add: Add, required: bool = True) -> None:
    add("--input", required=required, metavar="PATH|TABLE", help="a file, folder, glob or catalog table")
    usual = "several are joined (default: a column with a usual name, such as text or review_body)"
    add("--text-column", nargs="+", action="extend", default=[], metavar="NAME", help=usual)
    add("--encoding", default="utf-8", help="of CSV and JSON input (default: utf-8)")
    add("--format", help="read the input with this Spark format, such as delta or orc")
    add("--master", help="a Spark master (default: spark-submit's, or local[*])")
    add("--conf", type=_setting, action="append", default=[], metavar="KEY=VALUE", help="a Spark setting")


def _writing(add: Add, metavar: str, what: str) -> None:
    add("--output", required=True, metavar=metavar, help=what)
    add("--overwrite", action="store_true", help="replace an earlier result")


def _labels(add: Add) -> None:
    add("--label-column", metavar="NAME", help="default: a column with a usual name, such as label; '' for none")
    add("--fake-label", metavar="VALUE", help="the label that marks a fake")
    add("--group-column", metavar="NAME", help="keep each product or reviewer on one side of every split")
    add("--config", metavar="FILE", help="YAML settings, which other options override")
    add("--seed", type=int, metavar="N")


def _recipe(add: Add) -> None:
    add("--architecture", metavar="NAME", help="rsbe-plus (the default), rsbe, or a stack such as cnn or cnn-rnn-lstm")
    add("--vectors", help="distilled, corpus, random, a fastText or GloVe text file, or hf:ENCODER")
    add("--epochs", type=int, metavar="N", help="the most epochs to train for")


def _model(add: Add, which: str = "default: the starter model") -> None:
    add("--model", metavar="DIR", help=which)
    add(
        "--false-alarm-rate",
        type=float,
        metavar="SHARE",
        help="move the threshold to flag this share of genuine reviews",
    )
    add("--prevalence", type=float, metavar="SHARE", help="the share of fakes for fake_probability to assume")


def _scores(add: Add, which_model: str = "the model that made the scores (default: the starter)") -> None:
    _reading(add)
    _model(add, which_model)
    add("--prefix", help="which set of scores, where the input has several")


def _roles(add: Add) -> None:
    for role in ("product", "reviewer", "rating", "date"):
        add(f"--{role}-column", metavar="NAME", help="default: a column with a usual name; '' for none")
    add("--date-order", choices=["day-first", "month-first"], help="for dates such as 03/04/2020, if none shows it")


def _score(add: Add) -> None:
    """score reviews"""
    _reading(add)
    _writing(add, "PATH|TABLE", _TABLE_OUTPUT)
    _model(add)
    add("--explain", action="store_true", help="add the sentences that raise each flagged review's score most")
    add("--prefix", default="", help="put before the names of the new columns")
    add("--append", action="store_true", help="add only the rows that this model has not scored yet")
    add("--id-column", metavar="NAME", help="what tells reviews apart, for --append")


def _prepare(add: Add) -> None:
    """tokenise into shards for train"""
    _reading(add)
    _writing(add, "DIR", "the prepared folder to write")
    _labels(add)


def _train(add: Add) -> None:
    """train a model, or adapt one to unlabelled reviews"""
    _reading(add, required=False)
    _writing(add, "DIR", "the model folder to write")
    _labels(add)
    _recipe(add)
    add("--false-alarm-rate", type=float, metavar="SHARE", help="genuine reviews to flag (default: 0.02, or --model's)")
    add("--unlabelled", metavar="PATH|TABLE", help="reviews like those that the model will score, to adapt it to")
    add("--unlabelled-text-column", nargs="+", metavar="NAME", help="if it is not --text-column or a usual name")
    add("--model", metavar="DIR", help="without --input: the model to adapt (default: the starter)")
    add("--workers", type=int, metavar="N", help="train on this many Spark tasks (default: in this process)")
    add("--launcher", choices=["horovod", "torch"], help="default: Horovod where it is installed")
    add("--reader", choices=["pyarrow", "petastorm"], default="pyarrow", help="what reads prepared shards")


def _evaluate(add: Add) -> None:
    """measure a model or a recipe on labels"""
    _reading(add)
    _labels(add)
    _recipe(add)
    _model(add, "a saved model (default: the starter, unless a recipe or --folds is given)")
    add("--folds", type=int, metavar="N", help="cross-validate the recipe (default: 5)")


def _campaigns(add: Add) -> None:
    """group near-duplicate reviews"""
    _reading(add)
    _writing(add, "PATH|TABLE", _TABLE_OUTPUT)
    add("--reviewer-column", metavar="NAME", help="so that one person's repeated review is no campaign")
    add("--sentences", metavar="PATH|TABLE", help="also write every shared opening and closing sentence here")
    add("--prefix", default="", help="put before the names of the new columns")


def _rollup(add: Add) -> None:
    """rank products or reviewers by their flags"""
    _scores(add)
    _writing(add, "PATH|TABLE", _TABLE_OUTPUT)
    add("--by", choices=["product", "reviewer"], default="product", help="default: product")
    _roles(add)


def _report(add: Add) -> None:
    """write one HTML page about scored reviews"""
    _scores(add)
    _writing(add, "FILE", "the .html file to write")
    _roles(add)


def _sample(add: Add) -> None:
    """draw scored reviews for a person to label"""
    _scores(add, "whose scores to sample, where the input has several models' (default: the starter's)")
    _writing(add, "FILE", "the .csv file to write")
    add("--size", type=int, default=400, metavar="N", help="reviews to draw (default: 400)")
    add("--seed", type=int, default=0, metavar="N")


def parser() -> ArgumentParser:
    whole = ArgumentParser(prog="rsbe", description="Find fake reviews.")
    commands = whole.add_subparsers(dest="command", required=True)
    for command in (_score, _report, _campaigns, _rollup, _sample, _train, _evaluate, _prepare):
        command(commands.add_parser(command.__name__.lstrip("_"), help=command.__doc__).add_argument)
    return whole
