"""Helpers for the two languages that are written in two scripts: Chinese and Serbian."""

# Stanza's language code for Chinese in traditional characters.
TRADITIONAL_CHINESE = "zh-hant"

_CYRILLIC_LETTERS = "абвгдђежзијклљмнњопрстћуфхцчџш"
_LATIN_LETTERS = "a b v g d đ e ž z i j k l lj m n nj o p r s t ć u f h c č dž š"
_LOWER_CASE = dict(zip(_CYRILLIC_LETTERS, _LATIN_LETTERS.split(), strict=True))
_UPPER_CASE = {cyrillic.upper(): latin.capitalize() for cyrillic, latin in _LOWER_CASE.items()}
_CYRILLIC_TO_LATIN = str.maketrans(_LOWER_CASE | _UPPER_CASE)


def is_traditional_chinese(text: str) -> bool:
    """Return whether Taiwan's character set (Big5) holds more of a text than the mainland's (GB 2312) does."""
    return _count_encodable(text, "big5") > _count_encodable(text, "gb2312")


def serbian_to_latin(text: str) -> str:
    """Transliterate Serbian from Cyrillic to Latin letters. The two alphabets correspond letter for letter."""
    return text.translate(_CYRILLIC_TO_LATIN)


def _count_encodable(text: str, encoding: str) -> int:
    return len(text.encode(encoding, "ignore").decode(encoding))
