"""Undo a disguise by look-alike letters, such as a Cyrillic a in an English word. Model folders depend on these rules.

The tables are the single letters of Unicode's confusables (UTS #39), and a few that pass in many fonts. They are
written out because a stored model's scores must not move with a library's version.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate

import polars as pl

_LOOKS_LATIN = {
    "аЬсԁеҽһіꙇӏјІӀорԛгѕѵѡԝхуүАВСЕԌНЈКМОРЅТѴԜХУҮԚԀҺ": "abcdeehiiljIIopqrsvwwxyyABCEGHJKMOPSTVWXYYQDH",  # Cyrillic
    "вкмнптьиԍ": "bkmhntbug",
    "αιϳΙοσρᴦυνγΑΒΕϜΗͿΚΜϺΝΟΡΤΧΥΖ": "aijIoopruvyABEFHJKMMNOPTXYZ",  # Greek
    "βεηκμτχως": "benkutxwc",
    "քցհոռօգզսաՕՏՍԼ": "fghnnoqquwOSUL",  # Armenian
    "ᏏꮯᏧᏂꭵᎥꮁꮪꮩꮃꮓᎪᏴᏟᎠᎬᏀᏳᎻᎫᏦᏞᎷᏢᎡᏒᏕᏚᎢᏙᎳᏔᎩᎽᏃ": "bcdhiirsvwzABCDEGGHJKLMPRRSSTVWWYYZ",  # Cherokee
    "ⲥⲒⲟⲣⲅⲤⲎⲔⳐⲘⲚⲞⲢⲦⲬⲨ": "cIoprCHKLMNOPTXY",  # Coptic
    "ꓒꓲꓮꓐꓚꓓꓰꓝꓖꓧꓙꓗꓡꓟꓠꓳꓑꓣꓢꓔꓴꓦꓪꓫꓬꓜ": "dIABCDEFGHJKLMNOPRSTUVWXYZ",  # Lisu
    "ɑꬲꬵꞙẝɡᶃƍɩƖǀᴑꬽꭇꭈƽꞟꭎꭒɯᶌỿꭚꞴꞘꞲƦꞳ": "aefffgggiIloorrsuuuwyyyBFJRX",  # Phonetic letters
    "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ": "abcdefghijklmnoprstuvwyz",  # Small capitals
}
_OTHERS = "".join(_LOOKS_LATIN)
_LATIN = "A-Za-zÀ-ÖØ-öø-ɏ"
# For each script: its letters, and what turns their look-alikes into them. Where a word fits several, the first wins.
_SCRIPTS = {
    "latin": (_LATIN, str.maketrans(_OTHERS, "".join(_LOOKS_LATIN.values()))),
    "cyrillic": ("Ѐ-ԯ", str.maketrans("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ")),
    "greek": ("Ͱ-Ͽἀ-ῼ", str.maketrans("ovABEHIKMNOPTXYZ", "ονΑΒΕΗΙΚΜΝΟΡΤΧΥΖ")),
    "armenian": ("Ա-և", str.maketrans("", "")),
}
_WORD = re.compile(f"([{''.join(letters for letters, _ in _SCRIPTS.values())}{_OTHERS}]+)")


def undisguise(texts: pl.Series) -> pl.Series:
    """The texts with each word in one script. Words that are really Russian or Greek stay as they are."""
    mixed = (texts.str.contains(f"[{_OTHERS}]") & texts.str.contains("[A-Za-z]")).arg_true()
    return texts.scatter(mixed, list(map(_undisguise, texts.gather(mixed)))) if len(mixed) else texts


@lru_cache(maxsize=1 << 16)
def _readings(word: str) -> dict[str, str]:
    """The word's spelling in each script that it could be in."""
    spellings = {name: word.translate(table) for name, (_, table) in _SCRIPTS.items()}
    return {name: each for name, each in spellings.items() if re.fullmatch(f"[{_SCRIPTS[name][0]}]+", each)}


def _last_known(scripts: Iterable[str | None]) -> list[str | None]:
    known: Iterable[str | None] = accumulate(scripts, lambda earlier, script: script or earlier)
    return list(known)


def _undisguise(text: str) -> str:
    """A word that can be read in one script only is in that script. The others follow the nearest such words."""
    pieces = _WORD.split(text)
    words = pieces[1::2]
    readings = list(map(_readings, words))
    scripts = [next(iter(each)) if len(each) == 1 else None for each in readings]
    disguised = any(
        each.get("latin", word) != word for word, each in zip(words, readings, strict=True) if len(each) == 1
    )
    is_latin_text = disguised or 2 * scripts.count("latin") > len(words)
    before, after = _last_known(scripts), _last_known(scripts[::-1])[::-1]
    for number, (word, spellings) in enumerate(zip(words, readings, strict=True)):
        around = {before[number], after[number]} - {None}
        if word not in spellings.values():  # It mixes scripts.
            fitting = [each for name, each in spellings.items() if name in around]
            words[number] = [*fitting, *spellings.values(), word][0]
        elif is_latin_text and "latin" in around and (disguised or len(around) == 1):
            words[number] = spellings.get("latin", word)
    pieces[1::2] = words
    return "".join(pieces)
