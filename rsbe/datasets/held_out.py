"""How many reviews to hold out."""

import math

from rsbe.config import Settings
from rsbe.errors import RsbeError

LARGEST_CALIBRATION_SHARE = 0.3
# More rows than these would teach nothing more, and both sets are held in memory.
_MOST_CALIBRATION_ROWS = 20_000
_MOST_STOPPING_ROWS = 5_000


def held_out_shares(settings: Settings, rows: int, genuine: int) -> tuple[float, float]:
    """The share for calibration, and the share of the rest for early stopping."""
    needed = math.ceil(1 / settings.false_alarm_rate) / max(genuine, 1)
    wanted = min(settings.calibration_share, _MOST_CALIBRATION_ROWS / max(rows, 1))
    stopping = min(settings.stopping_share, _MOST_STOPPING_ROWS / max(rows, 1))
    return max(wanted, min(needed, LARGEST_CALIBRATION_SHARE)), stopping


def too_few(fake: int, genuine: int) -> RsbeError:
    return RsbeError(
        f"Too few examples to hold any out: {fake:,} fake and {genuine:,} genuine reviews of five words or more do "
        "not give both classes to training, early stopping and calibration. Copies of a text, and the reviews of a "
        "group, count as one. Label more reviews (hundreds of each class, to be of use), or group by a finer column."
    )
