"""How many reviews to hold out, and which. Memory and shards both split by this rule."""

import math
from dataclasses import dataclass

import numpy as np

from rsbe.arrays import Floats, Ints
from rsbe.config import Settings
from rsbe.errors import RsbeError

TRAINING, STOPPING, CALIBRATION = SPLITS = "training", "stopping", "calibration"
_LARGEST_CALIBRATION_SHARE = 0.3
_FALSE_ALARMS_TO_SEE = 3  # With fewer expected among the calibration reviews, the threshold is their highest score.
# More rows than these would teach nothing more, and both sets are held in memory.
_MOST_CALIBRATION_ROWS = 20_000
_MOST_STOPPING_ROWS = 5_000


@dataclass(frozen=True)
class Shares:
    """The share of the reviews for calibration, and the share of the rest for early stopping."""

    calibration: float
    stopping: float

    @staticmethod
    def of(settings: Settings, rows: int, genuine: int) -> "Shares":
        needed = math.ceil(_FALSE_ALARMS_TO_SEE / settings.false_alarm_rate) / max(genuine, 1)
        wanted = min(settings.calibration_share, _MOST_CALIBRATION_ROWS / max(rows, 1))
        stopping = min(settings.stopping_share, _MOST_STOPPING_ROWS / max(rows, 1))
        return Shares(max(wanted, min(needed, _LARGEST_CALIBRATION_SHARE)), stopping)

    @staticmethod
    def largest(settings: Settings) -> "Shares":
        """No corpus has more held out than this."""
        return Shares(max(settings.calibration_share, _LARGEST_CALIBRATION_SHARE), settings.stopping_share)

    def splits(self, draws: Floats) -> Ints:
        """Each review's split, as a position in SPLITS, from its draw in 0 .. 1."""
        bounds = np.cumsum([self.calibration, self.stopping * (1 - self.calibration)])
        return len(bounds) - np.searchsorted(bounds, draws, "right")


def too_few(fake: int, genuine: int) -> RsbeError:
    return RsbeError(
        f"Too few examples to hold any out: {fake:,} fake and {genuine:,} genuine reviews of five words or more do "
        "not give both classes to training, early stopping and calibration. Copies of a text, and the reviews of a "
        "group, count as one. Label more reviews (hundreds of each class, to be of use), or group by a finer column."
    )
