"""From known and unknown texts to ranked candidates, with the method that suits their languages."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from dtgrams.corpus.language import detect, sure_language
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.methods.adapted import AdaptedClassifier
from dtgrams.methods.base import Attributor, Reason
from dtgrams.methods.blend import BlendClassifier
from dtgrams.methods.calibration import Calibrated, pieces
from dtgrams.methods.isg import GraphClassifier
from dtgrams.methods.recipes import make_method

METHODS = ("auto", "blend", "adapted", "paper", "isg")
SHORT_TEXT_CHARS = 1_000
# Longer texts are read in pieces, so that no candidate is favoured for the length of theirs.
PIECE_CHARS = 6_000
REASONS = 6
# Across languages the known texts cannot tell how far to trust a method. These come from the en-de books
# (`python -m benchmarks.attribution sharpness`), rounded down. The adapted method's grows with the candidates.
_SHARPNESS_ACROSS = {"adapted": 3.0, "paper": 4.0, "isg": 5.0, "blend": 3.5}

ParseAll = Callable[[Sequence[Document]], list[Document]]


@dataclass(frozen=True)
class Answer:
    """`ranking` has every candidate with their probability, best first."""

    text: Document
    ranking: list[tuple[str, float]]
    method: str
    transductive: bool = False
    reasons: list[Reason] = field(default_factory=list)

    @property
    def author(self) -> str:
        return self.ranking[0][0]

    @property
    def probability(self) -> float:
        return self.ranking[0][1]

    @property
    def caution(self) -> str:
        """Why the evidence is too thin, if it is."""
        reasons = {
            "short text": len(self.text.text) < SHORT_TEXT_CHARS,
            "no candidate stands out": self.probability < 2 * self.ranking[1][1],
        }
        return "; ".join(reason for reason, holds in reasons.items() if holds)


def attribute(
    known: Sequence[Document],
    unknown: Sequence[Document],
    parse: ParseAll,
    background: Sequence[Document] = (),
    method: str = "auto",
    graphs: GraphClassifier | None = None,
    explain: bool = False,
) -> list[Answer]:
    """An answer for each unknown text. `parse` is called only if a method needs trees; `graphs` is for `isg`."""
    if method not in METHODS:
        raise SettingsError(f"unknown method '{method}'; choose from {', '.join(METHODS)}")
    candidates = {text.author for text in known}
    if len(candidates) < 2:
        raise InputError("attribution needs at least two candidate authors; for one, use `dtgrams verify`")
    known = _with_languages(sorted(known, key=lambda text: (text.author, len(text.id), text.id, text.text)))
    unknown = _with_languages(unknown, usual=known)
    answers: dict[int, Answer] = {}
    for language in sorted({str(text.language) for text in unknown}):
        alike = [text for text in known if text.language == language]
        across = {text.author for text in alike} != candidates
        name = method if method != "auto" else "adapted" if across else "blend"
        training, places = (
            known if across else alike,
            [at for at, text in enumerate(unknown) if text.language == language],
        )
        texts = [unknown[at] for at in places]
        if name != "blend":
            training, texts = parse(training), parse(texts)
        languages = {text.language for text in (*training, *texts)}
        usual = (
            parse([text for text in _with_languages(background) if text.language in languages])
            if name == "adapted"
            else []
        )
        model = Calibrated(_method(name, usual, graphs), _sharpness(name, len(candidates)) if across else None)
        answers |= dict(zip(places, _answers(model, name, training, texts, explain), strict=True))
    return [answers[at] for at in range(len(unknown))]


def _method(name: str, background: Sequence[Document], graphs: GraphClassifier | None) -> Attributor:
    if name == "isg":
        return graphs or GraphClassifier()
    if name == "paper":
        return make_method("svm", "pq-2-3-upos", C=1)
    return BlendClassifier() if name == "blend" else AdaptedClassifier(_in_pieces(background)[0])


def _sharpness(name: str, candidates: int) -> float:
    return _SHARPNESS_ACROSS[name] + (math.log(candidates) if name == "adapted" else 0)


def _answers(
    model: Calibrated, name: str, known: Sequence[Document], texts: Sequence[Document], explain: bool
) -> list[Answer]:
    # The graph paper's method takes texts whole.
    whole = name == "isg"
    training, (parts, owners) = _in_pieces(known, whole)[0], _in_pieces(texts, whole)
    method = model.fit(training, [text.author for text in training]).method_
    part_scores = model.scores(parts)
    probabilities = special.softmax([part_scores[owners == place].mean(axis=0) for place in range(len(texts))], axis=1)
    orders = np.argsort(-probabilities, axis=1, kind="stable")
    reasons = method.reasons(parts, orders[owners, :2]) if explain else [[] for _ in parts]
    transductive = isinstance(method, AdaptedClassifier) and method.is_transductive(parts)
    return [
        Answer(
            text,
            list(zip(model.classes_[order].tolist(), row[order].tolist(), strict=True)),
            name,
            transductive,
            _heaviest([reasons[part] for part in np.flatnonzero(owners == place)]),
        )
        for place, (text, row, order) in enumerate(zip(texts, probabilities, orders, strict=True))
    ]


def _heaviest(parts: list[list[Reason]]) -> list[Reason]:
    """Those for the best candidate, then those for the second."""
    totals: dict[tuple[str, str], float] = {}
    for block, gram, weight in (reason for part in parts for reason in part):
        totals[block, gram] = totals.get((block, gram), 0) + weight / len(parts)
    ordered = sorted((Reason(*key, weight) for key, weight in totals.items()), key=lambda reason: -reason.weight)
    return ordered[:REASONS] + ordered[REASONS:][-REASONS:]


def _in_pieces(texts: Sequence[Document], whole: bool = False) -> tuple[list[Document], np.ndarray]:
    """The pieces, and for each the number of its text."""
    split = [pieces(text, 1 if whole else len(text.text) // PIECE_CHARS) for text in texts]
    return [piece for each in split for piece in each], np.repeat(np.arange(len(split)), list(map(len, split)))


def _with_languages(texts: Sequence[Document], usual: Sequence[Document] = ()) -> list[Document]:
    """A text too short to tell is taken to be in the language of most others."""
    found = [text.language or sure_language(text.text) for text in texts]
    counts = Counter(filter(None, found)) or Counter(str(text.language) for text in usual)
    commonest = (
        max(sorted(counts), key=counts.__getitem__) if counts else detect(" ".join(text.text for text in texts))[0]
    )
    return [
        text if text.language else replace(text, language=each or commonest)
        for text, each in zip(texts, found, strict=True)
    ]
