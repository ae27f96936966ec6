import os
import shutil
from importlib.util import find_spec
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from dtgrams.cli import main

# No test may try Stanford's servers. Stanza reads this when it is imported, and cannot fetch a `file:` address.
os.environ["STANZA_RESOURCES_URL"] = "file:///no-listing"

settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def dtgrams(capsys):
    """Runs a command as a user would, in this process."""

    def call(*arguments, spark=None):
        capsys.readouterr()
        try:
            main(list(map(str, arguments)), spark)
        except SystemExit as stop:
            return Result(stop.code, *capsys.readouterr())
        return Result(0, *capsys.readouterr())

    return call


@pytest.fixture(scope="session", autouse=True)
def _apart_from_the_user(tmp_path_factory):
    """No test may find or fill the user's own cache of models, or spend their DeepL key."""
    os.environ["DTGRAMS_MODEL_DIR"] = str(tmp_path_factory.mktemp("official"))
    os.environ.pop("DEEPL_AUTH_KEY", None)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from dtgrams.cli.session import start_spark
    from dtgrams.config import SparkSettings

    parser = "spark-nlp" if find_spec("sparknlp") else "stanza"
    conf = {
        "spark.master": "local[2]",
        "spark.driver.memory": "2g",
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        # On tiny tables, compiling code costs more than running it.
        "spark.driver.extraJavaOptions": "-XX:ReservedCodeCacheSize=512m -XX:+UseSerialGC",
        "spark.sql.codegen.wholeStage": False,
        # Spark NLP's trainers need some compiled.
        "spark.sql.codegen.factoryMode": "NO_CODEGEN" if parser == "stanza" else "FALLBACK",
        "spark.log.level": "ERROR",
        # Delta would keep 3 MB for each table that any test has opened, and fill the heap.
        "spark.databricks.delta.delta.log.cacheSize": 100,
    }
    session = start_spark(SparkSettings(conf=conf), parser=parser)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def built(spark, tmp_path_factory):
    """A lake of the small corpus, built without disturbance. Tests that write take `copy`."""
    from lakes import CONFIG, write_months

    root = tmp_path_factory.mktemp("built")
    main(["run", str(write_months(root / "dumps")), "--lake", str(root / "lake"), "--config", str(CONFIG)], spark)
    return root


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built / "lake", tmp_path / "lake")
