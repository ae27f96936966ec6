"""Find and identify the Spark NLP models in a folder.

The folder has a subfolder for each language, named by its code. Anywhere below that lie saved annotators, either singly
or as the stages of a saved pipeline. An annotator is one step of Spark NLP, such as a tagger.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from dtgrams.errors import DtgramsError, LanguageError, SettingsError, import_extra
from dtgrams.hashing import digest
from dtgrams.syntax.listing import file_hash
from dtgrams.syntax.models import MODEL_NAMES

# The classes of the part-of-speech tagger, and of the parser that finds each word's head.
REQUIRED_ANNOTATORS = ("PerceptronModel", "DependencyParserModel")
OPTIONAL_ANNOTATORS = ("SentenceDetector", "TokenizerModel", "LemmatizerModel", "TypedDependencyParserModel")
# Increase this when a change to our parsing code changes parses, so that stored parses are made again.
PARSER_REVISION = 1
_CHARS_PER_SECOND = 6_000


@dataclass(frozen=True)
class SavedModels:
    """A folder of Spark NLP models. It offers the pipeline the same methods as `syntax.models.Models` for Stanza."""

    folder: Path

    @classmethod
    def named(cls, name: str) -> "SavedModels":
        """Return the models that a value of `--models` stands for. Raise `SettingsError` if it names Stanza's."""
        import_extra("sparknlp", "spark-nlp")
        if name in MODEL_NAMES:
            raise SettingsError(
                f"the {name} models are Stanza's. With parser = 'spark-nlp', --models names a folder that "
                "`dtgrams models train --parser spark-nlp` made, or one of saved Spark NLP models"
            )
        return cls(Path(name).expanduser().absolute())

    @property
    def label(self) -> str:
        """The description of these models in tables and reports."""
        return f"Spark NLP {version('spark-nlp')}, folder {self.folder.name} models"

    def label_for(self, languages: Iterable[str]) -> str:
        """Return `label`, which is the same for all languages."""
        return self.label

    def usual_speed(self, language: str) -> int:
        """Estimate how many characters one core parses in a second."""
        return _CHARS_PER_SECOND

    def annotators(self, language: str) -> dict[str, Path]:
        """Return the folder of each saved annotator that parsing can use, by the name of its class."""
        folder_by_class: dict[str, Path] = {}
        # Spark ML saves the description of each annotator as JSON in `<its folder>/metadata/part-00000`.
        for metadata_file in sorted((self.folder / language).rglob("metadata/part-*")):
            class_name = _read_class_name(metadata_file)
            if class_name not in (*REQUIRED_ANNOTATORS, *OPTIONAL_ANNOTATORS):
                continue
            folder = metadata_file.parents[1]
            first_folder = folder_by_class.setdefault(class_name, folder)
            if first_folder != folder:
                raise DtgramsError(f"{first_folder} and {folder} are both a {class_name}; keep one")
        return folder_by_class

    def files(self, language: str) -> dict[str, Path]:
        """Return the annotators' files, by names of the form `<class>/<path within the annotator's folder>`."""
        files = {}
        for class_name, folder in sorted(self.annotators(language).items()):
            # Names that start with a dot or an underscore are Hadoop's checksums and markers.
            for file in sorted(folder.rglob("[!._]*")):
                if file.is_file():
                    files[f"{class_name}/{file.relative_to(folder).as_posix()}"] = file
        return files

    def has(self, language: str) -> bool:
        """Return whether a language has the annotators that parsing cannot do without."""
        return set(REQUIRED_ANNOTATORS).issubset(self.annotators(language))

    def languages(self) -> list[str]:
        """Return the sorted codes of the languages that can be parsed."""
        return sorted(entry.name for entry in self.folder.glob("[!.]*") if self.has(entry.name))

    def fingerprint(self, language: str) -> str:
        """Return a hash of what decides a language's parses: the files, Spark NLP's version and `PARSER_REVISION`."""
        file_hashes = [file_hash(file) for file in self.files(language).values()]
        return digest(PARSER_REVISION, version("spark-nlp"), file_hashes)

    def stamp(self) -> str:
        """Return a cheap hash of the files' sizes and times, which changes whenever a fingerprint may have changed."""
        files = [file for language in self.languages() for file in self.files(language).values()]
        file_versions = [(str(file), file.stat().st_size, file.stat().st_mtime) for file in files]
        return digest(PARSER_REVISION, version("spark-nlp"), file_versions)

    def ensure_available(self, languages: Iterable[str]) -> "SavedModels":
        """Make sure that all the languages can be parsed, and return `self`. Nothing is downloaded.

        Raises:
            SettingsError: The folder has no models at all.
            LanguageError: One of the languages has no models.
        """
        covered = self.languages()
        if not covered:
            raise SettingsError(
                f"--models {self.folder}: found no Spark NLP models. Each language needs a folder there, such as en, "
                f"with a saved {' and '.join(REQUIRED_ANNOTATORS)}"
            )
        missing = sorted(set(languages) - set(covered))
        if missing:
            raise LanguageError(
                f"no parser for the language '{missing[0]}' in {self.folder}, which covers {', '.join(covered)}"
            )
        return self


def _read_class_name(metadata_file: Path) -> str:
    """Return the name of a saved annotator's class, without its Java package."""
    try:
        qualified_name = json.loads(metadata_file.read_bytes())["class"]
    except (ValueError, KeyError) as error:
        raise DtgramsError(f"{metadata_file} is damaged; save or train the models again") from error
    return qualified_name.rpartition(".")[2]
