import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import rsbe
from tests.conftest import make_reviews
from tests.site import honest_site


@pytest.fixture(scope="module")
def site():
    """Its fakes are unverified middling ratings by regulars, which the rule takes for the safest."""
    table, rng = honest_site(6_000, texts=False), np.random.default_rng(1)
    table["verified"] = rng.choice(["Yes", "no"], len(table), p=[0.7, 0.3])
    table["fake"] = rng.random(len(table)) < np.where((table.verified == "no") & table.rating.between(3, 4), 0.8, 0.02)
    table["is_tested"] = table.reviewer_id.str[1:].astype(int) % 3 == 0
    return table.assign(label=np.where(table.is_tested, "", np.where(table.fake, "fake", "genuine")))


@pytest.fixture
def train(command, tmp_path):
    def run(table, *more, code=0):
        table.drop(columns=["fake", "is_tested"]).to_csv(tmp_path / "in.csv", index=False)
        printed = command(
            "train", "--behaviour", "--input", tmp_path / "in.csv", "--output", tmp_path / "m", *more, code=code
        )
        return printed if code else rsbe.load(tmp_path / "m")

    return run


def tested(detector, site):
    return detector.investigate(site).reviews[site.is_tested]


tested.__test__ = False


def test_risk_is_learnt_calibrated_and_explained(site, train, command, tmp_path):
    detector = train(site, "--feature-column", "verified")
    rows = tested(detector, site)
    assert roc_auc_score(rows.fake, rows.risk) > 0.9
    assert rows.risk.mean() == pytest.approx(rows.fake.mean(), abs=0.02)
    assert rows.fake[rows.risk > 0.6].mean() == pytest.approx(rows.risk[rows.risk > 0.6].mean(), abs=0.08)
    assert rows.nlargest(50, "risk").reasons.str.contains("Its verified").all()
    assert b"pickle" not in (tmp_path / "m" / "risk.json").read_bytes()
    with pytest.raises(rsbe.RsbeError, match="no column 'verified'"):
        detector.investigate(site.drop(columns="verified"))
    with pytest.raises(rsbe.RsbeError, match="--date-column"):
        detector.investigate(site.drop(columns="date"))

    held_out = site.assign(label=np.where(site.is_tested, np.where(site.fake, "fake", "genuine"), ""))
    held_out.drop(columns="fake").to_csv(tmp_path / "test.csv", index=False)
    options = "evaluate", "--input", tmp_path / "test.csv", "--model", tmp_path / "m"
    measures = {line.split()[0]: line.split()[1:] for line in command(*options).splitlines()}
    assert float(measures["roc_auc"][0]) == pytest.approx(100 * roc_auc_score(rows.fake, rows.risk), abs=0.1)
    assert float(measures["precision_in_top_1%"][0]) > 60
    measures = {line.split()[0]: line.split()[1:] for line in command(*options, "--compare", "starter").splitlines()}
    _, _, difference, low, high = map(float, measures["roc_auc"])
    assert 20 < low < difference < high


def test_few_labels_keep_the_rule_s_order(site, train):
    few = site.assign(label=np.where(site.index < 60, np.where(site.index % 3 == 0, "fake", "genuine"), ""))
    learnt, rule = (tested(each, site).risk for each in (train(few), rsbe.load()))
    assert learnt.corr(rule, "spearman") > 0.999
    assert learnt.mean() == pytest.approx(1 / 3, abs=0.05)


def test_too_few_labels_are_refused(site, train):
    assert "10 labelled reviews of each class" in train(site.assign(label=["fake", "genuine", *[""] * 5_998]), code=2)


def test_the_label_is_no_feature(site, train):
    assert "holds the labels" in train(site, "--feature-column", "label", code=2)


def test_weights_set_the_base_rate(site, train):
    weighted = site.assign(sampling_weight=site.label.map({"fake": 1, "genuine": 10}))
    share = site.fake.mean() / (site.fake.mean() + 10 * (1 - site.fake.mean()))
    rows = tested(train(weighted), site)
    assert np.average(rows.risk, weights=np.where(rows.fake, 1, 10)) == pytest.approx(share, abs=0.005)


