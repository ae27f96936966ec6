"""Writes lake-format-2.tar.xz. It runs on the release that wrote format 2, not on this one:

mkdir old && git archive c981671 | tar x -C old
PYTHONPATH=old/lib:old/tests python tests/data/write_lake_format_2.py
"""

import shutil
import tarfile
from pathlib import Path

from dtgrams.cli import main
from lakes import CONFIG, write_months

ROOT = Path("/tmp/lake-format-2")

shutil.rmtree(ROOT, ignore_errors=True)
main(["run", str(write_months(ROOT / "dumps")), "--lake", str(ROOT / "lake"), "--config", str(CONFIG)])
for name in ("logs", "lock"):
    shutil.rmtree(ROOT / "lake" / name)
with tarfile.open(Path(__file__).with_name("lake-format-2.tar.xz"), "w:xz") as archive:
    archive.add(ROOT / "lake", "lake")
