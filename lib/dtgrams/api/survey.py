"""A corpus that is ready to be looked at: read, parsed if need be, and counted."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dtgrams.api.parsing import Corpus, Parsing, any_texts, column_of
from dtgrams.corpus.text.language import language_name
from dtgrams.corpus.text.names import name_key
from dtgrams.document import Document
from dtgrams.errors import InputError, SettingsError
from dtgrams.exploration.items import Item, items_of
from dtgrams.exploration.rolling import known_beside, rolling, window_for
from dtgrams.exploration.space import main_languages
from dtgrams.exploration.zeta import zeta
from dtgrams.features.grams import names_of
from dtgrams.features.names import WORDS, feature_named
from dtgrams.methods.classifiers.distances import Distance
from dtgrams.methods.planning import with_languages
from dtgrams.report.citations import abbreviated_list, join_with_and
from dtgrams.report.grams.glosses import gloss

ACROSS_FEATURE = "pq-2-2-upos"
# A gram's id takes 8 bytes, and a feature has up to one for each character.
MOST_CHARS = 300_000_000
# A few stray texts don't make a corpus bilingual.
_SECOND_LANGUAGE_SHARE = 0.1
_REST = "the rest"

# Groups' names: one, several, or several with commas between them.
Side = str | Sequence[str]


class Survey:
    """Reads a corpus, and the unknown texts that come with it.

    Attributes:
        items: One for each of `texts`. Unknown texts have no group.
        languages: Those that are standardised each by itself: none, or two or more.
        remarks: What a reader of the pictures must know.
    """

    def __init__(
        self,
        corpus: Corpus,
        unknown: Sequence[Corpus | None] = (),
        *,
        by: str = "author",
        feature: str | None = None,
        models: str | None = None,
        language: str | None = None,
        cache: str | None = None,
    ) -> None:
        if feature and feature_named(feature).kind == "life":
            raise SettingsError("life has no grams to count; choose a feature such as words, char-3 or pq-2-3-upos")
        self.parsing, self.by, known = Parsing(language=language, cache=cache), by.lower(), any_texts(corpus)
        groups = [text.author for text in known] if self.by == "author" else column_of(known, self.by)
        texts = [
            *known,
            *(replace(text, work=None) for each in unknown if each is not None for text in any_texts(each)),
        ]
        if (size := sum(len(text.text) for text in texts)) > MOST_CHARS:
            raise InputError(f"the texts have {size:,} characters, and the limit for pictures is {MOST_CHARS:,}")
        texts = with_languages(self.parsing.in_language(texts))
        main = main_languages([text.language for text in texts], 0 if feature else _SECOND_LANGUAGE_SHARE)
        # Words would show only the languages.
        self.feature = feature or (ACROSS_FEATURE if len(main) > 1 else WORDS)
        self.languages = main if len(main) > 1 and feature_named(self.feature).is_shared_by_languages else []
        self.remarks = self._remarks(texts, main)
        kept = [at for at, text in enumerate(texts) if not self.languages or text.language in self.languages]
        self.texts = self._parsed([texts[at] for at in kept], models)
        self.items = items_of(self.texts, [groups[at] if at < len(known) else None for at in kept], self.feature)

    def names(self, grams: np.ndarray) -> list[str]:
        return names_of(grams, self.texts, self.feature)

    def largest_groups(self) -> list[str]:
        """By their number of words."""
        words = Counter[str]()
        for item in self.items:
            words[item.group or ""] += item.words
        return sorted(filter(None, words), key=lambda group: (-words[group], group))

    def zeta(self, first: Side, second: Side | None, segment: int | None, culling: float) -> tuple[pd.DataFrame, dict]:
        """Without a second side, against all other groups. Also gives the sides' names and their segments."""
        ours = self._groups_named(first)
        theirs = self._groups_named(second) if second else [each for each in self.largest_groups() if each not in ours]
        if not theirs or set(ours) & set(theirs):
            raise SettingsError(f"Zeta needs two sides that have no {self.by} in common")
        inside, beyond = ([item for item in self.items if item.group in side] for side in (ours, theirs))
        found = zeta(inside, beyond, segment, culling)
        grams, (ours_have, theirs_have) = self.names(found.ids), found.shares
        columns = {
            "gram": grams,
            "meaning": [gloss(self.feature, gram) for gram in grams],
            "zeta": ours_have - theirs_have,
        }
        sides = join_with_and(ours), join_with_and(theirs) if second or len(theirs) == 1 else _REST
        table = pd.DataFrame({**columns, "share_first": ours_have, "share_second": theirs_have})
        return table, {"sides": sides, "segments": found.segments, "words": found.words}

    def rolling(
        self, text: Item, window: int | None, words: int, culling: float, distance: Distance
    ) -> tuple[pd.DataFrame, dict]:
        """Also gives the text's name and the window."""
        window, known = window or window_for(text), known_beside(text, self.items)
        table = rolling(text, known, window, words, culling, distance, across=bool(self.languages))
        return table, {"text": text.name, "window": window}

    def item_named(self, name: str) -> Item:
        """By its name in the pictures, its id, or its file."""
        for item, text in zip(self.items, self.texts, strict=True):
            if name in (item.name, text.id) or (text.source and Path(name).resolve() == Path(text.source).resolve()):
                return item
        raise SettingsError(
            f"'{name[:60]}' is no file, and none of the texts, which have names such as {self.items[0].name}"
        )

    def longest_to_roll(self) -> Item | None:
        """The longest unknown text, or else the longest whose author has another work, as a control."""
        by_length = sorted(self.items, key=lambda item: (bool(item.group), -item.words, item.name))
        fits = (item for item in by_length if item.words >= 3 * window_for(item))
        return next(
            (item for item in fits if item.group in (None, *(each.group for each in known_beside(item, self.items)))),
            None,
        )

    def _groups_named(self, side: Side) -> list[str]:
        groups = self.largest_groups()
        by_key = {name_key(group): group for group in groups} | {group: group for group in groups}
        names = ([side] if name_key(side) in by_key else side.split(",")) if isinstance(side, str) else side
        for name in names:
            if name_key(name) not in by_key:
                raise SettingsError(
                    f"no text has the {self.by} '{name}'; there are {abbreviated_list(sorted(groups), 20) or 'none'}"
                )
        return [by_key.get(name) or by_key[name_key(name)] for name in names]

    def _remarks(self, texts: list[Document], main: list[str]) -> list[str]:
        rare = [text for text in texts if text.language not in main]
        names = abbreviated_list([f"{text.id} ({text.language})" for text in rare])
        if self.languages:
            return [f"Left out, as their languages have too few texts: {names}."] * bool(rare)
        if len(main) > 1:
            languages = join_with_and(map(language_name, main))
            return [f"These texts are in {languages}, and with '{self.feature}' the language decides where each lies."]
        return [f"In another language than the rest, which sets them apart: {names}."] * bool(rare and main)

    def _parsed(self, texts: list[Document], models: str | None) -> list[Document]:
        return self.parsing.using(texts, models or "auto") if feature_named(self.feature).needs_parse else texts


def outside(corpora: Sequence[Corpus | None], name: Any) -> Corpus | None:
    """A file that is to be rolled along, if it is not among the corpora."""
    places = [Path(each).resolve() for each in corpora if isinstance(each, str | PathLike)]
    is_file = isinstance(name, str | PathLike) and os.path.isfile(name)
    return name if is_file and not any(map(Path(name).resolve().is_relative_to, places)) else None
