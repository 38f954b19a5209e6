"""Give one spelling to texts that read the same. Model folders depend on these rules."""

import html
import re
from collections.abc import Iterable

import polars as pl

from rsbe.text import TEXT_RULES
from rsbe.text.lookalikes import undisguise

# Only with the semicolon: html.unescape alone would turn "cut&copy" into "cut©".
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ATTRIBUTES = r"(?:\s+[\w-]+=[^<>]*)?\s*/?"
BLOCK_TAG = rf"(?i)</?(?:br|p|div|li|ul|ol|hr|h[1-6]|blockquote|img|input){_ATTRIBUTES}>"
_INLINE_TAG = rf"(?i)</?(?:a|b|i|u|em|strong|span){_ATTRIBUTES}>"


def normalise(texts: Iterable[str | None], rules: int = TEXT_RULES) -> pl.Series:
    """Normalised texts in their own letter case, which the sentence splitter needs. None becomes ''."""
    series = as_series(texts)
    # Most reviews are printable ASCII without markup, and can skip the costly rules.
    unusual = series.str.contains(r"[^ -~\t\r\n--[&<`]]").arg_true()
    if len(unusual):
        plain = _plain_characters(series.gather(unusual))
        series = series.scatter(unusual, undisguise(plain) if rules > 1 else plain)
    return _even_spacing(series)


def as_series(texts: Iterable[str | None]) -> pl.Series:
    """The texts as they are, in polars. None becomes ''."""
    plain = [text or "" for text in texts]
    try:
        return pl.Series(plain, dtype=pl.String)
    except UnicodeEncodeError:  # Half an emoji, as left by a site that cuts text in UTF-16.
        return pl.Series([_SURROGATE.sub("", text) for text in plain], dtype=pl.String)


def unescaped(text: str) -> str:
    """The text with a character for each HTML entity."""
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)


def _plain_characters(texts: pl.Series) -> pl.Series:
    return (
        pl.Series([unescaped(text) for text in texts.to_list()], dtype=pl.String)
        .str.replace_all(BLOCK_TAG, " ")
        .str.replace_all(_INLINE_TAG, "")
        .str.replace_all(r"[\p{Default_Ignorable_Code_Point}\p{Cc}--\s]", "")
        # Before NFKC, which splits an acute accent into a space and a mark, and makes letters of some emoji.
        .str.replace_all("[‘’‚‛ʼ´`′]", "'")
        .str.replace_all("[“”„‟«»″]", '"')
        .str.replace_all(r"[0-9#*]\x{20E3}|[ℹⓂ㊗㊙™\x{1F201}-\x{1F251}]", "□")
        .str.normalize("NFKC")
        .str.replace_all(r"[\p{Pd}−--\-]", "-")
    )


def _even_spacing(texts: pl.Series) -> pl.Series:
    return (
        texts.str.replace_all(r"\s{2,}|[\s--\x20]", " ")
        .str.strip_chars(" ")
        .str.replace_all(r"""([.!?。]["')]*)(\pL)""", "$1 $2")
        .str.replace_all(r"([^\pN ][.!?]|[!?。])(\pN)", "$1 $2")
        # Put "p. m." and "U. S." together again, or each letter would end a sentence.
        .str.replace_all(r"\b(\pL)\. (\pL)\.", "$1.$2.")
    )
