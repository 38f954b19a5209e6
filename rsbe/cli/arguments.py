"""Every command's arguments. This imports nothing slow, so that --help and a mistyped option cost no wait."""

from argparse import Action, ArgumentParser, ArgumentTypeError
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
    add("--encoding", help="of CSV and JSON input (default: detected)")
    add("--sheet", metavar="NAME", help="the one to read, where a workbook has several with reviews")
    add("--format", help="read the input as this, whatever its name: csv, json, or a Spark format such as delta")
    add(
        "--engine", choices=["auto", "local", "spark"], default="auto", help="default: one process where the input fits"
    )
    add("--master", help="a Spark master, or sc://HOST for Spark Connect (default: spark-submit's, or local[*])")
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


def _separate_labels(add: Add) -> None:
    add("--labels", nargs="+", metavar="FILE", help="for --behaviour: samples or decisions that label some of --input")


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


def _scores(add: Add, which_model: str = "default: the model that made the scores, or the starter") -> None:
    _reading(add)
    _model(add, which_model)
    add("--prefix", help="which set of scores, where the input has several")


def _roles(add: Add) -> None:
    for role in ("product", "reviewer", "rating", "date"):
        add(f"--{role}-column", metavar="NAME", help="default: a column with a usual name; '' for none")
    add("--date-order", choices=["day-first", "month-first"], help="for dates such as 03/04/2020, if none shows it")


def _evidence(add: Add) -> None:
    _roles(add)
    add("--rules", metavar="FILE", help="YAML that adds policy rules, or switches built-in ones off")


def _score(add: Add) -> None:
    """score reviews"""
    _reading(add)
    _writing(add, "PATH|TABLE", _TABLE_OUTPUT)
    _model(add)
    add("--explain", action="store_true", help="add the sentences that raise each flagged review's score most")
    add("--prefix", help="put before the names of the new columns")
    add("--append", action="store_true", help="score only the rows that are new or edited")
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
    add("--behaviour", action="store_true", help="learn risk from who reviewed what and when, for `rsbe investigate`")
    add("--feature-column", nargs="+", action="extend", default=[], metavar="NAME", help="more for --behaviour to use")
    _separate_labels(add)
    _evidence(add)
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
    add("--compare", metavar="DIR", help="a second model, or `starter`, to set against --model on the same labels")
    add("--behaviour", action="store_true", help="measure risk (the default for a model that has learnt it)")
    _separate_labels(add)
    _evidence(add)


def _campaigns(add: Add) -> None:
    """group near-duplicate reviews"""
    _reading(add)
    _writing(add, "PATH|TABLE", _TABLE_OUTPUT)
    add("--reviewer-column", metavar="NAME", help="so that one person's repeated review is no campaign")
    add("--sentences", metavar="PATH|TABLE", help="also write every shared opening and closing sentence here")
    add("--prefix", default="", help="put before the names of the new columns")


def _investigate(add: Add) -> None:
    """find rings, bursts, copies and policy breaches, and give each review a risk"""
    _scores(add)
    _writing(add, "PATH|TABLE", _TABLE_OUTPUT)
    add("--cases", metavar="PATH|TABLE", help="also write one row for each case here")
    _evidence(add)


def _rollup(add: Add) -> None:
    """rank products, reviewers or the values of any column by the evidence against them"""
    _scores(add)
    _writing(add, "PATH|TABLE", _TABLE_OUTPUT)
    add("--by", default="product", metavar="NAME", help="product (the default), reviewer or a column, such as a seller")
    _evidence(add)


def _report(add: Add) -> None:
    """score and investigate reviews, and write a moderator's queue as one HTML page"""
    _scores(add)
    _writing(add, "FILE", "the .html file to write")
    _evidence(add)
    add("--id-column", metavar="NAME", help="the site's own id of a review (default: a column with a usual name)")
    add("--decisions", nargs="+", default=[], metavar="FILE", help="earlier downloads from the page, the latest last")
    add("--summary", metavar="FILE", help="also write the counts, drift and top cases here, as JSON")


def _sample(add: Add) -> None:
    """draw scored reviews for a person to label"""
    _scores(add, "whose scores to sample, where the input has several models' (default: the starter's)")
    _writing(add, "FILE", "the .csv file to write")
    add("--size", type=int, default=400, metavar="N", help="reviews to draw (default: 400)")
    add(
        "--exclude", nargs="+", default=[], metavar="FILE", help="samples or decisions whose labelled rows to leave out"
    )
    add("--seed", type=int, default=0, metavar="N")


class _Version(Action):
    def __call__(self, parser: ArgumentParser, namespace: object, values: object, option_string: object = None) -> None:
        from importlib.metadata import version  # It takes longer to import than the rest of --help.

        print(f"rsbe {version('rsbe')}")
        parser.exit()


def parser() -> ArgumentParser:
    whole = ArgumentParser(prog="rsbe", description="Find fake reviews.")
    whole.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = whole.add_subparsers(dest="command", required=True)
    for command in (_report, _score, _investigate, _campaigns, _rollup, _sample, _train, _evaluate, _prepare):
        command(commands.add_parser(command.__name__.lstrip("_"), help=command.__doc__).add_argument)
    return whole
