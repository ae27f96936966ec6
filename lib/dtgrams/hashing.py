"""Hashes that are the same in every process, unlike Python's `hash`."""

import hashlib
import json


def digest(*parts: object) -> str:
    """Return the first 128 bits of the SHA-256 hash of values that JSON can hold, as 32 hexadecimal digits."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def seed_of(*parts: object) -> int:
    """Return a reproducible seed for one random choice. Pass the user's seed and stable ids of what is chosen."""
    # Seven hexadecimal digits are 28 bits, which fit the 32-bit integer that many libraries take as a seed.
    return int(digest(*parts)[:7], 16)
