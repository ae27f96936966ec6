"""Language detection with py3langid's naive Bayes model of byte n-grams, computed with NumPy."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import metadata, resources

import numpy as np
from scipy import sparse

# The detector splits its probability among close relatives, so that none would reach a high threshold alone. `detect`
# therefore adds up the probabilities within each of these groups.
RELATIVES = (
    ("ar", "ary", "arz"),
    ("bs", "hr", "mk", "sr"),
    ("da", "nn", "no"),
    ("gom", "hi", "mr", "ne"),
    ("hbo", "he"),
    ("id", "ms"),
    ("wuu", "yue", "zh"),
)
_LANGUAGES_WITH_RELATIVES = frozenset(language for group in RELATIVES for language in group)
# The model's features are byte n-grams of at most this length.
_MAX_FEATURE_BYTES = 6
_MIN_SURE_PROBABILITY = 0.9
# `detect_quickly` reads only a few short passages of a text, and accepts their result at this probability or more.
_PASSAGES = 4
_PASSAGE_BYTES = 64
_MIN_PASSAGE_PROBABILITY = 0.99
# ISO 639's code for "no linguistic content".
_NO_LANGUAGE = "zxx"
# The model cannot tell Bosnian, Croatian and Serbian apart in Latin letters. Serbian has e where the others have (i)je.
_SERBIAN = re.compile(
    r"\b(?:pre|posle|gde|ovde|negde|nigde|uvek|dve|deo|vreme|lep[aeiou]?|(?:ne|u)?mest[aou]|reči?|dec[aeiu]|svet[au]?"
    r"|(?:čovek|primer|sled|poslednj|vredn|promen|izmen|zamen|rešen|uspe|zahtev|mesec|nedelj|razume|videl|videt)\w*)\b"
)
_NOT_SERBIAN = re.compile(r"\b(?:\w*(?:[bcdmprstv]je|[bcdlmnprstv]ije\w\w)\w*|prije|poslije|dvije|uvijek|dio)\b")


def detect(text: str) -> tuple[str, float]:
    """Return the likeliest language's code, and the probability that the text is in it or in a close relative."""
    detector = _detector()
    probabilities = detector.probabilities(text)
    best = probabilities.argmax()
    language = str(detector.languages[best])
    if language in ("bs", "hr", "sr"):
        language = _serbian_or_croatian(text) or language
    return language, min(1.0, float(probabilities[detector.is_relative[best]].sum()))


def sure_language(text: str) -> str | None:
    """Return the text's language, or None if the text is too short or too unusual for the detector to be sure."""
    language, probability = detect(text)
    return language if probability >= _MIN_SURE_PROBABILITY and language != _NO_LANGUAGE else None


def likeliest_among(text: str, prior_weights: Mapping[str, float]) -> str:
    """Return the likeliest of some languages, given the text and a prior weight for each language."""
    if len(prior_weights) == 1:
        return next(iter(prior_weights))
    detector = _detector()
    probabilities = dict(zip(detector.languages.tolist(), detector.probabilities(text).tolist(), strict=True))
    return max(sorted(prior_weights), key=lambda language: prior_weights[language] * probabilities.get(language, 0))


def detect_quickly(texts: Sequence[str], min_probability: float) -> list[tuple[str, float]]:
    """Return what `detect` does for each text, but from a few short passages of it where that is safe.

    The whole text is read if its passages disagree, give a language that has close relatives, or give a probability
    below `min_probability` or `_MIN_PASSAGE_PROBABILITY`.
    """
    if not texts:
        return []
    passages = np.frombuffer(b"".join(map(_passages, texts)), dtype=np.uint8).reshape(-1, _PASSAGES, _PASSAGE_BYTES)
    languages, probabilities = _detector().detect_from_passages(passages)
    threshold = max(min_probability, _MIN_PASSAGE_PROBABILITY)
    results = []
    for text, language, probability in zip(texts, languages.tolist(), probabilities.tolist(), strict=True):
        if probability >= threshold and language not in _LANGUAGES_WITH_RELATIVES:
            results.append((language, probability))
        else:
            results.append(detect(text))
    return results


def relatives_of(language: str) -> tuple[str, ...]:
    """Return the language together with its close relatives."""
    return next((group for group in RELATIVES if language in group), (language,))


