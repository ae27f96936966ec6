"""Parsing in the workers of a job that has no lake."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from pyspark.sql import SparkSession

from dtgrams.corpus.files.limits import check_text
from dtgrams.corpus.text.cleaning import clean_text
from dtgrams.corpus.text.language import language_code, sure_language
from dtgrams.document import Document
from dtgrams.engine.models import SharedModels, fetch, share_with_session
from dtgrams.engine.workers import torch_device
from dtgrams.errors import InputError, LanguageError
from dtgrams.lake.arrow import RowDict
from dtgrams.lake.tables import TREES
from dtgrams.progress import log
from dtgrams.syntax.models import Models
from dtgrams.syntax.parsing import may_use_tuned_parser
from dtgrams.syntax.trees import Parse

PARSED = f"struct<{TREES}, language string, error string>"
_NO_TREES = dict.fromkeys(field.name for field in fields(Parse))
# By the models' fingerprint, whether this process may use the tuned parser.
_tuned: dict[str, bool] = {}


@dataclass(frozen=True)
class WorkerParsers:
    """What travels to the workers: which models there are for each language. A Stanza pipeline cannot be pickled."""

    label: str
    shared: Mapping[str, SharedModels]

    @classmethod
    def for_workers(cls, spark: SparkSession, name: str, languages: Iterable[str] | None = None) -> "WorkerParsers":
        """On the driver. Without `languages`, all that the models already have; with them, those that can be had."""
        models, shared = Models.named(name).stage([]), {}
        for language in _all_languages(models) if languages is None else languages:
            try:
                shared[language] = share_with_session(spark, models.stage([language]), language)
            except LanguageError as error:
                log.warning(str(error))
        return cls(models.label_for(shared), shared)

    def parse_rows(self, texts: Sequence[str | None], languages: Sequence[str | None] | None = None) -> list[RowDict]:
        """A row of `PARSED` for each text. One that cannot be parsed has an `error` in place of its trees."""
        rows: list[RowDict] = []
        waiting: dict[str, dict[int, str]] = defaultdict(dict)
        for index, (text, stated) in enumerate(zip(texts, languages or [None] * len(texts), strict=True)):
            rows.append(_NO_TREES | {"language": None, "error": None})
            try:
                cleaned = cleaned_text(text)
                rows[index]["language"] = language = language_of(cleaned, stated)
                if language not in self.shared:
                    raise LanguageError(f"no parser for the language '{language}' was set up from {self.label}")
                waiting[language][index] = cleaned
            except InputError as error:
                rows[index]["error"] = str(error).removeprefix("the row: ")
        for language, own in waiting.items():
            for index, result in zip(own, self._parse_or_explain(list(own.values()), language), strict=True):
                rows[index] |= {"error": result} if isinstance(result, str) else vars(result)
        return rows

    def parse_documents(self, documents: Sequence[Document]) -> list[Document]:
        """For documents that are clean, and have languages that were set up."""
        parsed = list(documents)
        for language in {str(document.language) for document in documents}:
            own = [index for index, document in enumerate(documents) if document.language == language]
            for index, parse in zip(own, self._parse([documents[index].text for index in own], language), strict=True):
                parsed[index] = replace(documents[index], parse=parse, parser=self.shared[language].fingerprint)
        return parsed

    def _parse_or_explain(self, texts: list[str], language: str) -> list[Parse | str]:
        # A fault of the machine or of the models shows here, and must fail the job.
        _loaded(self.shared[language])
        try:
            return [parse if parse.words else "the text has no words" for parse in self._parse(texts, language)]
        except (ValueError, IndexError, KeyError, AssertionError, RecursionError) as error:
            if len(texts) == 1:
                return [f"the parser failed on this text ({type(error).__name__})"]
            return [result for text in texts for result in self._parse_or_explain([text], language)]

    def _parse(self, texts: list[str], language: str) -> list[Parse]:
        shared = self.shared[language]
        parser = _loaded(shared)
        if shared.fingerprint not in _tuned:
            _tuned[shared.fingerprint] = may_use_tuned_parser(
                parser, fetch(shared), language, shared.fingerprint, texts
            )
        return list(parser.parse(texts, _tuned[shared.fingerprint]))


def cleaned_text(text: str | None) -> str:
    if text is None:
        raise InputError("the text is null")
    check_text(text, "the row")
    cleaned = clean_text(text)
    check_text(cleaned, "the row")
    return cleaned


def language_of(text: str, stated: str | None) -> str:
    """The stated language's code, or else the detected one."""
    if stated and stated.strip():
        return language_code(stated)
    if detected := sure_language(text):
        return detected
    raise LanguageError("the text is too short or too odd to tell its language; state the language")


def _loaded(shared: SharedModels) -> Any:
    from dtgrams.syntax.stanza_parser import load_parser

    parser = load_parser(fetch(shared), shared.language, torch_device())
    parser.load()
    return parser


def _all_languages(models: Models) -> list[str]:
    """Stanza's listing has codes of its own for these two."""
    return [*models.languages(), *filter(models.has, ("zh", "no"))]
