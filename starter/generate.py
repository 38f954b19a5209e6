"""python -m starter.generate: have a small open language model write fake reviews, on many subjects."""

import argparse
import re
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from tqdm import tqdm

from starter import sources

WRITER = "HuggingFaceTB/SmolLM2-360M-Instruct"  # Apache-2.0
_PROMPTS_AT_ONCE = 2_048
_MOST_PIECES = 180
_LONGEST_ORIGINAL = 70  # words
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


def make_prompts(genuine: pd.DataFrame, count: int) -> pd.DataFrame:
    """`prompt`, with the `site`, `subject` and `original` review that it starts from."""
    book, rng = (
        msgspec.yaml.decode(Path(__file__).with_name("prompts.yaml").read_bytes(), type=_Prompts),
        np.random.default_rng(0),
    )
    genuine = genuine[genuine.text.str.split().str.len() >= 10]
    weights = genuine.groupby("site").text.transform("size") ** -0.5
    rows = []
    for number, seed in enumerate(genuine.sample(count, replace=True, weights=weights, random_state=0).itertuples()):
        slots = {
            "verdict": rng.choice(book.verdicts),
            "length": rng.choice(book.lengths),
            "voice": rng.choice(book.voices),
        }
        if number % 3:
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


def _answers(prompts: list[str]) -> list[str]:
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from starter.teacher import DEVICE

    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(WRITER, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(WRITER, dtype=torch.bfloat16).to(DEVICE)
    answers = []
    for start in tqdm(range(0, len(prompts), _PROMPTS_AT_ONCE), "Writing"):
        chats = [[{"role": "user", "content": prompt}] for prompt in prompts[start : start + _PROMPTS_AT_ONCE]]
        asked = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_tensors="pt", return_dict=True
        ).to(DEVICE)
        written = model.generate(
            **asked, max_new_tokens=_MOST_PIECES, do_sample=True, temperature=0.7, top_k=40, top_p=1.0
        )
        answers += tokenizer.batch_decode(written[:, asked["input_ids"].shape[1] :].cpu(), skip_special_tokens=True)
    return answers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompts", type=int, default=10 * _PROMPTS_AT_ONCE)
    published = sources.published()
    table = make_prompts(published[~published.fake], parser.parse_args().prompts)
    table = table.sort_values("prompt", key=lambda prompts: prompts.str.len(), kind="stable")  # Less padding.
    texts = list(map(as_review, _answers(list(table.prompt)), table.original))
    table = table.assign(text=texts, fake=True, source="generated", writer="smollm2").dropna(subset="text")
    sources.WORK.mkdir(parents=True, exist_ok=True)
    table.drop(columns=["prompt", "original"]).to_parquet(sources.GENERATED, compression="zstd")
    print(f"Kept {len(table):,} of {len(texts):,} answers, in {sources.GENERATED}.")


if __name__ == "__main__":
    sources.run(main)
