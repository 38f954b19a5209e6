"""rsbe investigate"""

from argparse import Namespace
from contextlib import ExitStack

from rsbe.analysis.investigation import Investigation
from rsbe.analysis.learnt_risk import RiskModel
from rsbe.analysis.wording import counted, without_cases
from rsbe.cli.job import Job
from rsbe.cli.searching import search_of
from rsbe.columns import RISK_COLUMNS, added_columns
from rsbe.engines.local_tables import LocalCorpus

_CASES_SHOWN = 5


def run(arguments: Namespace, cleanup: ExitStack) -> str:
    job, prefix = Job(arguments, cleanup), arguments.prefix or ""
    outputs = job.outputs(investigated=arguments.output, cases=arguments.cases)
    corpus = job.read(job.model.text_columns, text_optional=True)
    added_columns(corpus.columns, RISK_COLUMNS, prefix)
    found = search_of(job, corpus, prefix)
    cases = found.cases.table

    about = job.settled(corpus) | {"model_id": found.table.scores.model_id, "cases": len(cases)}
    reviews = Investigation(found, RiskModel.of(job.model)).added_to_corpus(prefix)
    record = outputs["investigated"].write(reviews, lambda _: about)
    if arguments.cases:
        outputs["cases"].write(LocalCorpus.of(cases), lambda _: {"input": job.source.address})
    no_case = without_cases(found.site.scored, found.site.products)
    verdict = f"Found {counted(len(cases), 'case')}. The strongest:" if len(cases) else f"{no_case}."
    strongest = (f"{row['strength']:7.1f} {row['summary']!r:.200}" for row in cases.head(_CASES_SHOWN).to_dicts())
    return "\n".join([f"Wrote {record['rows']:,} rows to {outputs['investigated']}. {verdict}", *strongest])
