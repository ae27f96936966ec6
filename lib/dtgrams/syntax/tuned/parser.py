"""Run the steps of the tuned parser in order. This replaces Stanza's `Pipeline.bulk_process`.

The tuned parser calls the networks of a loaded Stanza pipeline directly, for speed. The steps are Stanza's: tokenise,
expand multiword tokens (German `im` to `in dem`), tag, lemmatise and parse. After tokenising, every sentence is handled
independently of the others, so the sentences of all texts are pooled and batched by length. One step is added:
sentences that are too long to parse are cut before they are tagged.
"""

from collections.abc import Sequence
from typing import NamedTuple

import stanza

from dtgrams.syntax.tuned import arcs, characters, lemmas, tags, tokens
from dtgrams.syntax.tuned.batches import Hardware, batches_by_length
from dtgrams.syntax.tuned.kernels import using_fast_kernels
from dtgrams.syntax.tuned.sentences import Sentence
from dtgrams.trees import Parse, cut_long_sentence

# The character language models' states take 12 kB a word, and are cached between tagging and dependency parsing. So
# sentences go through those steps in groups of at most this many words.
_MAX_WORDS_WITH_CACHED_STATES = 6_000


class _SplitText(NamedTuple):
    """A text's sentences after overlong ones were cut, and how many were cut."""

    sentences: list[Sentence]
    cut_count: int


class TunedParser:
    """Parses texts with the networks of a Stanza pipeline. Call it within `torch.inference_mode()`."""

    def __init__(self, pipeline: stanza.Pipeline, device: str) -> None:
        self._processors = pipeline.processors
        self._hardware = Hardware.for_device(device)
        self._lemma_cache: dict[lemmas.TaggedWord, str] = {}

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        split_texts = self._split_into_words(texts)
        all_sentences = [sentence for text in split_texts for sentence in text.sentences]
        if all_sentences:
            self._annotate(all_sentences)
        parses = []
        for text in split_texts:
            parses.append(
                Parse.from_sentences((sentence.words() for sentence in text.sentences), cut_sentences=text.cut_count)
            )
        return parses

    def _split_into_words(self, texts: Sequence[str]) -> list[_SplitText]:
        """Split each text into sentences of syntactic words, none of them too long to parse."""
        tokenizer = self._processors["tokenize"]
        with using_fast_kernels(tokenizer.trainer.model):
            tokenized_texts = tokens.tokenize(tokenizer, texts, self._hardware)

        multiword_tokens: set[str] = set()
        for tokenized_text in tokenized_texts:
            multiword_tokens.update(token.text for sentence in tokenized_text for token in sentence if token.multiword)
        expansions = tokens.expand_multiword_tokens(self._processors.get("mwt"), multiword_tokens)

        split_texts = []
        for tokenized_text in tokenized_texts:
            sentences = []
            cut_count = 0
            for sentence_tokens in tokenized_text:
                parts = cut_long_sentence(_to_words(sentence_tokens, expansions))
                sentences += [Sentence(forms) for forms in parts]
                if len(parts) > 1:
                    cut_count += 1
            split_texts.append(_SplitText(sentences, cut_count))
        return split_texts

    def _annotate(self, sentences: list[Sentence]) -> None:
        """Fill in the sentences' tags, lemmas, heads and relations."""
        tagger = self._processors["pos"]
        lemmatizer = self._processors["lemma"]
        dependency_parser = self._processors["depparse"]
        networks = (tagger.trainer.model, dependency_parser.trainer.model)

        # Only large models have character language models, whose states the two networks can share.
        character_models = characters.shared_character_models(*networks)
        if not character_models:
            groups = [sentences]
        else:
            # Take one group through all three steps at a time, so that only its states are in memory.
            groups = []
            for indices in batches_by_length(sentences, _MAX_WORDS_WITH_CACHED_STATES):
                groups.append([sentences[index] for index in indices])

        with using_fast_kernels(*networks):
            for group in groups:
                with characters.caching_states(character_models):
                    tags.tag(tagger, group, self._hardware)
                    lemmas.lemmatize(lemmatizer, group, self._lemma_cache, self._hardware.device)
                    arcs.attach_heads(dependency_parser, group, self._hardware)


def _to_words(sentence: list[tokens.Token], expansions: dict[str, list[str]]) -> list[str]:
    """Return the forms of a sentence's words, with each multiword token replaced by its expansion."""
    forms = []
    for token in sentence:
        if token.multiword:
            forms += expansions[token.text]
        else:
            forms.append(token.text)
    return forms
