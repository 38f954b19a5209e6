"""From findings to the page."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from rsbe.detector import Detector
from rsbe.report import charts
from rsbe.scoring.highlight import highlighted, shortened
from rsbe.spark.findings import Findings


def render(found: Findings, title: str) -> str:
    templates = Environment(loader=PackageLoader("rsbe.report", "."), autoescape=True, undefined=StrictUndefined)
    templates.filters |= {"number": "{:,.0f}".format, "percent": "{:.1%}".format, "shortened": shortened}
    texts = [review.text for review in found.reviews]
    evidence = Detector(found.model).explain(texts).evidence if texts else []
    return templates.get_template("page.html").render(
        title=title,
        found=found,
        rule=found.model.calibration,
        distribution=found.scored and charts.score_distribution(found),
        trend=found.trend and charts.trend(found),
        texts=[highlighted(text, sentences or ()) for text, sentences in zip(texts, evidence, strict=True)],
    )
