"""The convolutional network of Shrestha et al. (2017), over a feature's sequence of grams."""

import numpy as np
import torch
from sklearn.utils import compute_sample_weight
from torch import nn

from dtgrams.document import Document
from dtgrams.features.grams import Grams
from dtgrams.features.vectors.ids import Vector, count_ids, look_up
from dtgrams.methods.base import Attributor

WIDTHS = (3, 4, 5)


class _Network(nn.Module):
    def __init__(self, grams: int, authors: int, embedding: int, maps: int) -> None:
        super().__init__()
        self.embed = nn.Sequential(nn.Embedding(grams + 1, embedding, padding_idx=0), nn.Dropout(0.25))
        self.filters = nn.ModuleList(nn.Conv1d(embedding, maps, width) for width in WIDTHS)
        self.output = nn.Linear(maps * len(WIDTHS), authors)

    def forward(self, sequence: torch.Tensor) -> torch.Tensor:
        """One text at a time: texts differ so much in length that padding would cost more than batching saves."""
        embedded = self.embed(sequence).T
        return self.output(torch.cat([each(embedded).max(dim=1).values.relu() for each in self.filters]))


class CnnClassifier(Attributor):
    """Embeddings, filters of width 3, 4 and 5, and the maximum over time. It reads a text's first `longest` grams."""

    def __init__(
        self,
        feature: str = "upos-1",
        batch_size: int = 10,
        epochs: int = 10,
        embedding: int = 300,
        maps: int = 500,
        longest: int = 5_000,
        seed: int = 0,
    ) -> None:
        self.feature = feature
        self.batch_size = batch_size
        self.epochs = epochs
        self.embedding = embedding
        self.maps = maps
        self.longest = longest
        self.seed = seed

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        self.grams_ = count_ids(np.concatenate([self._ids(each) for each in documents])).ids
        sequences, targets = [self._sequence(each) for each in documents], torch.as_tensor(labels)
        weights = compute_sample_weight("balanced", labels).tolist()
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self.network_ = _Network(len(self.grams_), len(self.classes_), self.embedding, self.maps)
            optimizer = torch.optim.Adam(self.network_.parameters())
            for _ in range(self.epochs):
                for batch in torch.randperm(len(documents)).split(self.batch_size):
                    optimizer.zero_grad()
                    for place in batch:
                        loss = nn.functional.cross_entropy(self.network_(sequences[place]), targets[place])
                        (loss * weights[place] / len(batch)).backward()
                    optimizer.step()
        self.network_.eval()

    def _scores(self, documents: list[Document]) -> np.ndarray:
        with torch.inference_mode():
            return torch.stack([self.network_(self._sequence(each)) for each in documents]).numpy()

    def _ids(self, document: Document) -> np.ndarray:
        return Grams(document).ids(self.feature)[: self.longest]

    def _sequence(self, document: Document) -> torch.Tensor:
        """Grams that training never saw, and padding, are 0."""
        numbers = look_up(Vector(self.grams_, np.arange(1, len(self.grams_) + 1)), self._ids(document))
        return torch.as_tensor(np.pad(numbers, (0, max(0, max(WIDTHS) - len(numbers)))))
