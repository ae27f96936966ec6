"""`attribute --save` and `--model`: a model answers as the known texts do, and a bad file is refused."""

import gzip
import json
import pickle
import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

import dtgrams as api
from dtgrams.api.attribute import saved_model
from dtgrams.errors import InputError, SettingsError
from dtgrams.methods.background.reference import shipped_statistics
from dtgrams.syntax import parsing
from dtgrams.syntax.models import Models
from support import AUTHORS, parsed, texts, write_folders, write_table

KNOWN = texts("en", range(3), AUTHORS[:3])
UNKNOWN = texts("en", [4], AUTHORS[2:4])
GERMAN = texts("de", [4], AUTHORS[:1])
BACKGROUND = texts("en", range(4), [f"writer_{number:02}" for number in range(6, 11)])


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A model with parses. Tests only read it."""
    path = tmp_path_factory.mktemp("saved") / "writers.model"
    api.attribute(known=texts("en", range(2), AUTHORS[:2]), method="delta", feature="upos-2", save=path)
    return path


@pytest.fixture
def parsed_texts(monkeypatch):
    """The texts that the parser is given. They are parsed as usual."""
    seen = []
    parse = parsing._parse_with_cache

    def record(texts, *arguments):
        seen.extend(texts)
        return parse(texts, *arguments)

    monkeypatch.setattr(parsing, "_parse_with_cache", record)
    return seen


def changed(model, path, change):
    """Write a copy of the model, after `change` has edited its header and its content."""
    header, content = map(json.loads, gzip.decompress(model.read_bytes()).splitlines())
    change(header, content)
    path.write_bytes(gzip.compress(f"{json.dumps(header)}\n{json.dumps(content)}\n".encode()))
    return path


def test_a_model_gives_the_same_table_and_page_without_the_known_texts(dtgrams, tmp_path, compact):
    shared = texts("en", [9], AUTHORS[:1])[0]
    known = write_folders(tmp_path / "known", [*KNOWN, shared, replace(shared, author=AUTHORS[1])])
    learning = ("--known", known, "--background", write_table(tmp_path / "others.jsonl", BACKGROUND))
    unknown = write_table(tmp_path / "unknown.jsonl", [UNKNOWN[0], KNOWN[0], shared])

    def answers(*options):
        outputs = (tmp_path / "out.csv", tmp_path / "why.html")
        rule = ("--prior", 0.8, "--name-from", 0.4, "--against", AUTHORS[1])
        call = ("attribute", *options, "--unknown", unknown, *rule, *compact)
        result = dtgrams(*call, "--out", outputs[0], "--explain", outputs[1])
        assert result.status == 0, result.err
        return [output.read_text() for output in outputs]

    direct = answers(*learning)
    saving = dtgrams("attribute", *learning, "--save", tmp_path / "model")
    assert saving.status == 0 and "every word" in saving.err
    assert (tmp_path / "model").stat().st_mode & 0o777 == 0o600
    shutil.rmtree(known)
    (tmp_path / "others.jsonl").unlink()
    assert answers("--model", tmp_path / "model") == direct
    assert direct[0].count("not answered") == 2


def test_across_languages_only_the_unknown_texts_are_parsed_later_and_none_is_saved(tmp_path, parsed_texts):
    (tmp_path / "usual.json").write_bytes(shipped_statistics().to_json())
    path = tmp_path / "model"
    direct = api.attribute(known=KNOWN, unknown=GERMAN, background=tmp_path / "usual.json", save=path)
    assert len(saved_model.load_model(path).parses) == len(KNOWN)
    assert GERMAN[0].text[:30].encode() not in gzip.decompress(path.read_bytes())
    parsed_texts.clear()
    later = api.attribute(model=path, unknown=GERMAN)
    assert parsed_texts == [GERMAN[0].text]
    assert (later.answers[0].ratios, later.note) == (direct.answers[0].ratios, direct.note)
    # The saved parses do not change a method that needs none.
    together = {"unknown": UNKNOWN, "together": True, "closed": True}
    assert api.attribute(model=path, **together).rows() == api.attribute(known=KNOWN, **together).rows()


def test_works_options_and_the_users_own_parses_are_kept(tmp_path, parsed_texts):
    known = [replace(text, work=np.int64(1 + index // 2)) for index, text in enumerate(parsed("en")[:8])]
    options = {"method": "burrows", "feature": "upos-2", "words": 20, "language": "English"}
    direct = api.attribute(known=known, unknown=parsed("en")[9], save=tmp_path / "model", **options)
    parsed_texts.clear()
    later = api.attribute(model=tmp_path / "model", unknown=parsed("en")[9], method="burrows")
    assert (later.rows(), later.note, parsed_texts) == (direct.rows(), direct.note, [])
    assert [text.work for text in saved_model.load_model(tmp_path / "model").known] == list("11223344")


def test_other_parser_models_parse_the_known_texts_again(model, tmp_path, parsed_texts):
    Models.named("compact").copy(["en"], tmp_path)
    with (tmp_path / "en/pos/compact.pt").open("ab") as file:
        file.write(b"\0")
    parser = saved_model.RememberingParser(None, saved_model.load_model(model))
    parser.parse(KNOWN[:1], "compact")
    assert parsed_texts == []
    parser.parse(KNOWN[:1], str(tmp_path))
    assert parsed_texts == [KNOWN[0].text]


@pytest.mark.parametrize(
    "options",
    [
        ("--known", "known"),
        ("--background", "others"),
        ("problems",),
        ("--method", "auto"),
        ("--words", 50),
        ("--language", "de"),
        ("--spark",),
        ("--out", "writers.model"),
        ("--explain", "writers.model"),
        ("--save", "writers.model"),
        ("--save", "unknown.jsonl"),
        ("--save", "out.csv"),
    ],
)
def test_an_option_that_conflicts_with_the_model_is_refused(model, dtgrams, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    shutil.copy(model, tmp_path)
    write_table(tmp_path / "unknown.jsonl", UNKNOWN)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = dtgrams("attribute", "--model", model.name, "--unknown", "unknown.jsonl", "--out", "out.csv", *options)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_call_that_would_lose_an_option_or_an_input_is_refused(dtgrams, tmp_path):
    known = write_table(tmp_path / "known.jsonl", KNOWN)
    saving = ("attribute", "--known", known, "--save", tmp_path / "model")
    for options in (("--closed",), ("--out", tmp_path / "out.csv"), ("--unknown", known)):
        assert dtgrams(*saving, *options).status == 2
    with pytest.raises(SettingsError, match="also an input"):
        api.attribute(known=known, save=known)
    assert list(tmp_path.iterdir()) == [known]


@pytest.mark.parametrize("option", ["models", "wordnet"])
def test_no_folder_is_opened_because_a_model_names_it(model, tmp_path, option):
    path = changed(model, tmp_path / "model", lambda _, content: content["options"].update({option: str(tmp_path)}))
    with pytest.raises(SettingsError, match="give that folder again"):
        api.attribute(model=path, unknown=UNKNOWN)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda header, _: header.update(dtgrams_model=saved_model.FILE_FORMAT + 1), "upgrade dtgrams"),
        (lambda _, content: content.update(known=[]), "damaged"),
        (lambda _, content: content["known"][0].update(text=7), "damaged"),
        (lambda _, content: content["known"][0].update(language="elvish"), "damaged"),
        (lambda _, content: content["options"].update(cache="/tmp"), "damaged"),
        (lambda _, content: next(iter(content["parses"].values()))["upos"].pop(), "damaged"),
        (lambda _, content: next(iter(content["parses"].values()))["heads"].__setitem__(0, 1), "damaged"),
        (lambda _, content: content.update(background={"style": "old", "languages": {}}), "export them"),
    ],
)
def test_content_that_was_not_saved_by_this_version_is_refused(model, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        saved_model.load_model(changed(model, tmp_path / "model", change))


def test_a_model_from_another_version_loads_with_a_warning(model, tmp_path, caplog):
    saved_model.load_model(changed(model, tmp_path / "model", lambda header, _: header.update(version="0.0.1")))
    assert "0.0.1" in caplog.text


def test_a_foreign_or_damaged_file_or_a_bomb_gets_one_line(model, dtgrams, tmp_path):
    whole = model.read_bytes()
    header = gzip.decompress(whole).splitlines(keepends=True)[0]
    unknown = write_table(tmp_path / "unknown.jsonl", UNKNOWN)
    call = ("attribute", "--model", tmp_path / "model", "--unknown", unknown, "--out", tmp_path / "out.csv")
    assert "cannot be read" in dtgrams(*call).err
    for content, message in (
        (b"", "not a model"),
        (pickle.dumps({"known": []}), "not a model"),
        (gzip.compress(unknown.read_bytes()), "not a model"),
        (whole[:-3], "damaged"),
        (gzip.compress(header + b" " * 5_000_000), "too large"),
    ):
        (tmp_path / "model").write_bytes(content)
        result = dtgrams(*call)
        assert (result.status, result.err.count("\n")) == (1, 1)
        assert message in result.err


def test_no_changed_byte_goes_unnoticed(model, tmp_path):
    whole = model.read_bytes()
    # gzip's own header has 10 bytes, most of which mean nothing.
    for position in random.Random(0).sample(range(10, len(whole)), 50):
        (tmp_path / "model").write_bytes(whole[:position] + bytes([whole[position] ^ 0xFF]) + whole[position + 1 :])
        with pytest.raises(InputError):
            saved_model.load_model(tmp_path / "model")


def test_a_model_too_large_to_load_is_not_saved_and_the_earlier_one_stays(model, tmp_path, monkeypatch):
    path = shutil.copy(model, tmp_path / "model")
    monkeypatch.setattr(saved_model, "MAX_CONTENT_BYTES", 1_000)
    with pytest.raises(InputError, match="too large"):
        api.attribute(known=KNOWN, method="delta", save=path)
    assert path.read_bytes() == model.read_bytes()
