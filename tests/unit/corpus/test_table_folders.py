"""The folder of a Delta, Iceberg or Hudi table is never read as loose files."""

import pandas as pd
import pytest
from deltalake import DeltaTable, write_deltalake

from dtgrams import read_table
from dtgrams.corpus.files.inputs import find_inputs, parse_columns
from dtgrams.errors import InputError, SettingsError
from support import AUTHORS, comments, texts, write_dump, write_files, write_folders

ROWS = pd.DataFrame(
    {"author": document.author, "text": document.text, "month": "1"} for document in texts("en", range(2))
)
LOGS = {"Iceberg": "metadata/00001-a.metadata.json", "Hudi": ".hoodie/hoodie.properties"}


@pytest.fixture
def delta(tmp_path):
    """A Delta table whose first author was deleted, but whose older files still hold those rows."""
    write_deltalake(tmp_path / "in/table", ROWS, partition_by=["month"])
    DeltaTable(tmp_path / "in/table").delete(f"author = '{AUTHORS[0]}'")
    return tmp_path / "in/table"


def test_the_pipeline_takes_a_delta_folder_for_one_table_wherever_it_lies(delta):
    dump = write_dump(delta.parent / "RC_2020-01.zst", comments([0]))
    for given, paths in ((delta, []), (f"{delta}/", []), (delta.parent, [dump]), (f"{delta.parent}/*", [dump])):
        files, [table] = find_inputs(given)
        assert [file.path for file in files] == [str(path) for path in paths]
        assert (table.kind, table.name) == ("delta", str(delta))


def test_no_part_of_a_delta_table_is_read_by_itself(delta, tmp_path):
    file = next(delta.rglob("*.parquet"))
    (tmp_path / "link.parquet").symlink_to(file)
    for part in (file, file.parent, tmp_path / "link.parquet", f"{delta}/*", f"{delta}/**/*.parquet"):
        with pytest.raises(InputError, match=f"is part of the Delta table {delta}"):
            find_inputs(part)
    with pytest.raises(InputError, match="is part of the Delta table"):
        read_table(file)


@pytest.mark.parametrize("command", ["explore", "crossval", "attribute", "verify"])
def test_the_commands_without_spark_refuse_a_delta_table(delta, tmp_path, dtgrams, command):
    unknown = write_files(tmp_path, {"letter.txt": ROWS.text[0]}) / "letter.txt"
    corpus = ("--known", delta, "--unknown", unknown) if command in ("attribute", "verify") else (delta,)
    result = dtgrams(command, *corpus, "--out", tmp_path / "out.csv")
    assert result.status == 1
    assert "a table in the Delta format" in result.err


@pytest.mark.parametrize("kind", LOGS)
def test_icebergs_and_hudis_folders_are_refused_by_name(tmp_path, kind):
    table = write_files(tmp_path / "in/table", {LOGS[kind]: "{}", "data/2020/a.parquet": ROWS.to_parquet()})
    write_folders(table.parent, texts("en", [0]))
    for read in (find_inputs, read_table):
        for given in (table, table.parent, table / "data", table / "data/2020/a.parquet"):
            with pytest.raises(InputError, match=f"does not read {kind}'s folders"):
                read(given)


def test_an_author_or_a_folder_named_metadata_is_no_table(tmp_path):
    write_files(tmp_path, {"metadata/a.txt": "A text.", "ann/b.txt": "Another text."})
    assert list(read_table(tmp_path).author) == ["ann", "metadata"]


def test_a_name_with_dots_is_a_table_unless_it_is_a_file_or_ends_like_one(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"my.dumps/RC_2020-01.jsonl": "{}"}))
    files, tables = find_inputs(["Main.reddit.comments", "my.dumps", "table:comments", "table:db.csv"])
    assert (len(files), [table.name for table in tables]) == (1, ["main.reddit.comments", "comments", "db.csv"])
    for mistyped in ("dumsp", "RC_2020.zst", "texts.csv", "a/b.c"):
        with pytest.raises(InputError, match="no such file or folder"):
            find_inputs(mistyped)
    with pytest.raises(SettingsError, match="expected a table's name"):
        find_inputs("table:a; DROP TABLE b")


def test_the_columns_option_puts_the_standard_name_first_and_needs_a_table(tmp_path):
    assert parse_columns("text=content, author = user name") == {"text": "content", "author": "user name"}
    for wrong in ("content=text", "text", "text="):
        with pytest.raises(SettingsError):
            parse_columns(wrong)
    with pytest.raises(SettingsError, match="none is given"):
        find_inputs(write_dump(tmp_path / "a.zst", comments([0])), {"text": "content"})
