"""The starter's recipe, as conf/starter.yaml holds it."""

from pathlib import Path

import msgspec

from rsbe.config import Settings, make_settings

DEFAULT = Path(__file__).parents[1] / "conf" / "starter.yaml"


class Variation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How reviews are drawn and varied. Each share is of both classes alike."""

    source_weights: dict[str, float]
    site_weights: dict[str, float]
    most_tokens: int
    excerpt_share: float
    joined_share: float
    resubject_share: float
    typo_share: float
    unpunctuated_share: float


class Teaching(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the teacher is fine-tuned."""

    model: str  # one with RoBERTa's tokenizer
    variation: Variation
    examples: int
    batch_size: int
    learning_rate: float
    frozen_layers: int


class Fold(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What one trial run leaves out. A site goes with the fakes that were made from it."""

    sites: list[str]
    writers: list[str] = []


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    variation: Variation
    teaching: Teaching
    labelled_examples: int
    taught_examples: int
    mimicry: dict[str, object]  # settings for learning the teacher's states
    teacher_say: float  # in a taught example's label; the rest is its own label's
    temperature: float
    folds: list[Fold]
    settings: dict[str, object]  # of the student's network
    ngram_weight: float
    false_alarm_rate: float

    @staticmethod
    def read(path: Path = DEFAULT) -> "Recipe":
        return msgspec.yaml.decode(path.read_bytes(), type=Recipe)

    def make_settings(self, **overrides: object) -> Settings:
        return make_settings(None, **self.settings | overrides)
