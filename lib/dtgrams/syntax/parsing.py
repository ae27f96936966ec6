"""Parsing documents with Stanza in this process, for the functions that run without Spark."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, MutableMapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict, replace
from typing import Any

import diskcache
import platformdirs

from dtgrams.corpus.files.limits import check_text
from dtgrams.corpus.languages import assign_languages
from dtgrams.document import Document
from dtgrams.hashing import digest
from dtgrams.output import writing_atomically
from dtgrams.progress import format_duration, log, progress
from dtgrams.syntax import self_check
from dtgrams.syntax.models import Models
from dtgrams.trees import Parse

# Maps a hash of a text and of the parser models' fingerprint to the text's parse, as a dict. The fingerprint is a hash
# of the models' weights and of the versions of the parsing code.
ParseCache = MutableMapping[str, dict]
# With less text than this, language detection is no more than a guess.
_MIN_CHARS_TO_GUESS_LANGUAGE = 200


def parse_documents(documents: Iterable[Document], models: str, cache: str | None = None) -> list[Document]:
    """Return the documents, each with its language and dependency trees. Those that have trees pass unchanged.

    Args:
        documents: Cleaned texts. Equal texts are parsed once.
        models: The name of a set of parser models, or their folder.
        cache: A folder that keeps parses for later calls.
    """
    parser_models = Models.named(models)
    documents = _with_parsable_languages(list(documents), parser_models)
    texts_by_language: dict[str, set[str]] = defaultdict(set)
    for document in documents:
        if document.parse is None:
            check_text(document.text, document.id or "a text")
            texts_by_language[str(document.language)].add(document.text)
    parser_models = parser_models.ensure_available(texts_by_language)

    parses = {}
    fingerprints = {}
    with _open_cache(cache) as parse_cache:
        for language, texts in texts_by_language.items():
            fingerprints[language] = parser_models.fingerprint(language)
            parses[language] = _parse_with_cache(sorted(texts), language, parser_models, parse_cache)

    def with_trees(document: Document) -> Document:
        language = str(document.language)
        return replace(document, parse=parses[language][document.text], parser=fingerprints[language])

    return [document if document.parse else with_trees(document) for document in documents]


def may_use_tuned_parser(parser: Any, models: Models, language: str, fingerprint: str, texts: list[str]) -> bool:
    """Return whether the tuned parser, our faster way of running Stanza, gives plain Stanza's trees with these models.

    With any models but the bundled ones, `parser` is run in both ways on passages from `texts`. The result is cached
    under the models' `fingerprint`, so that a machine checks them once.
    """
    if not self_check.needs_check(language, fingerprint):
        return True
    result_file = platformdirs.user_cache_path("dtgrams") / "checked" / fingerprint
    if result_file.is_file():
        return self_check.passes_check(float(result_file.read_text()), models, language)
    log.info(f"checking the tuned parser against plain Stanza on these '{language}' models")
    passages = self_check.sample_passages(texts)
    agreement = self_check.compare_parsers(parser, passages).agreement
    if sum(len(passage) for passage in passages) >= self_check.MIN_CHARS_TO_STORE_CHECK:
        # If the cache folder cannot be written, the check is simply repeated next time.
        with suppress(OSError), writing_atomically(result_file) as draft:
            draft.write_text(str(agreement))
    return self_check.passes_check(agreement, models, language)


def _with_parsable_languages(documents: list[Document], models: Models) -> list[Document]:
    """Assign languages. If all the text is as short as "Oh!", guess only among the languages that have a parser."""
    is_short = sum(len(document.text) for document in documents) < _MIN_CHARS_TO_GUESS_LANGUAGE
    if is_short and not all(document.language for document in documents):
        # Given no languages, `ensure_available` only checks that the name of the models is valid.
        return assign_languages(documents, expected=models.ensure_available([]).languages())
    return assign_languages(documents)


def _open_cache(folder: str | None) -> AbstractContextManager[ParseCache]:
    if not folder:
        return nullcontext({})
    return diskcache.Cache(folder, disk=diskcache.JSONDisk, eviction_policy="none")


def _parse_with_cache(texts: list[str], language: str, models: Models, cache: ParseCache) -> dict[str, Parse]:
    """Return each text's parse. Each new one is cached at once, so that an interrupted call loses little."""
    fingerprint = models.fingerprint(language)
    keys = {text: digest(fingerprint, text) for text in texts}
    new_texts = [text for text in texts if keys[text] not in cache]
    if new_texts:
        parser = _load_parser(models, language)
        chars = sum(len(text) for text in new_texts)
        seconds = 1 + chars / models.usual_speed(language)
        log.info(
            f"parsing {len(new_texts):,} texts in '{language}', {chars:,} characters, "
            f"with {models.for_language(language).label}: about {format_duration(seconds)} on one core"
        )
        with _one_torch_thread():
            tuned = may_use_tuned_parser(parser, models, language, fingerprint, new_texts)
            parses = progress(parser.parse(new_texts, tuned), f"parse {language}", "text", len(new_texts))
            for text, parse in zip(new_texts, parses, strict=True):
                cache[keys[text]] = asdict(parse)
    return {text: Parse.from_row(cache[keys[text]]) for text in texts}


def _load_parser(models: Models, language: str) -> Any:
    # PyTorch and Stanza take seconds to import, and are not needed when every parse is cached.
    import torch

    from dtgrams.syntax.stanza_parser import load_parser

    return load_parser(models, language, "cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """Run PyTorch on one thread, unless `OMP_NUM_THREADS` says otherwise.

    Its threads wait for one another at every step, so on a busy machine one delayed thread holds up all.
    """
    import torch

    threads = torch.get_num_threads()
    if "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
