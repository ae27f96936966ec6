"""Normalising authors' names, so that `Ann`, `ann` and `u/ann` count as one author."""

import re
from collections.abc import Iterable

from dtgrams.corpus.text.normal_form import normalise_characters

# The name that Reddit shows for every deleted account.
DELETED_AUTHOR = "[deleted]"
# `u/NAME`, `/user/NAME`, or the address of a profile page.
_REDDIT_PROFILE = re.compile(r"(?:(?:https?://)?(?:\w+\.)?reddit\.com)?(?:/?u|/user)/(.*?)/?", re.IGNORECASE)


def author_name(given: str | None) -> str | None:
    """Return a name without Reddit's `u/`, extra spaces or invisible characters, or None if nothing is left.

    Letter case is kept, because this is the form that is shown to people. `name_key` is for comparing names.
    """
    name = " ".join(normalise_characters(given or "").split())
    if "/" in name and (profile := _REDDIT_PROFILE.fullmatch(name)):
        name = profile[1].strip()
    return name or None


def name_key(given: str) -> str:
    """Return a string that is equal for all spellings of one name."""
    return (author_name(given) or "").lower()


def canonical_spellings(names: Iterable[str | None]) -> dict[str, str]:
    """Map each `name_key` to the one spelling that is shown for it, which is the first in sorted order."""
    normalised = [author_name(name) for name in set(names)]
    spellings = {name for name in normalised if name}
    # A later entry replaces an earlier one, so in reverse order the first spelling wins.
    return {name_key(spelling): spelling for spelling in sorted(spellings, reverse=True)}
