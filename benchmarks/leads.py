"""Other models across languages, beside the adapted method. None of them gained enough to be offered."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from statistics import fmean

import numpy as np
from scipy import linalg
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from benchmarks.common import print_table, run_chosen
from benchmarks.corpora import Split, authors, bilingual
from dtgrams import AdaptedClassifier, Document
from dtgrams.evaluation.measures import measure
from dtgrams.features.segments import number_keys
from dtgrams.methods.background.selection import group_by_language
from dtgrams.methods.background.statistics import statistics_of
from dtgrams.methods.background.style_space import StyleSpace
from dtgrams.methods.base import means_by_label

DRAWS = 5
PLDA_DIMENSIONS = 150
NEAREST_IMPOSTORS = 50
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MASKED = {"NOUN", "PROPN", "VERB", "ADJ", "NUM"}
_WINDOW_WORDS = 90

Scores = Callable[[Split], np.ndarray]


def adapted(split: Split) -> np.ndarray:
    return AdaptedClassifier(split.background).fit(split.known, authors(split.known)).scores(split.unknown)


def svm(split: Split) -> np.ndarray:
    known, unknown, _ = _vectors(split)
    return LinearSVC(random_state=0).fit(known, authors(split.known)).decision_function(unknown)


def plda(split: Split) -> np.ndarray:
    """The two-covariance model. Each language's mean is already removed, and the rest of it counts as within-author."""
    vectors = _vectors(split)
    known, unknown, others = map(PCA(PLDA_DIMENSIONS, random_state=0).fit(vectors[2]).transform, vectors)
    labels = number_keys(authors(split.background))
    means = means_by_label(others, labels)[labels]
    between, within = (np.cov(rows.T) for rows in (means, others - means))
    ratios, axes = linalg.eigh(*((each + np.eye(len(each)) * each.diagonal().mean()) / 2 for each in (between, within)))
    weight = len(known) / len(set(authors(split.known))) * ratios
    expected = means_by_label(known @ axes, number_keys(authors(split.known))) * weight / (weight + 1)
    return -(((unknown @ axes)[:, None] - expected) ** 2 / (1 + ratios / (weight + 1))).sum(axis=2)


def adaptive_normalisation(split: Split) -> np.ndarray:
    """AS-norm: each candidate's scores against those of the background texts that are most like them."""
    method = AdaptedClassifier(split.background).fit(split.known, authors(split.known))
    impostors = method.scores(group_by_language(split.background)[str(split.unknown[0].language)])
    nearest = np.sort(impostors, axis=0)[-NEAREST_IMPOSTORS:]
    return (method.scores(split.unknown) - nearest.mean(axis=0)) / nearest.std(axis=0)


def encoded(split: Split) -> np.ndarray:
    """A multilingual encoder on text with content words masked, standardised by language."""
    usual = {code: np.array(list(map(_embedding, own))) for code, own in group_by_language(split.background).items()}

    def rows(texts: Sequence[Document]) -> np.ndarray:
        others = usual[str(texts[0].language)]
        return normalize((np.array(list(map(_embedding, texts))) - others.mean(axis=0)) / others.std(axis=0))

    return rows(split.unknown) @ normalize(means_by_label(rows(split.known), number_keys(authors(split.known)))).T


def adapted_and_encoded(split: Split) -> np.ndarray:
    first, second = (scores - scores.mean(axis=1, keepdims=True) for scores in (adapted(split), encoded(split)))
    return 0.8 * first / first.std() + 0.2 * second / second.std()


def models(arguments: Namespace) -> None:
    _compare(arguments, ["europarl-en-de", "belgium-nl-fr"], [adapted, svm, plda, adaptive_normalisation])


def encoder(arguments: Namespace) -> None:
    """Needs the `translate` extra, and downloads the encoder."""
    _compare(arguments, ["europarl-en-de"], [encoded, adapted, adapted_and_encoded])


def _compare(arguments: Namespace, corpora: Sequence[str], methods: Sequence[Scores]) -> None:
    trials = [bilingual(arguments, f"parliaments/{name}", DRAWS) for name in corpora]

    def f1(method: Scores, split: Split) -> float:
        return measure(authors(split.unknown), np.unique(authors(split.known))[method(split).argmax(axis=1)]).f1_macro

    def rows() -> Iterator[list[object]]:
        for method in methods:
            yield [method.__name__.replace("_", " "), *(fmean(f1(method, each) for each in own) for own in trials)]

    print_table(["macro-F1", *corpora], rows())


def _vectors(split: Split) -> list[np.ndarray]:
    space = StyleSpace({code: statistics_of(own) for code, own in group_by_language(split.background).items()})
    return [space.rows(texts) for texts in split]


@cache
def _embedding(text: Document) -> np.ndarray:
    import torch

    tokenizer, model = _encoder()
    tagged = zip(text.trees.words, text.trees.upos, strict=True)
    words = [tokenizer.mask_token if tag in _MASKED else word for word, tag in tagged]
    windows = [" ".join(words[start : start + _WINDOW_WORDS]) for start in range(0, len(words), _WINDOW_WORDS)]
    batch = tokenizer(windows, padding=True, truncation=True, max_length=128, return_tensors="pt")
    with torch.inference_mode():
        return model(**batch).last_hidden_state[batch.attention_mask.bool()].mean(dim=0).numpy()


@cache
def _encoder() -> tuple:
    from transformers import AutoModel, AutoTokenizer

    return AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)


if __name__ == "__main__":
    run_chosen(__doc__, [models, encoder])
