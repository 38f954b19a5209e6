"""The preparing job: any input to shuffled Parquet shards of token ids."""

import logging
from collections import Counter
from functools import partial, reduce
from operator import xor

import msgspec
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from rsbe.columns import LABEL_SOURCE
from rsbe.config import Settings
from rsbe.datasets.blocks import BLOCK_SCHEMA, ROW_SCHEMA, Plan, to_blocks
from rsbe.datasets.held_out import SPLITS, Shares
from rsbe.datasets.labels import choose_fake_label
from rsbe.datasets.prepared import FORMAT_VERSION, SCHEMA, Manifest, Prepared
from rsbe.io.paths import RECORD, StoragePath
from rsbe.spark.corpus import SparkCorpus
from rsbe.spark.session import cores
from rsbe.text import TEXT_RULES
from rsbe.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_ROWS_PER_SHARD = 50_000
_BLOCKS_PER_TASK = 32
_LABELS_SHOWN = 10
# A block is about a megabyte, and Spark's Parquet reader takes up to a row group at a time.
_SMALL_ROW_GROUPS = {
    "parquet.block.size": 8 << 20,
    "parquet.page.size.row.check.min": 1,
    "parquet.enable.dictionary": False,
}


def prepare(
    corpus: SparkCorpus,
    scratch: StoragePath,
    settings: Settings,
    *,
    address: str,
    label_column: str | None,
    fake_label: object,
    group_column: str | None,
) -> Prepared:
    """Write a prepared folder inside `scratch`."""
    blocks = _tokenise(corpus, scratch, settings, label_column, group_column)
    counts = (F.coalesce(F.sum(name), F.lit(0)) for name in ("too_short", "unlabelled", "queued"))
    [(block_count, too_short, unlabelled, queued)] = blocks.agg(F.count(F.lit(1)), *counts).collect()
    if too_short:
        log.info("Left out %d reviews that are empty or too short to score.", too_short)
    if unlabelled:
        log.info("Left out %d rows that have no label, or are marked unsure.", unlabelled)
    labels = Counter(dict(_ranked(blocks, "labels", "label_counts", _LABELS_SHOWN)))
    chosen = choose_fake_label(labels, label_column, fake_label) if label_column else None
    words = [word for word, _ in _ranked(blocks, "tokens", "token_counts", settings.vocabulary_size)]
    words = Vocabulary.of(words, settings.vocabulary_size).words
    rows = labels.total()
    plan = Plan(words, chosen, Shares.of(settings, rows, rows - labels[chosen or "fake"]), settings.seed)

    spark = corpus.frame.sparkSession
    tasks = cores(spark)
    if block_count > tasks * _BLOCKS_PER_TASK:  # Spark hands Python thousands of records at once, whatever their size.
        blocks = blocks.repartition(-(-block_count // _BLOCKS_PER_TASK))
    reviews = blocks.mapInArrow(plan.to_rows, from_arrow_schema(ROW_SCHEMA))
    if group_column:  # Groups decide the split, and the copies of a text go with one of the groups that have it.
        reviews = reviews.withColumn("split", F.max("split").over(Window.partitionBy("text_hash")))
    shards = reviews.repartition(max(tasks, -(-rows // _ROWS_PER_SHARD)), "order").sortWithinPartitions(
        "split", "order"
    )
    shards = shards.select(*SCHEMA.names, F.xxhash64("text_hash", "label", "split", "order").alias("content"))
    shards.write.partitionBy("split").parquet((scratch / "prepared").for_spark)

    written = spark.read.schema(shards.schema).parquet((scratch / "prepared").for_spark_to_read)
    found = (
        written.groupBy("split", "label")
        .agg(F.count(F.lit(1)).alias("rows"), F.bit_xor("content").alias("content"))
        .collect()
    )
    sizes = {(each.split, each.label): each.rows for each in found}
    manifest = Manifest(
        FORMAT_VERSION,
        "prepared",
        input=address,
        text_columns=corpus.text_columns,
        label_column=label_column,
        fake_label=chosen,
        rows=sum(sizes.values()),
        content=str(reduce(xor, (each.content for each in found), 0)),
        words=words,
        fake={split: sizes.get((split, True), 0) for split in SPLITS},
        genuine={split: sizes.get((split, False), 0) for split in SPLITS},
        text_rules=TEXT_RULES,
        shares={"calibration_share": settings.calibration_share, "stopping_share": settings.stopping_share},
        from_queue=queued > 0,
    )
    (scratch / "prepared" / RECORD).write(msgspec.json.encode(manifest))
    prepared = Prepared(scratch / "prepared", manifest)
    if label_column:
        prepared.check_whole()
    return prepared


def _tokenise(
    corpus: SparkCorpus, scratch: StoragePath, settings: Settings, label: str | None, group: str | None
) -> DataFrame:
    source = LABEL_SOURCE if label and LABEL_SOURCE in corpus.columns else None
    fields = corpus.spread().fields(True, label=label, group=group, source=source).frame
    rows = fields.where(~F.col("malformed")).drop("malformed").fillna("")
    tokenise, place = partial(to_blocks, seed=settings.seed, largest=Shares.largest(settings)), scratch / "blocks"
    blocks = rows.mapInArrow(tokenise, from_arrow_schema(BLOCK_SCHEMA))
    blocks.write.options(**_SMALL_ROW_GROUPS).parquet(place.for_spark)
    return rows.sparkSession.read.schema(blocks.schema).parquet(place.for_spark_to_read)


def _ranked(blocks: DataFrame, values: str, counts: str, most: int) -> list[tuple[str, int]]:
    pairs = blocks.select(F.inline(F.arrays_zip(values, counts)))
    totals = pairs.where(F.col(counts) > 0).groupBy(values).agg(F.sum(counts).alias("total"))
    return [(row[0], row[1]) for row in totals.orderBy(F.desc("total"), values).limit(most).collect()]
