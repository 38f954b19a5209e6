"""What each command does. Each returns the text to print, and imports only what it needs."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

from rsbe.columns import USUAL_LABEL, find_column, simplified
from rsbe.config import Settings, make_settings
from rsbe.errors import RsbeError
from rsbe.scoring.model import Model, check_model_target
from rsbe.storage import Place, check_target, checkpoint_beside, is_our_parquet, publish, scratch_beside
from rsbe.tables.address import Input
from rsbe.tables.records import Options
from rsbe.tracking import log_run, open_model
from rsbe.training.labels import Labelled, LabelledColumns
from rsbe.training.prepared import SPLITS, Prepared, shard_reader

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def _input(arguments: Namespace) -> Input:
    return Input.find(arguments.input, Options(arguments.encoding, tuple(arguments.text_column)), arguments.format)


def _settings(arguments: Namespace) -> Settings:
    given = {key: value for key, value in vars(arguments).items() if key in Settings.__struct_fields__}
    return make_settings(arguments.config, **given)


def _spark(arguments: Namespace) -> AbstractContextManager["SparkSession"]:
    from rsbe.spark.session import spark_session

    return spark_session(arguments.master, dict(arguments.conf))


def _labelled(arguments: Namespace) -> Labelled:
    """Files are read without a JVM."""
    source, wanted = _input(arguments), (arguments.label_column, arguments.group_column)
    if source.sources:
        table = source.open()
        columns = LabelledColumns.find(table.layout.schema.names, table.text_columns, *wanted)
        return columns.read(table.to_pandas(columns.names), arguments.fake_label)
    from rsbe.spark.read import collect, read

    with _spark(arguments) as spark:
        corpus = read(spark, source)
        columns = LabelledColumns.find(corpus.columns, corpus.text_columns, *wanted)
        return columns.read(collect(corpus.frame.where(~corpus.malformed), columns.names), arguments.fake_label)


@contextmanager
def _prepared_beside(
    spark: "SparkSession", source: Input, arguments: Namespace, settings: Settings
) -> Iterator[Prepared]:
    from rsbe.spark.prepare import prepare as job
    from rsbe.spark.read import read

    corpus = read(spark, source)
    label, group = arguments.label_column, arguments.group_column
    usual = label is None and any(simplified(name) in USUAL_LABEL for name in corpus.columns)
    if label or usual or arguments.fake_label or arguments.command == "train":
        label = LabelledColumns.find(corpus.columns, corpus.text_columns, label, None).label
    with scratch_beside(Place.of(arguments.output)) as scratch:
        yield job(
            corpus,
            scratch,
            settings,
            address=arguments.input,
            label_column=label,
            fake_label=arguments.fake_label,
            group_column=group and find_column(corpus.columns, group),
        )


def score(arguments: Namespace) -> str:
    if arguments.append != bool(arguments.id_column) or (arguments.append and arguments.overwrite):
        raise RsbeError("--append and --id-column go together, and neither goes with --overwrite.")
    source, model = _input(arguments), open_model(arguments.model)
    from rsbe.spark.score import score as job

    options = {"prefix": arguments.prefix, "overwrite": arguments.overwrite, "append_by": arguments.id_column}
    return str(job(source, arguments.output, model, partial(_spark, arguments), **options))


def prepare(arguments: Namespace) -> str:
    settings, target, source = _settings(arguments), Place.of(arguments.output), _input(arguments)
    source.check_apart_from(target)
    check_target(target, arguments.overwrite, is_our_parquet)
    with _spark(arguments) as spark, _prepared_beside(spark, source, arguments, settings) as prepared:
        check_target(target, arguments.overwrite, is_our_parquet)
        publish(prepared.folder, target)
    manifest = prepared.manifest
    labelled = ", ".join(f"{prepared.rows(split):,} for {split}" for split in SPLITS if prepared.rows(split))
    return (
        f"Prepared {manifest.rows:,} reviews and {len(manifest.words):,} words in {target}: {labelled or 'no labels'}."
    )


def train(arguments: Namespace) -> str:
    settings, target = _settings(arguments), Place.of(arguments.output)
    check_model_target(target, arguments.overwrite)
    model = _train(arguments, settings, target)
    model.save(arguments.output, arguments.overwrite)
    checkpoint_beside(target).remove()
    log_run(model)
    rule = model.calibration
    low, high = rule.false_alarm_interval
    return (
        f"Saved model {model.id} to {target}. On {rule.fake_rows + rule.genuine_rows:,} held-out reviews it catches "
        f"{rule.recall:.1%} of fakes, at {rule.false_alarm_rate:.1%} false alarms "
        f"(95% interval {low:.1%} to {high:.1%})."
    )


def _train(arguments: Namespace, settings: Settings, target: Place) -> Model:
    shard_reader(arguments.reader)
    prepared, workers = Prepared.find(Place.of(arguments.input)), arguments.workers
    if workers is not None and workers < 1:
        raise RsbeError("--workers must be 1 or more.")
    if prepared:
        prepared.check_made_with(
            arguments.text_column, arguments.label_column, arguments.fake_label, arguments.group_column
        )
    on_spark = workers or arguments.launcher or (not prepared and arguments.reader != "pyarrow")
    if not prepared and not on_spark:
        data = _labelled(arguments)
        from rsbe.training.train import train_model

        return train_model(data, settings, target)
    from rsbe.training.sharded import Shards, train_from_shards

    if prepared and not on_spark:
        return train_from_shards(Shards(prepared, arguments.reader), settings, target)
    from rsbe.spark.launch import check_slots, choose_launcher, launch

    launcher, workers = choose_launcher(arguments.launcher), workers or 1
    with _spark(arguments) as spark:
        check_slots(spark, workers)
        ready = nullcontext(prepared) if prepared else _prepared_beside(spark, _input(arguments), arguments, settings)
        with ready as folder:
            return train_from_shards(
                Shards(folder, arguments.reader), settings, target, partial(launch, spark, launcher, workers)
            )


def evaluate(arguments: Namespace) -> str:
    options = ("folds", "config", "architecture", "vectors", "epochs", "seed", "group_column")
    for_folds = [name for name in options if getattr(arguments, name) is not None]
    if for_folds and arguments.model:
        option = for_folds[0].replace("_", "-")
        raise RsbeError(f"--{option} is for cross-validation, which trains models of its own. Drop it, or --model.")
    settings, model = _settings(arguments), None if for_folds else open_model(arguments.model)
    data = _labelled(arguments)
    from rsbe.training.evaluate import cross_validate, evaluate_model

    count = 5 if arguments.folds is None else arguments.folds
    table = evaluate_model(model, data) if model else cross_validate(data, settings, count)
    what = f"Model {model.id}" if model else f"{count}-fold cross-validation of {settings.architecture}"
    heading = f"{what} on {len(data.texts):,} reviews, {data.fake.sum():,} of them fake. Percent:"
    return f"{heading}\n{table.to_string(float_format='{:.1f}'.format)}"
