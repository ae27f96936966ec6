"""The convolutional neural network of Shrestha et al. (2017), applied to a text's sequence of grams.

A gram is a short pattern, such as a part-of-speech tag or a piece of a dependency tree. A feature is one kind of gram.
"""

import numpy as np
import torch
from sklearn.utils import compute_sample_weight
from torch import nn

from dtgrams.document import Document
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.vectors.ids import Vector, count_ids, look_up
from dtgrams.methods.base import Attributor

FILTER_WIDTHS = (3, 4, 5)
DROPOUT = 0.25


class _Network(nn.Module):
    """An embedding layer, convolutions of several widths with max pooling over time, and a linear output layer."""

    def __init__(self, vocabulary_size: int, authors: int, embedding_size: int, filters_per_width: int) -> None:
        super().__init__()
        # Index 0 stands for padding and for unknown grams.
        embedding = nn.Embedding(vocabulary_size + 1, embedding_size, padding_idx=0)
        self.embed = nn.Sequential(embedding, nn.Dropout(DROPOUT))
        self.convolutions = nn.ModuleList(
            nn.Conv1d(embedding_size, filters_per_width, width) for width in FILTER_WIDTHS
        )
        self.output = nn.Linear(filters_per_width * len(FILTER_WIDTHS), authors)

    def forward(self, sequence: torch.Tensor) -> torch.Tensor:
        """Return one text's logit for each author.

        Texts are not batched. They differ so much in length that padding would cost more than batching saves.
        """
        embedded = self.embed(sequence)  # (grams, embedding size)
        pooled = [_max_over_time(convolution, embedded).relu() for convolution in self.convolutions]
        return self.output(torch.cat(pooled))


def _max_over_time(convolution: nn.Conv1d, embedded: torch.Tensor) -> torch.Tensor:
    """Return each filter's greatest value over a text.

    Only the window that gives this value has a gradient. So the windows are searched without gradients, and each filter
    is then applied to its best window alone. That spares training the backward pass over the whole text.
    """
    width = convolution.kernel_size[0]
    with torch.no_grad():
        best_starts = convolution(embedded.T).max(dim=1).indices
    windows = nn.functional.embedding(best_starts[:, None] + torch.arange(width), embedded)  # (filters, width, size)
    return (windows.transpose(1, 2) * convolution.weight).sum(dim=(1, 2)) + convolution.bias


class CnnClassifier(Attributor):
    """Attributes texts with the convolutional neural network of Shrestha et al. (2017).

    The network embeds a text's sequence of grams, applies filters of width 3, 4 and 5, and takes each filter's maximum
    over the text. It is trained with Adam, and every candidate has the same total weight.

    Args:
        feature: What the sequence consists of, such as `upos-1` (part-of-speech tags), `pq-2-3-upos` (patterns of tags
            in dependency trees) or `char-2` (pairs of characters). Syntactic features need parsed texts; see `Parser`.
        batch_size: The number of texts in each step of training.
        epochs: The number of passes over the known texts.
        embedding: The number of dimensions of a gram's embedding.
        maps: The number of filters (feature maps) of each width.
        longest: The number of grams that are read from the start of each text.
        seed: The seed for the initial weights, the dropout and the order of the texts.

    Attributes:
        classes_: The candidates' names, sorted.
        grams_: The ids of the grams that were seen in training, in ascending order.
        network_: The trained PyTorch module.

    Examples:
        >>> known = ["so, so, so it goes", "Well! Well! It goes!"]
        >>> classifier = dtgrams.CnnClassifier("char-2", epochs=50, embedding=16, maps=16)
        >>> classifier.fit(known, ["ann", "bob"]).predict(["so, so it is"]).tolist()
        ['ann']
    """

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
        self.grams_ = count_ids(np.concatenate([self._gram_ids(document) for document in documents])).ids
        sequences = [self._sequence(document) for document in documents]
        targets = torch.as_tensor(labels)
        sample_weights = compute_sample_weight("balanced", labels).tolist()
        # Forking keeps the seed from changing the caller's random numbers.
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self.seed)
            self.network_ = _Network(len(self.grams_), len(self.classes_), self.embedding, self.maps)
            optimizer = torch.optim.Adam(self.network_.parameters())
            for _ in range(self.epochs):
                for batch in torch.randperm(len(documents)).split(self.batch_size):
                    optimizer.zero_grad()
                    for index in batch:
                        loss = nn.functional.cross_entropy(self.network_(sequences[index]), targets[index])
                        (loss * sample_weights[index] / len(batch)).backward()
                    optimizer.step()
        self.network_.eval()

    def _scores(self, documents: list[Document]) -> np.ndarray:
        with torch.inference_mode():
            return torch.stack([self.network_(self._sequence(document)) for document in documents]).numpy()

    def _gram_ids(self, document: Document) -> np.ndarray:
        return DocumentGrams(document).ids(self.feature)[: self.longest]

    def _sequence(self, document: Document) -> torch.Tensor:
        """Return a text's grams as embedding indices, padded to the widest filter. Unknown grams and padding are 0."""
        index_of_gram = Vector(self.grams_, np.arange(1, len(self.grams_) + 1))
        indices = look_up(index_of_gram, self._gram_ids(document))
        padding = max(0, max(FILTER_WIDTHS) - len(indices))
        return torch.as_tensor(np.pad(indices, (0, padding)))
