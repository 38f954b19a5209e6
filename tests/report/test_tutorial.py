"""The tutorial's commands, with the moderator's steps between them."""

import json
import re
import shlex

import pandas as pd

from tests.processes import ROOT
from tests.report.pages import chromium, decide, download, visiting
from tests.site import attacked_site


def decide_in(report):
    with chromium() as browser, visiting(browser, report) as page:
        for kind, verdict in {"ring": "fake", "burst": "genuine", "copies": "fake"}.items():
            decide(page, kind, verdict)
        download(page, report.with_name("decisions.csv"))


def label(sample):
    rows = pd.read_csv(sample)
    rows["label"] = ["genuine" if number % 4 else "fake" for number in rows.index]
    rows.to_csv(sample.with_name("labelled.csv"), index=False)


def test_the_tutorial(command, small_recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    attacked_site().to_csv("reviews.csv", index=False)
    steps_after = {"--output report.html$": decide_in, "--output sample.csv": label}
    for line in re.findall(r"(?m)^rsbe (.*)", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")):
        words = shlex.split(line)
        command(*words, *(["--config", small_recipe, "--epochs", 1] if words[0] == "train" else []))
        for pattern, step in steps_after.items():
            if re.search(pattern, line):
                step(tmp_path / words[words.index("--output") + 1])
    states = json.loads((tmp_path / "summary.json").read_text(encoding="utf-8"))["counts"]["cases_by_state"]
    assert states["cleared"] == 1
    assert states["confirmed"] == 2
    assert "Risk " in (tmp_path / "report.html").read_text(encoding="utf-8")
