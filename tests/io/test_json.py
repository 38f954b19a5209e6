import json

import pytest

from rsbe import RsbeError
from rsbe.io import limits
from rsbe.io.address import Input
from rsbe.io.cells import field_text, joined_text
from rsbe.io.records import ReadOptions

REVIEWS = [{"id": "70", "text": "a"}, {"id": "71", "text": "b"}]
BY_ID = {review["id"]: review for review in REVIEWS}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize(
    "wrapped",
    [
        {"reviews": REVIEWS},
        {"reviews": BY_ID, "query_summary": {"num_reviews": 2}},
        {"comment": "Exported in March", "reviews": REVIEWS},
        {"comment": "Exported in March", "data": REVIEWS},
        {"status": "OK", "result": {"photos": [{"width": 1}], "opinions": REVIEWS}},
        {"data": {"reviews": REVIEWS, "questions": [{"text": "c"}]}},
        [{"reviews": REVIEWS[:1]}, {"reviews": []}, {"reviews": REVIEWS[1:]}],
        BY_ID,
    ],
)
def test_wrapped_reviews(read, wrapped, indent):
    assert read({"a.json": json.dumps(wrapped, indent=indent)}) == REVIEWS


def test_a_wrapper_that_opens_on_its_first_line(read):
    assert read({"a.json": '{"reviews": [\n' + ",\n".join(map(json.dumps, REVIEWS)) + "\n]}"}) == REVIEWS


def test_a_review_keeps_its_product_and_its_key(read):
    pages = [{"asin": asin, "rating": 4.5, "reviews": {"r1": {"text": "a"}}} for asin in "pq"]
    rows = read({"a.jsonl": "\n".join(map(json.dumps, pages))})
    assert rows == [{"text": "a", "asin": asin, "key": "r1"} for asin in "pq"]


def test_a_wrapper_may_be_larger_than_a_record(read, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_CHARACTERS", 1_000_000)
    assert len(read({"a.json": json.dumps({"reviews": [{"text": "x" * 1_000}] * 3_000})})) == 3_000


@pytest.mark.parametrize("copies", [1, 3])
def test_replies_are_not_the_reviews(read, copies):
    line = json.dumps({"text": "a", "comments": [{"text": "Thanks"}]}) + "\n"
    assert [row["text"] for row in read({"a.jsonl": line * copies}, text_columns=("text",))] == ["a"] * copies


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"new": REVIEWS, "old": REVIEWS, "n": 4}), "several lists .*'new', 'old'"),
        ('{"reviews": [{"who": "a", "message": "b"}]}', "'who', 'message'"),
        ('{"message": "a", "replies": [{"text": "b"}]}\n' * 2, "'message', 'replies'"),
        ('{"reviews": {"1": {"text": "a"}, "1": {"text": "b"}}}', "comes twice"),
    ],
)
def test_an_unclear_wrapper_is_refused(read, content, message):
    with pytest.raises(RsbeError, match=message):
        read({"a.json": content})


def test_a_dotted_path_names_a_field(tmp_path):
    lines = [{"content": {"label": text}, "author": {"id": 90 + n, "hours": n}} for n, text in enumerate("ab")]
    (path := tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, lines)))
    table = Input.find(str(path), ReadOptions(text_columns=("content.label",))).open()
    [batch] = table.all_batches()
    assert list(joined_text(batch, table.text_columns)) == ["a", "b"]
    assert list(field_text(batch, "author.id")) == ["90", "91"]
    with pytest.raises(RsbeError, match=r"No row has a field 'content\.words'"):
        Input.find(str(path), ReadOptions(text_columns=("content.words",))).open()
