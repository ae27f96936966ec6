"""Find, identify and copy the Stanza models that the user chose with `--models`.

The choices are:

- `compact`: small models for six languages, which are bundled with dtgrams.
- `official` and `default_fast`: two packages of Stanza's own models, which are downloaded into the user's cache.
- `auto`: the compact models for their languages, and `default_fast` for all others.
- The path of a folder of models.

Every folder has Stanza's layout. Its listing (`resources.json`) names each language's models, and the files lie at
`<language code>/<processor>/<model>.pt`. A processor is one step of Stanza's pipeline, such as `pos`, and a package
names one model for each processor.
"""

import atexit
import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import resources
from importlib.metadata import version
from pathlib import Path

import platformdirs

from dtgrams.errors import LanguageError, SettingsError
from dtgrams.hashing import digest
from dtgrams.output import writing_atomically
from dtgrams.syntax.listing import LISTING_FILE, file_hash, listed_files, read_listing
from dtgrams.syntax.scripts import TRADITIONAL_CHINESE

# A parser needs all of these. It also uses `mwt`, the expander of multiword tokens, in languages that have one.
REQUIRED_PROCESSORS = ("tokenize", "pos", "lemma", "depparse")
# Increase this when a change to our parsing code changes parses, so that stored parses are made again.
PARSER_REVISION = 1
# The advice that ends a refusal for want of a parser.
WITHOUT_A_PARSER = (
    "Within one language, these need no parser: the methods blend, delta and its relatives, combined and impostors, "
    "and the features words and char-N"
)
# Stanza's official package for CPUs, which has no character language models.
FAST_PACKAGE = "default_fast"
# Any other value of `--models` is a folder.
MODEL_NAMES = ("auto", "compact", "official", FAST_PACKAGE)
_LABELS = {
    "auto": f"compact and official {FAST_PACKAGE}",
    "compact": "compact",
    "official": "official",
    FAST_PACKAGE: f"official {FAST_PACKAGE}",
}
# Parsing speeds on one core. The speed of the compact models is that of dtgrams' parse stage on Spark. The other two
# follow from it by the ratios in docs/cluster.md, where `default_fast` takes 5 times as long, and `official` 17 times.
COMPACT_CHARS_PER_SECOND = 50_000
_CHARS_PER_SECOND_WITH_EMBEDDINGS = 9_000
_CHARS_PER_SECOND_WITH_CHARACTER_MODELS = 3_000


