import pandas as pd
import polars as pl
import pytest

import rsbe
from rsbe.analysis.policy import policy_hits, read_rules


def broken_rules(text):
    return policy_hits(pl.DataFrame({"row": [0], "text": [text]}), read_rules()).select("rule", "quote").rows()


@pytest.mark.parametrize(
    "text",
    [
        "I received this product for free in exchange for my honest review.",
        "Got it at a discount<br />in return for a rating",
        "Not my colour. The seller offered me a $20 gift card to change my review!",
        "There was a card in the box promising a refund if you leave a five-star review.",
        "They paid me to write this review lol",
        "Sample provided for review.",
        "I did not pay for this, I got it free in exchange for a review",
        "I was not paid but received it free in exchange for my review",
        "I wish it was bigger, got it free in exchange for an honest review",
        "[This review was collected as part of a promotion.] Nice soap",
    ],
)
def test_a_reward(text):
    assert [rule for rule, _ in broken_rules(text)] == ["reward"]


@pytest.mark.parametrize(
    ("text", "rule", "quote"),
    [
        ("Cheap followers! WhatsApp +1 555 010 4477 today", "phone", "+1 555 010 4477"),
        ("for a deal text me 07911123456", "phone", "07911123456"),
        ("Best plumber in town (415) 555-2671.", "phone", "(415) 555-2671"),
        ("Message us on Telegram @best_deals_24.", "handle", "@best_deals_24"),
        ("He got my money back, I contacted him on WhatsApp +1 213 555 0199", "handle", "+1 213 555 0199"),
        ("Customer service on WhatsApp +91 98765 43210 for refund", "handle", "+91 98765 43210"),
        ("Add my WhatsApp+8613812345678", "handle", "+8613812345678"),
        ("WhatsApp-9876543210", "handle", "9876543210"),
        ("wechat: shop8812", "handle", "shop8812"),
        ("Half the price at https://deals.example/kettle.", "link", "https://deals.example/kettle"),
        ("see bit.ly/3abcXYZ", "link", "bit.ly/3abcXYZ"),
    ],
)
def test_a_contact(text, rule, quote):
    assert broken_rules(text) == [(rule, quote)]


@pytest.mark.parametrize(
    "text",
    [
        "I was not paid to say this.",
        "I wasn't paid to write this review, and I did not receive it free in exchange for a review.",
        "They did not pay me in exchange for this review.",
        "I wish I had got it free in exchange for a review.",
        "WhatsApp 2.19.360.12 is slow since 2023-01-05.",
        "BPA free, and I agree with the other reviews.",
        "Many of the positive reviews are by people who got it free in exchange for a review.",
        "Model 415-555-2671 fits, and so does part no. 2025550143.",
        "Fender 099-0502-000 strings, ISBN 978-0-306-40615-7, bought on 2019-03-04 for $1,299.00",
        "I called customer service on 1-800-726-7864 twice.",
        "WhatsApp keeps crashing on this phone.It is cheaper on Amazon.com too.",
        'Like <a href="https://www.amazon.com/dp/B000">this one</a>',
    ],
)
def test_neither(text):
    assert broken_rules(text) == []


def test_a_file_adds_rules_and_switches_them_off(detector, tmp_path):
    table = pd.DataFrame(
        {"text": ["See www.deals.example for more", "Use code SAVE20 at the till", "I use code every day"]}
    )
    (tmp_path / "rules.yaml").write_text(
        "link: off\ncode:\n  reason: carries a discount code\n  patterns: ['code \\w+\\d+']"
    )
    assert list(detector.investigate(table).reviews.case_id.notna()) == [True, False, False]
    found = detector.investigate(table, rules=tmp_path / "rules.yaml").reviews
    assert list(found.case_id.notna()) == [False, True, False]
    assert found.reasons[1].startswith("It carries a discount code")


@pytest.mark.parametrize(
    ("rules", "message"), [("links: off", "no built-in rule"), ("a: {reason: b, patterns: ['(']}", "regex")]
)
def test_a_bad_file_of_rules(tmp_path, rules, message):
    (tmp_path / "rules.yaml").write_text(rules)
    with pytest.raises(rsbe.RsbeError, match=message):
        read_rules(tmp_path / "rules.yaml")


def test_a_broken_record_s_other_fields_breach_nothing(command, model_folder, tmp_path):
    rows = [f"ann{number}@mail.example,Good kettle" for number in range(200)]
    (tmp_path / "in.csv").write_text("\n".join(["email,text", *rows, "bo@mail.example,Fast,and quiet,too"]))
    command("score", "--input", tmp_path / "in.csv", "--model", model_folder, "--output", tmp_path / "scores.csv")
    command("investigate", "--input", tmp_path / "scores.csv", "--output", tmp_path / "out.csv")
    found = pd.read_csv(tmp_path / "out.csv")
    assert found.status.iloc[-1] == "malformed"
    assert found.case_id.isna().all()
