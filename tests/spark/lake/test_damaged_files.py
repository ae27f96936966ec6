"""A lake whose small files are damaged either works as before, or is refused without a change."""

import random
import shutil
from pathlib import Path

import pytest

from dtgrams import Lake
from dtgrams.lake.files.folder import Folder
from dtgrams.lake.tables import BY_NAME
from dtgrams.stages import ingest
from lakes import CONFIG, files_with, unpack_lake
from support import comments, write_dump

# Each function returns the damaged content, given a file's content and that of a like file from elsewhere.
DAMAGES = {
    "missing": None,
    "empty": lambda content, other: b"",
    "cut short": lambda content, other: content[: len(content) // 2],
    "garbled": lambda content, other: random.Random(0).randbytes(len(content)),
    "from another lake": lambda content, other: other,
}


def all_files(lake):
    return {str(path.relative_to(lake)): path.read_bytes() for path in lake.rglob("*") if path.is_file()}


def damage_file(file, kind, other_content):
    if kind == "missing":
        file.unlink()
    else:
        file.write_bytes(DAMAGES[kind](file.read_bytes(), other_content))


def damage_entry(lake, name, other_lake, kind):
    """Damage a file at the top of a lake, or all files of a folder there."""
    entry = lake / name
    files = [file for file in entry.rglob("*") if file.is_file()] if entry.is_dir() else [entry]
    other_files = all_files(other_lake)
    for file in files:
        other_content = other_files.get(str(file.relative_to(lake)))
        if not other_content:
            # The other lake has no file at this path, so take any from the same folder.
            other_content = next(content for path, content in other_files.items() if path.startswith(name))
        damage_file(file, kind, other_content)


def snapshot(lake):
    """Return a lake's results, and all that a later run depends on."""
    folder = Folder(str(lake))
    state = folder.state()
    commits = sorted(path.relative_to(lake) for path in lake.glob("*/_delta_log/*.json"))
    return {
        "settings": state.settings,
        "erased": state.erased,
        "selected": state.selected,
        "files": [folder.read(name) for name in ("key", "settings.json", "report/scores.csv", "report/summary.txt")],
        "commits": [path for path in commits if path.parts[0] != "runs"],
    }


@pytest.fixture(scope="module")
def other_lake(tmp_path_factory):
    """A lake with another key, other settings, another forgotten author and more runs."""
    folder = Folder(str(tmp_path_factory.mktemp("other") / "lake"))
    folder.create_or_repair()
    folder.update(settings={"seed": 1}, erased=["0" * 64])
    for number in range(200):
        folder.update(unsettled=[str(number)])
    for name, content in {"lock/1": b'{"released":true}', "logs/a.log": b"a log", "report/a.csv": b"a,b"}.items():
        folder.write(name, content)
    return Path(folder.root)


@pytest.mark.parametrize("kind", DAMAGES)
def test_each_damaged_file_ends_as_if_undisturbed_or_in_a_refusal(
    spark, built, copy, other_lake, tmp_path, dtgrams, kind
):
    Folder(str(copy)).remember_erased("leaver")
    names = sorted(path.name for path in copy.iterdir() if path.name not in BY_NAME)
    assert {"key", "lake.json", "settings.json", "lock", "logs", "report"} <= set(names)
    refused = []
    for name in names:
        lake = shutil.copytree(copy, tmp_path / f"without {name}")
        damage_entry(lake, name, other_lake, kind)
        before = all_files(lake)
        result = dtgrams("run", built / "dumps", "--lake", lake, spark=spark)
        if result.status == 0:
            assert snapshot(lake) == snapshot(copy), name
            assert (lake / "lake.json").read_bytes() == (lake / "lake.copy.json").read_bytes()
        else:
            assert (result.status, all_files(lake)) == (1, before), name
            assert name in result.err and ("Restore" in result.err or "Try again" in result.err), result.err
            refused.append(name)
    assert refused in (["key"], ["key", "lock"])


@pytest.mark.parametrize("change", ["key with a newline", "empty key", "no state"])
def test_a_forgotten_author_does_not_come_back_through_a_damaged_file(spark, copy, tmp_path, dtgrams, change):
    Folder(str(copy)).remember_erased("leaver")
    if change == "no state":
        for path in copy.glob("*.json"):
            path.unlink()
    elif change == "empty key":
        (copy / "key").write_bytes(b"")
    else:
        (copy / "key").write_bytes((copy / "key").read_bytes() + b"\n")
    result = dtgrams("ingest", write_dump(tmp_path / "a.zst", comments([0], ["leaver"])), "--lake", copy, spark=spark)
    assert result.status == 1 and "from a backup" in result.err
    assert dtgrams("status", "--lake", copy, "--check").status == 1
    assert not files_with(copy, "leaver")


def test_a_damaged_note_or_part_of_a_killed_ingest_is_read_again(spark, built, tmp_path, dtgrams, monkeypatch):
    lake = tmp_path / "lake"
    dumps = tmp_path / "dumps"
    for number in range(len(DAMAGES) + 1):
        write_dump(dumps / f"{number}.zst", comments([number], ["ann"], ["en"]))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ingest, "_commit", lambda *arguments: 1 / 0)
        dtgrams("ingest", dumps, "--lake", lake, "--config", CONFIG, spark=spark)
    # Each dump has left a folder of comments, and a note that it was read to its end.
    *notes, last_note = sorted(lake.glob("incoming/*.json"))
    for note, kind in zip(notes, DAMAGES, strict=True):
        damage_file(note, kind, last_note.read_bytes())
    (last_note.with_suffix("") / "0.parquet").unlink()
    assert dtgrams("ingest", dumps, "--lake", lake, spark=spark).status == 0
    stored_ids = sorted(row.id for row in Lake(spark, str(lake)).read("comments").collect())
    assert stored_ids == [f"ann-en-{number}" for number in range(6)]


@pytest.mark.parametrize(
    ("version", "name", "content"),
    [
        (2, "key", b"0" * 64),
        (2, "key", b""),
        (2, "settings.json", None),
        (2, "settings.json", b'{"seed'),
        (2, "lake.json", None),
        (2, "lake.json", b"[]"),
        (1, "erased.json", None),
        (1, "erased.json", b"{}"),
    ],
)
def test_a_damaged_lake_of_an_older_format_is_refused_before_it_is_migrated(
    spark, tmp_path, dtgrams, version, name, content
):
    lake = unpack_lake(tmp_path, version)
    if content is None:
        (lake / name).unlink()
    else:
        (lake / name).write_bytes(content)
    before = all_files(lake)
    result = dtgrams("run", "--lake", lake, spark=spark)
    assert result.status == 1 and f"{lake}/{name}" in result.err and "backup" in result.err
    after = {path: data for path, data in all_files(lake).items() if not path.startswith(("lock/", "logs/"))}
    assert after == before
