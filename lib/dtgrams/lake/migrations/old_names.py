"""The spellings of user names that were allowed in format 1 of a lake, where the pipeline keeps its results.

Format 1 stored a name exactly as an input file or a command line gave it, such as `u/Ann`. A migration does not rewrite
names, so code that compares them must allow for these spellings in every lake. Nothing here needs Spark.
"""

import unicodedata

# A Java regular expression for what may surround a stored name: white space, and `u/`, `/u/` or `/user/` before it.
NAME_SURROUNDINGS = r"^[\s\p{Z}]*(/?u/|/user/)?|[\s\p{Z}]+$"


def typed_spellings(author: str) -> list[str]:
    """Return the ways in which a name may have been typed for `dtgrams forget`. Format 1 hashed the name as typed."""
    return [author, f"u/{author}", f"/u/{author}"]


def unicode_spellings(author: str) -> list[str]:
    """Return a name with its accents composed (NFC) and decomposed (NFD), since format 1 did not normalise them."""
    return [unicodedata.normalize("NFC", author), unicodedata.normalize("NFD", author)]


def sql_without_prefix(name_sql: str) -> str:
    """Return SQL that removes `u/` or `/u/` from the start of a lower-case name."""
    return f"regexp_replace({name_sql}, '^/?u/', '')"
