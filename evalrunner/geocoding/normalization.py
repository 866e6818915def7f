"""Normalises place names into the keys of the name index. The gazetteer's build uses the same functions."""

import re
import unicodedata

# Letters that NFKD does not decompose into a base letter and a combining mark.
TRANSLITERATIONS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "ħ": "h", "&": " and "}
)
DELETED_CHARACTER_PATTERN = re.compile("[\u0300-\u036f.'’‘ʻʼ`]")
SEPARATOR_CATEGORIES = "PSZC"  # Unicode's punctuation, symbols, spaces and control characters
ABBREVIATIONS = {"saint": "st", "sainte": "ste", "sankt": "st", "mount": "mt", "fort": "ft"}
COUNTRY_ABBREVIATIONS = {"democratic": "dem", "republic": "rep", "federated": "fed", "states": "sts"}
# Words for a type of place, which are optional in its name.
GENERIC_WORDS = frozenset(
    """the of de do di del city town village township municipality municipal municipio gmina opcina borough county
    parish district dist kreis landkreis kreisfreie stadt shi ku si gun state estado province provincia prefecture
    region regione oblast krai governorate canton department voivodeship emirate territory greater metropolitan metro
    area special capital autonomous community federal national sar""".split()  # noqa: SIM905
)


def normalize_name(name: str) -> str:
    """Return `name` without case, accents or punctuation: "st louis" for "St. Louis" and "Saint-Louis"."""
    decomposed = unicodedata.normalize("NFKD", name).casefold()
    text = DELETED_CHARACTER_PATTERN.sub("", decomposed).translate(TRANSLITERATIONS)
    words = "".join(" " if unicodedata.category(char)[0] in SEPARATOR_CATEGORIES else char for char in text).split()
    return " ".join(ABBREVIATIONS.get(word, word) for word in words)


def normalize_base_name(name: str) -> str:
    """Return the normalised `name` without parenthesised text, numeric postcodes and `GENERIC_WORDS`."""
    words = normalize_name(re.sub(r"\(.*?\)", " ", name)).split()
    return " ".join(word for word in words if word not in GENERIC_WORDS and not re.fullmatch(r"\d{4,}", word))


def normalize_country_name(name: str) -> str:
    """Return a key that ignores word order: "korea rep" for "Republic of Korea" and "Korea, Rep."."""
    words = (COUNTRY_ABBREVIATIONS.get(word, word) for word in normalize_name(name).split())
    return " ".join(sorted(word for word in words if word not in ("the", "of")))
