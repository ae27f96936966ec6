"""Texts to trees with Stanza's models."""

import gc
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from itertools import groupby, islice, pairwise
from typing import TypeVar

import stanza
import torch

from dtgrams import machine
from dtgrams.errors import DtgramsError
from dtgrams.syntax.models import Models
from dtgrams.syntax.scripts import TRADITIONAL, in_latin, is_traditional
from dtgrams.syntax.trees import LONGEST_SENTENCE, Parse, Word
from dtgrams.syntax.tuned import arcs, characters, lemmas, tags, tokens
from dtgrams.syntax.tuned.batches import Hardware, longest_first
from dtgrams.syntax.tuned.kernels import fused

T = TypeVar("T")

CHARACTERS_AT_ONCE = 400_000
# A character model's states take 4 kB a word, and are kept from the tagger to the parser.
WORDS_WITH_STATES = 12_000
# The share of a core's memory that loaded models may take, and their size in memory as a multiple of that on disk.
_SHARE_FOR_MODELS, _LOADED_SIZE = 0.25, 2
# This process's parsers with their sizes, the least recently used first.
_loaded: dict[tuple[Models, str, str], tuple["LanguageParser", int]] = {}


class StanzaParser:
    """One language's models. Nothing is downloaded here."""

    def __init__(self, models: Models, language: str, device: str = "cpu") -> None:
        # A model keeps the batch size it was trained with, which is far too small for the lemmatizer.
        self.pipeline = load_pipeline(models, language, device=device, lemma_batch_size=500)
        self.hardware = Hardware.of(device)
        self._lemmas: dict[tuple[str, str], str] = {}

    def parse(self, texts: Sequence[str], tuned: bool = True) -> Iterator[Parse]:
        """By the tuned path or by Stanza's own, in batches of bounded size."""
        start, size = 0, 0
        for end, text in enumerate(texts, start=1):
            size += len(text)
            if size >= CHARACTERS_AT_ONCE or end == len(texts):
                with torch.inference_mode(), warnings.catch_warnings(), _without_collection():
                    warnings.filterwarnings("ignore", "resolve_head_constraint_violations")
                    parses = (self._parse_batch if tuned else self._parse_plainly)(texts[start:end])
                yield from parses
                start, size = end, 0

    def _parse_plainly(self, texts: Sequence[str]) -> list[Parse]:
        """Overlong sentences are cut here too, by a paragraph break."""
        broken, cut = [], []
        for document in self.pipeline.bulk_process(list(texts), processors=["tokenize"]):
            pieces = [_cut(sentence.tokens) for sentence in document.sentences]
            places = [0, *(piece[0].start_char for own in pieces for piece in own[1:]), None]
            broken.append("\n\n".join(document.text[start:end] for start, end in pairwise(places)))
            cut.append(sum(len(own) > 1 for own in pieces))
        parses = parse_plainly(self.pipeline, broken)
        return [replace(parse, cut_sentences=count) for parse, count in zip(parses, cut, strict=True)]

    def _parse_batch(self, texts: Sequence[str]) -> list[Parse]:
        processors = self.pipeline.processors
        with fused(processors["tokenize"].trainer.model):
            tokenized = tokens.tokenize(processors["tokenize"], texts, self.hardware)
        multiword = {token.text for text in tokenized for sentence in text for token in sentence if token.multiword}
        expansions = tokens.expand(processors.get("mwt"), multiword)
        pieces = [[_cut(_words(sentence, expansions)) for sentence in text] for text in tokenized]
        sentences = [tags.Sentence(forms) for text in pieces for sentence in text for forms in sentence]
        if sentences:
            self._annotate(sentences)
        done = (list(map(Word, s.forms, s.lemmas, s.upos, s.feats, s.heads, s.deprels)) for s in sentences)
        return [
            Parse.of(islice(done, sum(map(len, text))), cut_sentences=sum(len(parts) > 1 for parts in text))
            for text in pieces
        ]

    def _annotate(self, sentences: list[tags.Sentence]) -> None:
        processors = self.pipeline.processors
        networks = processors["pos"].trainer.model, processors["depparse"].trainer.model
        backward_model = characters.shared_backward_model(*networks)
        groups = [sentences]
        if backward_model is not None:
            groups = [[sentences[index] for index in group] for group in longest_first(sentences, WORDS_WITH_STATES)]
        with fused(*networks):
            for group in groups:
                with characters.reading_once(backward_model):
                    tags.tag(processors["pos"], group, self.hardware)
                    lemmas.lemmatize(processors["lemma"], group, self._lemmas, self.hardware.device)
                    arcs.attach(processors["depparse"], group, self.hardware)


