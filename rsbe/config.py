"""Frozen, typed settings. Unknown keys and impossible values are refused."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from rsbe.errors import RsbeError

Count = Annotated[int, Meta(ge=1)]
Rate = Annotated[float, Meta(ge=0, lt=1)]
Share = Annotated[float, Meta(gt=0, lt=1)]


class Network(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What it takes to rebuild a network. The defaults are the RSBE paper's Table 6."""

    architecture: str = "rsbe"
    vocabulary_size: Annotated[int, Meta(ge=2)] = 20_000
    embedding_size: Count = 300
    # Units in each direction. The kernels work on 16 at a time.
    hidden_size: Annotated[int, Meta(ge=16, multiple_of=16)] = 96
    dense_size: Count = 128
    dropout: Rate = 0.6
    recurrent_dropout: Rate = 0.2


class Settings(Network, frozen=True, forbid_unknown_fields=True):
    """A network and the recipe that trains it. docs/training.md explains each key."""

    vectors: str = "corpus"
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    epochs: Count = 30
    patience: Count = 5
    batch_size: Count = 32
    learning_rate: Annotated[float, Meta(gt=0)] = 2e-3
    embedding_learning_rate: Annotated[float, Meta(ge=0)] = 2e-3
    word_dropout: Rate = 0.2
    weight_decay: Annotated[float, Meta(ge=0)] = 0.0
    recurrent_gain: float = 1.0
    memory_span: Annotated[int, Meta(ge=0)] = 200
    averaged_epochs: Annotated[float, Meta(ge=0)] = 1.0
    bfloat16: bool = False
    label_smoothing: Rate = 0.0
    stopping_share: Share = 0.1
    calibration_share: Share = 0.15
    false_alarm_rate: Share = 0.02


def make_settings(config: str | Path | None = None, **overrides: Any) -> Settings:
    """The defaults, then the YAML file `config`, then the overrides that are not None."""
    chosen = _read_recipe(Path(config)) if config else {}
    chosen |= {key: value for key, value in overrides.items() if value is not None}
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
