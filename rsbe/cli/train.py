"""rsbe train"""

from argparse import Namespace
from contextlib import nullcontext
from functools import partial

from rsbe.calibration.threshold import adjusted
from rsbe.cli import reviews
from rsbe.cli.common import input_of, settings_of, spark_of
from rsbe.config import Settings
from rsbe.datasets.prepared import Prepared, shard_reader
from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath, checkpoint_beside
from rsbe.model.folder import Model, check_model_target
from rsbe.tracking import log_run, open_model


def run(arguments: Namespace) -> str:
    _check(arguments)
    settings, target = settings_of(arguments), StoragePath.of(arguments.output)
    check_model_target(target, arguments.overwrite)
    unlabelled = reviews.unlabelled(arguments) if arguments.unlabelled else None
    if arguments.input:
        model = _train(arguments, settings, target, unlabelled)
    else:
        from rsbe.training.adapt import adapt

        model = adapt(adjusted(open_model(arguments.model), arguments.false_alarm_rate), unlabelled or [])
    model.save(arguments.output, arguments.overwrite)
    checkpoint_beside(target).remove()
    log_run(model)
    rule = model.calibration
    low, high = rule.false_alarm_interval
    saved = f"Saved model {model.id} to {target}."
    if unlabelled:
        return (
            f"{saved} Its threshold is set for an estimated {rule.false_alarm_rate:.1%} false alarms on your reviews."
        )
    return (
        f"{saved} On {rule.fake_rows + rule.genuine_rows:,} held-out reviews it catches {rule.recall:.1%} of fakes, "
        f"at {rule.false_alarm_rate:.1%} false alarms (95% interval {low:.1%} to {high:.1%})."
    )


def _check(arguments: Namespace) -> None:
    if not arguments.input and not arguments.unlabelled:
        raise RsbeError("Give labelled reviews with --input or, to adapt a model without labels, --unlabelled.")
    if arguments.input and arguments.model:
        raise RsbeError("--input trains a new model, and --model names one to adapt with --unlabelled. Drop one.")
    for_training = "config", "architecture", "vectors", "epochs", "workers", "launcher", "label_column", "fake_label"
    if not arguments.input and (given := [name for name in for_training if getattr(arguments, name) is not None]):
        raise RsbeError(f"--{given[0].replace('_', '-')} is for training, which needs labelled reviews in --input.")
    if arguments.workers is not None and arguments.workers < 1:
        raise RsbeError("--workers must be 1 or more.")
    shard_reader(arguments.reader)


def _train(arguments: Namespace, settings: Settings, target: StoragePath, unlabelled: list[str] | None) -> Model:
    prepared, workers = Prepared.find(StoragePath.of(arguments.input)), arguments.workers
    if prepared:
        prepared.check_made_with(
            arguments.text_column, arguments.label_column, arguments.fake_label, arguments.group_column
        )
    on_spark = workers or arguments.launcher or (not prepared and arguments.reader != "pyarrow")
    if not prepared and not on_spark:
        data = reviews.labelled(arguments)
        from rsbe.training.train import train_model

        return train_model(data, settings, target, unlabelled)
    from rsbe.training.sharded import Shards, train_from_shards

    if prepared and not on_spark:
        return train_from_shards(
            Shards(prepared, arguments.reader, settings.vocabulary_size), settings, target, unlabelled
        )
    from rsbe.cli.prepare import prepared_beside
    from rsbe.spark.launch import check_slots, choose_launcher, launch
    from rsbe.spark.read import read

    launcher, workers = choose_launcher(arguments.launcher), workers or 1
    with spark_of(arguments) as spark:
        check_slots(spark, workers)
        ready = (
            nullcontext(prepared)
            if prepared
            else prepared_beside(read(spark, input_of(arguments)), arguments, settings)
        )
        with ready as folder:
            shards = Shards(folder, arguments.reader, settings.vocabulary_size)
            return train_from_shards(shards, settings, target, unlabelled, partial(launch, spark, launcher, workers))
