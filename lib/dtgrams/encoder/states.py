"""An encoder's states for one document, averaged over each sentence's function words and over its content words.

Each of those two sets of words is a pool. The means are kept by sentence so that a document can be cut, or joined with
others, without being encoded again.
"""

from collections.abc import Sequence

import msgspec
import numpy as np

from dtgrams.errors import InputError

FUNCTION_WORDS = "function words"
CONTENT_WORDS = "content words"
POOLS = (FUNCTION_WORDS, CONTENT_WORDS)
# The universal part-of-speech tags of the first pool. Adverbs and punctuation marks count as function words here.
FUNCTION_TAGS = frozenset({"ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "PART", "PRON", "PUNCT", "SCONJ"})

_STORED_TYPE = np.dtype("<f2")


class EncoderStates(msgspec.Struct, frozen=True):
    """The mean state of each pool in each sentence. The fields are also columns of the pipeline's table `states`.

    Attributes:
        encoder: The encoder's fingerprint, a hash of all that decides its states.
        tokens: The number of tokens in each pool, sentence after sentence.
        vector: The means in the same order, as little-endian 16-bit floats.
    """

    encoder: str
    tokens: list[int]
    vector: bytes

    @classmethod
    def of(cls, encoder: str, tokens: np.ndarray, means: np.ndarray) -> "EncoderStates":
        """Pack arrays that have an entry, or a row, for each pool of each sentence."""
        return cls(encoder, tokens.tolist(), means.astype(_STORED_TYPE).tobytes())

    @classmethod
    def joined(cls, parts: Sequence["EncoderStates"]) -> "EncoderStates":
        """Concatenate the sentences of several documents."""
        if len({part.encoder for part in parts}) > 1:
            raise InputError("these texts were encoded by different encoders, so they cannot be joined")
        tokens = [count for part in parts for count in part.tokens]
        return cls(parts[0].encoder, tokens, b"".join(part.vector for part in parts))

    @property
    def width(self) -> int:
        """The number of values in one state."""
        return len(self.vector) // (_STORED_TYPE.itemsize * max(1, len(self.tokens)))

    def slice_sentences(self, first: int, end: int) -> "EncoderStates":
        """Return the states of the sentences `[first:end]`, which are counted from 0."""
        sentence_bytes = len(POOLS) * self.width * _STORED_TYPE.itemsize
        tokens = self.tokens[first * len(POOLS) : end * len(POOLS)]
        return EncoderStates(self.encoder, tokens, self.vector[first * sentence_bytes : end * sentence_bytes])

    def mean(self, pool: str) -> np.ndarray | None:
        """Return the mean state of a pool's tokens in the whole document, or None if it has none."""
        in_pool = slice(POOLS.index(pool), None, len(POOLS))
        tokens = np.array(self.tokens[in_pool], dtype=float)
        if not tokens.any():
            return None
        return tokens @ self._means()[in_pool] / tokens.sum()

    def is_whole(self, sentences: int) -> bool:
        """Return whether these can be the states of a document with so many sentences."""
        return (
            len(self.tokens) == len(POOLS) * sentences
            and len(self.vector) == len(self.tokens) * self.width * _STORED_TYPE.itemsize
            and min(self.tokens, default=0) >= 0
            and bool(np.isfinite(self._means()).all())
        )

    def _means(self) -> np.ndarray:
        return np.frombuffer(self.vector, _STORED_TYPE).reshape(len(self.tokens), self.width)
