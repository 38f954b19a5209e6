"""What each command does. Each returns the text to print, and imports only what it needs."""

from argparse import Namespace
from typing import TYPE_CHECKING

from rsbe.config import Settings, make_settings
from rsbe.errors import RsbeError
from rsbe.scoring.model import Model, check_model_target
from rsbe.storage import Place
from rsbe.tables.address import Input
from rsbe.tables.records import Options

if TYPE_CHECKING:
    from rsbe.training.labels import Labelled


def _input(arguments: Namespace) -> Input:
    return Input.find(arguments.input, Options(arguments.encoding, tuple(arguments.text_column)), arguments.format)


def _settings(arguments: Namespace) -> Settings:
    given = {key: value for key, value in vars(arguments).items() if key in Settings.__struct_fields__}
    return make_settings(arguments.config, **given)


def _labelled(arguments: Namespace) -> "Labelled":
    """Files are read without a JVM."""
    from rsbe.training.labels import LabelledColumns

    source, wanted = _input(arguments), (arguments.label_column, arguments.group_column)
    if source.sources and not any("=" in each.place.parent.name for each in source.sources):
        table = source.open()
        columns = LabelledColumns.find(table.layout.schema.names, table.text_columns, *wanted)
        return columns.read(table.to_pandas(columns.names), arguments.fake_label)
    from rsbe.spark.read import collect, read
    from rsbe.spark.session import spark_session

    with spark_session(arguments.master, dict(arguments.conf)) as spark:
        corpus = read(spark, source)
        columns = LabelledColumns.find(corpus.columns, corpus.text_columns, *wanted)
        return columns.read(collect(corpus.frame.where(~corpus.malformed), columns.names), arguments.fake_label)


def score(arguments: Namespace) -> str:
    if arguments.append != bool(arguments.id_column) or (arguments.append and arguments.overwrite):
        raise RsbeError("--append and --id-column go together, and neither goes with --overwrite.")
    source, model = _input(arguments), Model.load(arguments.model)
    from rsbe.spark import score as job

    summary = job.score(
        source,
        arguments.output,
        model,
        prefix=arguments.prefix,
        overwrite=arguments.overwrite,
        append_by=arguments.id_column,
        master=arguments.master,
        conf=dict(arguments.conf),
    )
    return str(summary)


def train(arguments: Namespace) -> str:
    settings, target = _settings(arguments), Place.of(arguments.output)
    check_model_target(target, arguments.overwrite)
    data = _labelled(arguments)
    from rsbe.training.train import train_model

    model = train_model(data, settings)
    model.save(arguments.output, arguments.overwrite)
    rule = model.calibration
    low, high = rule.false_alarm_interval
    return (
        f"Saved model {model.id} to {target}. On {rule.fake_rows + rule.genuine_rows:,} held-out reviews it catches "
        f"{rule.recall:.1%} of fakes, at {rule.false_alarm_rate:.1%} false alarms (95% interval {low:.1%} to {high:.1%})."
    )


def evaluate(arguments: Namespace) -> str:
    options = ("folds", "config", "architecture", "vectors", "epochs", "seed", "group_column")
    for_folds = [name for name in options if getattr(arguments, name) is not None]
    if for_folds and arguments.model:
        option = for_folds[0].replace("_", "-")
        raise RsbeError(f"--{option} is for cross-validation, which trains models of its own. Drop it, or --model.")
    settings, model = _settings(arguments), None if for_folds else Model.load(arguments.model)
    data = _labelled(arguments)
    from rsbe.training.evaluate import cross_validate, evaluate_model

    count = 5 if arguments.folds is None else arguments.folds
    table = evaluate_model(model, data) if model else cross_validate(data, settings, count)
    what = f"Model {model.id}" if model else f"{count}-fold cross-validation of {settings.architecture}"
    heading = f"{what} on {len(data.texts):,} reviews, {data.fake.sum():,} of them fake. Percent:"
    return f"{heading}\n{table.to_string(float_format='{:.1f}'.format)}"
