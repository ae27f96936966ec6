"""Downloading and sharing models. A loopback server offers compact models as if they were Stanza's official ones."""

import json
import shutil

import pytest
import torch
from stanza.resources.common import DEFAULT_RESOURCES_VERSION

from dtgrams.engine.models import find_on_worker, share_through_lake
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import Folder
from dtgrams.syntax.models import Models
from dtgrams.syntax.stanza_parser import StanzaParser
from sites import COMPACT, add_language, model_site


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A download site that has Dutch."""
    with model_site(tmp_path, monkeypatch) as new_site:
        add_language(new_site, "nl")
        yield new_site


@pytest.fixture
def site_folder(site):
    return site.folder


def test_official_models_are_fetched_once_and_then_parse(site_folder, tmp_path, dtgrams):
    assert dtgrams("models", "fetch", "nl", "--models=official", "--to", tmp_path / "copy").status == 0
    assert Models.named(str(tmp_path / "copy")).fingerprint("nl") == COMPACT.fingerprint("nl")
    shutil.rmtree(site_folder)
    (tmp_path / "a.txt").write_text("De kat slaapt op de bank in de kamer.")
    result = dtgrams("grams", tmp_path / "a.txt", "--feature", "upos-1", "--language", "nl", "--models=official")
    assert json.loads(result.out)["upos-1"]["NOUN"] == 3
    assert "official models" in result.err


@pytest.mark.parametrize("damage", ["missing", "corrupt"])
def test_a_failed_download_names_the_compact_models_and_keeps_nothing(site_folder, tmp_path, dtgrams, damage):
    file = site_folder / "nl/pos/compact.pt"
    if damage == "missing":
        file.unlink()
    else:
        file.write_bytes(b"half")
    result = dtgrams("models", "fetch", "nl", "--models=official")
    assert result.status == 1
    assert "--models compact" in result.err
    assert not list((tmp_path / "cache").rglob("*.pt"))


def test_the_file_format_of_stanzas_own_trainers_loads(tmp_path):
    COMPACT.copy(["nl"], tmp_path)
    for file in tmp_path.rglob("*.pt"):
        torch.save(torch.load(file), file, _use_new_zipfile_serialization=False)
    assert next(StanzaParser(Models.named(str(tmp_path)), "nl").parse(["De kat slaapt."])).upos[1] == "NOUN"


def test_a_language_without_models_is_named(site_folder, dtgrams):
    assert "no parser for the language 'fi' among the official" in dtgrams("models", "fetch", "fi").err
    assert "they cover de, en, es, fr, nl, pt" in dtgrams("models", "fetch", "fi", "--models", "compact").err


def test_each_release_of_stanza_has_its_own_listing(site_folder, monkeypatch):
    downloaded = Models.named("official").ensure_available(["nl"])
    monkeypatch.setattr("dtgrams.syntax.models.version", lambda name: "1.15.99")
    assert downloaded.has("nl")
    assert not Models.named("official").has("nl")
    monkeypatch.setenv("DTGRAMS_MODEL_DIR", str(downloaded.folder))
    assert Models.named("official").has("nl")


@pytest.mark.parametrize("cached_languages", [[], ["nl"]])
def test_a_language_that_stanza_can_only_tokenize_is_one_without_a_parser(site_folder, dtgrams, cached_languages):
    file = site_folder / f"resources_{DEFAULT_RESOURCES_VERSION}.json"
    package = {"tokenize": "absent"}
    entry = {"tokenize": {"absent": {"md5": ""}}, "default_processors": package, "packages": {"default": package}}
    file.write_text(json.dumps(json.loads(file.read_text()) | {"my": entry}))
    Models.named("official").ensure_available(cached_languages)
    assert "no parser for the language 'my'" in dtgrams("models", "fetch", "my").err


def test_a_worker_without_the_drivers_folder_takes_the_models_from_the_lake(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    COMPACT.copy(["nl", "de"], tmp_path / "driver")
    models = Models.named(str(tmp_path / "driver"))
    lake = Folder(str(tmp_path / "lake"))
    # The last argument says whether to copy the models into the lake.
    shipped = share_through_lake(models, "nl", lake, True)
    left_behind = share_through_lake(models, "de", lake, False)
    shutil.rmtree(tmp_path / "driver")
    assert find_on_worker(shipped).fingerprint("nl") == COMPACT.fingerprint("nl")
    with pytest.raises(DtgramsError, match="a worker has other 'de' models"):
        find_on_worker(left_behind)


def test_by_default_a_compact_language_needs_no_download_and_another_gets_the_fast_package(site, tmp_path, dtgrams):
    def without_weights_for_default(entry):
        entry["pos"]["large"] = {"md5": ""}
        entry["packages"]["default"] = entry["packages"]["default"] | {"pos": "large"}

    add_language(site, "it", weights="nl", edit=without_weights_for_default)
    (tmp_path / "a.txt").write_text("De kat slaapt op de bank in de kamer.")
    command = ("grams", tmp_path / "a.txt", "--feature=upos-1", "--language")
    dutch = dtgrams(*command, "nl")
    assert "compact models" in dutch.err
    assert not (tmp_path / "cache").exists()
    italian = dtgrams(*command, "it")
    assert "official default_fast models" in italian.err
    assert italian.out == dutch.out
    # A folder for a machine that is offline has both kinds.
    assert dtgrams("models", "fetch", "en", "it", "--to", tmp_path / "copy").status == 0
    for language in ("en", "it"):
        assert Models.named(str(tmp_path / "copy")).fingerprint(language) == Models.named("auto").fingerprint(language)


def test_a_language_whose_lemmatiser_is_identity_is_downloaded(site):
    def as_for_vietnamese(entry):
        del entry["lemma"]
        for package in entry["packages"].values():
            package["lemma"] = "identity"

    add_language(site, "vi", weights="en", edit=as_for_vietnamese)
    [parse] = StanzaParser(Models.named("official").ensure_available(["vi"]), "vi").parse(["Cats were sleeping."])
    assert parse.lemmas == ["Cats", "were", "sleeping", "."]


def test_weights_that_were_replaced_since_the_listing_was_fetched_are_downloaded(site):
    add_language(site, "de")
    official = Models.named("official").ensure_available(["nl"])
    for language in ("nl", "de"):
        add_language(site, language, weights="en")
    assert official.ensure_available(["de"]).fingerprint("de") == COMPACT.fingerprint("en")
    assert official.ensure_available(["nl"]).fingerprint("nl") == COMPACT.fingerprint("nl")


def test_a_worker_whose_home_cannot_be_written_unpacks_models_in_its_working_folder(tmp_path, monkeypatch):
    (tmp_path / "home").write_text("no folder can be made below a file, not even by root")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home/.cache"))
    COMPACT.copy(["nl"], tmp_path / "driver")
    shipped = share_through_lake(Models.named(str(tmp_path / "driver")), "nl", Folder("memory://yarn/lake"), True)
    shutil.rmtree(tmp_path / "driver")
    monkeypatch.chdir(tmp_path)
    assert find_on_worker(shipped).fingerprint("nl") == COMPACT.fingerprint("nl")
