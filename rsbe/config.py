"""Frozen, typed settings. Unknown keys and impossible values are refused."""

import re
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from rsbe.errors import RsbeError

Count = Annotated[int, Meta(ge=1)]
Rate = Annotated[float, Meta(ge=0, lt=1)]
Share = Annotated[float, Meta(gt=0, lt=1)]

_STACK = re.compile(r"(cnn|lstm|rnn)(-(cnn|lstm|rnn)){0,2}")
# Settings holds the defaults of rsbe-plus. These are the RSBE paper's Table 6, and our recipe for it.
_RSBE_DEFAULTS = {
    "vocabulary_size": 20_000,
    "embedding_size": 300,
    "hidden_size": 96,
    "dropout": 0.6,
    "recurrent_dropout": 0.2,
    "vectors": "corpus",
    "epochs": 40,
    "patience": 3,
    "embedding_learning_rate": 2e-2,
    "word_dropout": 0.8,
    "label_smoothing": 0.3,
    "averaged_epochs": 2.0,
    "balance_classes": False,
}
# The sequential paper's sizes, dropouts and optimiser.
_STACK_DEFAULTS = _RSBE_DEFAULTS | {
    "embedding_size": 512,
    "hidden_size": 256,
    "dense_size": 250,
    "dropout": 0.2,
    "vectors": "random",
    "averaged_epochs": 1.0,
    "embedding_learning_rate": 1e-3,
    "word_dropout": 0.0,
    "label_smoothing": 0.0,
    "epochs": 12,
    "patience": 1,
}


class NetworkConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What it takes to rebuild a network."""

    architecture: str = "rsbe-plus"
    vocabulary_size: Annotated[int, Meta(ge=2)] = 30_000
    embedding_size: Count = 128
    # Units in each direction. The kernels work on 16 at a time.
    hidden_size: Annotated[int, Meta(ge=16, multiple_of=16)] = 144
    dense_size: Count = 128
    dropout: Rate = 0.3
    recurrent_dropout: Rate = 0.0

    def __post_init__(self) -> None:
        if self.architecture not in ("rsbe-plus", "rsbe") and not self.is_stack:
            raise ValueError(
                f"there is no architecture {self.architecture!r}; choose rsbe-plus, rsbe, or one to three of cnn, "
                "lstm and rnn joined by hyphens"
            )

    @property
    def is_plus(self) -> bool:
        return self.architecture == "rsbe-plus"

    @property
    def is_stack(self) -> bool:
        return bool(_STACK.fullmatch(self.architecture))


class Settings(NetworkConfig, frozen=True, forbid_unknown_fields=True):
    """A network and the recipe that trains it. docs/training.md explains each key."""

    vectors: str = "distilled"
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    epochs: Count = 8
    patience: Count = 2
    batch_size: Count = 32
    learning_rate: Annotated[float, Meta(gt=0)] = 1e-3
    embedding_learning_rate: Annotated[float, Meta(ge=0)] = 3e-3
    word_dropout: Rate = 0.3
    label_smoothing: Rate = 0.1
    averaged_epochs: Annotated[float, Meta(ge=0)] = 2.0
    balance_classes: bool = True
    ngram_weight: Annotated[float, Meta(ge=0)] = 4.0
    bfloat16: bool | None = None  # None: on a GPU only
    device: Annotated[str, Meta(pattern=r"^(cpu|cuda(:\d+)?)$")] = "cpu"
    stopping_share: Share = 0.1
    calibration_share: Share = 0.15
    false_alarm_rate: Share = 0.02


def make_settings(config: str | Path | None = None, **overrides: Any) -> Settings:
    """The defaults, then the YAML file `config`, then the overrides that are not None."""
    chosen = _read_recipe(Path(config)) if config else {}
    chosen |= {key: value for key, value in overrides.items() if value is not None}
    if _STACK.fullmatch(str(chosen.get("architecture"))):
        chosen = _STACK_DEFAULTS | chosen
    elif chosen.get("architecture") == "rsbe":
        chosen = _RSBE_DEFAULTS | chosen
    try:
        # Not strict, because YAML reads 1e-3 as a string.
        return msgspec.convert(chosen, Settings, strict=False)
    except msgspec.ValidationError as error:
        keys = ", ".join(Settings.__struct_fields__)
        raise RsbeError(f"Bad setting: {error}. The settings are: {keys}.") from None


def _read_recipe(path: Path) -> dict[str, Any]:
    try:
        recipe: dict[str, Any] | None = msgspec.yaml.decode(path.read_bytes(), type=dict[str, Any] | None)
    except (OSError, msgspec.DecodeError) as error:
        raise RsbeError(f"Cannot read {path} as YAML settings (key: value): {error}") from None
    return recipe or {}
