"""The starter's recipe, as conf/starter.yaml holds it."""

from pathlib import Path

import msgspec

from rsbe.config import Settings, make_settings

DEFAULT = Path(__file__).parents[1] / "conf" / "starter.yaml"


class Variation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How reviews are drawn and varied. Each share is of both classes alike."""

    source_weights: dict[str, float]
    site_weights: dict[str, float]
    excerpt_share: float
    joined_share: float
    resubject_share: float
    typo_share: float
    unpunctuated_share: float


class Teaching(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    variation: Variation
    teacher_examples: int  # 0 goes without a teacher, and the student learns from the labels
    student_examples: int
    temperature: float


class Fold(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What one trial run leaves out. A site goes with the fakes that were made from it."""

    sites: list[str]
    writers: list[str] = []


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    teaching: Teaching
    folds: list[Fold]
    trial_share: float  # of the student's examples that a trial run draws
    settings: dict[str, object]

    @staticmethod
    def read(path: Path = DEFAULT) -> "Recipe":
        return msgspec.yaml.decode(path.read_bytes(), type=Recipe)

    @property
    def uses_generated(self) -> bool:
        return "generated" in self.teaching.variation.source_weights

    def make_settings(self, **overrides: object) -> Settings:
        return make_settings(None, **self.settings | overrides)
