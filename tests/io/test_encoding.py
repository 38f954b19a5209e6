import logging

import pytest

from rsbe import RsbeError
from rsbe.io.batches import MALFORMED

PLAIN = "The strap came loose on the second day and nobody answered my mail."


def as_csv(texts):
    return "id,text\r\n" + "".join(f'{n},"{text}"\r\n' for n, text in enumerate(texts))


@pytest.mark.parametrize(
    ("text", "encodings"),
    [
        ("It’s a fine café kettle – and only £20 at the market", "cp1252 utf-16 utf-16-le utf-16-be utf-8 utf-8-sig"),
        ("Die Größe ist schön und passt für mich genau", "cp1252"),
        ("Очень хороший товар, рекомендую всем своим друзьям", "cp1251 utf-16"),
        ("とても良い商品でした。また買いたいと思います", "cp932 utf-16"),
    ],
)
def test_the_encoding_is_detected(read, text, encodings):
    texts = [PLAIN] * 5 + [text]
    for encoding in encodings.split():
        assert [row["text"] for row in read({"a.csv": as_csv(texts).encode(encoding)}, "a.csv")] == texts
        assert read({"a.json": f'[{{"text": "{text}"}}]'.encode(encoding)}, "a.json") == [{"text": text}]


def test_the_only_accent_may_be_megabytes_in_and_the_choice_is_logged(read, caplog):
    caplog.set_level(logging.INFO, "rsbe")
    last = "It’s a fine café kettle and it boils in a minute."
    assert read({"a.csv": as_csv([PLAIN] * 50_000 + [last]).encode("cp1252")})[-1]["text"] == last
    assert "as cp1252" in caplog.text


@pytest.mark.parametrize("accented", [1, 200])
def test_one_bad_byte_does_not_garble_utf8(read, accented):
    texts = ["It’s a café"] * accented + [PLAIN] * 200
    rows = read({"a.csv": as_csv(texts).encode() + b"9,caf\xe9\r\n"})
    assert rows.pop() == {"text": "9,caf\\xe9", MALFORMED: True}
    assert [row["text"] for row in rows] == texts


def test_a_named_encoding_is_obeyed(read):
    assert read({"a.csv": "text\ncafé\n".encode("cp850")}, encoding="cp850") == [{"text": "café"}]
    with pytest.raises(RsbeError, match="not utf-8"):
        read({}, encoding="utf-8")
