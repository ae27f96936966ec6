"""Saved models: the file that `attribute --save` writes and `attribute --model` reads.

A model keeps what a method learns from, and not the fitted method: the known texts, the background, their parses, any
states from an encoder, and the options. So it is plain data, and loading it runs no code. The method is fitted again,
which is quick next to parsing. The file is gzip around two lines of JSON: a `_Header`, and then the `_Content`.
"""

import gzip
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from dtgrams.api.parsing import CorpusParser
from dtgrams.corpus.files.limits import MIB, check_text
from dtgrams.corpus.languages import stated_or_sure_language
from dtgrams.corpus.text.cleaning import without_surrogates
from dtgrams.document import Document
from dtgrams.encoder import DEFAULT_ENCODER
from dtgrams.encoder.documents import states_key
from dtgrams.encoder.models import EncoderFiles
from dtgrams.encoder.states import EncoderStates
from dtgrams.errors import InputError, SettingsError, UnreadableError
from dtgrams.features.style.counts import style_fingerprint
from dtgrams.hashing import digest
from dtgrams.methods.background.encoder_statistics import EncoderStatistics
from dtgrams.methods.background.reference import BackgroundStatistics
from dtgrams.methods.background.selection import Background
from dtgrams.methods.background.statistics import LanguageStatistics
from dtgrams.methods.background.variation import Variation
from dtgrams.output import writing_atomically
from dtgrams.progress import log
from dtgrams.syntax.models import MODEL_NAMES, Models
from dtgrams.trees import Parse, is_tree

FILE_FORMAT = 1
# Against decompression bombs, the content may be at most so large, and at most so many times the size of the file.
MAX_CONTENT_BYTES = 1_024 * MIB
MAX_COMPRESSION_RATIO = 200
_MAX_HEADER_BYTES = 1_000
# gzip's default of 9 takes several times as long on parses, and gains little.
_COMPRESSION_LEVEL = 6


