"""rsbe report"""

from argparse import Namespace
from contextlib import ExitStack

from rsbe.analysis.decisions import Decisions
from rsbe.analysis.investigation import Investigation
from rsbe.analysis.learnt_risk import RiskModel
from rsbe.analysis.wording import counted, without_cases
from rsbe.cli.job import Job, check_apart, side_input
from rsbe.cli.searching import search_of
from rsbe.engines.local import LocalEngine
from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath, check_target, write_file
from rsbe.report.gather import gather
from rsbe.report.page import render
from rsbe.report.summary import summary


def run(arguments: Namespace, cleanup: ExitStack) -> str:
    if not arguments.output.lower().endswith((".html", ".htm")):
        raise RsbeError("A report is one HTML page, so --output must end in .html.")
    if arguments.summary and not arguments.summary.lower().endswith(".json"):
        raise RsbeError("--summary is a JSON file, so it must end in .json.")
    job, addresses = Job(arguments, cleanup), list(filter(None, [arguments.output, arguments.summary]))
    check_apart(addresses)
    for target in map(StoragePath.of, addresses):
        job.source.check_apart_from(target)
        check_target(target, arguments.overwrite, None)
    decisions = Decisions.of([LocalEngine().read(side_input(address)) for address in arguments.decisions])

    found = search_of(job)
    investigation = Investigation(found, RiskModel.of(job.model), job.stored_risk(found.table.corpus))
    findings = gather(investigation, decisions, job.source.lasting_address)
    write_file(StoragePath.of(arguments.output), render(findings).encode(), arguments.overwrite)
    if arguments.summary:
        write_file(StoragePath.of(arguments.summary), summary(findings), arguments.overwrite)

    counts = findings.counts
    no_case = without_cases(counts.scored, counts.products)
    cases = f"{counted(counts.cases, 'case') if counts.cases else no_case} among"
    flags = f" {counts.flagged:,} of {counts.scored:,} scored reviews are flagged." if counts.scored else ""
    return f"Wrote {StoragePath.of(arguments.output)}. {cases} {counted(counts.reviews, 'review')}.{flags}"
