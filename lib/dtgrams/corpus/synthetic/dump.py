"""A made-up Reddit dump for the demo and the tests: writers whose habits are the same in English and German."""

import json
import random
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from dtgrams.corpus.files.opening import zstd

# Each entry is English, then German. The nouns are feminine in German, which spares the generator its cases.
_WORDS = {
    "noun": "city/Stadt teacher/Lehrerin cat/Katze company/Firma family/Familie school/Schule government/Regierung "
    "doctor/Ärztin group/Gruppe newspaper/Zeitung sister/Schwester church/Kirche bank/Bank party/Partei woman/Frau "
    "mother/Mutter class/Klasse army/Armee story/Geschichte question/Frage answer/Antwort music/Musik idea/Idee",
    "verb": "sees/sieht needs/braucht finds/findet knows/kennt loves/liebt supports/unterstützt changes/verändert "
    "visits/besucht understands/versteht describes/beschreibt forgets/vergisst protects/schützt shows/zeigt",
    "adjective": "old/alte new/neue small/kleine large/große good/gute strange/seltsame famous/berühmte quiet/ruhige "
    "young/junge important/wichtige modern/moderne beautiful/schöne",
    "adverb": "often/oft never/nie always/immer really/wirklich probably/wahrscheinlich also/auch now/jetzt still/noch",
    "preposition": "for/für without/ohne against/gegen through/durch",
    "pronoun": "he/er she/sie",
    "subordinator": "because/weil although/obwohl if/wenn while/während",
    "coordinator": "and/und but/aber or/oder",
    "article": "the/die this/diese every/jede my/meine",
}
_LANGUAGES = ("en", "de")


class Style(NamedTuple):
    """How likely a writer is to use each construction."""

    adjective: float
    adverb: float
    preposition: float
    pronoun: float
    subordinator: float
    coordinator: float
    exclamation: float

    @classmethod
    def of(cls, author: str) -> "Style":
        chance = random.Random(author)
        return cls(*(chance.choice((0.03, 0.4, 0.8)) for _ in cls._fields))


class Writer:
    """Makes sentences in one style."""

    def __init__(self, style: Style, language: str, seed: str) -> None:
        self.style, self.side, self.chance = style, _LANGUAGES.index(language), random.Random(seed)

    def sentence(self) -> str:
        text = self._clause(verb_last=False)
        text += "".join(f", {word} {self._clause(verb_last=True)}" for word in self._maybe("subordinator"))
        text += "".join(f", {word} {self._clause(verb_last=False)}" for word in self._maybe("coordinator"))
        return text[0].upper() + text[1:] + ("!" if self.chance.random() < self.style.exclamation else ".")

    def _clause(self, verb_last: bool) -> str:
        subject, verb, adverb = self._maybe("pronoun") or self._phrase(), [self._word("verb")], self._maybe("adverb")
        rest = self._phrase() + [word for each in self._maybe("preposition") for word in (each, *self._phrase())]
        german = [adverb, rest, verb] if verb_last else [verb, adverb, rest]
        return " ".join(word for part in (subject, *(german if self.side else [adverb, verb, rest])) for word in part)

    def _phrase(self) -> list[str]:
        return [self._word("article"), *self._maybe("adjective"), self._word("noun")]

    def _maybe(self, kind: str) -> list[str]:
        return [self._word(kind)] if self.chance.random() < getattr(self.style, kind) else []

    def _word(self, kind: str) -> str:
        return self._choose(kind, _WORDS[kind].split()).split("/")[self.side]

    def _choose(self, kind: str, entries: list[str]) -> str:
        return self.chance.choice(entries)


def synthetic_text(author: str, language: str, number: int, length: int = 1_100) -> str:
    """The same arguments always give the same text."""
    writer, text = Writer(Style.of(author), language, f"{author} {language} {number}"), ""
    while len(text) < length:
        text += writer.sentence() + " "
    return text.strip()


def synthetic_comment(author: str, language: str, number: int, length: int = 1_100) -> dict[str, Any]:
    body = synthetic_text(author, language, number, length)
    return {
        "id": f"{author}-{language}-{number}",
        "author": author,
        "subreddit": language,
        "created_utc": 1_500_000_000 + number,
        "body": body,
    }


def write_dump(folder: Path) -> int:
    """Two months with 15 bilingual writers, among rows that the pipeline should drop. Gives the number of rows."""
    rows = list(_demo_rows())
    random.Random(0).shuffle(rows)
    folder.mkdir(parents=True, exist_ok=True)
    for month, part in enumerate((rows[::2], rows[1::2]), start=1):
        (folder / f"RC_synthetic-{month:02}.zst").write_bytes(zstd.compress(json_lines(part)))
    return len(rows)


def json_lines(rows: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def _demo_rows() -> Iterator[dict[str, Any]]:
    for language in _LANGUAGES:
        for author in (*(f"writer_{number:02}" for number in range(15)), "AutoModerator", "[deleted]"):
            yield from (synthetic_comment(author, language, number) for number in range(10))
        yield from (synthetic_comment(f"{language}_only_{number}", language, 0) for number in range(5))
        yield from (synthetic_comment(f"passer_by_{number}", language, number, 80) for number in range(500))
