"""rsbe prepare"""

from argparse import Namespace
from contextlib import ExitStack

from rsbe.cli.engine import spark_engine
from rsbe.cli.job import input_of
from rsbe.cli.labelled import settings_of
from rsbe.columns import USUAL_LABEL, find_field, simplified
from rsbe.config import Settings
from rsbe.datasets.held_out import SPLITS
from rsbe.datasets.labels import LabelledColumns, weight_column
from rsbe.datasets.prepared import Prepared
from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath, check_target, is_our_parquet, publish, scratch_beside
from rsbe.io.results import record_of
from rsbe.spark.corpus import SparkCorpus
from rsbe.spark.prepare import prepare


def run(arguments: Namespace, cleanup: ExitStack) -> str:
    settings, target, source = settings_of(arguments), StoragePath.of(arguments.output), input_of(arguments)
    source.check_apart_from(target)
    _check_target(target, arguments.overwrite)
    prepared = prepare_beside(spark_engine(arguments, cleanup).read(source), arguments, settings, cleanup)
    _check_target(target, arguments.overwrite)
    publish(prepared.folder, target)
    manifest = prepared.manifest
    labelled = ", ".join(f"{prepared.rows(split):,} for {split}" for split in SPLITS if prepared.rows(split))
    return (
        f"Prepared {manifest.rows:,} reviews and {len(manifest.words):,} words in {target}: {labelled or 'no labels'}."
    )


def _check_target(target: StoragePath, overwrite: bool) -> None:
    check_target(target, overwrite, is_our_parquet)
    if (kind := record_of(str(target)).get("kind", "prepared")) != "prepared":
        raise RsbeError(f"{target} holds another kind of result ({kind}), and stays as it is. Choose another output.")


def prepare_beside(
    corpus: SparkCorpus, arguments: Namespace, settings: Settings, cleanup: ExitStack, needs_labels: bool = False
) -> Prepared:
    """A prepared folder in a scratch folder beside --output, which lasts until the command ends."""
    label, group = arguments.label_column, arguments.group_column
    usual = label is None and any(simplified(name) in USUAL_LABEL for name in corpus.columns)
    if label or usual or arguments.fake_label or needs_labels:
        label = LabelledColumns.find(corpus.columns, corpus.text_columns, label, None).label
    if label and (weight := weight_column(corpus.columns)):
        raise RsbeError(
            f"Shards do not keep the weights in {weight!r}. A labelled sample is small: give it straight to "
            "`rsbe train`, without --workers."
        )
    return prepare(
        corpus,
        cleanup.enter_context(scratch_beside(StoragePath.of(arguments.output))),
        settings,
        address=arguments.input,
        label_column=label,
        fake_label=arguments.fake_label,
        group_column=group and find_field(corpus.columns, group),
    )
