"""Language codes and detection."""

import io
import lzma
import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from importlib import metadata

import numpy as np
import pycountry
from scipy import sparse

from dtgrams.errors import InputError

# The detector shares its belief among these, so that none would reach a high threshold alone.
RELATIVES = (
    ("ar", "ary", "arz"),
    ("bs", "hr", "mk", "sr"),
    ("da", "nn", "no"),
    ("gom", "hi", "mr", "ne"),
    ("hbo", "he"),
    ("id", "ms"),
    ("wuu", "yue", "zh"),
)
# The model's features are byte n-grams of at most this length.
_LONGEST_FEATURE = 6
_SURE = 0.9
# What is read of a long text at first, and how sure that must make the detector.
_PASSAGES, _PASSAGE_BYTES, _SURE_OF_PASSAGES = 4, 64, 0.99
_HAS_RELATIVES = frozenset(language for group in RELATIVES for language in group)
_NO_LANGUAGE = "zxx"
# The model cannot tell Bosnian, Croatian and Serbian apart in Latin letters. Serbia writes e for the others' (i)je.
_SERBIAN = re.compile(
    r"\b(?:pre|posle|gde|ovde|negde|nigde|uvek|dve|deo|vreme|lep[aeiou]?|(?:ne|u)?mest[aou]|reči?|dec[aeiu]|svet[au]?"
    r"|(?:čovek|primer|sled|poslednj|vredn|promen|izmen|zamen|rešen|uspe|zahtev|mesec|nedelj|razume|videl|videt)\w*)\b"
)
_NOT_SERBIAN = re.compile(r"\b(?:\w*(?:[bcdmprstv]je|[bcdlmnprstv]ije\w\w)\w*|prije|poslije|dvije|uvijek|dio)\b")


