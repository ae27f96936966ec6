"""The manual's Spark code, on the dumps and the lake of `make demo`."""

import re

from support import ROOT


def blocks(page, kind):
    return re.findall(f"```{kind}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_readmes_query_gives_the_result_that_it_shows(spark):
    [query], [shown] = (blocks("README.md", kind) for kind in ("sql", "text"))
    result = spark.sql(query.replace("$PWD", str(ROOT)))
    rows = [result.columns, *([str(cell) for cell in row] for row in result.collect())]
    assert [re.split("  +", line) for line in shown.splitlines()] == rows


def test_the_examples_for_ones_own_job_run(spark, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec("\n".join(blocks("docs/spark.md", "python")), {"spark": spark})
    printed = capsys.readouterr().out
    assert re.search(r"(writer_\d\d)\|\1\|", printed)
    assert "VERB NOUN" in printed
    spark.catalog.clearCache()
