"""rsbe prepare"""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from rsbe.cli.common import input_of, settings_of, spark_of
from rsbe.columns import USUAL_LABEL, find_column, simplified
from rsbe.config import Settings
from rsbe.datasets.labels import LabelledColumns, weight_column
from rsbe.datasets.prepared import SPLITS, Prepared
from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath, check_target, is_our_parquet, publish, scratch_beside
from rsbe.spark.prepare import prepare
from rsbe.spark.read import Corpus, open_early, read


def run(arguments: Namespace) -> str:
    settings, target, source = settings_of(arguments), StoragePath.of(arguments.output), input_of(arguments)
    source.check_apart_from(target)
    check_target(target, arguments.overwrite, is_our_parquet)
    table = open_early(source)
    with spark_of(arguments) as spark, prepared_beside(read(spark, source, table), arguments, settings) as prepared:
        check_target(target, arguments.overwrite, is_our_parquet)
        publish(prepared.folder, target)
    manifest = prepared.manifest
    labelled = ", ".join(f"{prepared.rows(split):,} for {split}" for split in SPLITS if prepared.rows(split))
    return (
        f"Prepared {manifest.rows:,} reviews and {len(manifest.words):,} words in {target}: {labelled or 'no labels'}."
    )


@contextmanager
def prepared_beside(corpus: Corpus, arguments: Namespace, settings: Settings) -> Iterator[Prepared]:
    label, group = arguments.label_column, arguments.group_column
    usual = label is None and any(simplified(name) in USUAL_LABEL for name in corpus.columns)
    if label or usual or arguments.fake_label or arguments.command == "train":
        label = LabelledColumns.find(corpus.columns, corpus.text_columns, label, None).label
    if label and (weight := weight_column(corpus.columns)):
        raise RsbeError(
            f"Shards do not keep the weights in {weight!r}. A labelled sample is small: give it straight to "
            "`rsbe train`, without --workers."
        )
    with scratch_beside(StoragePath.of(arguments.output)) as scratch:
        yield prepare(
            corpus,
            scratch,
            settings,
            address=arguments.input,
            label_column=label,
            fake_label=arguments.fake_label,
            group_column=group and find_column(corpus.columns, group),
        )
