"""Getting the driver's parser models to Spark's workers, which never download any.

The pipeline copies the models into its lake, the folder of tables and files that all machines can read. A job without a
lake sends them as a Spark archive, which has to be uploaded again in every session. The models named `compact` need
neither, since they are part of the dtgrams package.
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

# The file in which Stanza, the parser, lists the models of a folder.
_LISTING = "resources.json"


@dataclass(frozen=True)
class SharedModels:
    """What the driver tells a worker, so that the worker can find one language's models.

    Attributes:
        name: The name of the set of models, such as `compact`.
        folder: Where the driver has them.
        language: The language's code.
        fingerprint: A hash of the models and of Stanza's version, which the worker's copy must match.
        lake: The URL of the lake that may have a copy, or an empty string.
        archive: The name of the Spark archive that has a copy, or an empty string.
    """

    name: str
    folder: Path
    language: str
    fingerprint: str
    lake: str = ""
    archive: str = ""


def share_through_lake(models: Models, language: str, lake: Folder, to_other_machines: bool) -> SharedModels:
    """On the driver, copy one language's models into the lake if other machines need them and it has no copy yet."""
    models = models.for_language(language)
    shared = SharedModels(models.name, models.folder, language, models.fingerprint(language), lake.url)
    lake_subfolder = f"models/{shared.fingerprint}"
    if to_other_machines and models.name != "compact" and not lake.exists(f"{lake_subfolder}/{_LISTING}"):
        for file in _files_to_share(models, language):
            lake.write(f"{lake_subfolder}/{file.relative_to(models.folder).as_posix()}", file.read_bytes())
    return shared


def share_with_session(spark: SparkSession, models: Models, language: str) -> SharedModels:
    """On the driver, have Spark send one language's models to its executors if they may be on other machines."""
    models = models.for_language(language)
    shared = SharedModels(models.name, models.folder, language, models.fingerprint(language))
    if models.name == "compact" or on_one_machine(spark):
        return shared
    archive = _write_archive(shared)
    if is_remote(spark):
        spark.addArtifact(str(archive), archive=True)
    else:
        spark.sparkContext.addArchive(str(archive))
    return replace(shared, archive=archive.name)


@cache
def find_on_worker(shared: SharedModels) -> Models:
    """On a worker, return the driver's models, from the same path as on the driver, or else from a shared copy."""
    local_models = Models.named("compact") if shared.name == "compact" else Models(shared.name, shared.folder)
    if _match_the_drivers(local_models, shared):
        return local_models
    if shared.lake:
        copy = copy_from_lake(shared.lake, shared.name, shared.fingerprint)
    else:
        copy = Models(shared.name, _unpacked_archive_folder(shared))
    if not _match_the_drivers(copy, shared):
        where = f" in {shared.lake}/models, which all machines must be able to read" if shared.lake else ""
        raise DtgramsError(
            f"a worker has other '{shared.language}' models or another version of Stanza than the driver, and found no "
            f"copy of the driver's models{where}. Install the same versions on every machine"
        )
    return copy


def copy_from_lake(lake: str, name: str, fingerprint: str) -> Models:
    """Return the lake's copy of some models as files on this machine, after downloading it if need be.

    `lake` is the lake's URL. If the lake has no copy with this fingerprint, the result has no models for any language.
    """
    lake_folder = Folder(lake)
    lake_subfolder = f"models/{fingerprint}"
    if lake_folder.is_local:
        return Models(name, Path(lake_folder.path(lake_subfolder)))
    copy = Models(name, _writable_cache_folder() / fingerprint)
    if not copy.folder.exists() and lake_folder.exists(f"{lake_subfolder}/{_LISTING}"):
        download_folder = Path(tempfile.mkdtemp(dir=copy.folder.parent))
        lake_folder.fs.get(lake_folder.path(lake_subfolder) + "/", str(download_folder), recursive=True)
        try:
            download_folder.rename(copy.folder)
        except OSError:
            # Another worker on this machine finished the same download first.
            shutil.rmtree(download_folder)
    return copy


def _files_to_share(models: Models, language: str) -> list[Path]:
    """Return the files of one language's models. The listing is last, so a copy that has it is complete."""
    return [*models.files(language), models.folder / _LISTING]


@cache
def _write_archive(shared: SharedModels) -> Path:
    """Zip the models into a temporary file that lasts as long as this process, and return its path."""
    folder = Path(tempfile.mkdtemp(prefix="dtgrams-models-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    # Spark refuses two archives with the same name and different paths, so the file takes the folder's unique name.
    path = folder / f"{folder.name}.zip"
    models = Models(shared.name, shared.folder)
    with zipfile.ZipFile(path, "w") as archive:
        for file in _files_to_share(models, shared.language):
            archive.write(file, file.relative_to(models.folder))
    return path


def _unpacked_archive_folder(shared: SharedModels) -> Path:
    from pyspark import SparkFiles

    return Path(SparkFiles.get(shared.archive))


def _writable_cache_folder() -> Path:
    """Return a folder for downloaded copies: in the user's cache if possible, and otherwise in the working folder.

    YARN gives a task a home folder that it cannot write in, and a private working folder that it can.
    """
    with suppress(OSError):
        folder = platformdirs.user_cache_path("dtgrams") / "shipped"
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    folder = Path("dtgrams-models").absolute()
    folder.mkdir(exist_ok=True)
    return folder


def _match_the_drivers(models: Models, shared: SharedModels) -> bool:
    """Return whether these models exist for the shared language, and have the fingerprint of the driver's."""
    try:
        return models.has(shared.language) and models.fingerprint(shared.language) == shared.fingerprint
    except PermissionError:
        # The driver's path may lie in a home folder that a worker may not enter.
        return False
