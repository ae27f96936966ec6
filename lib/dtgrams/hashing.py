"""Hashes that are the same in every process, unlike Python's `hash`."""

import hashlib
import json


def digest(*parts: object) -> str:
    """A 128-bit name for JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def seed_of(*parts: object) -> int:
    """A seed for one random choice, from the run's seed and stable ids."""
    return int(digest(*parts)[:7], 16)
