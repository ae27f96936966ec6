"""Getting the driver's parser models to workers, which never download any.

They travel through the lake. Spark's `addArtifact` would upload them again in every session, and refuses a file whose
content has changed since the session first sent it.
"""

import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import platformdirs

from dtgrams.errors import DtgramsError
from dtgrams.lake.folder import Folder
from dtgrams.syntax.models import Models


@dataclass(frozen=True)
class SharedModels:
    """One language's models: where the driver has them, and the lake that has a copy."""

    name: str
    folder: Path
    language: str
    fingerprint: str
    lake: str


def share(models: Models, language: str, lake: Folder, to_other_machines: bool) -> SharedModels:
    """On the driver: copy one language's models into the lake, if workers may need that."""
    shared = SharedModels(models.name, models.folder, language, models.fingerprint(language), lake.url)
    place = f"models/{shared.fingerprint}"
    # The compact models travel in the package.
    if to_other_machines and models.name != "compact" and not lake.exists(f"{place}/resources.json"):
        # The listing goes last, and so marks a whole copy.
        for file in [*models.files(language), models.folder / "resources.json"]:
            lake.write(f"{place}/{file.relative_to(models.folder).as_posix()}", file.read_bytes())
    return shared


@cache
def fetch(shared: SharedModels) -> Models:
    """On a worker: the driver's models, at the same path if this machine has them there, or else from the lake."""
    same_place = Models.named("compact") if shared.name == "compact" else Models(shared.name, shared.folder)
    if _matches(same_place, shared):
        return same_place
    copy = Models(shared.name, platformdirs.user_cache_path("dtgrams") / "shipped" / shared.fingerprint)
    lake, place = Folder(shared.lake), f"models/{shared.fingerprint}"
    if not copy.folder.exists() and lake.exists(place):
        copy.folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=copy.folder.parent))
        lake.fs.get(lake.path(place) + "/", str(draft), recursive=True)
        try:
            draft.rename(copy.folder)
        except OSError:
            # Another worker on this machine was quicker.
            shutil.rmtree(draft)
    if not _matches(copy, shared):
        raise DtgramsError(
            f"a worker has other '{shared.language}' models or another Stanza than the driver, and found no copy in "
            f"{lake.url}/models. Install the same versions on every machine, and use a lake that all can read"
        )
    return copy


def _matches(models: Models, shared: SharedModels) -> bool:
    return models.has(shared.language) and models.fingerprint(shared.language) == shared.fingerprint
