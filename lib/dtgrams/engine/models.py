"""Getting the driver's parser models to workers, which never download any.

In the pipeline they travel through the lake, since an archive is uploaded again in every session. A job that has
no lake sends an archive.
"""

import atexit
import os
import shutil
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import platformdirs
from pyspark.sql import SparkSession

from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.session import is_remote, on_one_machine
from dtgrams.syntax.models import Models


@dataclass(frozen=True)
class SharedModels:
    """One language's models: where the driver has them, and the lake or Spark's archive that has a copy."""

    name: str
    folder: Path
    language: str
    fingerprint: str
    lake: str = ""
    archive: str = ""


def share(models: Models, language: str, lake: Folder, to_other_machines: bool) -> SharedModels:
    """On the driver: copy one language's models into the lake, if workers may need that."""
    models = models.of(language)
    shared = SharedModels(models.name, models.folder, language, models.fingerprint(language), lake.url)
    place = f"models/{shared.fingerprint}"
    # The compact models travel in the package.
    if to_other_machines and models.name != "compact" and not lake.exists(f"{place}/resources.json"):
        # The listing goes last, and so marks a whole copy.
        for file in [*models.files(language), models.folder / "resources.json"]:
            lake.write(f"{place}/{file.relative_to(models.folder).as_posix()}", file.read_bytes())
    return shared


def share_with_session(spark: SparkSession, models: Models, language: str) -> SharedModels:
    """On the driver: have Spark send one language's models to its executors, if they may need that."""
    models = models.of(language)
    shared = SharedModels(models.name, models.folder, language, models.fingerprint(language))
    if models.name == "compact" or on_one_machine(spark):
        return shared
    archive = _archive(shared)
    if is_remote(spark):
        spark.addArtifact(str(archive), archive=True)
    else:
        spark.sparkContext.addArchive(str(archive))
    return replace(shared, archive=archive.name)


@cache
def fetch(shared: SharedModels) -> Models:
    """On a worker: the driver's models, at the same path if this machine has them there, or else their copy."""
    same_place = Models.named("compact") if shared.name == "compact" else Models(shared.name, shared.folder)
    if _matches(same_place, shared):
        return same_place
    if shared.lake:
        copy = copy_from_lake(shared.lake, shared.name, shared.fingerprint)
    else:
        copy = Models(shared.name, _unpacked(shared))
    if not _matches(copy, shared):
        where = f" in {shared.lake}/models, which all machines must be able to read" if shared.lake else ""
        raise DtgramsError(
            f"a worker has other '{shared.language}' models or another Stanza than the driver, and found no copy"
            f"{where}. Install the same versions on every machine"
        )
    return copy


def _unpacked(shared: SharedModels) -> Path:
    from pyspark import SparkFiles

    return Path(SparkFiles.get(shared.archive))


@cache
def _archive(shared: SharedModels) -> Path:
    """Spark refuses one name from two paths, so each process makes its own."""
    folder = Path(tempfile.mkdtemp(prefix="dtgrams-models-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    models, path = Models(shared.name, shared.folder), folder / f"{folder.name}.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for file in [*models.files(shared.language), models.folder / "resources.json"]:
            archive.write(file, file.relative_to(models.folder))
    return path


def copy_from_lake(lake: str, name: str, fingerprint: str) -> Models:
    """A lake's copy of some models, as files on this machine. It has no language if the lake has no such copy."""
    files, place = Folder(lake), f"models/{fingerprint}"
    if files.is_local:
        return Models(name, Path(files.path(place)))
    copy = Models(name, _writable_cache() / fingerprint)
    if not copy.folder.exists() and files.exists(f"{place}/resources.json"):
        draft = Path(tempfile.mkdtemp(dir=copy.folder.parent))
        files.fs.get(files.path(place) + "/", str(draft), recursive=True)
        try:
            draft.rename(copy.folder)
        except OSError:
            # Another worker on this machine was quicker.
            shutil.rmtree(draft)
    return copy


def _writable_cache() -> Path:
    """YARN gives a task a home that it cannot write in, and a working folder of its own that it can."""
    with suppress(OSError):
        (folder := platformdirs.user_cache_path("dtgrams") / "shipped").mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    (folder := Path("dtgrams-models").absolute()).mkdir(exist_ok=True)
    return folder


def _matches(models: Models, shared: SharedModels) -> bool:
    # The driver's path may lie in a home that a worker may not enter.
    with suppress(PermissionError):
        return models.has(shared.language) and models.fingerprint(shared.language) == shared.fingerprint
    return False
