"""Stanza's `resources.json`, which lists each language's models, and the hashes of model files."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from dtgrams.errors import DtgramsError

LISTING = "resources.json"


def read_listing(folder: Path) -> dict[str, dict[str, Any]]:
    """The entry of each language and alias. A folder without a listing has none."""
    path = folder / LISTING
    try:
        listing = json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise DtgramsError(f"{path} is damaged ({error}); remove its folder and fetch the models again") from error
    return {code: entry for code, entry in listing.items() if isinstance(entry, dict)}


def file_hash(path: Path, algorithm: str = "sha256") -> str:
    """Official models have hundreds of megabytes, so a file is read again only if it has changed."""
    status = path.stat()
    return _hash(path, algorithm, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=1024)
def _hash(path: Path, algorithm: str, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
