"""Recognising a lake of an older format from its plain files. tests/spark/lake/test_migration.py migrates real ones."""

import json

import pytest

from dtgrams.lake.files.folder import Folder


def write_old_lake(path, lake_format):
    folder = Folder(str(path))
    folder.write("key", b"0" * 64)
    folder.write("lake.json", json.dumps({"format": lake_format}).encode())
    folder.write("settings.json", b'{"seed": 7}')
    return folder


@pytest.mark.parametrize(("lake_format", "needed_to_read"), [(1, True), (2, False)])
def test_a_migration_is_needed_until_it_has_finished(tmp_path, lake_format, needed_to_read):
    folder = write_old_lake(tmp_path, lake_format)
    assert folder.needs_migration() == needed_to_read
    assert folder.needs_migration(to_write=True)

    # A migration begins by saving the state, even though no field changes.
    folder.update(versions_before={})
    assert json.loads(folder.read("lake.json"))["format"] == 3
    assert folder.needs_migration() == needed_to_read
    assert folder.needs_migration(to_write=True)

    folder.update(migrating_from=None)
    assert not folder.needs_migration(to_write=True)
    assert folder.settings() == {"seed": 7}


@pytest.mark.parametrize("typed_name", ["Ann", "u/Ann", "/u/Ann"])
def test_a_name_that_format_1_erased_as_it_was_typed_stays_erased(tmp_path, typed_name):
    folder = write_old_lake(tmp_path, 1)
    folder.write("erased.json", json.dumps([folder.names().tombstone(typed_name)]).encode())
    assert folder.names().is_erased("ann")
