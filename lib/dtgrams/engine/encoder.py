"""Encoding texts on Spark's workers, with the same Hugging Face model (the encoder) that Spark's driver chose.

An encoder is too large to send with every job. A worker looks for it at the driver's path, and otherwise gets it by its
name, which may mean a download from the Hugging Face hub.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from dtgrams.document import Document
from dtgrams.encoder.documents import encode_documents
from dtgrams.encoder.models import EncoderFiles, encoder_in, find_encoder
from dtgrams.engine.workers import torch_device
from dtgrams.errors import DtgramsError


def encode_on_worker(documents: Sequence[Document], drivers_encoder: EncoderFiles) -> list[Document]:
    """Return parsed documents with their states, computed on the task's GPU if it has one."""
    return encode_documents(documents, _find_on_worker(drivers_encoder), device=torch_device())


@cache
def _find_on_worker(drivers_encoder: EncoderFiles) -> EncoderFiles:
    # The driver's path may lie in a home folder that a worker may not enter.
    with suppress(PermissionError):
        if encoder_in(drivers_encoder.folder, drivers_encoder.name) == drivers_encoder:
            return drivers_encoder
    remedy = "Give a folder with the encoder that all machines can read at the same path"
    try:
        encoder = find_encoder(drivers_encoder.name)
    except DtgramsError as error:
        raise DtgramsError(f"a worker lacks the driver's encoder: {error}. {remedy}") from error
    if encoder.fingerprint != drivers_encoder.fingerprint:
        raise DtgramsError(f"a worker has another version of the encoder {encoder.name} than the driver. {remedy}")
    return encoder
