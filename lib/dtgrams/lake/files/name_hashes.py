"""Keyed hashes (HMAC-SHA256) of user names, for pseudonyms and for the list of erased authors.

Each lake, the set of tables and files that holds the pipeline's results, has a secret key. So the hashes differ from
lake to lake, and nobody can test a guessed name against them without the key.
"""

import hmac
from dataclasses import dataclass

from dtgrams.lake.migrations.old_names import typed_spellings


@dataclass(frozen=True)
class NameHasher:
    """Hashes user names with the key of one lake.

    Attributes:
        key: The lake's secret key.
        erased: The hashed names (see `tombstone`) of the authors whom `dtgrams forget` has erased.
    """

    key: bytes
    erased: frozenset[str]

    @property
    def key_fingerprint(self) -> str:
        """A hash that identifies the key without revealing it."""
        return self.salt("fingerprint")[:32]

    def pseudonym(self, author: str) -> str:
        """Return the name under which reports and exports show an author."""
        return "author-" + self._hash(b"pseudonym ", author)[:12]

    def salt(self, purpose: str) -> str:
        """Return a secret, different for each `purpose`, for Spark to mix into a hash.

        Query plans may show the secret, but it does not reveal the key.
        """
        return self._hash(b"salt ", purpose)

    def tombstone(self, author: str) -> str:
        """Return the hash by which the lake recognises an erased author without storing the name."""
        # Reddit ignores letter case in names.
        return self._hash(b"erased ", author.lower())

    def is_erased(self, author: str) -> bool:
        # Older lakes hashed a name as it was typed, which may have been with `u/` before it.
        return any(self.tombstone(spelling) in self.erased for spelling in typed_spellings(author))

    def _hash(self, prefix: bytes, text: str) -> str:
        return hmac.digest(self.key, prefix + text.encode(), "sha256").hex()
