"""Adding an encoder's states to parsed documents, in this process."""

import os
from collections.abc import Iterable, MutableMapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import diskcache
import msgspec

from dtgrams.document import Document
from dtgrams.encoder.models import EncoderFiles, encoder_label
from dtgrams.encoder.states import EncoderStates
from dtgrams.hashing import digest
from dtgrams.progress import log, progress

_CACHE_SUBFOLDER = "states"


def encode_documents(
    documents: Iterable[Document], encoder: EncoderFiles, cache: str | None = None, device: str | None = None
) -> list[Document]:
    """Return the parsed documents, each with the encoder's states. Those that have them already pass unchanged.

    Args:
        documents: Parsed texts. Equal ones are encoded once.
        encoder: The encoder.
        cache: A folder that keeps states for later calls.
        device: PyTorch's name for where to compute. By default that is a GPU if there is one.
    """
    documents = list(documents)
    keys = {text: states_key(text, encoder) for text in documents if not has_states_of(encoder, text)}
    with _open_cache(cache) as stored:
        new = {key: text for text, key in keys.items() if key not in stored}
        if new:
            log.info(f"encoding {len(new):,} texts with {encoder_label(encoder.name)}")
            # PyTorch takes seconds to import, and is not needed when all states are cached.
            from dtgrams.encoder.network import load_network

            network = load_network(encoder, device)
            for key, text in progress(new.items(), "encode", "text"):
                stored[key] = msgspec.msgpack.encode(network.encode(text.text, text.trees))
        states = {key: msgspec.msgpack.decode(stored[key], type=EncoderStates) for key in keys.values()}
    return [replace(text, states=states[keys[text]]) if text in keys else text for text in documents]


def has_states_of(encoder: EncoderFiles, document: Document) -> bool:
    return document.states is not None and document.states.encoder == encoder.fingerprint


def states_key(document: Document, encoder: EncoderFiles) -> str:
    """Return a hash of all that a parsed document's states depend on."""
    parse = document.trees
    lengths = [int(length) for length in parse.sentence_lengths]
    return digest(encoder.fingerprint, document.text, list(parse.words), list(parse.upos), lengths)


def _open_cache(folder: str | None) -> AbstractContextManager[MutableMapping[str, bytes]]:
    if not folder:
        return nullcontext({})
    return diskcache.Cache(os.path.join(folder, _CACHE_SUBFOLDER), eviction_policy="none")
