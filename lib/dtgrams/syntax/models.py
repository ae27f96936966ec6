"""Which Stanza models parse: the bundled compact ones, Stanza's official ones, or a folder in Stanza's layout."""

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
from dtgrams.output import replacing
from dtgrams.syntax.listing import LISTING, file_hash, read_listing
from dtgrams.syntax.scripts import TRADITIONAL

# Stanza adds `mwt` by itself, and refuses it for a language that has none.
PROCESSORS = "tokenize,pos,lemma,depparse"
# Raise this when a change to our own parsing code changes parses, so that lakes and caches parse again.
PARSER_REVISION = 1
# Stanza's official package for CPUs, which has no character models.
FAST = "default_fast"
# Any other value of `--models` is a folder.
MODEL_NAMES = ("auto", "compact", "official", FAST)
_LABELS = {
    "auto": f"compact and official {FAST}",
    "compact": "compact",
    "official": "official",
    FAST: f"official {FAST}",
}
# Characters that one core parses in a second: the parse stage with the compact models, and the others in the
# ratios of docs/cluster.md.
COMPACT_SPEED, _SPEED_WITH_EMBEDDINGS, _SPEED_WITH_CHARACTER_MODELS = 50_000, 6_000, 1_400


@dataclass(frozen=True)
class Models:
    """`name` is what the user asked for: one of `MODEL_NAMES`, or a folder."""

    name: str
    folder: Path

    @classmethod
    def named(cls, name: str) -> "Models":
        if name == "compact":
            return cls(name, _compact_folder())
        if name in MODEL_NAMES:
            root = Path(os.environ.get("DTGRAMS_MODEL_DIR") or platformdirs.user_cache_path("dtgrams"))
            # Each release of Stanza has its own listing. A folder that has one at its top was filled by its owner.
            return cls(name, root if (root / LISTING).is_file() else root / f"stanza-{version('stanza')}")
        return cls(name, Path(name).expanduser().absolute())

    def of(self, language: str) -> "Models":
        """The models that parse one language. Only `auto` differs from language to language."""
        if self.name != "auto":
            return self
        compact = Models.named("compact")
        return compact if compact.has(language) else Models(FAST, self.folder)

    @property
    def are_downloaded(self) -> bool:
        return self.name in ("official", FAST)

    @property
    def label(self) -> str:
        """What parses and reports say of the models that made them."""
        return f"Stanza {version('stanza')}, {_LABELS.get(self.name, f'folder {self.folder.name}')} models"

    def label_for(self, languages: Iterable[str]) -> str:
        """`label`, without a kind of model that these languages do not use."""
        used = {self.of(language) for language in languages}
        return used.pop().label if len(used) == 1 else self.label

    def codes(self, language: str) -> list[str]:
        """Stanza's codes for a language. Chinese has one for each script."""
        own = self.of(language)
        code = read_listing(own.folder).get(language, {}).get("alias", language)
        return [code, TRADITIONAL] if language == "zh" and own.processors(TRADITIONAL) else [code]

    def processors(self, code: str) -> dict[str, str]:
        """The name of each processor's model, for one of Stanza's codes; none if it has no parser."""
        own = self.of(code)
        packages = read_listing(own.folder).get(code, {}).get("packages", {})
        package = packages.get(FAST if own.name == FAST and FAST in packages else "default", {})
        if not package.keys() >= set(PROCESSORS.split(",")):
            return {}
        return {name: model for name, model in package.items() if name in (*PROCESSORS.split(","), "mwt")}

    def files(self, language: str) -> list[Path]:
        """The model files that parsing a language loads, present or not; none if the language has no parser."""
        return [file for code in self.codes(language) for file in self.of(language)._files(code)]

    def reads_latin_only(self, language: str) -> bool:
        """Stanza's Serbian models come from the SET treebank, which has no Cyrillic."""
        return language == "sr" and any(file.stem == "set" for file in self.files(language))

    def has(self, language: str) -> bool:
        files = self.files(language)
        return bool(files) and all(file.is_file() for file in files)

    def usual_speed(self, language: str) -> int:
        """Roughly how many characters one core parses in a second, going by the kinds of network."""
        kinds = {file.parent.name for file in self.files(language)}
        if "forward_charlm" in kinds or (not kinds and self.name == "official"):
            return _SPEED_WITH_CHARACTER_MODELS
        return _SPEED_WITH_EMBEDDINGS if "pretrain" in kinds or not kinds else COMPACT_SPEED

    def fingerprint(self, language: str) -> str:
        """Changes with the weights, and not with where they lie."""
        return digest(PARSER_REVISION, version("stanza"), self._contents(language))

    def weights(self, language: str) -> str:
        """Like `fingerprint`, but the same in every release of Stanza."""
        return digest(PARSER_REVISION, self._contents(language))

    def stamp(self) -> str:
        """Changes whenever a folder's fingerprints may have, and costs no reading."""
        files = [] if self.name in MODEL_NAMES else sorted(self.folder.glob("*/*/*.pt"))
        seen = [(str(file), file.stat().st_size, file.stat().st_mtime) for file in files]
        return digest(self.name, PARSER_REVISION, version("stanza"), seen)

    def stage(self, languages: Iterable[str], update: bool = False) -> "Models":
        """Make sure that every language can be parsed. Official models are downloaded if missing, or with `update`."""
        from dtgrams.syntax.download import download

        if self.name not in MODEL_NAMES and not read_listing(self.folder):
            raise SettingsError(
                f"--models {self.name}: expected auto, official, compact, or a folder with Stanza's {LISTING}"
            )
        for language in sorted(set(languages)):
            own = self.of(language)
            is_missing = not read_listing(own.folder) or not all(file.is_file() for file in own.files(language))
            if own.are_downloaded and (update or is_missing):
                download(own, language)
            if not own.has(language):
                others = "" if own.are_downloaded else f"; they cover {', '.join(own.languages())}"
                raise LanguageError(
                    f"no parser for the language '{language}' among the {_LABELS.get(own.name, own.name)} models"
                    f"{others}. Choose other --models, or leave that language out (in a lake, with --pairs)"
                )
        return self

    def languages(self) -> list[str]:
        """Those whose models are at hand."""
        folders = [self.folder, _compact_folder()] if self.name == "auto" else [self.folder]
        codes = {entry.name for folder in folders for entry in folder.glob("*") if entry.is_dir()}
        return sorted(filter(self.has, codes))

    def copy(self, languages: Iterable[str], target: Path) -> None:
        """Add languages to a folder that can be shipped to a cluster and named with `--models`."""
        listing = read_listing(target)
        for language in languages:
            own = self.of(language)
            entries = read_listing(own.folder)
            for file in own.files(language):
                copy = target / file.relative_to(own.folder)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, copy)
            listing[language] = entries[language]
            for code in own.codes(language):
                # A folder parses with its default package.
                packages = dict.fromkeys(("default", FAST), own.processors(code))
                listing[code] = entries[code] | {"packages": packages, "default_processors": own.processors(code)}
        with replacing(target / LISTING) as draft:
            draft.write_text(json.dumps(listing, indent=1), encoding="utf-8")

    def _contents(self, language: str) -> list[str]:
        return [file_hash(file) for file in self.files(language)] + ["latin"] * self.reads_latin_only(language)

    def _files(self, code: str) -> list[Path]:
        entry, names = read_listing(self.folder).get(code, {}), set()
        for processor, model in self.processors(code).items():
            if model != "identity":
                needs = entry[processor][model].get("dependencies", [])
                names |= {(processor, model), *((need["model"], need["package"]) for need in needs)}
        return [self.folder / code / kind / f"{name}.pt" for kind, name in sorted(names)]


@cache
def _compact_folder() -> Path:
    packaged = resources.files("dtgrams.syntax") / "compact"
    if not isinstance(packaged, zipfile.Path):
        return Path(str(packaged))
    # `spark-submit --py-files` leaves the package zipped, and PyTorch reads only real files.
    unpacked = tempfile.mkdtemp(prefix="dtgrams-models-")
    atexit.register(shutil.rmtree, unpacked, ignore_errors=True)
    packaged.root.extractall(unpacked, [name for name in packaged.root.namelist() if name.startswith(packaged.at)])
    return Path(unpacked, packaged.at)
