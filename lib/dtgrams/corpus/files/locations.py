"""Paths and URIs, read one way for Python and for Spark."""

import os
from typing import Any
from urllib.parse import urlsplit

import fsspec
from fsspec.spec import AbstractBufferedFile

from dtgrams.errors import InputError, import_extra

# Where Databricks shows its root store and Unity Catalog's volumes as folders.
DBFS, VOLUMES = "/dbfs", "/Volumes"
# Each store's library for fsspec, and the extra that brings it.
_LIBRARIES = {
    **dict.fromkeys(("s3", "s3a"), ("s3fs", "s3")),
    **dict.fromkeys(("abfs", "abfss"), ("adlfs", "azure")),
    "gs": ("gcsfs", "gcs"),
    "hdfs": ("hdfs_native", "hdfs"),
}


def local_path(given: str) -> str | None:
    """The absolute path of a place on this machine's disks, or None for one in a store."""
    scheme, _, rest = given.partition(":")
    if scheme.lower() not in ("file", "dbfs") or not rest.startswith("/"):
        return None if "://" in given else os.path.abspath(os.path.expanduser(given))
    if (host := urlsplit(given).netloc) not in ("", "localhost"):
        raise InputError(f"{given} names a machine, {host}; for a path write {scheme}:/{rest.lstrip('/')}")
    path = os.path.normpath("/" + rest.removeprefix(f"//{host}").lstrip("/"))
    return path if scheme.lower() == "file" else _mounted(path)


def locate(given: str) -> tuple[fsspec.AbstractFileSystem, str]:
    """A path's file system, without listings kept from earlier calls, and the path within it."""
    if path := local_path(given):
        return fsspec.filesystem("file"), path
    if (scheme := urlsplit(given).scheme) in _LIBRARIES:
        import_extra(*_LIBRARIES[scheme])
    try:
        # hdfs-native keeps none, and takes every option for one of Hadoop's.
        return fsspec.core.url_to_fs(given, **{} if scheme == "hdfs" else {"use_listings_cache": False})
    except (ImportError, ValueError, RuntimeError) as error:
        raise InputError(f"{given}: {error}") from error


def open_file(given: str) -> Any:
    """For reading bytes."""
    fs, inner = locate(given)
    if given.startswith("hdfs:"):
        # hdfs-native's own files don't return their place from `seek`, as Python's readers need.
        return AbstractBufferedFile(fs, inner, block_size=2**24)
    return fs.open(inner, "rb")


def full_path(given: str, inner: str | None = None) -> str:
    """A path as sources record it: absolute, or a whole URI. With `inner`, that of another file in the same store.

    fsspec's own paths lack an Azure account and an HDFS name node, so those come from `given`.
    """
    fs, own = locate(given)
    if local_path(given):
        return (inner or own).rstrip("/")
    store = "{0.scheme}://{0.netloc}".format(urlsplit(given))
    within = (inner or own).removeprefix(fs._strip_protocol(f"{store}/").rstrip("/"))
    return f"{store}/{within.lstrip('/')}".rstrip("/")


def spark_urls(given: str) -> list[str]:
    """How Spark may know a place, in the order to try. On a cluster, a bare path would mean HDFS or DBFS."""
    path = local_path(given)
    if path is None:
        # Only EMR and Databricks have a file system for s3://.
        return [given, *([given.replace("s3", "s3a", 1)] if given.startswith("s3://") else [])]
    if "DATABRICKS_RUNTIME_VERSION" in os.environ and path.startswith((f"{DBFS}/", f"{VOLUMES}/")):
        return [f"dbfs:{path.removeprefix(DBFS)}"]
    return [f"file:{path}"]


def _mounted(path: str) -> str:
    in_volume = path.startswith("/Volumes/")
    if not os.path.isdir(VOLUMES if in_volume else DBFS) or "DATABRICKS_RUNTIME_VERSION" not in os.environ:
        raise InputError(
            f"dbfs:{path} cannot be reached from here. On Databricks, use a volume (/Volumes/CATALOG/SCHEMA/VOLUME), "
            "since shared and serverless compute have no /dbfs. Elsewhere, use the URI of the store behind it"
        )
    return VOLUMES + path.removeprefix("/Volumes") if in_volume else DBFS + path
