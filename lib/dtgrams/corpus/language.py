"""Language codes and detection."""

import io
import lzma
import math
import re
import unicodedata
from functools import cache
from importlib import metadata

import numpy as np
import pycountry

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
        normal = unicodedata.normalize("NFC", text.lower() if text.isupper() else text)
        letters = np.frombuffer(normal.encode(errors="surrogatepass"), dtype=np.uint8)
        # The model is calibrated with this temperature.
        scores = self._scores(letters) / math.sqrt(len(letters) or 1)
        odds = np.exp(scores - scores.max())
        return np.bincount(self.places, odds / odds.sum())

    def _scores(self, letters: np.ndarray) -> np.ndarray:
        states = np.zeros(len(letters), dtype=self.moves.dtype)
        for back in reversed(range(min(_LONGEST_FEATURE, len(letters)))):
            states[back:] = self.moves.take(self.rows.take(states[back:]) + letters[: len(letters) - back])
        # A byte that ends no feature has -1. One more comes first, so that each feature starts a run.
        features = np.sort(np.append(self.features.take(states), np.int32(-1)))
        starts = np.flatnonzero(features[1:] != features[:-1]) + 1
        if not len(starts):
            return np.zeros_like(self.prior)
        found, counts = features[starts], np.append(starts[1:], len(features)) - starts
        return np.log1p(counts, dtype=np.float32) @ self.weights.take(found, axis=0) + self.prior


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
