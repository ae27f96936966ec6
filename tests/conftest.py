import json
import os
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from dtgrams.cli import main
from dtgrams.methods.calibration.model import built_in_calibrations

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


class StageRun(NamedTuple):
    """A stage's latest run. `status` is `done`, `failed`, or `skipped` if the stage found nothing changed."""

    status: str
    read: int
    written: int
    dropped: dict[str, int]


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
    from processes import LEAN_JVM_OPTIONS, TINY_TABLE_CONF

    conf = TINY_TABLE_CONF | {
        # The tests run in two processes, which each have a session.
        "spark.master": "local[1]",
        "spark.driver.memory": "2g",
        "spark.driver.extraJavaOptions": f"{LEAN_JVM_OPTIONS} -Xms2g -Xmn1g",
        "spark.sql.shuffle.partitions": 1,
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.python.daemon.module": "quick_daemon",
        "spark.executorEnv.PYTHONPATH": str(Path(__file__).parent),
        "spark.log.level": "ERROR",
        # Delta would keep 3 MB for each table that any test has opened, and fill the heap.
        "spark.databricks.delta.delta.log.cacheSize": 100,
    }
    parser = "spark-nlp" if find_spec("sparknlp") else "stanza"
    if parser == "spark-nlp":
        # Its trainers need some compiled code.
        conf["spark.sql.codegen.factoryMode"] = "FALLBACK"
    session = start_spark(SparkSettings(conf=conf), parser=parser)
    yield session
    session.stop()


@pytest.fixture(scope="session")
def built(spark, tmp_path_factory):
    """A folder with the small corpus's `dumps` and their `lake`. Tests that write to the lake take `copy`."""
    from lakes import CONFIG, write_months

    # Under pytest-xdist each process has a subfolder of the run's folder, and the first to get here builds for all.
    own_folder = tmp_path_factory.getbasetemp()
    root = (own_folder.parent if "PYTEST_XDIST_WORKER" in os.environ else own_folder) / "built"
    with FileLock(root.with_suffix(".lock")):
        if not (root / "lake/report").exists():
            dumps = write_months(root / "dumps")
            main(["run", str(dumps), "--lake", str(root / "lake"), "--config", str(CONFIG)], spark)
    return root


@pytest.fixture
def copy(built, tmp_path):
    return shutil.copytree(built / "lake", tmp_path / "lake")


@pytest.fixture
def lake_status(spark, dtgrams):
    """A function that returns what `dtgrams status --json` prints for a lake."""

    def call(lake):
        return json.loads(dtgrams("status", "--lake", lake, "--json", spark=spark).out)

    return call


@pytest.fixture
def ledger(lake_status):
    """A function that returns the latest `StageRun` of each of a lake's stages, by the stage's name."""

    def call(lake):
        stages = lake_status(lake)["stages"]
        return {name: StageRun(*(run[field] for field in StageRun._fields)) for name, run in stages.items()}

    return call


@pytest.fixture
def any_cohort_across_languages(monkeypatch):
    """Turn off the check for an unlike cohort. Each synthetic writer's grammar is so narrow that it always fires."""
    calibrations = built_in_calibrations()
    never_unlike = {"constant": {"constant": -9}}
    for name in [name for name in calibrations if name.startswith("across")]:
        monkeypatch.setitem(calibrations, name, calibrations[name]._replace(unlike_weights=never_unlike))
