"""rsbe train"""

from argparse import Namespace
from contextlib import ExitStack
from functools import partial

from rsbe.calibration.threshold import adjusted
from rsbe.cli.engine import spark_engine
from rsbe.cli.job import Job, input_of
from rsbe.cli.labelled import settings_of, unlabelled_texts
from rsbe.columns import ROLE_OPTIONS
from rsbe.config import Settings
from rsbe.datasets.prepared import Prepared, shard_reader
from rsbe.datasets.reading import read_labelled
from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath, checkpoint_beside
from rsbe.model.folder import Model, check_model_target
from rsbe.tracking import log_run, open_model


def run(arguments: Namespace, cleanup: ExitStack) -> str:
    _check(arguments)
    settings, target = settings_of(arguments), StoragePath.of(arguments.output)
    check_model_target(target, arguments.overwrite)
    if arguments.behaviour:
        from rsbe.cli.behaviour import train_risk

        model, outcome = train_risk(arguments, cleanup, settings)
    else:
        model = _trained(arguments, cleanup, settings, target) if arguments.input else _adapted(arguments, cleanup)
        outcome = _outcome(model, adapted=bool(arguments.unlabelled))
    model.save(arguments.output, arguments.overwrite)
    checkpoint_beside(target).remove()
    log_run(model)
    return f"Saved model {model.id} to {target}. {outcome}"


def _outcome(model: Model, adapted: bool) -> str:
    rule = model.calibration
    low, high = rule.false_alarm_interval
    if adapted:
        return f"Its threshold is set for an estimated {rule.false_alarm_rate:.1%} false alarms on your reviews."
    return (
        f"On {rule.fake_rows + rule.genuine_rows:,} held-out reviews it catches {rule.recall:.1%} of fakes, "
        f"at {rule.false_alarm_rate:.1%} false alarms (95% interval {low:.1%} to {high:.1%})."
    )


def _check(arguments: Namespace) -> None:
    def refuse(names: tuple[str, ...], why: str) -> None:
        if given := [name for name in names if getattr(arguments, name, None) not in (None, [], False)]:
            raise RsbeError(f"--{given[0].replace('_', '-')} {why}")

    if not arguments.input and not arguments.unlabelled:
        raise RsbeError("Give labelled reviews with --input or, to adapt a model without labels, --unlabelled.")
    if arguments.input and arguments.model:
        raise RsbeError("--input trains a new model, and --model names one to adapt with --unlabelled. Drop one.")
    if not arguments.input:
        recipe = "config", "architecture", "vectors", "epochs", "workers", "launcher"
        refuse(
            (*recipe, "label_column", "fake_label", "behaviour"),
            "is for training, which needs labelled reviews in --input.",
        )
    if arguments.behaviour:
        refuse(
            ("unlabelled", "workers", "launcher", "group_column"),
            "does not go with --behaviour, which splits by reviewer in one process.",
        )
    else:
        refuse(("feature_column", "labels", "rules", *ROLE_OPTIONS), "is for learning risk. Add --behaviour.")
    if arguments.workers is not None and arguments.workers < 1:
        raise RsbeError("--workers must be 1 or more.")
    shard_reader(arguments.reader)


def _adapted(arguments: Namespace, cleanup: ExitStack) -> Model:
    model = adjusted(open_model(arguments.model), arguments.false_alarm_rate)
    texts = unlabelled_texts(arguments, cleanup, model.text_columns)
    from rsbe.training.adapt import adapt  # After the checks, as torch is slow to import.

    return adapt(model, texts)


def _trained(arguments: Namespace, cleanup: ExitStack, settings: Settings, target: StoragePath) -> Model:
    prepared = Prepared.find(StoragePath.of(arguments.input))
    if prepared:
        prepared.check_made_with(
            arguments.text_column, arguments.label_column, arguments.fake_label, arguments.group_column
        )
    remembered = prepared.manifest.text_columns if prepared else []
    unlabelled = unlabelled_texts(arguments, cleanup, remembered) if arguments.unlabelled else None
    on_spark = arguments.workers or arguments.launcher or (not prepared and arguments.reader != "pyarrow")
    if not prepared and not on_spark:
        corpus = Job(arguments, cleanup).read()
        data = read_labelled(corpus, arguments.label_column, arguments.fake_label, arguments.group_column)
        from rsbe.training.train import train_model

        return train_model(data, settings, target, unlabelled)

    from rsbe.training.sharded import Shards, train_from_shards

    launch_workers = None
    if on_spark:
        from rsbe.cli.prepare import prepare_beside
        from rsbe.spark.launch import check_slots, choose_launcher, launch

        launcher, workers, engine = (
            choose_launcher(arguments.launcher),
            arguments.workers or 1,
            spark_engine(arguments, cleanup),
        )
        check_slots(engine.spark, workers)
        prepared = prepared or prepare_beside(engine.read(input_of(arguments)), arguments, settings, cleanup, True)
        launch_workers = partial(launch, engine.spark, launcher, workers)
    assert prepared
    shards = Shards(prepared, arguments.reader, settings.vocabulary_size)
    return train_from_shards(shards, settings, target, unlabelled, launch_workers)
