"""A product's ratings over time, as a small SVG. It holds no text of the user's."""

from datetime import date, timedelta
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import leather
from markupsafe import Markup

from rsbe.report.findings import Timeline

_WIDTH, _HEIGHT = 560, 180
# The page's style sheet sets these. Without them, a chart is a third smaller.
_STYLING = "fill", "stroke", "stroke-width", "font-family", "font-size"


class _Scale(leather.Scale):
    """From 0 to `end`, in whole pixels. leather's own scales pad their ends, and write 28 digits."""

    def __init__(self, end: int) -> None:
        self.end = end

    def contains(self, value: float) -> bool:
        return 0 <= value <= self.end

    def project(self, value: float, range_min: float, range_max: float) -> int:
        return round(range_min + (range_max - range_min) * value / self.end)


class _StackedColumns(leather.Shape):
    """One path for each kind of rating, in front of a band over the periods from `first` to `last`."""

    def __init__(self, timeline: Timeline, first: int, last: int) -> None:
        self.periods, self.first, self.last = timeline.periods, first, last

    def validate_series(self, series: leather.Series) -> None:
        """Any will do, as the periods hold the counts."""

    def to_svg(self, width: float, height: float, x_scale: _Scale, y_scale: _Scale, *_: Any) -> Element:
        def box(start: float, end: float, bottom: int, top: int) -> str:
            left, right = (x_scale.project(each, 0, width) for each in (start, end))
            lower, upper = (y_scale.project(each, height, 0) for each in (bottom, top))
            return f"M{left} {lower}V{min(upper, lower - 1)}H{max(right - 1, left + 1)}V{lower}"

        group, stacked = Element("g"), [0] * len(self.periods)
        SubElement(group, "path", {"class": "band", "d": box(self.first - 0.4, self.last + 1.4, 0, y_scale.end)})
        for kind in ("low", "middle", "high"):
            boxes = []
            for index, period in enumerate(self.periods):
                if count := getattr(period, kind):
                    boxes.append(box(index, index + 1, stacked[index], stacked[index] + count))
                    stacked[index] += count
            SubElement(group, "path", {"class": kind, "d": "".join(boxes)})
        return group


def ratings_over_time(timeline: Timeline, first_date: str, last_date: str) -> Markup:
    """The days from `first_date` to `last_date` are shaded."""
    start, count = date.fromisoformat(timeline.periods[0].start), len(timeline.periods)
    first, last = ((date.fromisoformat(day) - start).days // timeline.period_days for day in (first_date, last_date))
    totals = [period.high + period.middle + period.low for period in timeline.periods]
    half = max(totals) // 2 + 1

    def day_of(period: int, *_: int) -> str:
        return (start + timedelta(period * timeline.period_days)).isoformat()

    chart = leather.Chart()
    chart.set_x_scale(_Scale(count))
    chart.set_y_scale(_Scale(2 * half))
    chart.add_x_axis(sorted({count * eighths // 8 for eighths in (1, 4, 7)}), day_of)
    chart.add_y_axis([0, half, 2 * half], lambda reviews, *_: f"{reviews:,}")
    chart.add_series(
        leather.Series(list(enumerate(totals))), _StackedColumns(timeline, max(first, 0), min(last, count - 1))
    )
    described = {"role": "img", "aria-label": "Ratings over time"}
    image = Element("svg", described, viewBox=f"0 14 {_WIDTH} {_HEIGHT - 22}")
    image.append(chart.to_svg_group(_WIDTH, _HEIGHT))
    for element in image.iter():
        element.attrib = {name: value for name, value in element.attrib.items() if name not in _STYLING}
    return Markup(tostring(image, encoding="unicode"))
