"""Parsing for callers without Spark."""

import os
from collections import defaultdict
from collections.abc import Iterable, MutableMapping
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict, replace
from typing import Any

import diskcache
import platformdirs

from dtgrams.corpus.files.limits import check_text
from dtgrams.corpus.text.language import detect
from dtgrams.document import Document
from dtgrams.hashing import digest
from dtgrams.output import replacing
from dtgrams.progress import duration, log, progress
from dtgrams.syntax import self_check
from dtgrams.syntax.models import Models
from dtgrams.syntax.trees import Parse


def with_languages(documents: Iterable[Document]) -> list[Document]:
    """Detect each missing language."""
    return [each if each.language else replace(each, language=detect(each.text)[0]) for each in documents]


def parse_documents(documents: Iterable[Document], models: str, cache: str | None = None) -> list[Document]:
    """Give each document its language and trees. Equal texts are parsed once, and never again with a `cache`."""
    documents = with_languages(documents)
    wanted: dict[str, set[str]] = defaultdict(set)
    for document in documents:
        if document.parse is None:
            check_text(document.text, document.id or "a text")
            wanted[str(document.language)].add(document.text)
    staged = Models.named(models).stage(wanted)
    store: AbstractContextManager[MutableMapping[str, dict]] = (
        diskcache.Cache(cache, disk=diskcache.JSONDisk, eviction_policy="none") if cache else nullcontext({})
    )
    with store as kept:
        parses = {language: _parse(sorted(texts), language, staged, kept) for language, texts in wanted.items()}
    return [each if each.parse else replace(each, **parses[str(each.language)][each.text]) for each in documents]


def _parse(texts: list[str], language: str, models: Models, kept: MutableMapping[str, dict]) -> dict[str, dict]:
    """Each text's `parse` and `parser`."""
    fingerprint = models.fingerprint(language)
    keys = {text: digest(fingerprint, text) for text in texts}
    new = [text for text in texts if keys[text] not in kept]
    if new:
        import torch

        from dtgrams.syntax.stanza_parser import load_parser

        parser = load_parser(models, language, "cuda" if torch.cuda.is_available() else "cpu")
        chars = sum(map(len, new))
        log.info(
            f"parsing {len(new):,} texts in '{language}', {chars:,} characters, with {models.of(language).label}: "
            f"about {duration(1 + chars / models.usual_speed(language))} on one core"
        )
        threads = torch.get_num_threads()
        torch.set_num_threads(_threads(threads))
        try:
            tuned = may_use_tuned_parser(parser, models, language, fingerprint, new)
            parses = progress(parser.parse(new, tuned), f"parse {language}", "text", len(new))
            for text, parse in zip(new, parses, strict=True):
                kept[keys[text]] = asdict(parse)
        finally:
            torch.set_num_threads(threads)
    return {text: {"parse": Parse.from_row(kept[keys[text]]), "parser": fingerprint} for text in texts}


def may_use_tuned_parser(parser: Any, models: Models, language: str, fingerprint: str, texts: list[str]) -> bool:
    """New models are checked against plain Stanza on some of the texts, once for each machine."""
    if not self_check.needs_check(language, fingerprint):
        return True
    result = platformdirs.user_cache_path("dtgrams") / "checked" / fingerprint
    if result.is_file():
        return self_check.may_be_tuned(float(result.read_text()), models, language)
    log.info(f"checking the tuned parser against plain Stanza on these '{language}' models")
    passages = self_check.passages_of(texts)
    share = self_check.compare_paths(parser, passages).agreement
    if sum(map(len, passages)) >= self_check.ENOUGH_CHARS:
        # Without a home to write in, it checks each time.
        with suppress(OSError), replacing(result) as draft:
            draft.write_text(str(share))
    return self_check.may_be_tuned(share, models, language)


def _threads(usual: int) -> int:
    """PyTorch's threads wait for one another at every step, so one that has to share its core holds up all."""
    return usual if "OMP_NUM_THREADS" in os.environ else 1
