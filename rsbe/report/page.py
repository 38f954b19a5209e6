"""From findings to the page: one HTML file, with its style sheet and script inside."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup
from msgspec.structs import replace

from rsbe.analysis.wording import counted
from rsbe.report import views
from rsbe.report.findings import Findings
from rsbe.report.texts import with_whole_dates

MOST_BYTES = 4_900_000


def render(found: Findings) -> str:
    """The page. Where escaping makes it too large, it shows fewer reviews, and says so."""
    page = _filled(found)
    while len(page.encode()) > MOST_BYTES and (found.cases or found.riskiest):
        found = _shortened(found)
        page = _filled(found)
    return page


def _shortened(found: Findings) -> Findings:
    most = max((len(case.shown) for case in found.cases), default=0)
    if most > 3:
        return replace(found, cases=[replace(case, shown=case.shown[: 2 * most // 3]) for case in found.cases])
    return replace(
        found, cases=found.cases[: len(found.cases) // 2], riskiest=found.riskiest[: len(found.riskiest) // 2]
    )


def _filled(found: Findings) -> str:
    data = {"corpus": found.input, "earlier": found.earlier_decisions}
    return _template().render(
        found=found,
        counts=found.counts,
        cases=[views.case_view(found, position) for position in range(len(found.cases))],
        riskiest=[views.single_view(found.reviews[position]) for position in found.riskiest],
        links={role: views.cases_by_name(found, role) for role in ("product", "reviewer")},
        # Without "<", no text can close the element that holds the data.
        data=Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c")),
    )


@cache
def _template() -> Template:
    templates = Environment(
        loader=PackageLoader("rsbe.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"counted": counted, "number": "{:,}".format, "change": views.change, "source": _source}
    templates.filters["whole_dates"] = with_whole_dates
    style, script = (Markup(_asset(name)) for name in ("page.css", "page.js"))
    return templates.get_template("page.html", globals={"style": style, "script": script})


def _asset(name: str) -> str:
    return (files("rsbe.report") / "assets" / name).read_text(encoding="utf-8")


def _source(code: str) -> str:
    """How a content security policy names this inline code."""
    return "sha256-" + b64encode(sha256(code.encode()).digest()).decode()