class ModelOptions(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The keywords of `attribute` that decide what is learnt. None stands for an option that was not given."""

    method: str | None = None
    feature: str | None = None
    words: int | None = None
    culling: float | None = None
    sample: int | None = None
    feature_set: str | None = None
    by: str | None = None
    wordnet: str | None = None
    models: str | None = None
    language: str | None = None
    encoder: str | None = None
    with_subject: bool | None = None
    # A model keeps the words of these two lists, and not their files' paths.
    word_list: tuple[str, ...] | None = None
    stop_list: tuple[str, ...] | None = None
    delete_pronouns: bool | None = None
    mask_content: bool | None = None

    def given(self) -> dict[str, Any]:
        """Return the options that were given, by their names."""
        return {name: value for name, value in msgspec.structs.asdict(self).items() if value is not None}


@dataclass(frozen=True)
class SavedModel:
    """What a method learns from.

    Attributes:
        known: The cleaned known texts. They still have their repeats, so that they are checked as in a direct call.
        background: Other people's texts, or their statistics.
        options: The user's options.
        parses: The trees that were made while learning, by a hash of the parser's fingerprint and the text. They are
            kept apart from the texts because a parsed text is cut differently, also by a method that needs no trees.
        states: What an encoder gave the texts, by their `states_key`.
    """

    known: Sequence[Document]
    background: Background
    options: ModelOptions
    parses: Mapping[str, Parse]
    states: Mapping[str, EncoderStates] = field(default_factory=dict)


class RememberingParser(CorpusParser):
    """A parser that reuses a model's parses and states, and adds those that it makes, so that they can be saved."""

    def __init__(self, cache: str | None, model: SavedModel) -> None:
        super().__init__(cache)
        self.parses = dict(model.parses)
        self.states = dict(model.states)

    def _encode(self, documents: Sequence[Document], encoder: EncoderFiles) -> list[Document]:
        keys = [states_key(document, encoder) for document in documents]
        with_saved_states = []
        for key, document in zip(keys, documents, strict=True):
            states = self.states.get(key)
            is_usable = states and states.is_whole(len(document.trees.sentence_lengths))
            with_saved_states.append(replace(document, states=states) if is_usable else document)
        encoded = super()._encode(with_saved_states, encoder)
        self.states |= {key: document.states for key, document in zip(keys, encoded, strict=True) if document.states}
        return encoded

    def _parse(self, documents: Sequence[Document], models: str) -> list[Document]:
        # Trees from other parser models are not found, since that parser's habits would be mistaken for style.
        languages = {str(document.language) for document in documents if not document.parse}
        parser_models = Models.named(models).ensure_available(languages)
        fingerprints = {language: parser_models.fingerprint(language) for language in languages}

        def with_saved_trees(document: Document) -> Document:
            if document.parse:
                return document
            fingerprint = fingerprints[str(document.language)]
            parse = self.parses.get(digest(fingerprint, document.text))
            return replace(document, parse=parse, parser=fingerprint) if parse else document

        parsed = super()._parse([with_saved_trees(document) for document in documents], models)
        for given, result in zip(documents, parsed, strict=True):
            if not given.parse:
                self.parses[digest(result.parser, result.text)] = result.trees
        return parsed


class _Header(msgspec.Struct):
    """The first line, which is the same in every format: the format's number, and the version of dtgrams."""

    dtgrams_model: int
    version: str


class _Text(msgspec.Struct, omit_defaults=True):
    """The fields of a `Document` that attribution uses. It has a `parse` only if the user gave it already parsed."""

    text: str
    id: str = ""
    author: str | None = None
    language: str | None = None
    work: str | None = None
    source: str = ""
    parse: Parse | None = None
    parser: str | None = None


class _Statistics(msgspec.Struct, omit_defaults=True):
    """A background of statistics, with the fingerprint of the definitions of the patterns that they count."""

    style: str
    languages: dict[str, LanguageStatistics]
    variation: Variation | None = None
    encoder: EncoderStatistics | None = None


class _Content(msgspec.Struct, omit_defaults=True):
    """The second line, with the fields of `SavedModel`."""

    options: ModelOptions
    known: list[_Text]
    background: list[_Text] | _Statistics
    parses: dict[str, Parse]
    states: dict[str, EncoderStates] = {}


def save_model(model: SavedModel, path: str) -> None:
    """Write a model to a file that only its owner can read. A failure leaves any earlier file as it was."""
    known = model.known
    if not model.options.language:
        # A sure language counts as a stated one does, so this spares each later call the detection and changes nothing.
        known = [replace(text, language=stated_or_sure_language(text)) for text in known]
    background: list[_Text] | _Statistics
    if isinstance(model.background, BackgroundStatistics):
        given = model.background
        background = _Statistics(style_fingerprint(), dict(given.languages), given.variation, given.encoder)
    else:
        background = [_stored_text(text) for text in model.background]
    stored_known = [_stored_text(text) for text in known]
    content = _Content(model.options, stored_known, background, dict(model.parses), dict(model.states))

    lines = msgspec.json.Encoder(enc_hook=_plain_value).encode_lines(
        [_Header(FILE_FORMAT, version("dtgrams")), content]
    )
    compressed = gzip.compress(lines, _COMPRESSION_LEVEL, mtime=0)
    if len(lines) > _content_limit(len(compressed)):
        raise _too_large_error(path)
    with writing_atomically(Path(path)) as draft, open(draft, "wb", opener=_open_for_owner) as file:
        file.write(compressed)
    log.info(
        f"saved the model to {path}. It holds every word of the known texts and of any background texts, "
        "with their authors' names, so guard it as you do those texts"
    )


def load_model(path: str) -> SavedModel:
    """Read a model. Raise `InputError` if the file is not one, is damaged or too large, or has a newer format."""
    try:
        with gzip.open(path) as file:
            header = _read_header(file, path)
            limit = _content_limit(os.path.getsize(path))
            line = file.read(limit + 1)
        if len(line) > limit:
            raise _too_large_error(path)
        content = msgspec.json.decode(line, type=_Content)
    except (gzip.BadGzipFile, zlib.error, EOFError, msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise _damaged_error(path, error) from error
    except OSError as error:
        raise UnreadableError(f"{path}: the model cannot be read ({error.strerror})") from error

    if isinstance(content.background, _Statistics) and content.background.style != style_fingerprint():
        raise InputError(
            f"{path}: the statistics in this model are for dtgrams {header.version}; export them and save it again"
        )
    try:
        model = _checked_model(content)
    except InputError as error:
        raise _damaged_error(path, error) from error
    if header.version != version("dtgrams"):
        log.warning(f"{path} was saved by dtgrams {header.version}, whose answers may differ from this version's")
    return model


def options_with_model(saved: ModelOptions, given: ModelOptions) -> ModelOptions:
    """Return the options for a call with a model. Raise `SettingsError` if a given option conflicts with the model's.

    The parser models may differ. The user must name a folder, or an encoder other than the default, again. So a model
    from someone else never decides which files are loaded.
    """
    saved_values = saved.given()
    given_values = given.given()
    folder_options = ["wordnet"] if saved.wordnet else []
    if saved.models and saved.models not in MODEL_NAMES:
        folder_options.append("models")
    if saved.encoder and saved.encoder != DEFAULT_ENCODER:
        folder_options.append("encoder")
    for name in folder_options:
        if not given_values.get(name):
            noun = "encoder" if name == "encoder" else "folder"
            raise SettingsError(f"the model was saved with --{name} {saved_values[name]}; give that {noun} again")

    for name, value in given_values.items():
        saved_value = saved_values.get(name, "auto" if name == "method" else None)
        if value != saved_value and name not in ("models", *folder_options):
            flag = f"--{name.replace('_', '-')}"
            saved_with = f"without {flag}" if saved_value is None else f"with {_as_typed(flag, saved_value)}"
            raise SettingsError(f"{_as_typed(flag, value)} cannot go with this --model, which was saved {saved_with}")
    return msgspec.structs.replace(saved, **given_values)


def _as_typed(flag: str, value: object) -> str:
    """Return an option with its value, for a message."""
    if isinstance(value, tuple):
        return f"a {flag} of {len(value):,} words (from '{value[0]}' to '{value[-1]}')" if value else flag
    return flag if value is True else f"{flag} {value}"


def _stored_text(text: Document) -> _Text:
    # A `Document` from Python may have a number for a label, and a path may have bytes that are not UTF-8.
    work = without_surrogates(str(text.work)) if text.work else None
    return _Text(
        text=text.text,
        id=without_surrogates(str(text.id)),
        author=text.author,
        language=text.language,
        work=work,
        source=without_surrogates(text.source),
        parse=text.parse,
        parser=text.parser,
    )


def _plain_value(value: object) -> object:
    """Convert the values that JSON lacks: NumPy's numbers and arrays, and paths."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _open_for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _content_limit(file_bytes: int) -> int:
    return min(MAX_CONTENT_BYTES, MAX_COMPRESSION_RATIO * file_bytes)


def _read_header(file: gzip.GzipFile, path: str) -> _Header:
    try:
        header = msgspec.json.decode(file.readline(_MAX_HEADER_BYTES), type=_Header)
    except (gzip.BadGzipFile, msgspec.DecodeError) as error:
        raise InputError(f"{path}: this is not a model from `dtgrams attribute --save`") from error
    if header.dtgrams_model != FILE_FORMAT:
        raise InputError(
            f"{path}: dtgrams {header.version} saved this model in format {header.dtgrams_model}, and this version "
            f"reads format {FILE_FORMAT}; upgrade dtgrams, or save the model again"
        )
    return header


def _checked_model(content: _Content) -> SavedModel:
    """Return the model. Raise `InputError` for anything that `save_model` cannot have written."""
    if not content.known or not all(text.author for text in content.known):
        raise InputError("it lacks known texts, or their authors")
    for parse in content.parses.values():
        _check_trees(parse)
    background: Background
    if isinstance(content.background, _Statistics):
        stored = content.background
        background = BackgroundStatistics(stored.languages, stored.variation, stored.encoder)
    else:
        background = [_checked_document(text) for text in content.background]
    known = [_checked_document(text) for text in content.known]
    return SavedModel(known, background, content.options, content.parses, content.states)


def _checked_document(text: _Text) -> Document:
    check_text(text.text, text.id or "a text")
    if text.parse:
        _check_trees(text.parse)
    return Document(**msgspec.structs.asdict(text))


def _check_trees(parse: Parse) -> None:
    columns = (parse.words, parse.lemmas, parse.upos, parse.feats, parse.heads, parse.deprels)
    if {len(column) for column in columns} != {sum(parse.sentence_lengths)}:
        raise InputError("the columns of a parse differ in length")
    for start, end in parse.sentence_spans():
        if not start < end <= len(parse.heads) or not is_tree(parse.heads[start:end]):
            raise InputError("a parsed sentence is not a tree")


def _damaged_error(path: str, cause: Exception) -> InputError:
    return InputError(f"{path}: the model is damaged ({cause}); copy it or save it again")


def _too_large_error(path: str) -> InputError:
    return InputError(
        f"{path}: the model is too large. Unpacked, it may have at most {MAX_CONTENT_BYTES // MIB:,} MiB, "
        f"and at most {MAX_COMPRESSION_RATIO} times the size of its file"
    )
