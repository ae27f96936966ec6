import re
import shutil

from dtgrams import Lake
from processes import DTGRAMS, finish
from support import ROOT


def test_the_manuals_stage_and_table_take_one_file_and_a_line_each(spark, copy, tmp_path, start):
    _, table, stage, line = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    package = shutil.copytree(ROOT / "lib/dtgrams", tmp_path / "lib/dtgrams", ignore=shutil.ignore_patterns("*.pt"))
    (package / "stages/measure.py").write_text(stage)
    for name, anchor, added in (("lake/tables.py", ")\nBY_NAME", table), ("stages/__init__.py", '("translate"', line)):
        (package / name).write_text((package / name).read_text().replace(anchor, added + anchor))
    log = tmp_path / "log"
    output = finish(start(*DTGRAMS, "measure", "--lake", copy, log=log, PYTHONPATH=package.parent), log)
    assert "measure: read 49, wrote 49" in output
    documents = Lake(spark, str(copy)).read("documents").collect()
    stored = spark.read.load(str(copy / "lengths"), "delta").select("id", "words").collect()
    assert dict(stored) == {row.id: len(row.text.split(" ")) for row in documents}
