"""Load Stanza's models, and parse texts into dependency trees with them.

There are two ways to run the same models. Plain Stanza is Stanza's own pipeline. The tuned parser (`syntax.tuned`)
calls the pipeline's networks directly, and is faster, most of all with small models. Their trees are known to differ
in two cases. Plain Stanza may tokenise a paragraph's end differently, depending on what else is in its batch. And only
plain Stanza repairs a tree in which a word has more than eight subjects or objects.

A script is a writing system, such as Cyrillic or traditional Chinese characters. `Models` is the user's choice of
models, which knows their files for each language.
"""

import gc
import inspect
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import stanza
import torch

from dtgrams import machine
from dtgrams.errors import DtgramsError
from dtgrams.syntax.models import Models
from dtgrams.syntax.scripts import TRADITIONAL_CHINESE, is_traditional_chinese, serbian_to_latin
from dtgrams.syntax.tuned.parser import TunedParser
from dtgrams.trees import Parse, Word, cut_long_sentence

# A batch of texts ends once it has this many characters, which bounds the memory that parsing takes.
_BATCH_CHARS = 400_000
# A lemmatiser keeps the batch size that it was trained with, which is far too small for parsing.
_LEMMA_BATCH_SIZE = 500
# Spark runs a Python worker on each core. A worker's loaded models may take this share of the memory per core.
_MEMORY_SHARE_FOR_MODELS = 0.25
# Loaded models take about this many times their size on disk.
_MEMORY_PER_FILE_BYTE = 2


class StanzaParser:
    """A parser with one set of models: those of one language in one script. The models must already be on disk.

    `language` may also be Stanza's code for one script, such as `zh-hant` for traditional Chinese characters.
    """

    def __init__(self, models: Models, language: str, device: str = "cpu") -> None:
        with _without_importing_the_compiler(), _garbage_collection_paused():
            self.pipeline = load_pipeline(models, language, device=device, lemma_batch_size=_LEMMA_BATCH_SIZE)
        self._tuned_parser = TunedParser(self.pipeline, device)

    def parse(self, texts: Sequence[str], tuned: bool = True) -> Iterator[Parse]:
        """Yield each text's parse, made by the tuned parser or else by plain Stanza. Texts are parsed in batches."""
        for batch in _split_into_batches(texts):
            with torch.inference_mode(), warnings.catch_warnings(), _garbage_collection_paused():
                # Stanza warns if it cannot repair a tree in which a word has two subjects or two objects.
                warnings.filterwarnings("ignore", "resolve_head_constraint_violations")
                parses = self._parse_batch(batch) if tuned else self._parse_batch_plainly(batch)
            yield from parses

    def _parse_batch(self, texts: Sequence[str]) -> list[Parse]:
        return self._tuned_parser.parse(texts)

    def _parse_batch_plainly(self, texts: Sequence[str]) -> list[Parse]:
        """Parse with plain Stanza, but cut overlong sentences into parts, as the tuned parser does to save time.

        The texts are tokenised once to find such sentences, and a paragraph break is inserted at each cut. A parse's
        `cut_sentences` is the number of its text's sentences that were cut.
        """
        texts_with_breaks = []
        cut_counts = []
        for document in self.pipeline.bulk_process(list(texts), processors=["tokenize"]):
            cut_offsets = []
            cut_count = 0
            for sentence in document.sentences:
                parts = cut_long_sentence(sentence.tokens)
                if len(parts) > 1:
                    cut_offsets += [part[0].start_char for part in parts[1:]]
                    cut_count += 1
            bounds = [0, *cut_offsets, len(document.text)]
            texts_with_breaks.append("\n\n".join(document.text[start:end] for start, end in pairwise(bounds)))
            cut_counts.append(cut_count)
        parses = parse_plainly(self.pipeline, texts_with_breaks)
        return [replace(parse, cut_sentences=count) for parse, count in zip(parses, cut_counts, strict=True)]


class LanguageParser:
    """A parser for one language in any of its scripts. Models are loaded when they are first needed.

    Chinese texts go to the models for simplified or for traditional characters. Serbian texts are transliterated if
    the models know only Latin letters. Every other language has a single `StanzaParser`.
    """

    def __init__(self, models: Models, language: str, device: str = "cpu") -> None:
        self._models = models
        self._device = device
        # Stanza has one code for a language, except that `zh` may have a second one for traditional characters.
        self._codes = models.codes(language)
        self._reads_latin_only = models.reads_latin_only(language)
        self._parser_by_code: dict[str, StanzaParser] = {}

    def load(self) -> None:
        """Load the models now, instead of on first use. For `zh`, load only those for simplified characters."""
        self._parser_for(self._codes[0])

    def parse(self, texts: Sequence[str], tuned: bool = True) -> Iterator[Parse]:
        """Yield each text's parse, made by the tuned parser or else by plain Stanza."""
        readable_texts = (serbian_to_latin(text) for text in texts) if self._reads_latin_only else texts
        for code, texts_in_script in groupby(readable_texts, key=self._code_for):
            yield from self._parser_for(code).parse(list(texts_in_script), tuned)

    def _code_for(self, text: str) -> str:
        """Return Stanza's language code for the script that a text is written in."""
        if TRADITIONAL_CHINESE in self._codes and is_traditional_chinese(text):
            return TRADITIONAL_CHINESE
        return self._codes[0]

    def _parser_for(self, code: str) -> StanzaParser:
        if code not in self._parser_by_code:
            self._parser_by_code[code] = StanzaParser(self._models, code, self._device)
        return self._parser_by_code[code]


