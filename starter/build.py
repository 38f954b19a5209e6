"""python -m starter.build: rebuild the starter model."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from jinja2 import Template

from rsbe.console import showing_log
from rsbe.errors import RsbeError
from rsbe.model.card import with_card
from rsbe.model.folder import STARTER
from starter import sources
from starter.recipe import DEFAULT, Recipe, train

_HERE = Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", type=Path, default=DEFAULT)
    parser.add_argument("--output", type=Path, default=STARTER)
    arguments = parser.parse_args()
    recipe = Recipe.read(arguments.recipe)
    with showing_log():
        model = train(sources.load(recipe.commercial), recipe)
    checked = recipe.checked.read_text(encoding="utf-8") if recipe.checked.exists() else ""
    about = Template((_HERE / "card.md").read_text(encoding="utf-8"), trim_blocks=True, keep_trailing_newline=True)
    card = f"{with_card(model).card}\n{about.render(commercial=recipe.commercial, checked=checked)}"
    replace(model, card=card).save(arguments.output, overwrite=True)
    print(card)


if __name__ == "__main__":
    try:
        main()
    except RsbeError as error:
        sys.exit(str(error))
