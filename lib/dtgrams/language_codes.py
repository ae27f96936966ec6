"""Language codes: one spelling for each language, and its name in English."""

import re
from functools import cache

import pycountry

from dtgrams.errors import InputError

# How R, pandas, SQL and spreadsheets write a missing value. `na` is not listed, as it is the code of Nauruan.
MISSING_VALUES = ("", "NA", "<NA>", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "NULL", "null")


@cache
def language_code(language: str) -> str:
    """Return the ISO 639 code of a language: `de` for `DE`, `de-AT`, `deu` or `German`."""
    name = re.split("[-_]", language.strip().lower())[0]
    fields = ["alpha_2"] if len(name) == 2 else ["alpha_3", "bibliographic", "name"]
    for field in fields:
        if entry := pycountry.languages.get(**{field: name}):
            code = getattr(entry, "alpha_2", entry.alpha_3)
            # The language detector reports Bokmål (`nb`) as Norwegian (`no`), and the Stanza parser accepts both.
            return "no" if code == "nb" else code
    raise InputError(f"'{language}' is not a language: use an ISO 639 code such as en or de")


def stated_language(value: object) -> str | None:
    """Return the code of the language in a table's cell, or None if the cell holds a missing value."""
    text = str(value).strip()
    return None if text in MISSING_VALUES else language_code(text)


def language_name(code: object) -> str:
    """Return a language's name in English, or the code itself if it is unknown."""
    field = "alpha_2" if len(str(code)) == 2 else "alpha_3"
    entry = pycountry.languages.get(**{field: str(code)})
    return entry.name.partition(" (")[0] if entry else str(code)
