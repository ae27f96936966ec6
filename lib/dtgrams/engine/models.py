"""Getting staged models to workers, which never download any."""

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
class Shipment:
    """One language's models: where the driver has them, and the lake that has a copy."""

    name: str
    folder: Path
    language: str
    fingerprint: str
    lake: str


def ship(models: Models, language: str, lake: Folder, to_other_machines: bool) -> Shipment:
    shipment = Shipment(models.name, models.folder, language, models.fingerprint(language), lake.url)
    place = f"models/{shipment.fingerprint}"
    # The compact models travel in the package.
    if to_other_machines and models.name != "compact" and not lake.exists(f"{place}/resources.json"):
        # The listing goes last, and so marks a whole copy.
        for file in [*models.files(language), models.folder / "resources.json"]:
            lake.write(f"{place}/{file.relative_to(models.folder).as_posix()}", file.read_bytes())
    return shipment


@cache
def receive(shipment: Shipment) -> Models:
    """The very models that the driver has: at the same path if this machine has them there, or else from the lake."""
    same_place = Models.named("compact") if shipment.name == "compact" else Models(shipment.name, shipment.folder)
    if _matches(same_place, shipment):
        return same_place
    copy = Models(shipment.name, platformdirs.user_cache_path("dtgrams") / "shipped" / shipment.fingerprint)
    lake, place = Folder(shipment.lake), f"models/{shipment.fingerprint}"
    if not copy.folder.exists() and lake.exists(place):
        copy.folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=copy.folder.parent))
        lake.fs.get(lake.path(place) + "/", str(draft), recursive=True)
        try:
            draft.rename(copy.folder)
        except OSError:
            # Another worker on this machine was quicker.
            shutil.rmtree(draft)
    if not _matches(copy, shipment):
        raise DtgramsError(
            f"a worker has other '{shipment.language}' models or another Stanza than the driver, and found no copy in "
            f"{lake.url}/models. Install the same versions on every machine, and use a lake that all can read"
        )
    return copy


def _matches(models: Models, shipment: Shipment) -> bool:
    return models.has(shipment.language) and models.fingerprint(shipment.language) == shipment.fingerprint