class _Detector:
    """py3langid's naive Bayes model, with its automaton run from every byte at once in place of a Python loop.

    It is never narrowed to the wanted languages: it would then call Catalan Spanish.
    """

    def __init__(self) -> None:
        packed = metadata.distribution("dtgrams").locate_file("dtgrams_py3langid/model.npz.xz").read_bytes()  # type: ignore[attr-defined]
        with np.load(io.BytesIO(lzma.decompress(packed))) as model:
            self.moves, self.rows = model["nextmove"].ravel(), model["nextmove_row"].astype(np.int64) << 8
            self.features, self.weights, self.prior = model["out_feat"], model["ptc"].astype(np.float32), model["pc"]
            # A language in two scripts has two classes.
            self.languages, self.places = np.unique(model["classes"], return_inverse=True)
        self.kin = [np.isin(self.languages, relatives_of(language)) for language in self.languages]

    def probabilities(self, text: str) -> np.ndarray:
        """For each of `languages`."""
        letters = np.frombuffer(_as_read(text), dtype=np.uint8)
        odds = self._odds(self._evidence(letters[None]), len(letters))[0]
        return np.bincount(self.places, odds / odds.sum())

    def by_passages(self, passages: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From bytes by [text, passage, place]: each text's language, and its probability or 0 if a passage differs."""
        texts, count, length = passages.shape
        evidence = self._evidence(passages.reshape(-1, length)).reshape(texts, count, -1)
        odds = self._odds(evidence.sum(axis=1), count * length)
        best = odds.argmax(axis=1)
        agree = (evidence.argmax(axis=2) == best[:, None]).all(axis=1)
        return self.languages[self.places[best]], agree / odds.sum(axis=1)

    def _evidence(self, letters: np.ndarray) -> np.ndarray:
        """For each row of bytes, each class's log-likelihood."""
        length = letters.shape[1]
        states = np.zeros(letters.shape, dtype=self.moves.dtype)
        for back in reversed(range(min(_LONGEST_FEATURE, length))):
            states[:, back:] = self.moves.take(self.rows.take(states[:, back:]) + letters[:, : length - back])
        # A byte that ends no feature has -1.
        features = np.sort(self.features.take(states), axis=1)
        is_last = np.ones(features.shape, dtype=bool)
        is_last[:, :-1] = features[:, :-1] != features[:, 1:]
        lasts = np.flatnonzero(is_last)
        found, counts = features.take(lasts), np.diff(lasts, prepend=-1)
        starts = np.searchsorted(lasts, np.arange(len(letters) + 1) * length)
        entries = (np.log1p(counts * (found >= 0), dtype=np.float32), found.clip(min=0), starts)
        return sparse.csr_matrix(entries, (len(letters), len(self.weights))) @ self.weights

    def _odds(self, evidence: np.ndarray, length: int) -> np.ndarray:
        """Against each row's best class. The model is calibrated with this temperature."""
        scores = (evidence + self.prior * evidence.any(axis=1, keepdims=True)) / math.sqrt(length or 1)
        return np.exp(scores - scores.max(axis=1, keepdims=True))


_detector = cache(_Detector)


def relatives_of(language: str) -> tuple[str, ...]:
    """The language itself is among them."""
    return next((group for group in RELATIVES if language in group), (language,))


def detect(text: str) -> tuple[str, float]:
    """The likeliest language's code, and the probability of that language or a close relative."""
    detector = _detector()
    probabilities = detector.probabilities(text)
    best = probabilities.argmax()
    language = str(detector.languages[best])
    if language in ("bs", "hr", "sr") and len(re.findall("[a-z]", lower := text.lower())) > len(text) / 2:
        language = "sr" if len(_SERBIAN.findall(lower)) > len(_NOT_SERBIAN.findall(lower)) else "hr"
    return language, min(1.0, float(probabilities[detector.kin[best]].sum()))


def detect_quickly(texts: Sequence[str], enough: float) -> list[tuple[str, float]]:
    """`detect` for each text. It reads just a few passages, if they agree and their probability is `enough`."""
    passages = np.frombuffer(b"".join(map(_passages, texts)), dtype=np.uint8).reshape(-1, _PASSAGES, _PASSAGE_BYTES)
    guesses = zip(*(each.tolist() for each in _detector().by_passages(passages)), strict=True) if texts else ()
    return [
        (language, probability)
        if probability >= max(enough, _SURE_OF_PASSAGES) and language not in _HAS_RELATIVES
        else detect(text)
        for text, (language, probability) in zip(texts, guesses, strict=True)
    ]


def _passages(text: str) -> bytes:
    """The middle of each quarter. A text that is too short for that gives bytes that say nothing."""
    letters = _as_read(text)
    if len(letters) < _PASSAGES * _PASSAGE_BYTES:
        return bytes(_PASSAGES * _PASSAGE_BYTES)
    starts = ((len(letters) - _PASSAGE_BYTES) * odd // (2 * _PASSAGES) for odd in range(1, 2 * _PASSAGES, 2))
    return b"".join([letters[start : start + _PASSAGE_BYTES] for start in starts])


def _as_read(text: str) -> bytes:
    return unicodedata.normalize("NFC", text.lower() if text.isupper() else text).encode(errors="surrogatepass")


def sure_language(text: str) -> str | None:
    """None where the text is too short or too odd to tell."""
    language, probability = detect(text)
    return language if probability >= _SURE and language != _NO_LANGUAGE else None


def language_name(code: object) -> str:
    """In English, or else the code."""
    found = pycountry.languages.get(**{"alpha_2" if len(str(code)) == 2 else "alpha_3": str(code)})
    return found.name.partition(" (")[0] if found else str(code)


@cache
def language_code(given: str) -> str:
    """`de` for `DE`, `de-AT`, `deu` or `German`."""
    name = re.split("[-_]", given.strip().lower())[0]
    keys = ["alpha_2"] if len(name) == 2 else ["alpha_3", "bibliographic", "name"]
    for key in keys:
        if found := pycountry.languages.get(**{key: name}):
            code = getattr(found, "alpha_2", found.alpha_3)
            # The detector calls Bokmål Norwegian, and Stanza takes either.
            return "no" if code == "nb" else code
    raise InputError(f"'{given}' is not a language: use an ISO 639 code such as en or de")
