import gzip
import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from rsbe import RsbeError
from rsbe.config import make_settings
from rsbe.text.tokenise import tokenise
from rsbe.text.vectors import initial_vectors
from rsbe.text.vocabulary import Vocabulary

VECTORS = {"good": [1, 0.1, 0], "great": [1, 0, 0.1], "bad": [-1, 0, 0], "spare": [0, 1, 0]}
GLOVE = "".join(f"{word} {' '.join(map(str, numbers))}\n" for word, numbers in VECTORS.items())


def by_word(source, text="good great bad unheard"):
    corpus, settings = tokenise([text]), make_settings(vectors=str(source), embedding_size=8)
    own = Vocabulary.build(corpus, 100)
    vocabulary, vectors = initial_vectors(own, own.encode(corpus), settings)
    assert vectors.shape == (len(vocabulary), 8)
    return dict(zip(vocabulary.words, vectors, strict=True))


def assert_keeps_meaning(vectors):
    assert vectors["good"] @ vectors["great"] > 0 > vectors["good"] @ vectors["bad"]
    assert vectors["unheard"].any()
    assert "spare" in vectors


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("windows.txt", ("\ufeff" + GLOVE.replace("\n", "\r\n") + "\r\n").encode()),
        ("fasttext.vec.gz", gzip.compress(("4 3\n" + GLOVE.replace("\n", " \n")).encode())),
    ],
)
def test_vector_files(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert_keeps_meaning(by_word(tmp_path / name))


def test_a_hugging_face_encoder(tmp_path):
    words = ["[UNK]", *VECTORS]
    model = {"type": "WordLevel", "vocab": {word: n for n, word in enumerate(words)}, "unk_token": "[UNK]"}
    tokenizer = {"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    table = np.array([[0, 0, 1], *VECTORS.values()], np.float32)
    save_file({"bert.embeddings.word_embeddings.weight": table}, tmp_path / "model.safetensors")
    assert_keeps_meaning(by_word(f"hf:{tmp_path}"))


def test_corpus_vectors_bring_together_words_that_share_neighbours(caplog):
    caplog.set_level("INFO")
    vectors = by_word("corpus", "a very good room . a very great room . we took the train home . " * 20)
    assert vectors["good"] @ vectors["great"] > vectors["good"] @ vectors["train"]
    assert "learnt from the training texts" in caplog.text


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), ("", "empty"), (GLOVE + "cut 1\n", "line 5")])
def test_a_bad_vector_file(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "v.txt").write_text(content)
    with pytest.raises(RsbeError, match=cause):
        by_word(tmp_path / "v.txt")