class LanguageParser:
    """Gives each of a language's texts to the models for its script, which are loaded on first use."""

    def __init__(self, models: Models, language: str, device: str = "cpu") -> None:
        self._codes, self._latin_only = models.codes(language), models.reads_latin_only(language)
        self._parser = cache(partial(StanzaParser, models, device=device))

    def load(self) -> None:
        """Load the models of the language's first script now."""
        self._parser(self._codes[0])

    def parse(self, texts: Sequence[str], tuned: bool = True) -> Iterator[Parse]:
        for code, own in groupby(map(in_latin, texts) if self._latin_only else texts, self._code):
            yield from self._parser(code).parse(list(own), tuned)

    def _code(self, text: str) -> str:
        return TRADITIONAL if TRADITIONAL in self._codes and is_traditional(text) else self._codes[0]


def load_parser(models: Models, language: str, device: str = "cpu") -> LanguageParser:
    """Spark keeps its Python workers between tasks, and with them as many languages as there is memory for."""
    key = (models.of(language), language, device)
    if key not in _loaded:
        size = _LOADED_SIZE * sum(file.stat().st_size for file in models.files(language) if file.is_file())
        room = _SHARE_FOR_MODELS * machine.total_memory() / machine.usable_cores() - size
        while _loaded and sum(taken for _, taken in _loaded.values()) > room:
            del _loaded[next(iter(_loaded))]
            # Stanza's pipelines refer to themselves.
            gc.collect()
        _loaded[key] = LanguageParser(*key), size
    _loaded[key] = _loaded.pop(key)
    return _loaded[key][0]


def load_pipeline(models: Models, language: str, **options: object) -> stanza.Pipeline:
    if not models.has(language):
        raise DtgramsError(
            f"this machine has no '{language}' models in {models.folder}. On a cluster, stage them with "
            "`dtgrams models fetch --to FOLDER`, give every worker that folder, and pass it with --models"
        )
    code = models.codes(language)[0]
    return stanza.Pipeline(
        code,
        str(models.of(language).folder),
        package=None,
        processors=models.processors(code),
        download_method=None,
        verbose=False,
        **options,
    )


def parse_plainly(pipeline: stanza.Pipeline, texts: Sequence[str]) -> list[Parse]:
    """Stanza's `bulk_process`, which the tuned path is checked and timed against."""
    return [
        Parse.of(
            [Word(w.text, w.lemma or "_", w.upos, w.feats or "_", w.head, w.deprel) for w in sentence.words]
            for sentence in document.sentences
        )
        for document in pipeline.bulk_process(list(texts))
    ]


@contextmanager
def _without_collection() -> Iterator[None]:
    """A batch's many small objects would have Python search all of PyTorch's for garbage, again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _words(sentence: list[tokens.Token], expansions: dict[str, list[str]]) -> list[str]:
    return [word for token in sentence for word in (expansions[token.text] if token.multiword else (token.text,))]


def _cut(forms: list[T]) -> list[list[T]]:
    size = math.ceil(len(forms) / math.ceil(len(forms) / LONGEST_SENTENCE))
    return [forms[start : start + size] for start in range(0, len(forms), size)]
