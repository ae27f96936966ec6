"""Resolving the paths and URIs that users give, so that Python and Spark both reach the same file.

Python reads through the fsspec library. A store is a remote file system: S3, Azure, Google Cloud Storage or HDFS.
"""

import os
from typing import Any
from urllib.parse import urlsplit

import fsspec
from fsspec.spec import AbstractBufferedFile

from dtgrams.errors import InputError, import_extra

# Where a Databricks machine mounts the workspace's file system (DBFS) and Unity Catalog's volumes.
DBFS = "/dbfs"
VOLUMES = "/Volumes"
# For each URI scheme, the module that adds it to fsspec, and the pip extra of dtgrams that installs the module.
_MODULE_AND_EXTRA = {
    "s3": ("s3fs", "s3"),
    "s3a": ("s3fs", "s3"),
    "abfs": ("adlfs", "azure"),
    "abfss": ("adlfs", "azure"),
    "gs": ("gcsfs", "gcs"),
    "hdfs": ("hdfs_native", "hdfs"),
}
_HDFS_BLOCK_BYTES = 2**24


def local_path(given: str) -> str | None:
    """Return the absolute local path for a plain path or a `file:` or `dbfs:` URI, or None for a URI in a store."""
    scheme, _, after_scheme = given.partition(":")
    is_local_uri = scheme.lower() in ("file", "dbfs") and after_scheme.startswith("/")
    if not is_local_uri:
        return None if "://" in given else os.path.abspath(os.path.expanduser(given))
    host = urlsplit(given).netloc
    if host not in ("", "localhost"):
        raise InputError(f"{given} names a machine, {host}; for a path write {scheme}:/{after_scheme.lstrip('/')}")
    path = os.path.normpath("/" + after_scheme.removeprefix(f"//{host}").lstrip("/"))
    return path if scheme.lower() == "file" else _mounted_dbfs_path(path)


def locate(given: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """Return the fsspec file system of a path or URI, and the path within that file system.

    The file system caches no folder listings, so it sees the changes that other programs make.
    """
    path = local_path(given)
    if path:
        return fsspec.filesystem("file"), path
    scheme = urlsplit(given).scheme
    if scheme in _MODULE_AND_EXTRA:
        module, extra = _MODULE_AND_EXTRA[scheme]
        import_extra(module, extra)
    # The hdfs-native library has no cache of listings, and would take the option for a Hadoop setting.
    options = {} if scheme == "hdfs" else {"use_listings_cache": False}
    try:
        return fsspec.core.url_to_fs(given, **options)
    except (ImportError, ValueError, RuntimeError) as error:
        raise InputError(f"{given}: {error}") from error


def open_file(given: str) -> Any:
    """Open a file for reading its bytes as they are stored, without decompression."""
    fs, fs_path = locate(given)
    if given.startswith("hdfs:"):
        # In hdfs-native's own files `seek` does not return the new position, which Python's buffered readers need.
        return AbstractBufferedFile(fs, fs_path, block_size=_HDFS_BLOCK_BYTES)
    return fs.open(fs_path, "rb")


def full_path(given: str, fs_path: str | None = None) -> str:
    """Return an absolute path or a whole URI, without a trailing slash. The Spark pipeline records inputs this way.

    Args:
        given: A path or URI, as a user gave it.
        fs_path: If present, this path is converted in place of `given`. It is one that fsspec returned for the same
            file system, such as a glob's match. It lacks the scheme and any Azure account or HDFS name node, so those
            are taken from `given`.
    """
    fs, given_fs_path = locate(given)
    path = fs_path or given_fs_path
    if local_path(given):
        return path.rstrip("/")
    uri = urlsplit(given)
    store_uri = f"{uri.scheme}://{uri.netloc}"
    # In some stores fsspec's paths start with the bucket, which `store_uri` already has.
    store_root = fs._strip_protocol(f"{store_uri}/").rstrip("/")
    path_in_store = path.removeprefix(store_root).lstrip("/")
    return f"{store_uri}/{path_in_store}".rstrip("/")


def spark_urls(given: str) -> list[str]:
    """Return the URLs under which Spark may reach a path, in the order in which to try them.

    Each has a scheme, because on a cluster Spark would take a bare path to be in HDFS or DBFS.
    """
    path = local_path(given)
    if path is None:
        if given.startswith("s3://"):
            # Spark reads s3:// only on Amazon EMR and Databricks. Elsewhere it needs s3a://.
            return [given, given.replace("s3", "s3a", 1)]
        return [given]
    if _is_on_databricks() and path.startswith((f"{DBFS}/", f"{VOLUMES}/")):
        return [f"dbfs:{path.removeprefix(DBFS)}"]
    return [f"file:{path}"]


def _mounted_dbfs_path(path: str) -> str:
    """Return the local path at which Databricks mounts `dbfs:PATH`. Raise `InputError` if it is not mounted here."""
    is_in_volume = path.startswith("/Volumes/")
    mount_point = VOLUMES if is_in_volume else DBFS
    if not os.path.isdir(mount_point) or not _is_on_databricks():
        raise InputError(
            f"dbfs:{path} cannot be reached from here. On Databricks, use a volume (/Volumes/CATALOG/SCHEMA/VOLUME), "
            "since shared and serverless compute have no /dbfs. Elsewhere, use the URI of the store behind it"
        )
    if is_in_volume:
        return mount_point + path.removeprefix("/Volumes")
    return mount_point + path


def _is_on_databricks() -> bool:
    return "DATABRICKS_RUNTIME_VERSION" in os.environ
