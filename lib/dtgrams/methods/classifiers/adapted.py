"""Attribution across languages: the nearest candidate, once each language is standardised on other people's texts.

Those other people's texts are the background. It shows what is usual in each language, so that what remains of a
text's vector is its author's style. The method is called adapted because its space is adapted to the background.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from dtgrams.corpus.reader import as_documents
from dtgrams.document import Document
from dtgrams.methods.background.adapted_space import build_adapted_space, encoder_use, unit_centroids
from dtgrams.methods.background.selection import Background, group_by_language, without_candidates
from dtgrams.methods.background.statistics import STYLE_SEGMENT_CHARS, parser_of
from dtgrams.methods.background.style_space import Space
from dtgrams.methods.base import Attributor, means_by_label
from dtgrams.methods.reasons import Reason


class _ModelForLanguage(NamedTuple):
    """Everything that is needed to attribute unknown texts in one language.

    Attributes:
        source: Where the space's means and deviations came from; see `AdaptedClassifier.source`.
        space: The space in which the unknown texts are compared with the known ones.
        centroids: A row for each candidate. A text's scores are its vector's dot products with these rows.
    """

    source: str
    space: Space
    centroids: np.ndarray


class AdaptedClassifier(Attributor):
    """Attributes texts across languages, by the nearest centroid in a space of language-independent style features.

    The features are patterns of syntax, function words and punctuation. Each language is z-scored by what is usual in
    it, and the candidate whose mean vector has the greatest cosine with the text's vector wins. All texts must be
    parsed first; see `Parser`.

    Args:
        background: Parsed texts by people other than the candidates, or their statistics from `read_reference`. It
            shows what is usual in each language, and moves the statistics that are shipped with dtgrams as far as its
            size warrants. If it is not given, or lacks one of the languages, the shipped ones are used as they are.
            Those hold only for texts parsed by the `compact` parser models.
        blocks: The names of the kinds of style feature to use, such as "function words". By default all are used.
        standardise: Whether to z-score each language.
        whiten: Whether to weight each feature by how well it tells authors apart, and to damp the directions in which
            texts by one author differ.
        strict: What to do if there are no statistics for two languages that must be compared. If true, raise an error.
            If false, use the known texts' statistics for both.
        encoder: Whether to add a multilingual encoder's view of the function words. All texts, the background's too,
            must then have passed through `Encoder`.
        with_subject: Whether also to add its view of the content words, which shows what a text is about. That is
            more often right, but it is no longer style alone. It implies `encoder`.

    Attributes:
        classes_: The candidates' names, sorted.
        background_: The background, without any texts by the candidates.

    Examples:
        Learn two writers from English texts, and attribute a German text by each.

        >>> names = ["A_One", "B_One", "A_Eins", "B_Eins"]
        >>> texts = [dtgrams.read_corpus(f"tutorial/bilingual/{name}.txt")[0] for name in names]
        >>> parsed = dtgrams.Parser(models="compact").transform(texts)
        >>> english, german = parsed[:2], parsed[2:]
        >>> classifier = dtgrams.AdaptedClassifier().fit(english, ["A", "B"])
        >>> classifier.predict(german).tolist()
        ['A', 'B']
        >>> classifier.source(german[0])
        'shipped'
    """

    SEGMENT_CHARS = STYLE_SEGMENT_CHARS

    def __init__(
        self,
        background: Background | None = None,
        blocks: Sequence[str] | None = None,
        standardise: bool = True,
        whiten: bool = True,
        strict: bool = True,
        encoder: bool = False,
        with_subject: bool = False,
    ) -> None:
        self.background = background
        self.blocks = blocks
        self.standardise = standardise
        self.whiten = whiten
        self.strict = strict
        self.encoder = encoder
        self.with_subject = with_subject

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the parsed known texts `X` and their authors `y`, and return the fitted classifier."""
        documents = as_documents(X)
        super().fit(documents, y)
        self.background_ = without_candidates(self.background or [], set(self.classes_.tolist()), documents)
        return self

    def source(self, text: Document) -> str:
        """Return where the statistics that z-score a parsed text come from.

        The answer is "background", "shipped" for those that come with dtgrams, or "training" for the known texts.
        """
        return self._model_for(text).source

    def standard_space(self, text: Document) -> Space | None:
        """Return the space in which a parsed text is compared, unless parameters or missing statistics changed it."""
        model = self._model_for(text)
        is_standard = self.blocks is None and self.standardise and self.whiten and model.source != "training"
        return model.space if is_standard else None

    def _fit(self, documents: list[Document], labels: np.ndarray) -> None:
        # The choice of features also depends on the unknown text's language, so the fitting waits for that text.
        self.known_ = documents
        self.labels_ = labels
        self.encoder_ = encoder_use(documents, self.encoder, self.with_subject)
        # The keys are the unknown texts' language and parser fingerprint, a hash of the parser models.
        self.models_by_language_: dict[tuple[str | None, str | None], _ModelForLanguage] = {}

    def _scores(self, documents: list[Document]) -> np.ndarray:
        indices_by_model = defaultdict(list)
        for index, document in enumerate(documents):
            indices_by_model[document.language, document.parser].append(index)
        scores = np.zeros((len(documents), len(self.classes_)))
        for indices in indices_by_model.values():
            texts = [documents[index] for index in indices]
            model = self._model_for(texts[0])
            scores[indices] = model.space.rows(texts) @ model.centroids.T
        return scores

    def _reasons(self, documents: list[Document], first: int, second: int) -> Iterator[Reason]:
        model = self._model_for(documents[0])
        return model.space.reasons(documents, model.centroids[first] - model.centroids[second])

    def _model_for(self, text: Document) -> _ModelForLanguage:
        """Return the model for this text's language and parser, and build it if this is the first such text."""
        key = (text.language, text.parser)
        if key not in self.models_by_language_:
            self.models_by_language_[key] = self._build_model(text)
        return self.models_by_language_[key]

    def _build_model(self, text: Document) -> _ModelForLanguage:
        texts_by_language = group_by_language([*self.known_, text])
        parsers = {language: parser_of(texts) for language, texts in texts_by_language.items()}
        # Within one language there is no difference of language to remove, so the known texts' statistics will do.
        may_use_training = len(parsers) == 1 or not self.strict
        adapted = build_adapted_space(
            self.background_,
            parsers,
            encoder=self.encoder_,
            fallback=(lambda: dict.fromkeys(parsers, self.known_)) if may_use_training else None,
            blocks=self.blocks,
            standardise=self.standardise,
            whiten=self.whiten,
        )
        means = means_by_label(adapted.space.rows(self.known_), self.labels_)
        centroids = unit_centroids(means, adapted.background_mean(str(text.language)))
        return _ModelForLanguage(adapted.source or "training", adapted.space, centroids)
