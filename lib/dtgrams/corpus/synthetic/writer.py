"""A generator of made-up English and German sentences, in a style that is the same in both languages.

The tests and the documentation depend on the exact texts, so the order of the random draws here must not change.
"""

import random
from typing import NamedTuple

LANGUAGES = ("en", "de")
# The words of each class, as `English/German`. All the nouns are feminine in German, so that articles and adjectives
# have one form for subjects and objects.
_VOCABULARY = {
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


class Style(NamedTuple):
    """The probability that a writer uses each optional construction, where a sentence has room for it."""

    adjective: float
    adverb: float
    preposition: float
    pronoun: float
    subordinator: float
    coordinator: float
    exclamation: float


def style_of(author: str) -> Style:
    """Return a style that depends only on the author's name. Each construction is rare, middling or common in it."""
    rng = random.Random(author)
    probabilities = [rng.choice((0.03, 0.4, 0.8)) for _ in Style._fields]
    return Style(*probabilities)


class Writer:
    """Generates random sentences in one style and language. The same `seed` gives the same sentences."""

    def __init__(self, style: Style, language: str, seed: str) -> None:
        self.style = style
        self.language = language
        self.language_index = LANGUAGES.index(language)
        self.rng = random.Random(seed)

    def sentence(self) -> str:
        """Return a main clause, perhaps followed by a subordinate clause and by a second main clause."""
        text = self._clause(is_subordinate=False)
        if self._uses(self.style.subordinator):
            conjunction = self._word("subordinator")
            text += f", {conjunction} {self._clause(is_subordinate=True)}"
        if self._uses(self.style.coordinator):
            conjunction = self._word("coordinator")
            text += f", {conjunction} {self._clause(is_subordinate=False)}"
        final_mark = "!" if self._uses(self.style.exclamation) else "."
        return text[0].upper() + text[1:] + final_mark

    def _clause(self, is_subordinate: bool) -> str:
        subject = [self._word("pronoun")] if self._uses(self.style.pronoun) else self._noun_phrase()
        verb = [self._word("verb")]
        adverb = [self._word("adverb")] if self._uses(self.style.adverb) else []
        objects = self._noun_phrase()
        if self._uses(self.style.preposition):
            objects.append(self._word("preposition"))
            objects += self._noun_phrase()

        if self.language == "en":
            return " ".join(subject + adverb + verb + objects)
        # German puts the verb last in a subordinate clause, and second in a main clause.
        if is_subordinate:
            return " ".join(subject + adverb + objects + verb)
        return " ".join(subject + verb + adverb + objects)

    def _noun_phrase(self) -> list[str]:
        words = [self._word("article")]
        if self._uses(self.style.adjective):
            words.append(self._word("adjective"))
        words.append(self._word("noun"))
        return words

    def _uses(self, probability: float) -> bool:
        """Draw whether to use a construction that has this probability."""
        return self.rng.random() < probability

    def _word(self, word_class: str) -> str:
        entry = self._choose_entry(word_class, _VOCABULARY[word_class].split())
        return entry.split("/")[self.language_index]

    def _choose_entry(self, word_class: str, entries: list[str]) -> str:
        """Draw one of a word class's entries, all with the same probability. A subclass may have favourites."""
        return self.rng.choice(entries)