class _Detector:
    """py3langid's model: a state machine that finds byte n-grams, and a naive Bayes classifier of those n-grams.

    The state machine reads a text byte by byte, and its state tells which n-gram, if any, has just been read. It is
    run at all positions of a text at once, not in a loop. Each of the classifier's classes is a language in one script.
    The model is never narrowed to the languages that a user wants, since it would then call a Catalan text Spanish.
    """

    def __init__(self) -> None:
        # The state machine's table, flattened: a row has the next state for each of the 256 bytes, and `row_starts`
        # says where each state's row begins. The next state is therefore transitions[row_starts[state] + byte].
        self.transitions = _model_array("nextmove").ravel()
        self.row_starts = _model_array("nextmove_row").astype(np.int64) << 8
        # For each state, the number of the n-gram that has just been read on reaching it, or -1 if there is none.
        self.feature_of_state = _model_array("out_feat")
        self.log_likelihoods = _model_array("ptc")
        self.log_priors = _model_array("pc")
        # A language with two scripts, such as Cyrillic and Latin, has a class for each. Both map to that language.
        self.languages, self.language_of_class = np.unique(_model_array("classes"), return_inverse=True)
        self.is_relative = [np.isin(self.languages, relatives_of(language)) for language in self.languages]

    def probabilities(self, text: str) -> np.ndarray:
        """Return the probability of each of `languages`."""
        text_bytes = np.frombuffer(_model_input(text), dtype=np.uint8)
        odds = self._odds_against_best(self._class_log_likelihoods(text_bytes[None]), len(text_bytes))[0]
        return np.bincount(self.language_of_class, odds / odds.sum())

    def detect_from_passages(self, passages: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each text's language and its probability, which is 0 if the text's passages disagree.

        `passages` holds bytes, and has the shape (texts, passages of a text, bytes of a passage).
        """
        text_count, passage_count, length = passages.shape
        scores = self._class_log_likelihoods(passages.reshape(-1, length)).reshape(text_count, passage_count, -1)
        odds = self._odds_against_best(scores.sum(axis=1), passage_count * length)
        best = odds.argmax(axis=1)
        all_agree = (scores.argmax(axis=2) == best[:, None]).all(axis=1)
        return self.languages[self.language_of_class[best]], all_agree / odds.sum(axis=1)

    def _class_log_likelihoods(self, rows: np.ndarray) -> np.ndarray:
        """Return each class's log-likelihood for each row of bytes."""
        length = rows.shape[1]
        # A state depends only on the last few bytes, so every position is fed those, oldest first.
        states = np.zeros(rows.shape, dtype=self.transitions.dtype)
        for back in reversed(range(min(_MAX_FEATURE_BYTES, length))):
            states[:, back:] = self.transitions.take(self.row_starts.take(states[:, back:]) + rows[:, : length - back])
        # Count each row's features by sorting them and measuring the runs of equal ones.
        features = np.sort(self.feature_of_state.take(states), axis=1)
        ends_run = np.ones(features.shape, dtype=bool)
        ends_run[:, :-1] = features[:, :-1] != features[:, 1:]
        run_ends = np.flatnonzero(ends_run)
        run_features = features.take(run_ends)
        run_lengths = np.diff(run_ends, prepend=-1)
        row_starts = np.searchsorted(run_ends, np.arange(len(rows) + 1) * length)
        # A feature's weight is log(1 + its count). The value -1 means "no n-gram", and gets the weight 0.
        weights = np.log1p(run_lengths * (run_features >= 0), dtype=np.float32)
        counts = sparse.csr_matrix(
            (weights, run_features.clip(min=0), row_starts), (len(rows), len(self.log_likelihoods))
        )
        return counts @ self.log_likelihoods

    def _odds_against_best(self, log_likelihoods: np.ndarray, byte_count: int) -> np.ndarray:
        """Return each class's probability divided by that of the best class in its row."""
        has_features = log_likelihoods.any(axis=1, keepdims=True)
        # py3langid is calibrated with the square root of the length as the softmax's temperature.
        scores = (log_likelihoods + self.log_priors * has_features) / math.sqrt(byte_count or 1)
        return np.exp(scores - scores.max(axis=1, keepdims=True))


_detector = cache(_Detector)


def _model_array(name: str) -> np.ndarray:
    """Return one of the language model's arrays, memory-mapped so that it opens at once and processes share it.

    The arrays are installed with dtgrams as `.npy` files, which `hatch_build.py` writes when the package is built.
    """
    packaged = metadata.distribution("dtgrams").locate_file(f"dtgrams_py3langid/{name}.npy")
    # With `spark-submit --py-files`, the file is inside a zip, so `as_file` extracts it to a temporary file. That file
    # is deleted when the block ends, but the operating system keeps its contents while they are memory-mapped.
    with resources.as_file(packaged) as path:  # type: ignore[arg-type]
        return np.asarray(np.load(path, mmap_mode="r"))


def _serbian_or_croatian(text: str) -> str | None:
    """Return `sr` or `hr`, by the text's spelling, or None if the text is not mostly in Latin letters."""
    lowered = text.lower()
    if len(re.findall("[a-z]", lowered)) <= len(text) / 2:
        return None
    return "sr" if len(_SERBIAN.findall(lowered)) > len(_NOT_SERBIAN.findall(lowered)) else "hr"


def _passages(text: str) -> bytes:
    """Return a passage from the middle of each quarter of a text, or only zero bytes if the text is too short."""
    text_bytes = _model_input(text)
    if len(text_bytes) < _PASSAGES * _PASSAGE_BYTES:
        return bytes(_PASSAGES * _PASSAGE_BYTES)
    last_start = len(text_bytes) - _PASSAGE_BYTES
    starts = (last_start * (2 * number + 1) // (2 * _PASSAGES) for number in range(_PASSAGES))
    return b"".join([text_bytes[start : start + _PASSAGE_BYTES] for start in starts])


def _model_input(text: str) -> bytes:
    """Normalise and encode a text as py3langid does."""
    return unicodedata.normalize("NFC", text.lower() if text.isupper() else text).encode(errors="surrogatepass")
