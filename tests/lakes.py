"""One small corpus with its settings, and ways to compare lakes."""

import io
import json
import shutil
import tarfile
from itertools import pairwise

import pyarrow.parquet as pq

from dtgrams import Lake
from dtgrams.cli import main
from dtgrams.lake.arrow import collect_rows
from dtgrams.lake.tables import TABLES
from dtgrams.stages import STAGE_NAMES, pipeline
from dtgrams.stages.report import PAGE, SCORES, SUMMARY
from support import DATA, comments, write_dump

CONFIG = DATA / "small.toml"
USUAL_STAGES = [name for name in STAGE_NAMES if name not in ("translate", "encode")]
UP_TO_SELECT = ["comments", "tallies", "authors", "documents"]
FORMAT_1_TABLES = ("comments", "documents", "parses", "predictions", "scores")
# The columns of `scores` that formats 1 and 2 lack.
SUBJECT_COLUMNS = ("subject_f1", "misleading", "misleading_won")
RESULTS = [table.name for table in TABLES if table.name not in ("runs", "sources", "input_rows")]


def write_months(folder):
    """Six authors with four documents in each language, over two files that share one comment."""
    first, second = comments([0, 1]), comments([2, 3])
    write_dump(folder / "RC_2020-01.zst", [*first, *comments([9], ["passer_by"], length=50)])
    write_dump(folder / "RC_2020-02.zst", [*second, first[0], *comments([0], ["monoglot"], ["en"])])
    return folder


def contents(lake: Lake, tables=RESULTS, without=()):
    """Each table's rows in one order, without the names of sources and the columns in `without`."""
    rows = {table: collect_rows(lake.read(table).drop("source", "sources", *without)) for table in tables}
    return {table: sorted(map(repr, rows[table])) for table in tables}


def lakes_before_each_stage(spark, built, root):
    """A folder with the lake as it is before each stage, so that each kill needn't wait for all earlier ones."""
    command = ["run", str(built / "dumps"), "--lake", str(root / "lake"), "--config", str(CONFIG)]
    for previous, stage in pairwise(USUAL_STAGES):
        main([*command, "--until", previous], spark)
        shutil.copytree(root / "lake", root / stage)
    return root


def assert_resumed(spark, built, lake, stage):
    """Later stages see nothing of a stage but its tables."""
    tables = [name for each in pipeline() if each.name == stage for name in each.writes if name in RESULTS]
    assert contents(Lake(spark, str(lake)), tables) == contents(Lake(spark, str(built / "lake")), tables), lake
    assert not (lake / "incoming").exists()
    if stage == "report":
        assert all((lake / name).read_bytes() == (built / "lake" / name).read_bytes() for name in (SCORES, SUMMARY))
        assert (lake / PAGE).exists()


def stages_with_work(status_json):
    """From the output of `dtgrams status --json`, the stages that found something to do in their latest run."""
    stages = json.loads(status_json)["stages"]
    assert stages
    return [name for name in USUAL_STAGES if name in stages and stages[name]["status"] != "skipped"]


def unpack_lake(folder, version):
    """A lake that the release of an older format wrote: see data/write_lake_format_*.py. Its dumps are gone."""
    with tarfile.open(DATA / f"lake-format-{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "lake"


def decoded(path):
    """All that a file holds, with Parquet unpacked, its footer's statistics included."""
    content = path.read_bytes()
    if content.startswith(b"PAR1") and content.endswith(b"PAR1"):
        content += repr(pq.read_table(io.BytesIO(content)).to_pylist()).encode()
    return content.lower()


def files_with(root, needle):
    return sorted(
        str(path.relative_to(root))
        for path in root.rglob("*")
        if path.is_file() and needle.lower().encode() in decoded(path)
    )