def test_a_reviewer_s_own_label_does_not_leak_through_the_others(site, train):
    regulars = site.assign(
        reviewer_id="u" + (site.index // 10).astype(str), product_id="p" + (site.index // 10).astype(str)
    )
    by_chance = np.random.default_rng(0).choice(["fake", "genuine"], 600).repeat(10)
    assert "None: the labels only calibrate" in train(regulars.assign(label=by_chance)).card


def test_a_filled_in_sample_labels_its_corpus_and_its_text_is_learnt(site, command, small_recipe, tmp_path):
    texts = make_reviews(1_500, 4)
    corpus = site[:1_500][["reviewer_id", "product_id", "rating", "date"]].assign(text=texts.text, truth=texts.label)
    corpus.to_csv(tmp_path / "all.csv", index=False)
    command("sample", "--input", tmp_path / "all.csv", "--output", tmp_path / "sample.csv", "--size", 900)
    sample = pd.read_csv(tmp_path / "sample.csv")
    sample.assign(label=sample.truth).to_csv(tmp_path / "done.csv", index=False)
    options = "train", "--behaviour", "--output", tmp_path / "m", "--config", small_recipe, "--epochs", 3
    assert "--labels" in command(*options, "--input", tmp_path / "done.csv", code=2)
    assert "On 900 labelled" in command(*options, "--input", tmp_path / "all.csv", "--labels", tmp_path / "done.csv")
    detector = rsbe.load(tmp_path / "m")
    assert "Trained on these labels" in detector.card
    rest = detector.investigate(corpus).reviews[~corpus.text.isin(sample.text)]
    assert roc_auc_score(rest.truth == "deceptive", rest.risk) > 0.85


@pytest.mark.parametrize("ids", ["distinct", "of products", "none"])
def test_labels_find_their_reviews_however_they_were_saved(site, command, tmp_path, ids):
    corpus = site[:300][["reviewer_id", "product_id", "rating", "date"]]
    corpus = corpus.assign(**{"distinct": {"id": corpus.index}, "of products": {"id": corpus.product_id}}.get(ids, {}))
    corpus[1:].to_csv(tmp_path / "all.csv", index=False)
    labels = corpus[:41].assign(
        label=["genuine", *["fake", "genuine"] * 20],
        date=corpus.date.dt.strftime("%m/%d/%Y"),
        rating=corpus.rating.astype(int),
    )
    labels[["id", "label"] if ids == "distinct" else list(labels)].to_csv(tmp_path / "labels.csv", index=False)
    printed = command("evaluate", "--input", tmp_path / "all.csv", "--labels", tmp_path / "labels.csv")
    assert "on 40 reviews, 20 of them fake" in printed
    assert "1 of 41 labelled reviews are not in the input" in printed


def test_labels_that_name_no_review_are_refused(site, command, tmp_path):
    site[:300][["reviewer_id", "product_id"]].to_csv(tmp_path / "all.csv", index=False)
    (tmp_path / "labels.csv").write_text("number,label\n1,fake\n2,genuine\n")
    options = "--input", tmp_path / "all.csv", "--labels", tmp_path / "labels.csv"
    assert "They need its ids" in command("evaluate", *options, code=2)


def test_the_false_alarm_rate_holds_where_the_starter_is_kept(site, train):
    assert train(site[:900], "--false-alarm-rate", 0.005).threshold == rsbe.load(false_alarm_rate=0.005).threshold


def test_rules_are_obeyed_or_refused_and_never_ignored(command, tmp_path):
    texts = {"See www.deals.example": "fake", "Good kettle": "genuine"}
    pd.DataFrame(texts.items(), columns=["text", "label"]).to_csv(tmp_path / "in.csv", index=False)
    (tmp_path / "rules.yaml").write_text("link: off")
    rules = "--rules", tmp_path / "rules.yaml"
    assert "Add --behaviour" in command("evaluate", "--input", tmp_path / "in.csv", *rules, code=2)
    command("investigate", "--input", tmp_path / "in.csv", "--output", tmp_path / "out.csv")
    for more, recall in ((), "100.0"), (rules, "0.0"):
        printed = command("evaluate", "--input", tmp_path / "out.csv", *more)
        assert ["recall", recall] in map(str.split, printed.splitlines())
