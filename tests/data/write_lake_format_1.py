"""Writes lake-format-1.tar.xz. It runs on the release that wrote format 1, not on this one:

mkdir old && git archive 8a00cf7 | tar x -C old
PYTHONPATH=old/lib:old/tests python tests/data/write_lake_format_1.py
"""

import os
import shutil
import tarfile
from pathlib import Path

from dtgrams.cli import main
from lakes import CONFIG, write_months
from support import comments, deepl_server, write_dump

ROOT = Path("/tmp/lake-format-1")

shutil.rmtree(ROOT, ignore_errors=True)
write_dump(write_months(ROOT / "dumps") / "RC_2020-03.zst", comments([0], ["leaver"]))
lake = ("--lake", str(ROOT / "lake"))
run = ("run", str(ROOT / "dumps"), *lake, "--config", str(CONFIG))
with deepl_server([]) as url:
    os.environ.update(DEEPL_SERVER_URL=url, DEEPL_AUTH_KEY="dummy")
    main([*run, "--until=ingest"])
    main(["forget", "leaver", *lake])
    # The last run asks for less, which leaves translations, parses and fits in the spare tables.
    main([*run, "--set=evaluate.draws=3", "--set=translate.directions=de-en", "--set=translate.translator=deepl"])
    main([*run, "--set=maintenance.every_days=0", "--set=maintenance.keep_versions_days=0"])
    main(run)
for name in ("logs", "lock"):
    shutil.rmtree(ROOT / "lake" / name)
with tarfile.open(Path(__file__).with_name("lake-format-1.tar.xz"), "w:xz") as archive:
    archive.add(ROOT / "lake", "lake")
