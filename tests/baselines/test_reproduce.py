import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from baselines import corpora
from baselines.experiments import Experiment, Protocol
from baselines.published import ROWS
from baselines.reproduce import reproduce
from baselines.sage import Sage
from rsbe import RsbeError


@pytest.fixture(scope="module")
def protocol(synthetic):
    reviews = synthetic(150).assign(fake=lambda table: table.label == "deceptive")[["text", "fake"]]
    domains = reviews.assign(domain=np.repeat(["hotel", "restaurant", "doctor"], 50), expert=False)
    tiny = {"epochs": 1, "vocabulary_size": 60}
    return Protocol(domains, reviews[:60].assign(hotel="luxury"), "corpus", tiny, most_splits=1)


def test_a_tiny_version_of_every_experiment(protocol, tmp_path):
    table = reproduce(ROWS, protocol, tmp_path, workers=1)
    stored = pd.read_csv(tmp_path / "results.csv")
    assert list(stored) == ["paper", "table", "task", "model", "metric", "ours", "std", "published"]
    assert stored.ours.between(0, 100).all()
    assert len(table.groupby(["paper", "table", "task", "model"])) == len(ROWS)
    assert all("tfidf-svm" in set(rows.model) for _, rows in table.groupby(["paper", "table", "task"]))
    doctor = table.query("task == 'hotel-to-doctor' and model == 'sage'").set_index("metric").published
    assert doctor.dropna().to_dict() == {"balanced_accuracy": 55.0, "precision": 57.3, "recall": 72.5, "f1": 61.7}
    assert (tmp_path / "index.html").read_text().count("<img") == len(list(tmp_path.glob("*.png"))) == 7

    written = {file: file.stat().st_mtime_ns for file in (tmp_path / "runs").iterdir()}
    lost = min(written)
    lost.unlink()
    assert reproduce(ROWS, protocol, tmp_path, workers=1).equals(table)
    assert [file for file, time in written.items() if file.stat().st_mtime_ns != time] == [lost]


def test_a_run_is_not_reused_for_other_settings_or_reviews(protocol):
    def key(changed):
        return changed.runs(Experiment("rsbe", "hotel"))[0].key

    others = replace(protocol, vectors="random"), replace(protocol, three_domains=protocol.three_domains[1:])
    assert len({key(protocol), key(replace(protocol)), *map(key, others)}) == 3


def test_copies_of_a_text_stay_on_one_side(protocol):
    doubled = replace(
        protocol, three_domains=pd.concat([protocol.three_domains] * 2, ignore_index=True), most_splits=None
    )
    runs = doubled.runs(Experiment("sage", "mix"))
    assert sum(len(run.test) for run in runs) == 300
    assert all(set(run.test.text).isdisjoint(run.training.text) for run in runs)


def test_sage_deviates_only_where_a_class_differs():
    counts = sparse.csr_matrix([[50, 50, 30, 2], [51, 49, 2, 30]])
    sage = Sage(penalty=3).fit(counts, np.array([False, True]))
    assert sage.log_frequency_[0, :2] == pytest.approx(sage.log_frequency_[1, :2])
    assert 132 * np.exp(sage.log_frequency_[1, 2:]) == pytest.approx([5, 27])
    assert sage.predict(sparse.csr_matrix([[9, 0, 0, 1], [9, 0, 1, 0]])).tolist() == [True, False]


def test_a_corpus_is_downloaded_once_and_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("RSBE_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "served.csv").write_bytes(b"reviews")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        file = corpora.Download("corpus.csv", f"{address}/served.csv", hashlib.sha256(b"reviews").hexdigest())
        with pytest.raises(RsbeError, match="SHA-256"):
            corpora.fetch(replace(file, sha256="0"))
        with pytest.raises(RsbeError, match=f"Save {address}/gone as {tmp_path}/data/papers/corpus.csv"):
            corpora.fetch(replace(file, url=f"{address}/gone"))
        assert corpora.fetch(file).read_bytes() == b"reviews"
        server.shutdown()
    assert corpora.fetch(file) == tmp_path / "data" / "papers" / "corpus.csv"
