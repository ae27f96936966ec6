"""Authors' names. Those that differ only in form are one author's."""

import re
from collections.abc import Iterable

from dtgrams.corpus.text.normal_form import without_invisible_characters

# Reddit's name for every account that is gone.
DELETED = "[deleted]"
_PREFIX = re.compile(r"(?:(?:https?://)?(?:\w+\.)?reddit\.com)?(?:/?u|/user)/(.*?)/?", re.IGNORECASE)


def author_name(given: str | None) -> str | None:
    """`ann` for ` u/ann`, in NFC. A blank is nobody. The letter case stays, since people go by it."""
    name = " ".join(without_invisible_characters(given or "").split())
    return (found[1].strip() if "/" in name and (found := _PREFIX.fullmatch(name)) else name) or None


def name_key(given: str) -> str:
    """Equal for all forms of a name."""
    return (author_name(given) or "").lower()


def spellings(names: Iterable[str | None]) -> dict[str, str]:
    """For each name's key, the one spelling that stands for all."""
    return {name_key(name): name for name in sorted(set(filter(None, map(author_name, set(names)))), reverse=True)}
