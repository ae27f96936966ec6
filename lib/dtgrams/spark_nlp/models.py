"""A folder of saved Spark NLP models: one folder for each language, with annotators or a pipeline below it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from dtgrams.errors import DtgramsError, LanguageError, SettingsError, import_extra
from dtgrams.hashing import digest
from dtgrams.syntax.listing import file_hash
from dtgrams.syntax.models import MODEL_NAMES

REQUIRED = ("PerceptronModel", "DependencyParserModel")
OPTIONAL = ("SentenceDetector", "TokenizerModel", "LemmatizerModel", "TypedDependencyParserModel")
# Raise this when a change to our own code changes parses, so that lakes parse again.
REVISION = 1
_SPEED = 6_000


@dataclass(frozen=True)
class SavedModels:
    """Answers the parse stage as `syntax.models.Models` does for Stanza."""

    folder: Path

    @classmethod
    def named(cls, name: str) -> "SavedModels":
        import_extra("sparknlp", "spark-nlp")
        if name in MODEL_NAMES:
            raise SettingsError(
                f"the {name} models are Stanza's. With parser = 'spark-nlp', --models names a folder that "
                "`dtgrams models train --parser spark-nlp` made, or one of saved Spark NLP models"
            )
        return cls(Path(name).expanduser().absolute())

    @property
    def label(self) -> str:
        return f"Spark NLP {version('spark-nlp')}, folder {self.folder.name} models"

    def label_for(self, languages: Iterable[str]) -> str:
        return self.label

    def usual_speed(self, language: str) -> int:
        """Roughly how many characters one core parses in a second."""
        return _SPEED

    def annotators(self, language: str) -> dict[str, Path]:
        """Where each annotator that parsing uses is saved, by its class."""
        found: dict[str, Path] = {}
        for metadata in sorted((self.folder / language).rglob("metadata/part-*")):
            try:
                kind = json.loads(metadata.read_bytes())["class"].rpartition(".")[2]
            except (ValueError, KeyError) as error:
                raise DtgramsError(f"{metadata} is damaged; save or train the models again") from error
            if kind in (*REQUIRED, *OPTIONAL) and found.setdefault(kind, metadata.parents[1]) != metadata.parents[1]:
                raise DtgramsError(f"{found[kind]} and {metadata.parents[1]} are both a {kind}; keep one")
        return found

    def files(self, language: str) -> dict[str, Path]:
        """By the annotator's class and their path within it, and without Hadoop's checksums."""
        return {
            f"{kind}/{file.relative_to(place).as_posix()}": file
            for kind, place in sorted(self.annotators(language).items())
            for file in sorted(place.rglob("[!._]*"))
            if file.is_file()
        }

    def has(self, language: str) -> bool:
        return self.annotators(language).keys() >= set(REQUIRED)

    def languages(self) -> list[str]:
        return sorted(each.name for each in self.folder.glob("[!.]*") if self.has(each.name))

    def fingerprint(self, language: str) -> str:
        return digest(REVISION, version("spark-nlp"), [file_hash(file) for file in self.files(language).values()])

    def stamp(self) -> str:
        """Changes whenever a fingerprint may have."""
        files = [file for language in self.languages() for file in self.files(language).values()]
        seen = [(str(file), file.stat().st_size, file.stat().st_mtime) for file in files]
        return digest(REVISION, version("spark-nlp"), seen)

    def stage(self, languages: Iterable[str]) -> "SavedModels":
        """Make sure that every language can be parsed."""
        if not (covered := self.languages()):
            raise SettingsError(
                f"--models {self.folder}: found no Spark NLP models. Each language needs a folder there, such as en, "
                f"with a saved {' and '.join(REQUIRED)}"
            )
        if missing := sorted(set(languages) - set(covered)):
            raise LanguageError(
                f"no parser for the language '{missing[0]}' in {self.folder}, which covers {', '.join(covered)}"
            )
        return self