class _CachedParser(NamedTuple):
    parser: LanguageParser
    memory_bytes: int


# This process's parsers by models, language and device, with the least recently used first.
_loaded: dict[tuple[Models, str, str], _CachedParser] = {}


def load_parser(models: Models, language: str, device: str = "cpu") -> LanguageParser:
    """Return a language's parser from this process's cache, which holds as many parsers as there is memory for.

    Spark keeps its Python workers between tasks, so a worker seldom has to load the same models twice.
    """
    language_models = models.for_language(language)
    key = (language_models, language, device)
    if key in _loaded:
        # Move the parser to the end, as the most recently used.
        _loaded[key] = _loaded.pop(key)
    else:
        file_bytes = sum(file.stat().st_size for file in models.files(language) if file.is_file())
        memory_bytes = _MEMORY_PER_FILE_BYTE * file_bytes
        _make_room_for(memory_bytes)
        _loaded[key] = _CachedParser(LanguageParser(language_models, language, device), memory_bytes)
    return _loaded[key].parser


def load_pipeline(models: Models, language: str, **options: object) -> stanza.Pipeline:
    """Load Stanza's pipeline for a language, without downloading. `options` go to `stanza.Pipeline`.

    For `zh`, this is the pipeline for simplified characters.
    """
    if not models.has(language):
        raise DtgramsError(
            f"this machine has no '{language}' models in {models.folder}. On a cluster, fetch them with "
            "`dtgrams models fetch --to FOLDER`, give every worker that folder, and pass it with --models"
        )
    code = models.codes(language)[0]
    return stanza.Pipeline(
        code,
        str(models.for_language(language).folder),
        package=None,
        processors=models.processors(code),
        download_method=None,
        verbose=False,
        **options,
    )


def parse_plainly(pipeline: stanza.Pipeline, texts: Sequence[str]) -> list[Parse]:
    """Parse texts with Stanza's `bulk_process` alone. The tuned parser is checked and timed against this."""
    parses = []
    for document in pipeline.bulk_process(list(texts)):
        sentences = []
        for sentence in document.sentences:
            sentences.append([_convert_word(word) for word in sentence.words])
        parses.append(Parse.from_sentences(sentences))
    return parses


def _convert_word(word: Any) -> Word:
    """Convert one of Stanza's words. A missing lemma or missing features become `_`, as in the CoNLL-U format."""
    return Word(word.text, word.lemma or "_", word.upos, word.feats or "_", word.head, word.deprel)


def _split_into_batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    start = 0
    chars = 0
    for end, text in enumerate(texts, start=1):
        chars += len(text)
        if chars >= _BATCH_CHARS or end == len(texts):
            yield texts[start:end]
            start = end
            chars = 0


def _make_room_for(memory_bytes: int) -> None:
    """Unload the least recently used parsers until one more of the given size fits, or none is left."""
    budget = _MEMORY_SHARE_FOR_MODELS * machine.total_memory() / machine.usable_cores()
    while _loaded and sum(cached.memory_bytes for cached in _loaded.values()) > budget - memory_bytes:
        least_recently_used = next(iter(_loaded))
        del _loaded[least_recently_used]
        # Stanza's pipelines have reference cycles, so only a collection frees their memory.
        gc.collect()


@contextmanager
def _without_importing_the_compiler() -> Iterator[None]:
    """Within the block, let PyTorch make optimisers without importing its compiler, which takes over a second.

    Stanza makes an optimiser for each model that it loads, even for parsing. One of the optimisers' methods has a
    decorator that imports the compiler, only to tell it to leave that method alone.
    """
    decorated = torch.optim.Optimizer.add_param_group
    torch.optim.Optimizer.add_param_group = inspect.unwrap(decorated)
    try:
        yield
    finally:
        torch.optim.Optimizer.add_param_group = decorated


@contextmanager
def _garbage_collection_paused() -> Iterator[None]:
    """Turn Python's garbage collector off within the block.

    A batch makes many small objects. They would trigger one collection after another, each of which searches all of
    PyTorch's objects too.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
