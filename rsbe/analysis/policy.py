"""Reviews that break a site's policy in so many words: a reward for reviewing, or a way to contact the writer."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec
import polars as pl

from rsbe.analysis.evidence import LEAST_STRENGTH, REVIEW_COLUMNS, as_evidence
from rsbe.engines.base import Rows
from rsbe.errors import RsbeError

_BUILT_IN = Path(__file__).with_name("policy.yaml")
_PHONE_REGIONS = "US", "GB", "IN", "AU", "DE", "FR", "BR", "CN"
_NORTH_AMERICAN_LAYOUT = re.compile(r"(?:1[ .-]?)?\(?\d{3}[). -]+\d{3}[. -]\d{4}")
_ASKS_FOR_CONTACT = re.compile(
    r"(?i)\b(?:call\w*|text|ring|dial|phone|tel|mobile|cell|contact|reach|whats ?app|telegram|viber|sms|message)"
    r"\b.{0,30}$"
)
_ANOTHER_NUMBER = re.compile(
    r"(?i)(?:\b(?:model|serial|order|part|item|sku|upc|ean|isbn|asin|tracking|ref\w*|case|ticket|version|code|s/n|p/n)"
    r"\b[^.,]{0,14}|[$£€\w/=-])$"
)
_HITS = {"row": pl.Int64, "rule": pl.String, "quote": pl.String}


class Rule(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A review breaks it when a sentence matches one of the `patterns`, and none of those in `unless`."""

    reason: str
    patterns: list[str]
    unless: list[str] = []
    is_contact: bool = False  # Then the reviews that quote the same words are one case, and else a product's are.
    is_phone_number: bool = False


def read_rules(path: str | os.PathLike[str] | None = None) -> dict[str, Rule]:
    """The built-in rules, with those that the user's file adds, replaces or switches off."""
    rules: dict[str, Rule] = msgspec.yaml.decode(_BUILT_IN.read_bytes(), type=dict[str, Rule])
    if path is None:
        return rules
    try:
        own = msgspec.yaml.decode(Path(path).read_bytes(), type=dict[str, Rule | bool | Literal["off"]] | None) or {}
        for name, rule in own.items():
            if isinstance(rule, Rule):
                pl.Series([""]).str.contains(_any_of([*rule.patterns, *rule.unless]))
            elif name not in rules:
                raise ValueError(f"there is no built-in rule {name!r}, but only {', '.join(rules)}")
    except (OSError, ValueError, msgspec.DecodeError, pl.exceptions.PolarsError) as error:
        raise RsbeError(
            f"Cannot read the rules in {path}: {error}. Each is `name: off`, or has a reason and a list of patterns."
        ) from None
    chosen = rules | {name: rule for name, rule in own.items() if rule is not True}
    return {name: rule for name, rule in chosen.items() if isinstance(rule, Rule) and rule.patterns}


def _any_of(patterns: list[str]) -> str:
    # ASCII word boundaries keep the search on the fast automaton, also in texts with other letters.
    joined = "|".join(f"(?:{pattern})" for pattern in patterns).replace("(?P<found>", "(?:")
    return "(?i)" + re.sub(r"(?<!\\)\\b", r"(?-u:\\b)", joined)


def find_breaches(reviews: Rows, texts: Rows, rules: Mapping[str, Rule]) -> pl.DataFrame:
    """Evidence of each breach. A match is seen and not inferred, so one is enough for a case, and more add slowly."""
    hits = texts.map(partial(policy_hits, rules=rules))
    found = reviews.select(*REVIEW_COLUMNS, "has_text").join(hits.collect(), "row").collect().filter("has_text")
    contact = (
        pl.col("quote")
        .str.to_lowercase()
        .str.replace(r"^(?:https?://)?(?:www\.)?", "")
        .str.replace_all(r"[\s().+-]", "")
    )
    is_contact = pl.col("rule").is_in([name for name, rule in rules.items() if rule.is_contact])
    subject = pl.when(is_contact).then(contact).otherwise(pl.col("product").fill_null(""))
    found = found.with_columns(name=pl.concat_str("rule", subject, separator=" "))
    found = found.with_columns(strength=LEAST_STRENGTH * (1 + pl.col("key").n_unique().over("name").log(2)))
    reason = pl.col("rule").replace({name: rule.reason for name, rule in rules.items()})
    return as_evidence(found, "policy", name=pl.col("name"), detail=reason, quote=pl.col("quote"))


def policy_hits(reviews: pl.DataFrame, rules: Mapping[str, Rule]) -> pl.DataFrame:
    """From `row` and `text`: the first `quote` in each review that breaks each `rule`."""
    text, hits = pl.col("text"), [pl.DataFrame(schema=_HITS)]
    reviews = reviews.with_columns(text.str.replace_all(r"(?i)\s{2,}|[\s--\x20]|<br ?/?>", " "))
    for name, rule in rules.items():
        suspects = reviews.filter(text.str.contains(_any_of(rule.patterns)))
        lines = text.str.replace_all(r"([.!?]) +(\pL)", "$1\n$2")
        if not rule.is_contact:  # "I was not paid, but ..." denies nothing of what follows.
            lines = lines.str.replace_all(r"(?i) (but|however|although)\b", "\n$1")
        sentences = suspects.with_columns(lines.str.split("\n")).explode("text")
        if rule.unless:
            sentences = sentences.filter(~text.str.contains(_any_of(rule.unless)))
        if rule.is_phone_number:
            sentences = sentences.filter(text.str.contains(_any_of(rule.patterns)), text.str.count_matches(r"\d") >= 10)
            quotes: pl.Series | pl.Expr = pl.Series(map(_phone_number, sentences["text"]), dtype=pl.String)
        else:
            quotes = pl.coalesce(text.str.extract(f"(?i){each}", int("(?P<found>" in each)) for each in rule.patterns)
        quoted = sentences.with_columns(rule=pl.lit(name), quote=quotes).drop_nulls("quote")
        hits.append(
            quoted.unique("row", keep="first").select("row", "rule", pl.col("quote").str.strip_chars_end(".,!?"))
        )
    # Words that break two rules are one breach, of the later.
    return pl.concat(hits).unique(["row", "quote"], keep="last", maintain_order=True)


def _phone_number(sentence: str) -> str | None:
    """A number in international form, a valid one laid out as phone numbers are, or a likely one after "call"."""
    from phonenumbers import Leniency, PhoneNumberMatcher, is_valid_number  # Most corpora never come here.

    for region in _PHONE_REGIONS:
        for match in PhoneNumberMatcher(sentence, region, Leniency.POSSIBLE, max_tries=20):
            before, written = sentence[: match.start][-60:], match.raw_string
            if sum(map(str.isdigit, written)) < 10 or _ANOTHER_NUMBER.search(before):
                continue
            # Elsewhere, part numbers pass for national numbers too easily.
            laid_out = region == "US" and _NORTH_AMERICAN_LAYOUT.fullmatch(written) and is_valid_number(match.number)
            if written.startswith("+") or laid_out or _ASKS_FOR_CONTACT.search(before):
                return str(written)
    return None
