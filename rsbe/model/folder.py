"""A trained model and its folder. No torch, so that a Spark driver starts quickly."""

import hashlib
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from rsbe.config import NetworkConfig
from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath, check_target, publish, scratch_beside
from rsbe.text import TEXT_RULES

# Version 1 has no held-out scores. Versions 1 and 2 have no risk model or lines by length, and the first text rules.
FORMAT_VERSION = 3
STARTER = Path(__file__).parents[1] / "starter_model"
_FILES = "model.json", "weights.safetensors", "vocabulary.json", "held_out.json", "risk.json", "README.md"
_MANIFEST, _WEIGHTS, _VOCABULARY, _HELD_OUT, _RISK, _CARD = _FILES


class AtLength(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The score of a review of this many tokens is shift + stretch * the network's log-odds."""

    tokens: int
    shift: float
    stretch: float


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """fake_probability = sigmoid(slope * score + intercept), and what held-out rows showed of the threshold."""

    slope: float
    intercept: float
    threshold: float
    least_known_share: float
    genuine_rows: int
    fake_rows: int
    false_alarm_rate: float = 0.0
    false_alarm_interval: tuple[float, float] = (0.0, 0.0)
    recall: float = 0.0
    prevalence: float | None = None
    by_length: tuple[AtLength, ...] = ()  # none where the score is the network's log-odds

    @property
    def base_rate(self) -> float:
        return self.prevalence or self.fake_rows / (self.fake_rows + self.genuine_rows)


class Scores(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    log_odds: list[float]
    weights: list[float] = []  # none where they are all 1


class HeldOut(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the calibration reviews looked like to the network."""

    genuine: Scores
    fake: Scores
    word_counts: list[list[int]] = []  # for each kind of review: see rsbe.text.vocabulary.word_counts


class _Version(msgspec.Struct):
    format_version: int


class _Manifest(_Version, forbid_unknown_fields=True):
    network: NetworkConfig
    calibration: Calibration
    training: dict[str, Any]
    sha256: dict[str, str]
    text_rules: int = 1


@dataclass(frozen=True, repr=False)
class Model:
    network: NetworkConfig
    calibration: Calibration
    words: list[str]
    weights: bytes  # safetensors
    training: dict[str, Any]  # a record of the run, which scoring never reads
    held_out: HeldOut | None = None
    card: str = ""
    risk: bytes | None = None  # the behaviour model, as JSON. It plays no part in a text's score, or in the id.
    text_rules: int = TEXT_RULES

    @property
    def text_columns(self) -> list[str]:
        """The columns that its training texts were read from, if it recorded them."""
        return list(self.training.get("text_columns", []))

    @cached_property
    def _contents(self) -> dict[str, bytes]:
        held_out = {_HELD_OUT: msgspec.json.encode(self.held_out)} if self.held_out else {}
        risk = {} if self.risk is None else {_RISK: self.risk}
        return {_WEIGHTS: self.weights, _VOCABULARY: msgspec.json.encode(self.words), **held_out, **risk}

    @cached_property
    def _checksums(self) -> dict[str, str]:
        return {name: hashlib.sha256(content).hexdigest() for name, content in self._contents.items()}

    @cached_property
    def id(self) -> str:
        rule, checksums = self.calibration, {name: self._checksums[name] for name in (_WEIGHTS, _VOCABULARY)}
        deciding = [self.network.architecture, checksums, rule.slope, rule.intercept, rule.threshold]
        deciding += [rule.least_known_share, rule.base_rate]
        if rule.by_length or self.text_rules > 1:  # An older model keeps the id that its results carry.
            deciding += [rule.by_length, self.text_rules]
        return hashlib.sha256(msgspec.json.encode(deciding)).hexdigest()[:16]

    def save(self, folder: str | os.PathLike[str], overwrite: bool = False) -> None:
        target = StoragePath.of(folder)
        check_model_target(target, overwrite)
        manifest = _Manifest(
            FORMAT_VERSION, self.network, self.calibration, self.training, self._checksums, self.text_rules
        )
        files = self._contents | {_MANIFEST: msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"}
        with scratch_beside(target) as scratch:
            (scratch / "model").make_folder()
            for name, content in (files | {_CARD: self.card.encode()}).items():
                (scratch / "model" / name).write(content)
            publish(scratch / "model", target)

    @staticmethod
    def load(folder: str | os.PathLike[str] | None = None) -> "Model":
        place = StoragePath.of(STARTER if folder is None else folder)
        if not place.is_folder():
            raise RsbeError(f"There is no model folder at {place}. Make one with `rsbe train`.")
        name = _MANIFEST
        try:
            text = (place / name).read()
            if (version := msgspec.json.decode(text, type=_Version).format_version) > FORMAT_VERSION:
                raise RsbeError(
                    f"The model at {place} has format version {version}, and this rsbe reads up to version "
                    f"{FORMAT_VERSION}. Upgrade rsbe to open a model from a newer one."
                )
            manifest = msgspec.json.decode(text, type=_Manifest)
            name = _VOCABULARY
            words = msgspec.json.decode((place / name).read(), type=list[str])
            name = _HELD_OUT
            held_out = msgspec.json.decode((place / name).read(), type=HeldOut) if name in manifest.sha256 else None
            name = _RISK
            risk = (place / name).read() if name in manifest.sha256 else None
            name = _WEIGHTS
            weights = (place / name).read()
        except (OSError, msgspec.DecodeError, UnicodeDecodeError) as error:
            raise _damaged(place, name, str(error)) from None
        card = (place / _CARD).read().decode(errors="replace") if (place / _CARD).exists() else ""
        model = Model(
            manifest.network,
            manifest.calibration,
            words,
            weights,
            manifest.training,
            held_out,
            card,
            risk,
            manifest.text_rules,
        )
        for name, checksum in model._checksums.items():
            if manifest.sha256.get(name) != checksum:
                raise _damaged(place, name, f"its SHA-256 is not the one in {_MANIFEST}")
        return model


def _damaged(place: StoragePath, name: str, reason: str) -> RsbeError:
    return RsbeError(f"The model at {place} is damaged: {name}: {reason}. Copy the whole folder again, or retrain.")


def check_model_target(target: StoragePath, overwrite: bool) -> None:
    check_target(target, overwrite, lambda names: {_MANIFEST, _VOCABULARY} <= set(names) <= {*_FILES, ".DS_Store"})
