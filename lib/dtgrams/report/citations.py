"""A paragraph on the method, with versions and references, ready to go into a paper."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from typing import Any, NamedTuple

from dtgrams.features.names import TYPED_WORDS

_CITATION = re.compile(r"\[@([a-z]+)(\d{4})([a-z]?)(:?)\]")


class MethodNote(NamedTuple):
    """`text` cites the works in `references`."""

    text: str
    references: list[str]

    def __str__(self) -> str:
        return "\n\n".join([self.text, *self.references])


def method_note(sentences: Iterable[str], libraries: Iterable[str] = ("scikit-learn", "NumPy", "SciPy")) -> MethodNote:
    """The sentences, then the software. `[@burrows2002]` is `Burrows 2002`, and with a colon `Burrows (2002)`."""
    works, cited = _texts()["works"], set()

    def cite(found: re.Match[str]) -> str:
        if (key := "".join(found.group(1, 2, 3))) not in works:
            return found[0]
        cited.add(works[key][1])
        return f"{works[key][0]} ({found[2]})" if found[4] else f"{works[key][0]} {found[2]}"

    beside = join_with_and(f"{name} {version(name)}" for name in libraries)
    text = " ".join([*filter(None, sentences), f"The software was dtgrams {version('dtgrams')}, with {beside}."])
    return MethodNote(_CITATION.sub(cite, text), sorted(cited, key=str.lower))


def describe_method(method: str, settings: Mapping[str, Any] | None = None) -> str:
    """A sentence on a method, and one with its settings."""
    sentence, given = _texts()["methods"].get(method, f"The method was {method}."), dict(settings or {})
    if "culling" in given:
        parts = {None: "samples of about 6,000 characters", 0: "whole texts"}.get(size := given["sample"])
        how = "each author's samples, on average" if method == "delta" else "the mean of each author's samples"
        grams = vocabulary(given["feature"], given["words"], given["culling"])
        return (
            f"{sentence} It took {grams}, in {parts or f'samples of {size:,} words'}. A text was compared with {how}."
        )
    chosen = join_with_and(f"{key} = {value}" for key, value in given.items() if value is not None)
    return sentence + f" It had {chosen}." * bool(chosen)


def vocabulary(feature: str, words: int, culling: float) -> str:
    kind = "words" if feature == TYPED_WORDS else f"grams of {feature}"
    return f"the {words:,} most frequent {kind}" + f" (culled at {culling:g}%)" * bool(culling)


def parser_sentence(models: str) -> str:
    """`models` is their label, and empty if nothing was parsed."""
    parser = " ([@qi2020])" * ("Stanza" in models)
    return f"Texts were parsed into Universal Dependencies ([@marneffe2021]) with {models}{parser}." * bool(models)


def join_with_and(items: Iterable[str]) -> str:
    *most, last = [*items] or [""]
    return f"{', '.join(most)} and {last}" if most else last


def abbreviated_list(names: Sequence[str], most: int = 10) -> str:
    return join_with_and([*names[:most], *[f"{len(names) - most:,} more"] * (len(names) > most)])


@cache
def _texts() -> dict[str, dict[str, Any]]:
    return tomllib.loads((files("dtgrams.report") / "references.toml").read_text(encoding="utf-8"))
