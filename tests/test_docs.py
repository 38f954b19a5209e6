"""The manual's examples run."""

import re
import shlex

import pytest

from rsbe.config import Settings, make_settings
from tests.processes import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture
def files(tmp_path, monkeypatch, synthetic):
    monkeypatch.chdir(tmp_path)
    table = synthetic(3_000).assign(product_id=lambda rows: rows.index % 7, verified=lambda rows: rows.index % 3 > 0)
    table[:300].to_csv("labelled.csv", index=False)
    table[300:400].to_csv("other.csv", index=False)
    table[(table.index < 400) | (table.label == "truthful")].drop(columns="label").to_csv("reviews.csv", index=False)


def test_the_python_page(files, spark, capsys):
    [example] = blocks("docs/reference.md", "python")
    exec(example, {"spark": spark})
    assert "fake_probability" in capsys.readouterr().out


@pytest.mark.parametrize("page", ["README.md", "docs/training.md", "docs/investigate.md"])
def test_the_commands(files, command, small_recipe, page):
    lines = [
        shlex.split(line) for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("rsbe ")
    ]
    assert lines
    for _, *words in lines:
        trains = (words[0] == "train" and "--input" in words) or "--folds" in words
        assert command(*words, *["--config", small_recipe, "--epochs", 1] * trains)


def test_the_reference_names_every_option():
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    options = set(re.findall(r'"(--[a-z-]+)"', (ROOT / "rsbe/cli/arguments.py").read_text(encoding="utf-8")))
    assert {option for option in options if option not in page} == set()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_table_of_settings_gives_the_real_defaults():
    rows = re.findall(
        r"^\| `(\w+)` \|(.*?)\|(.*?)\|(.*?)\|", (ROOT / "docs/training.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    stated = {key: values for key, *values in rows if key in Settings.__struct_fields__}
    assert set(stated) == set(Settings.__struct_fields__)
    for position, architecture in enumerate(["rsbe-plus", "rsbe", "cnn"]):
        given = {key: values[position].strip() or None for key, values in stated.items()} | {
            "architecture": architecture
        }
        assert make_settings(**given) == make_settings(architecture=architecture)


@pytest.mark.parametrize("name", ["cluster", "rsbe-paper", "sequential-paper"])
def test_each_recipe_is_valid(name):
    assert make_settings(ROOT / "conf" / f"{name}.yaml") != Settings()
