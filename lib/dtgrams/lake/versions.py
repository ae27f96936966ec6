"""The releases of Spark that dtgrams runs on, and the Delta Lake jar that goes with each."""

import re
from importlib.metadata import version
from pathlib import Path

from dtgrams.errors import DtgramsError, import_extra

# A major and a minor version number, such as (3, 5).
Release = tuple[int, ...]

# The oldest Delta that works with each supported release of Spark. Later Deltas of the same major version work too.
MIN_DELTA_BY_SPARK: dict[Release, Release] = {(3, 5): (3, 2), (4, 0): (4, 0), (4, 1): (4, 1)}


def require_supported(spark_version: str) -> None:
    """Raise unless dtgrams runs on this version of Spark."""
    if _parse_release(spark_version) not in MIN_DELTA_BY_SPARK:
        supported = ", ".join(_format_release(release) for release in MIN_DELTA_BY_SPARK)
        raise DtgramsError(
            f"dtgrams runs on Spark {supported}, and this is Spark {spark_version}. "
            "Choose another runtime, or install one of those versions of pyspark"
        )


def require_pyspark() -> None:
    """Raise unless a supported pyspark is installed.

    Call this before importing code that uses Spark. With an old pyspark, that import would fail on a missing name.
    """
    require_supported(import_extra("pyspark", "spark").__version__)


def delta_package() -> str:
    """Return the Maven coordinate of the Delta jar for the installed pyspark and delta-spark."""
    # This raises, with the remedy, if delta-spark is not installed.
    import_extra("delta", "spark")
    spark_version = import_extra("pyspark", "spark").__version__
    return delta_coordinate(spark_version, version("delta-spark"), scala_version())


def delta_coordinate(spark: str, delta: str, scala: str) -> str:
    """Return the Maven coordinate of the Delta jar for these versions. Raise if that Delta does not suit that Spark."""
    spark_release = _parse_release(spark)
    delta_release = _parse_release(delta)
    min_delta = MIN_DELTA_BY_SPARK[spark_release]
    next_major = min_delta[0] + 1
    if not min_delta <= delta_release < (next_major, 0):
        raise DtgramsError(
            f"delta-spark {delta} is not for Spark {spark}: "
            f"run pip install 'pyspark=={spark}' 'delta-spark>={_format_release(min_delta)},<{next_major}'"
        )
    # From Delta 4.1 on, there is a separate jar for each release of Spark.
    artifact = f"delta-spark_{_format_release(spark_release)}" if delta_release >= (4, 1) else "delta-spark"
    return f"io.delta:{artifact}_{scala}:{delta}"


def scala_version() -> str:
    """Return the release of Scala that the installed Spark was built with, such as `2.13`."""
    return _format_release(_parse_release(jar_version("scala-library")))


def jar_version(name: str) -> str:
    """Return the version of a library among the jars that come with Spark."""
    from pyspark.find_spark_home import _find_spark_home

    jar = next(Path(_find_spark_home(), "jars").glob(f"{name}-[0-9]*.jar"))
    return jar.stem.removeprefix(f"{name}-")


def _parse_release(version_text: str) -> Release:
    return tuple(int(number) for number in re.findall(r"\d+", version_text)[:2])


def _format_release(release: Release) -> str:
    return ".".join(str(number) for number in release)
