"""python -m starter.generate: have a small open language model write fake reviews, on many subjects."""

import argparse
import re
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from tqdm import tqdm

from starter import sources
from starter.work import WORK, kept

WRITER = "HuggingFaceTB/SmolLM2-360M-Instruct"  # Apache-2.0
_CONVERTED = WORK / "writer"
_PROMPTS_AT_ONCE, _BATCH_SIZE = 128, 64
_MOST_PIECES = 110
_LONGEST_ORIGINAL = 35  # words
_LEAST_SITE_WEIGHT = 300  # as if it lacked this many fakes
_MOST_COPIED = 0.25
_PREAMBLE = re.compile(r"(?im)^(?:.{0,120}:\s*$|(?:title|subject|rating|dear|sincerely|best regards)\b.*$|review:)")
_NO_REVIEW = re.compile(
    r"(?i)\b(?:the reviewer|the review|this review|the customer (?:is|was|had)|as an ai|language model|your (?:review|"
    r"feedback|request)|i'm sorry|i apologize|rewritten|revised)\b|[\[\]]|\n\s*(?:\d\.|-)"
)


class _Prompts(msgspec.Struct, forbid_unknown_fields=True):
    subjects: dict[str, list[str]]
    verdicts: list[str]
    lengths: list[str]
    voices: list[str]
    from_scratch: str
    from_a_review: list[str]


def make_prompts(reviews: pd.DataFrame, count: int) -> pd.DataFrame:
    """`prompt`, with the `site`, `subject` and `original` review that it starts from. Sites short of fakes get most."""
    book, rng = (
        msgspec.yaml.decode(Path(__file__).with_name("prompts.yaml").read_bytes(), type=_Prompts),
        np.random.default_rng(0),
    )
    lacking = reviews.fake.groupby(reviews.site).agg(lambda fake: max((~fake).sum() - fake.sum(), 0))
    genuine = reviews[~reviews.fake & (reviews.text.str.split().str.len() >= 10)]
    weights = (genuine.site.map(lacking) + _LEAST_SITE_WEIGHT) / genuine.groupby("site").text.transform("size")
    rows = []
    for number, seed in enumerate(genuine.sample(count, replace=True, weights=weights, random_state=0).itertuples()):
        slots = {
            "verdict": rng.choice(book.verdicts),
            "length": rng.choice(book.lengths),
            "voice": rng.choice(book.voices),
        }
        if number % 2:
            original = " ".join(seed.text.split()[:_LONGEST_ORIGINAL])
            rows.append(
                (rng.choice(book.from_a_review).format(review=original, **slots), seed.site, seed.subject, original)
            )
        else:
            subject = str(rng.choice(list(book.subjects)))
            rows.append((book.from_scratch.format(thing=rng.choice(book.subjects[subject]), **slots), "", subject, ""))
    return pd.DataFrame(rows, columns=["prompt", "site", "subject", "original"])


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", text.lower())
    return set(zip(words, words[1:], words[2:], words[3:], strict=False))


def as_review(answer: str, original: str) -> str | None:
    """The answer without its preamble, markdown and cut-off ending. None if it is no review, or largely a copy."""
    text = _PREAMBLE.sub("", re.sub(r"[*#]", "", answer)).strip()
    if _NO_REVIEW.search(text) or not (whole := re.match(r"(?s).*[.!?]", text)):
        return None
    review = " ".join(whole[0].split()).lstrip('"')
    own = _phrases(review)
    return review if len(own) > 2 and len(own & _phrases(original)) <= _MOST_COPIED * len(own) else None


def _answers(prompts: list[str], workers: int) -> list[str]:
    import ctranslate2
    from transformers import AutoTokenizer

    if not (_CONVERTED / "model.bin").exists():
        ctranslate2.converters.TransformersConverter(WRITER).convert(str(_CONVERTED), quantization="int8", force=True)
    tokenizer = AutoTokenizer.from_pretrained(WRITER)
    writer = ctranslate2.Generator(str(_CONVERTED), "auto", inter_threads=workers, intra_threads=1)

    def write(some: list[str]) -> list[str]:
        # Without a system message, the template adds a long one of its own.
        chats = [[{"role": "system", "content": ""}, {"role": "user", "content": prompt}] for prompt in some]
        asked = tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False)
        written = writer.generate_batch(
            list(map(tokenizer.tokenize, asked)),
            max_batch_size=_BATCH_SIZE,
            max_length=_MOST_PIECES,
            include_prompt_in_result=False,
            sampling_topk=40,
            sampling_temperature=0.7,
            end_token=tokenizer.eos_token,
        )
        return [tokenizer.decode(each.sequences_ids[0]) for each in written]

    runs = [prompts[start : start + _PROMPTS_AT_ONCE] for start in range(0, len(prompts), _PROMPTS_AT_ONCE)]
    return [answer for run in tqdm(runs, "Writing") for answer in kept("answers", [WRITER, run], partial(write, run))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompts", type=int, default=4 * _PROMPTS_AT_ONCE)
    parser.add_argument("--workers", type=int, default=1, help="how many cores write")
    arguments, published = parser.parse_args(), sources.published()
    table = make_prompts(published, arguments.prompts)
    texts = list(map(as_review, _answers(list(table.prompt), arguments.workers), table.original))
    table = table.assign(text=texts, fake=True, source="generated", writer="smollm2").dropna(subset="text")
    table.drop(columns=["prompt", "original"]).to_parquet(sources.GENERATED, compression="zstd")
    print(f"Kept {len(table):,} of {len(texts):,} answers, in {sources.GENERATED}.")


if __name__ == "__main__":
    sources.run(main)
