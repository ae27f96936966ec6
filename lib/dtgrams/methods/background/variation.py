"""How texts by one author vary, and which patterns of style tell authors apart in spite of that.

Style grams name no language, so what many authors teach about this serves every language, even if each of them wrote in
only one. `learning.py` estimates it.
"""

from collections.abc import Mapping

import msgspec
import numpy as np

from dtgrams.features.vectors.ids import Vector, look_up

# A published covariance keeps one direction for every so many texts. With more, a direction could reveal a single text.
TEXTS_PER_DIRECTION = 20

_STORED_TYPE = np.dtype("<f2")
_MAX_STORED_RANK = 1_000


class BlockVariation(msgspec.Struct, frozen=True):
    """The part of a `Variation` for one block, which is one kind of style gram.

    Attributes:
        grams: The grams' ids, in ascending order.
        weights: How well each gram tells authors apart. The least weight is 1, which unlisted grams have too.
        factor: The block's columns of the covariance's factor, row after row, as little-endian 16-bit floats.
    """

    grams: list[int]
    weights: list[float]
    factor: bytes

    def __post_init__(self) -> None:
        if len(self.grams) != len(self.weights) or self.grams != sorted(set(self.grams)):
            raise ValueError("a block's lists differ in length, or its grams are not in ascending order")

    @classmethod
    def of(cls, grams: np.ndarray, weights: np.ndarray, factor: np.ndarray) -> "BlockVariation":
        return cls(grams.tolist(), weights.round(3).tolist(), factor.astype(_STORED_TYPE).tobytes())


class Variation(msgspec.Struct, frozen=True):
    """A weight for each style gram, and the within-author covariance of the weighted vectors.

    The covariance has a low rank. It is `factor.T @ factor`, on a scale where the whole within-author variance is 1.

    Attributes:
        texts: The number of texts that it was learnt from.
        rank: The number of rows of the factor.
        blocks: Each block's part, by its name.
    """

    texts: int
    rank: int
    blocks: dict[str, BlockVariation]

    def __post_init__(self) -> None:
        if self.texts < 1 or not 0 < self.rank <= _MAX_STORED_RANK:
            raise ValueError("the number of texts or the rank is out of range")
        for block in self.blocks.values():
            values = np.frombuffer(block.factor, _STORED_TYPE)
            if len(values) != self.rank * len(block.grams) or not np.isfinite(values).all():
                raise ValueError("a block's factor is damaged")

    def columns_for(self, grams: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights and the factor, with a column for each of these grams, block after block."""
        weights = []
        factors = []
        for name, ids in grams.items():
            block = self.blocks.get(name, BlockVariation([], [], b""))
            # The columns are numbered from 1, and column 0 stands for all unlisted grams.
            columns = look_up(Vector(np.array(block.grams, dtype=np.int64), np.arange(1, len(block.grams) + 1)), ids)
            columns = columns.astype(int)
            factor = np.frombuffer(block.factor, _STORED_TYPE).reshape(self.rank, len(block.grams))
            weights.append(np.array([1.0, *block.weights])[columns])
            factors.append(np.pad(factor, ((0, 0), (1, 0)))[:, columns])
        return np.concatenate(weights), np.hstack(factors).astype(float)
