"""Parsing for callers without Spark."""

from collections import defaultdict
from collections.abc import Iterable, MutableMapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace

import diskcache
from tqdm import tqdm

from dtgrams.corpus.language import detect
from dtgrams.corpus.limits import check_text
from dtgrams.document import Document
from dtgrams.hashing import digest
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
    return [each if each.parse else replace(each, parse=parses[str(each.language)][each.text]) for each in documents]


def _parse(texts: list[str], language: str, models: Models, kept: MutableMapping[str, dict]) -> dict[str, Parse]:
    fingerprint = models.fingerprint(language)
    keys = {text: digest(fingerprint, text) for text in texts}
    new = [text for text in texts if keys[text] not in kept]
    if new:
        import torch

        from dtgrams.syntax.stanza_parser import load_parser

        parser = load_parser(models, language, "cuda" if torch.cuda.is_available() else "cpu")
        parses = tqdm(parser.parse(new), f"parse {language}", len(new), unit="text", disable=None, leave=False)
        for text, parse in zip(new, parses, strict=True):
            kept[keys[text]] = asdict(parse)
    return {text: Parse.from_row(kept[keys[text]]) for text in texts}
