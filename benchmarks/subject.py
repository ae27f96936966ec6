"""What texts are about, as the default encoder sees it. Across languages that is more than shared words show."""

from collections.abc import Sequence

import numpy as np
from sklearn.preprocessing import normalize

from benchmarks.corpora import authors_of
from dtgrams.document import Document
from dtgrams.encoder.states import CONTENT_WORDS
from dtgrams.methods.background.encoder_space import pool_space
from dtgrams.methods.background.reference import shipped_encoder_statistics
from dtgrams.methods.base import means_by_label


def encoder_subject_scores(known: Sequence[Document], tested: Sequence[Document]) -> np.ndarray:
    """Return the cosines of content words' states, with a row for each tested text and a column for each author."""
    languages = sorted({str(text.language) for text in (*known, *tested)})
    space = pool_space(CONTENT_WORDS, languages, None, shipped_encoder_statistics())
    _, labels = np.unique(authors_of(known), return_inverse=True)
    return space.rows(tested) @ normalize(means_by_label(space.rows(known), labels)).T
