"""A prepared folder: its manifest, and its shards as a stream of examples."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rsbe.columns import simplified
from rsbe.config import Settings
from rsbe.datasets.held_out import CALIBRATION, SPLITS, STOPPING, TRAINING, too_few
from rsbe.datasets.labels import plain_label
from rsbe.errors import RsbeError
from rsbe.io.parquet import count_rows
from rsbe.io.paths import RECORD, StoragePath
from rsbe.text.reviews import Reviews

# Version 1 has the first text rules, and neither its held-out rows' unknown tokens nor its shares.
FORMAT_VERSION = 2
UNKNOWN_TOKENS = "unknown_tokens"  # what each unknown id stands for, in held-out rows
SCHEMA = pa.schema(
    {
        "ids": pa.list_(pa.int32()),
        "spans": pa.list_(pa.int32()),
        "label": pa.bool_(),
        UNKNOWN_TOKENS: pa.list_(pa.string()),
        "split": pa.string(),
    }
)
Rows = tuple[Reviews, np.ndarray]  # and their labels


class _Version(msgspec.Struct):
    format_version: int = 0
    kind: str = ""


class Manifest(_Version, kw_only=True, forbid_unknown_fields=True):
    input: str
    text_columns: list[str]
    label_column: str | None
    fake_label: str | None
    rows: int
    fake: dict[str, int]  # by split
    genuine: dict[str, int]
    content: str  # differs whenever a text, a label or a split does
    words: list[str]
    text_rules: int = 1
    shares: dict[str, float] = {}  # calibration_share and stopping_share, as they were asked for
    from_queue: bool = False


@dataclass(frozen=True)
class Prepared:
    folder: StoragePath
    manifest: Manifest

    @staticmethod
    def find(folder: StoragePath) -> "Prepared | None":
        if not (folder / RECORD).exists():
            return None
        try:
            text = (folder / RECORD).read()
            if (found := msgspec.json.decode(text, type=_Version)).kind != "prepared":
                return None
            if found.format_version > FORMAT_VERSION:
                raise RsbeError(f"{folder} has format version {found.format_version}, from a newer rsbe. Upgrade rsbe.")
            return Prepared(folder, msgspec.json.decode(text, type=Manifest))
        except msgspec.DecodeError as error:
            raise RsbeError(f"{folder / RECORD} is damaged: {error}. Prepare the folder again.") from None

    def shards(self, split: str) -> list[StoragePath]:
        folder = self.folder / f"split={split}"
        return folder.parts() if folder.exists() else []

    def rows(self, split: str) -> int:
        return self.manifest.fake[split] + self.manifest.genuine[split]

    def check_made_with(self, text: list[str], label: str | None, fake_label: str | None, group: str | None) -> None:
        """These options were settled by `prepare`. One that is given again must not be silently ignored."""
        made = self.manifest
        same = (
            not text or list(map(simplified, text)) == list(map(simplified, made.text_columns)),
            not label or simplified(label) == simplified(made.label_column or ""),
            not fake_label or plain_label(fake_label) == made.fake_label,
        )
        if group or not all(same):
            raise RsbeError(
                f"{self.folder} is tokenised and split already, from the text in {made.text_columns}, with "
                f"{made.fake_label!r} in {made.label_column!r} as fake. To change columns or labels, prepare it again."
            )

    def with_its_shares(self, settings: Settings) -> Settings:
        """The settings with the shares that this folder was split by. Asking for others is refused."""
        rest = self.rows(TRAINING) + self.rows(STOPPING)
        made = self.manifest.shares or {
            "calibration_share": round(self.rows(CALIBRATION) / (rest + self.rows(CALIBRATION)), 4),
            "stopping_share": round(self.rows(STOPPING) / rest, 4),
        }
        for name, share in made.items():
            if (wanted := getattr(settings, name)) not in (share, getattr(Settings(), name)):
                raise RsbeError(
                    f"{self.folder} is split already, with a {name} of {share:g}. For {wanted:g}, prepare it again "
                    "with the same --config."
                )
        return msgspec.structs.replace(settings, **made)

    def check_trainable(self) -> None:
        manifest = self.manifest
        fake, genuine = sum(manifest.fake.values()), sum(manifest.genuine.values())
        if manifest.rows and not fake + genuine:
            raise RsbeError(f"{self.folder} has no labels. Prepare it again, with --label-column and --fake-label.")
        if not all(manifest.fake[split] and manifest.genuine[split] for split in SPLITS):
            raise too_few(fake, genuine)
        self.check_whole()

    def check_whole(self) -> None:
        for split in SPLITS:
            try:
                found = sum(map(count_rows, self.shards(split)))
            except (OSError, ValueError) as error:
                raise RsbeError(f"A shard in {self.folder} is damaged: {error}. Prepare the folder again.") from None
            if found != self.rows(split):
                raise RsbeError(
                    f"{self.folder} has {found:,} {split} rows, and its manifest says {self.rows(split):,}. "
                    "Prepare the folder again."
                )


def record_batches(shard: StoragePath) -> Iterator[pa.RecordBatch]:
    with shard.open() as stream:
        yield from pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False).iter_batches(4_096, use_threads=False)


def reviews_of(batch: pa.RecordBatch) -> Reviews:
    ids, spans = (batch[name].flatten().to_numpy() for name in ("ids", "spans"))
    return Reviews(ids.copy(), spans.astype(np.int64).reshape(-1, 3))


def _with_pyarrow(shard: StoragePath) -> Iterator[Rows]:
    for batch in record_batches(shard):
        yield reviews_of(batch), batch["label"].to_numpy(zero_copy_only=False)


def _with_petastorm(shard: StoragePath) -> Iterator[Rows]:
    from petastorm import TransformSpec, make_batch_reader

    def as_bytes(table: Any) -> Any:
        """Petastorm refuses lists of differing length, and padding them would waste memory."""
        return table.assign(ids=[np.asarray(ids, np.int32).tobytes() for ids in table.ids])

    if not count_rows(shard):
        return
    warnings.filterwarnings("ignore", category=FutureWarning, module="petastorm")  # Its old pyarrow calls.
    # One reader thread, in file order: every worker must see the same rows in the same order.
    with make_batch_reader(
        [shard.for_spark],
        schema_fields=["ids", "spans", "label"],
        reader_pool_type="dummy",
        shuffle_row_groups=False,
        transform_spec=TransformSpec(as_bytes, edit_fields=[("ids", np.bytes_, (), False)]),
    ) as reader:
        for rows in reader:
            yield Reviews(np.frombuffer(b"".join(rows.ids), np.int32).copy(), rows.spans.astype(np.int64)), rows.label


def shard_reader(name: str) -> Callable[[StoragePath], Iterator[Rows]]:
    if name == "pyarrow":
        return _with_pyarrow
    if int(pa.__version__.split(".")[0]) >= 15:
        raise RsbeError(
            f"Petastorm cannot run here: it needs pyarrow 14 or older, and this is {pa.__version__}. Spark 4 needs a "
            "newer one too, so Petastorm only runs on Spark 3.5. Leave out --reader: pyarrow reads the same rows."
        )
    if not find_spec("petastorm"):
        raise RsbeError("Petastorm is not installed. Install rsbe with the extra [petastorm], or leave out --reader.")
    return _with_petastorm
