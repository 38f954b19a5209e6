"""What `train` and `evaluate` share: a recipe, unlabelled reviews, and how measures are shown."""

from argparse import Namespace
from contextlib import ExitStack

import pandas as pd

from rsbe.cli.job import Job, input_of
from rsbe.config import Settings, make_settings
from rsbe.datasets.labels import Labelled
from rsbe.datasets.reading import some_texts
from rsbe.errors import RsbeError

_QUEUE_NOTE = (
    " The labels are moderators' decisions from the top of a queue, and no sample of the site, so these figures hold "
    "for such reviews alone."
)


def settings_of(arguments: Namespace) -> Settings:
    given = {key: value for key, value in vars(arguments).items() if key in Settings.__struct_fields__}
    return make_settings(arguments.config, **given)


def unlabelled_texts(arguments: Namespace, cleanup: ExitStack, remembered: list[str]) -> list[str]:
    """Their text is in --unlabelled-text-column, or else where the labelled reviews' is, or under a usual name."""
    named = arguments.unlabelled_text_column or ([] if arguments.input else arguments.text_column)
    # With --input, --format and --sheet are about that.
    own = Namespace(
        **vars(arguments) | {"text_column": named} | ({"format": None, "sheet": None} if arguments.input else {})
    )
    try:
        return some_texts(
            Job(own, cleanup, input_of(own, arguments.unlabelled)).read(remembered or arguments.text_column)
        )
    except RsbeError as error:
        raise RsbeError(f"--unlabelled: {error}".replace("--text-column", "--unlabelled-text-column")) from None


def shown(what: str, data: Labelled, table: pd.DataFrame) -> str:
    """A table of measures, under a heading that says what the labels stand for."""
    weighted = "" if data.weights is None else f" Weighted to stand for {data.weights.sum():,.0f} reviews."
    note = weighted + (_QUEUE_NOTE if data.from_queue else "")
    heading = f"{what} on {len(data.texts):,} reviews, {data.fake.sum():,} of them fake.{note} Percent:"
    return f"{heading}\n{table.to_string(float_format='{:.1f}'.format, na_rep='')}"
