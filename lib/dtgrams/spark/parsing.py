"""Clean and parse texts on the workers of a user's Spark job."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from pyspark.sql import SparkSession

from dtgrams.corpus.files.limits import check_text
from dtgrams.corpus.text.cleaning import clean_text
from dtgrams.corpus.text.language import sure_language
from dtgrams.document import Document
from dtgrams.engine.models import SharedModels, find_on_worker, share_with_session
from dtgrams.engine.workers import torch_device
from dtgrams.errors import InputError, LanguageError
from dtgrams.lake.arrow import RowDict
from dtgrams.lake.tables import PARSE_SCHEMA
from dtgrams.language_codes import stated_language
from dtgrams.progress import log
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import may_use_tuned_parser
from dtgrams.trees import Parse

# The SQL type of the results of `PicklableParser.parse_rows`.
PARSE_RESULT_TYPE = f"struct<{PARSE_SCHEMA}, language string, error string>"
_NULL_TREE_FIELDS = dict.fromkeys(field.name for field in fields(Parse))
# `check_text` starts each error message with where the text is, such as a file's name. For a row it says this.
_ROW_PLACE = "the row"
# The tuned parser is dtgrams' faster way to run Stanza's models, and is used only if it agrees with plain Stanza.
# This remembers the outcome of that check in each process, by the models' fingerprint (a hash that identifies them).
_may_use_tuned: dict[str, bool] = {}


@dataclass(frozen=True)
class PicklableParser:
    """A dependency parser for several languages that Spark can send to its workers.

    A Stanza pipeline cannot be pickled. So this object only says where the models are, and each worker loads them.

    Attributes:
        label: A description of the models, for messages.
        models_by_language: Where a worker finds the models for each language that can be parsed.
    """

    label: str
    models_by_language: Mapping[str, SharedModels]

    @classmethod
    def set_up(cls, spark: SparkSession, models_name: str, languages: Iterable[str] | None = None) -> "PicklableParser":
        """Make models available to the workers, and return a parser that uses them. Call this on the driver.

        Args:
            spark: The session.
            models_name: `auto`, `compact`, `official`, `default_fast`, or a folder in Stanza's layout.
            languages: The languages to set up, with a download if necessary. One that has no parser is left out, with
                a warning. By default, every language whose models are on this machine is set up.
        """
        # With no languages, `ensure_available` only checks that the name is valid.
        models = Models.named(models_name).ensure_available([])
        if languages is None:
            languages = _installed_languages(models)
        models_by_language = {}
        for language in languages:
            try:
                models_by_language[language] = share_with_session(spark, models.ensure_available([language]), language)
            except LanguageError as error:
                log.warning(str(error))
        return cls(models.label_for(models_by_language), models_by_language)

    def parse_rows(self, texts: Sequence[str | None], languages: Sequence[str | None] | None = None) -> list[RowDict]:
        """Clean and parse raw texts, and return a struct of `PARSE_RESULT_TYPE` for each.

        A text's language is detected unless `languages` states it. For a text that cannot be parsed, the fields of the
        trees are null and `error` says why.
        """
        stated_languages = languages or [None] * len(texts)
        rows: list[RowDict] = [_NULL_TREE_FIELDS | {"language": None, "error": None} for _ in texts]
        # For each language, this has the cleaned texts by their row's index.
        texts_to_parse: dict[str, dict[int, str]] = defaultdict(dict)
        for index, (text, stated) in enumerate(zip(texts, stated_languages, strict=True)):
            try:
                cleaned = clean_row_text(text)
                language = stated_or_detected_language(cleaned, stated)
                rows[index]["language"] = language
                if language not in self.models_by_language:
                    raise LanguageError(f"no parser for the language '{language}' was set up from {self.label}")
                texts_to_parse[language][index] = cleaned
            except InputError as error:
                rows[index]["error"] = row_error_message(error)

        for language, text_by_index in texts_to_parse.items():
            results = self._parse_or_explain(list(text_by_index.values()), language)
            for index, result in zip(text_by_index, results, strict=True):
                if isinstance(result, str):
                    rows[index]["error"] = result
                else:
                    rows[index].update(vars(result))
        return rows

    def parse_documents(self, documents: Sequence[Document]) -> list[Document]:
        """Return the documents with their trees. They must be cleaned already, and in languages that were set up."""
        parsed = list(documents)
        for language in {str(document.language) for document in documents}:
            indices = [index for index, document in enumerate(documents) if document.language == language]
            parses = self._parse([documents[index].text for index in indices], language)
            fingerprint = self.models_by_language[language].fingerprint
            for index, parse in zip(indices, parses, strict=True):
                parsed[index] = replace(documents[index], parse=parse, parser=fingerprint)
        return parsed

    def _parse_or_explain(self, texts: list[str], language: str) -> list[Parse | str]:
        """Return each text's trees, or else a message that says why it has none."""
        # Load the models outside the `try`: a fault of the machine or of the models must fail the whole job.
        _load_parser(self.models_by_language[language])
        try:
            return [parse if parse.words else "the text has no words" for parse in self._parse(texts, language)]
        except (ValueError, IndexError, KeyError, AssertionError, RecursionError) as error:
            if len(texts) == 1:
                return [f"the parser failed on this text ({type(error).__name__})"]
            # Parse the texts one by one, so that only the text that caused the failure goes without trees.
            results: list[Parse | str] = []
            for text in texts:
                results += self._parse_or_explain([text], language)
            return results

    def _parse(self, texts: list[str], language: str) -> list[Parse]:
        models = self.models_by_language[language]
        parser = _load_parser(models)
        fingerprint = models.fingerprint
        if fingerprint not in _may_use_tuned:
            _may_use_tuned[fingerprint] = may_use_tuned_parser(
                parser, find_on_worker(models), language, fingerprint, texts
            )
        return list(parser.parse(texts, _may_use_tuned[fingerprint]))


def clean_row_text(text: str | None) -> str:
    """Return a row's cleaned text. Raise `InputError` if it is null, or empty or too long before or after cleaning."""
    if text is None:
        raise InputError("the text is null")
    check_text(text, _ROW_PLACE)
    cleaned = clean_text(text)
    check_text(cleaned, _ROW_PLACE)
    return cleaned


def row_error_message(error: InputError) -> str:
    """Return an error's message for a row's error column, where it need not say which text is meant."""
    return str(error).removeprefix(f"{_ROW_PLACE}: ")


def stated_or_detected_language(text: str, stated: str | None) -> str:
    """Return the code of the stated language, or else of the detected one. Raise `LanguageError` if that is unclear."""
    if language := stated_language(stated):
        return language
    if detected := sure_language(text):
        return detected
    raise LanguageError("the text is too short or too odd to tell its language; state the language")


def _load_parser(models: SharedModels) -> Any:
    """Return this process's Stanza parser for the models, loaded and ready."""
    # Stanza and PyTorch take seconds to import, and only a worker that parses needs them.
    from dtgrams.syntax.stanza_parser import load_parser

    parser = load_parser(find_on_worker(models), models.language, torch_device())
    parser.load()
    return parser


def _installed_languages(models: Models) -> list[str]:
    """Return the languages whose models are on this machine."""
    # Stanza keeps Chinese and Norwegian under other codes (`zh-hans`, `nb`) than those that texts are labelled with.
    aliases = [language for language in ("zh", "no") if models.has(language)]
    return [*models.languages(), *aliases]
