"""The state of a run after its last whole epoch."""

import hashlib
import pickle
from dataclasses import dataclass
from typing import Any

import msgspec
import torch

from rsbe.io.paths import StoragePath, checkpoint_beside


@dataclass(frozen=True)
class Checkpoint:
    place: StoragePath
    run: str  # A checkpoint from other data or settings is never resumed.

    @staticmethod
    def beside(model_folder: StoragePath, *deciding: object) -> "Checkpoint":
        run = hashlib.sha256(msgspec.msgpack.encode(deciding)).hexdigest()
        return Checkpoint(checkpoint_beside(model_folder), run)

    def save(self, state: dict[str, Any]) -> None:
        partial = self.place.at(f"{self.place.path}.partial")
        with partial.open("wb") as file:
            torch.save({"run": self.run, "state": state}, file)
        partial.move(self.place)

    def load(self) -> dict[str, Any] | None:
        try:
            with self.place.open() as file:
                saved = torch.load(file, "cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            return None
        return dict(saved["state"]) if saved["run"] == self.run else None
