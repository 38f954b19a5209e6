"""rsbe report"""

from argparse import Namespace

from rsbe.cli.scores import model_of, opened, roles_of, scores_input
from rsbe.errors import RsbeError
from rsbe.io.paths import StoragePath, check_target, publish, scratch_beside
from rsbe.spark.findings import gather


def run(arguments: Namespace) -> str:
    if not arguments.output.lower().endswith((".html", ".htm")):
        raise RsbeError("A report is one HTML page, so --output must end in .html.")
    source, target = scores_input(arguments), StoragePath.of(arguments.output)
    model = model_of(arguments)
    source.check_apart_from(target)
    check_target(target, arguments.overwrite, None)
    with opened(arguments, source, model) as scores:
        found = gather(scores, model, roles_of(arguments, scores.frame.columns))
    from rsbe.report.page import render

    with scratch_beside(target) as scratch:
        (scratch / target.name).write(render(found, StoragePath.of(source.address).name).encode())
        check_target(target, arguments.overwrite, None)
        publish(scratch / target.name, target)
    unlike = " The corpus looks unlike the model's training data." * bool(found.differences)
    return f"Wrote {target}: {found.flagged:,} of {found.scored:,} scored reviews are flagged.{unlike}"
