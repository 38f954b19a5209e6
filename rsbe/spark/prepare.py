"""The preparing job: any input to shuffled Parquet shards of token ids."""

import logging
from collections import Counter
from functools import partial

import msgspec
from pyspark.sql import Column, DataFrame, Observation, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from rsbe.config import Settings
from rsbe.datasets.blocks import BLOCK_SCHEMA, ROW_SCHEMA, Plan, to_blocks
from rsbe.datasets.held_out import LARGEST_CALIBRATION_SHARE, held_out_shares
from rsbe.datasets.labels import choose_fake_label
from rsbe.datasets.prepared import FORMAT_VERSION, SCHEMA, SPLITS, Manifest, Prepared
from rsbe.io.paths import RECORD, StoragePath
from rsbe.io.write import ROW
from rsbe.spark.expressions import column, joined_text
from rsbe.spark.read import Corpus
from rsbe.spark.session import sql_settings
from rsbe.text.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_ROWS_PER_SHARD = 50_000
_LABELS_SHOWN = 10
# A block is about a megabyte, and Spark's Parquet reader takes up to a row group at a time.
_SMALL_ROW_GROUPS = {
    "parquet.block.size": 8 << 20,
    "parquet.page.size.row.check.min": 1,
    "parquet.enable.dictionary": False,
}


def prepare(
    corpus: Corpus,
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
    labels = Counter(dict(_ranked(blocks, "labels", "label_counts", _LABELS_SHOWN)))
    chosen = choose_fake_label(labels, label_column, fake_label) if label_column else None
    words = [word for word, _ in _ranked(blocks, "tokens", "token_counts", settings.vocabulary_size)]
    words = Vocabulary.of(words, settings.vocabulary_size).words
    rows = labels.total()
    plan = Plan(words, chosen, *held_out_shares(settings, rows, rows - labels[chosen or "fake"]), settings.seed)

    reviews = blocks.mapInArrow(plan.to_rows, from_arrow_schema(ROW_SCHEMA))
    if group_column:  # Groups decide the split, so a text that two groups share stays in one of their splits only.
        first = F.max("split").over(Window.partitionBy("text_hash"))
        reviews = reviews.withColumn("first", first).where("split = first")
    spark, counts = corpus.frame.sparkSession, Observation()
    by_class = {"fake": F.col("label"), "genuine": ~F.col("label")}
    shards = reviews.repartition(max(spark.sparkContext.defaultParallelism, -(-rows // _ROWS_PER_SHARD)), "order")
    counted = shards.observe(
        counts,
        F.count(F.lit(1)).alias("rows"),
        F.bit_xor(F.xxhash64("text_hash", "label", "split", "order")).alias("content"),
        *(
            F.count_if(is_so & (F.col("split") == split)).alias(f"{name} {split}")
            for name, is_so in by_class.items()
            for split in SPLITS
        ),
    )
    writer = counted.sortWithinPartitions("split", "order").select(SCHEMA.names).write.partitionBy("split")
    with sql_settings(spark, {"spark.sql.execution.arrow.maxRecordsPerBatch": "2"}):  # Each record is a whole block.
        writer.parquet((scratch / "prepared").for_spark)

    found = counts.get
    if copies := rows - found["rows"]:
        log.info("Left out %d reviews whose text also stands in a group of another split.", copies)
    manifest = Manifest(
        FORMAT_VERSION,
        "prepared",
        input=address,
        text_columns=corpus.text_columns,
        label_column=label_column,
        fake_label=chosen,
        rows=found["rows"],
        content=str(found["content"]),
        words=words,
        **{name: {split: found[f"{name} {split}"] for split in SPLITS} for name in by_class},
    )
    (scratch / "prepared" / RECORD).write(msgspec.json.encode(manifest))
    prepared = Prepared(scratch / "prepared", manifest)
    if label_column:
        prepared.check_whole()
    return prepared


def _tokenise(
    corpus: Corpus, scratch: StoragePath, settings: Settings, label: str | None, group: str | None
) -> DataFrame:
    def text_of(name: str | None) -> Column:
        return F.coalesce(column(name).cast("string"), F.lit("")) if name else F.lit("")

    frame = corpus.frame.where(~corpus.malformed)
    text = joined_text(frame, corpus.text_columns)
    rows = corpus.spread(
        frame.select(text.alias("text"), text_of(label).alias("label"), text_of(group).alias("group"), ROW)
    )
    most_held_out = 1 - (1 - max(settings.calibration_share, LARGEST_CALIBRATION_SHARE)) * (1 - settings.stopping_share)
    tokenise = partial(to_blocks, seed=settings.seed, held_out_share=most_held_out)
    counts, place = Observation(), scratch / "blocks"
    blocks = rows.withColumnRenamed(ROW, "row").mapInArrow(tokenise, from_arrow_schema(BLOCK_SCHEMA))
    writer = blocks.observe(counts, F.sum("left_out").alias("left_out")).write
    writer.options(**_SMALL_ROW_GROUPS).parquet(place.for_spark)
    if left_out := counts.get["left_out"]:
        log.info("Left out %d reviews that are empty or too short to score.", left_out)
    return frame.sparkSession.read.schema(blocks.schema).parquet(place.for_spark_to_read)


def _ranked(blocks: DataFrame, values: str, counts: str, most: int) -> list[tuple[str, int]]:
    pairs = blocks.select(F.inline(F.arrays_zip(values, counts)))
    totals = pairs.where(F.col(counts) > 0).groupBy(values).agg(F.sum(counts).alias("total"))
    return [(row[0], row[1]) for row in totals.orderBy(F.desc("total"), values).limit(most).collect()]
