"""The findings in brief, as JSON for a nightly job to alert on."""

import msgspec

from rsbe.report.findings import Findings

_CASES_LISTED = 10
_FOR_THE_PAGE_ALONE = "effects", "timeline", "shown"


def summary(found: Findings) -> bytes:
    cases = msgspec.to_builtins(found.cases[:_CASES_LISTED])
    brief = {
        "input": found.input,
        "model_id": found.model_id,
        "counts": found.counts,
        "flag_rate": found.counts.flagged / found.counts.scored if found.counts.scored else None,
        "stated_false_alarm_rate": found.false_alarm_rate,
        "drift": found.drift,
        "lacking": found.lacking,
        "top_cases": [{name: case[name] for name in case if name not in _FOR_THE_PAGE_ALONE} for case in cases],
    }
    return msgspec.json.format(msgspec.json.encode(brief)) + b"\n"
