"""Read the listing of a folder of Stanza models, and hash model files.

The listing is Stanza's `resources.json`. It has an entry for each language code, which names that language's models
with their checksums, and groups them into packages. The entry of an alias, such as `zh`, only names another code.
"""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import Any

from dtgrams.errors import DtgramsError

LISTING_FILE = "resources.json"
# The listing names this as the lemmatiser of a language whose lemmas are its words. It has no model file.
IDENTITY_LEMMATIZER = "identity"


def read_listing(folder: Path) -> dict[str, dict[str, Any]]:
    """Return the listing's entries by language code or alias. A folder without a listing has no entries."""
    path = folder / LISTING_FILE
    if not path.is_file():
        return {}
    try:
        listing = json.loads(path.read_bytes())
    except ValueError as error:
        raise DtgramsError(f"{path} is damaged ({error}); remove its folder and fetch the models again") from error
    # Stanza also keeps plain strings at the top level, such as the address to download from.
    return {code: entry for code, entry in listing.items() if isinstance(entry, dict)}


def listed_files(folder: Path, code: str, processors: dict[str, str]) -> list[Path]:
    """Return the sorted paths of the files that the models in `processors` need, whether the files exist or not.

    `code` is Stanza's code for the language, and not an alias. `processors` maps each step of Stanza's pipeline, such
    as `pos`, to the name of its model. The result includes the files that these models depend on, such as word
    embeddings. A file's kind, which names its subfolder, is a step or a type of dependency, such as `pretrain`.
    """
    entry = read_listing(folder).get(code, {})
    kinds_and_names = set()
    for processor, model in processors.items():
        if model == IDENTITY_LEMMATIZER:
            continue
        kinds_and_names.add((processor, model))
        for dependency in entry[processor][model].get("dependencies", []):
            # In a dependency, Stanza calls the file's kind `model`, and its name `package`.
            kinds_and_names.add((dependency["model"], dependency["package"]))
    return [folder / code / kind / f"{name}.pt" for kind, name in sorted(kinds_and_names)]


def file_hash(path: Path, algorithm: str = "sha256") -> str:
    """Return the hexadecimal hash of a file's contents.

    Stanza's official models have hundreds of megabytes, so this process remembers each hash. It reads a file again
    only if the file's inode, size or times have changed.
    """
    status = path.stat()
    file_version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return _cached_hash(path, algorithm, file_version)


@lru_cache(maxsize=1024)
def _cached_hash(path: Path, algorithm: str, file_version: tuple[int, ...]) -> str:
    """Hash a file. `file_version` is only part of the cache's key, so that a changed file is hashed again."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