@dataclass(frozen=True)
class Models:
    """A choice of Stanza models, for any number of languages. Create one with `Models.named`.

    Attributes:
        name: What the user asked for: one of `MODEL_NAMES`, or the path of a folder.
        folder: Where the models are, or will be once they are downloaded. For `auto`, where the official ones are.
    """

    name: str
    folder: Path

    @classmethod
    def named(cls, name: str) -> "Models":
        """Return the models that a value of `--models` stands for, without checking or downloading them."""
        if name == "compact":
            return cls(name, _compact_folder())
        if name in MODEL_NAMES:
            return cls(name, _official_folder())
        return cls(name, Path(name).expanduser().absolute())

    def for_language(self, language: str) -> "Models":
        """Return the models that parse one language: compact or official ones for `auto`, and otherwise `self`."""
        if self.name != "auto":
            return self
        compact = Models.named("compact")
        return compact if compact.has(language) else Models(FAST_PACKAGE, self.folder)

    @property
    def are_official(self) -> bool:
        """Whether these are Stanza's official models, which come by download. They need not be present yet."""
        return self.name in ("official", FAST_PACKAGE)

    @property
    def label(self) -> str:
        """The description of these models in tables and reports, such as `Stanza 1.15.1, compact models`."""
        kind = _LABELS.get(self.name, f"folder {self.folder.name}")
        return f"Stanza {version('stanza')}, {kind} models"

    def label_for(self, languages: Iterable[str]) -> str:
        """Return the `label` of the models that the languages use. For `auto`, these may be of only one kind."""
        used = {self.for_language(language) for language in languages}
        return used.pop().label if len(used) == 1 else self.label

    def codes(self, language: str) -> list[str]:
        """Return Stanza's codes for a language. There is one, except that Chinese may have one for each script."""
        models = self.for_language(language)
        code = read_listing(models.folder).get(language, {}).get("alias", language)
        if language == "zh" and models.processors(TRADITIONAL_CHINESE):
            return [code, TRADITIONAL_CHINESE]
        return [code]

    def processors(self, code: str) -> dict[str, str]:
        """Return the name of each processor's model for one of Stanza's codes, or nothing if there is no parser."""
        models = self.for_language(code)
        packages = read_listing(models.folder).get(code, {}).get("packages", {})
        if models.name == FAST_PACKAGE and FAST_PACKAGE in packages:
            package = packages[FAST_PACKAGE]
        else:
            package = packages.get("default", {})
        if not all(processor in package for processor in REQUIRED_PROCESSORS):
            return {}
        used = (*REQUIRED_PROCESSORS, "mwt")
        return {processor: model for processor, model in package.items() if processor in used}

    def files(self, language: str) -> list[Path]:
        """Return the model files that a language needs, present or not. There are none if it has no listed parser."""
        models = self.for_language(language)
        files = []
        for code in self.codes(language):
            files += listed_files(models.folder, code, models.processors(code))
        return files

    def reads_latin_only(self, language: str) -> bool:
        """Return whether these are Stanza's Serbian models from the SET treebank, which has no Cyrillic."""
        return language == "sr" and any(file.stem == "set" for file in self.files(language))

    def has(self, language: str) -> bool:
        """Return whether a language can be parsed now, with no download."""
        files = self.files(language)
        return bool(files) and all(file.is_file() for file in files)

    def languages(self) -> list[str]:
        """Return the sorted codes of the languages that can be parsed now, with no download."""
        folders = [self.folder, _compact_folder()] if self.name == "auto" else [self.folder]
        codes = {entry.name for folder in folders for entry in folder.glob("*") if entry.is_dir()}
        return sorted(code for code in codes if self.has(code))

    def usual_speed(self, language: str) -> int:
        """Estimate how many characters one core parses in a second, from the kinds of network that the models use."""
        kinds = {file.parent.name for file in self.files(language)}
        if not kinds:
            # Before the listing is downloaded, assume what Stanza's packages usually have.
            kinds = {"forward_charlm"} if self.name == "official" else {"pretrain"}
        # Stanza keeps character language models in `forward_charlm`, and pretrained word embeddings in `pretrain`.
        if "forward_charlm" in kinds:
            return _CHARS_PER_SECOND_WITH_CHARACTER_MODELS
        if "pretrain" in kinds:
            return _CHARS_PER_SECOND_WITH_EMBEDDINGS
        return COMPACT_CHARS_PER_SECOND

    def fingerprint(self, language: str) -> str:
        """Return a hash of all that decides a language's parses: the weights, Stanza's version and `PARSER_REVISION`.

        A copy of the same models in another folder has the same fingerprint.
        """
        return digest(PARSER_REVISION, version("stanza"), self._content_hashes(language))

    def weights(self, language: str) -> str:
        """Return a hash like `fingerprint`, but one that stays the same in every release of Stanza."""
        return digest(PARSER_REVISION, self._content_hashes(language))

    def stamp(self) -> str:
        """Return a cheap hash that changes whenever the fingerprints of a user's folder of models may have changed.

        It covers the files' sizes and modification times, so no file is read. For the models of `MODEL_NAMES`, it
        covers only the name and the versions.
        """
        files = [] if self.name in MODEL_NAMES else sorted(self.folder.glob("*/*/*.pt"))
        file_versions = [(str(file), file.stat().st_size, file.stat().st_mtime) for file in files]
        return digest(self.name, PARSER_REVISION, version("stanza"), file_versions)

    def ensure_available(self, languages: Iterable[str], update: bool = False) -> "Models":
        """Make sure that all the languages can be parsed, and return `self`.

        Official models are downloaded if they are missing, and with `update` even if they are not.

        Raises:
            SettingsError: The name is neither one of `MODEL_NAMES` nor a folder of models. This is checked even if
                no languages are given.
            LanguageError: A language has no parser, or its download failed.
        """
        # Imported here, because that module imports this one.
        from dtgrams.syntax.download import download

        if self.name not in MODEL_NAMES and not read_listing(self.folder):
            raise SettingsError(
                f"--models {self.name}: expected auto, official, compact, default_fast, "
                f"or a folder with Stanza's {LISTING_FILE}"
            )
        for language in sorted(set(languages)):
            models = self.for_language(language)
            is_missing = not read_listing(models.folder) or not all(file.is_file() for file in models.files(language))
            if models.are_official and (update or is_missing):
                download(models, language)
            if not models.has(language):
                kind = _LABELS.get(models.name, models.name)
                coverage = "" if models.are_official else f"; they cover {', '.join(models.languages())}"
                raise LanguageError(
                    f"no parser for the language '{language}' among the {kind} models{coverage}. "
                    f"Choose other --models, or leave that language out (in a lake, with --pairs). {WITHOUT_A_PARSER}"
                )
        return self

    def copy(self, languages: Iterable[str], target: Path) -> None:
        """Add the languages' models to the folder `target`, which can be shipped to a cluster for `--models`."""
        target_listing = read_listing(target)
        for language in languages:
            models = self.for_language(language)
            source_listing = read_listing(models.folder)
            for file in models.files(language):
                target_file = target / file.relative_to(models.folder)
                target_file.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target_file)
            # The language's entry may be only an alias for one of the codes.
            target_listing[language] = source_listing[language]
            for code in models.codes(language):
                # A folder is parsed with its default package, so every package must name the models that were copied.
                copied = models.processors(code)
                packages = {"default": copied, FAST_PACKAGE: copied}
                target_listing[code] = source_listing[code] | {"packages": packages, "default_processors": copied}
        with writing_atomically(target / LISTING_FILE) as draft:
            draft.write_text(json.dumps(target_listing, indent=1), encoding="utf-8")

    def _content_hashes(self, language: str) -> list[str]:
        """Return the hash of each model file, and a marker if texts are transliterated, which changes parses too."""
        hashes = [file_hash(file) for file in self.files(language)]
        if self.reads_latin_only(language):
            hashes.append("latin")
        return hashes


def _official_folder() -> Path:
    """Return the folder in which Stanza's official models are cached."""
    root = Path(os.environ.get("DTGRAMS_MODEL_DIR") or platformdirs.user_cache_path("dtgrams"))
    if (root / LISTING_FILE).is_file():
        # We never put a listing at the top, so the user has filled this folder with models.
        return root
    # Each release of Stanza has a different listing.
    return root / f"stanza-{version('stanza')}"


@cache
def _compact_folder() -> Path:
    """Return the folder of the bundled models, after unpacking them if dtgrams was imported from a zip file."""
    packaged = resources.files("dtgrams.syntax") / "compact"
    if not isinstance(packaged, zipfile.Path):
        return Path(str(packaged))
    # `spark-submit --py-files` leaves the package zipped, and PyTorch reads only real files.
    unpacked = tempfile.mkdtemp(prefix="dtgrams-models-")
    atexit.register(shutil.rmtree, unpacked, ignore_errors=True)
    archive = packaged.root
    path_in_archive = packaged.at
    archive.extractall(unpacked, [name for name in archive.namelist() if name.startswith(path_in_archive)])
    return Path(unpacked, path_in_archive)
