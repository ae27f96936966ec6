"""What a picture has a leaf or a point for: a text, a sample of one, or several short ones together."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from dtgrams.corpus.files.formats import TEXTS
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.grams import Grams
from dtgrams.features.segments import sample_starts, word_count
from dtgrams.features.vectors.ids import Vector, count_ids

# More leaves than the first cannot be read, so texts are joined. Beyond the second nothing is drawn.
READABLE, MOST_ITEMS = 200, 1_000


@dataclass(frozen=True, eq=False)
class Item:
    """`grams` has the ids of one feature's grams, in text order. `group` is None for an unknown text."""

    name: str
    group: str | None
    language: str
    work: str | None
    words: int
    grams: np.ndarray

    @cached_property
    def counts(self) -> Vector:
        return count_ids(self.grams)

    def part(self, first: int, end: int) -> "Item":
        """The grams of the words from number `first` up to `end`, or of the same share of the text."""
        grams = self.grams[first * len(self.grams) // self.words : end * len(self.grams) // self.words]
        return replace(self, words=end - first, grams=grams)


def items_of(texts: Sequence[Document], groups: Sequence[str | None], feature: str) -> list[Item]:
    """One for each text, in their order, each with a name of its own."""
    found = [
        Item(_name(text, group), group, str(text.language), text.work, word_count(text), Grams(text).ids(feature))
        for text, group in zip(texts, groups, strict=True)
    ]
    for item, text in zip(found, texts, strict=True):
        if not item.words or not len(item.grams):
            raise InputError(f"{text.source or item.name}: the text is too short to have any gram of '{feature}'")
    return _named_apart(found)


def joined(items: Sequence[Item], name: str) -> Item:
    words, grams = sum(item.words for item in items), np.concatenate([item.grams for item in items])
    return items[0] if len(items) == 1 else replace(items[0], name=name, words=words, grams=grams)


def drawn(items: list[Item], sample: int, most_samples: int) -> tuple[list[Item], str]:
    """The items of the pictures, and a sentence on how they differ from the texts, if they do."""
    found, note = items, ""
    if len(found) > READABLE and any(item.work for item in items):
        found, note = _by_work(items), "Texts of one work were joined. "
    if len(found) > READABLE and len(runs := _in_runs(items)) < len(found):
        found, note = runs, "Each group's neighbouring texts were joined, since there were too many to draw. "
    if sample:
        found = [each for item in found for each in samples_of(item, sample, most_samples)]
        note += (
            f"Long texts were cut into samples of {sample:,} words"
            + f", up to {most_samples} each" * bool(most_samples)
            + "."
        )
    if not 3 <= len(found) <= MOST_ITEMS:
        remedy = "cut long ones with --sample" if len(found) < 3 else "take fewer, or fewer samples with --max-samples"
        raise InputError(f"the pictures take from 3 to {MOST_ITEMS:,} texts, and these are {len(found):,}: {remedy}")
    return _named_apart(found), note.strip()


def samples_of(item: Item, words: int, most: int) -> list[Item]:
    starts = sample_starts(item.words, words, most)
    return [replace(item.part(at, at + words), name=f"{item.name}#{at // words + 1}") for at in starts] or [item]


def _by_work(items: list[Item]) -> list[Item]:
    works = grouped(items, lambda item: (item.group, item.language, item.work or item))
    return [joined(own, ": ".join(filter(None, (own[0].group, own[0].work)))) for own in works]


def _in_runs(items: list[Item]) -> list[Item]:
    """Unknown texts stay apart, since they may be anyone's."""
    groups = grouped(items, lambda item: (item.group or item, item.language))
    length = math.ceil(len(items) / max(1, READABLE - len(groups)))
    return [
        joined([own[at] for at in run], f"{own[0].group} ({own[0].language}) {number}")
        for own in groups
        for number, run in enumerate(np.array_split(range(len(own)), math.ceil(len(own) / length)), start=1)
    ]


def grouped(items: Sequence[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return list(found.values())


def _name(text: Document, group: str | None) -> str:
    suffix = PurePosixPath(text.id).suffix
    name = (text.id.removesuffix(suffix) if suffix.lower() in TEXTS else text.id) or "text"
    return name if not group or name.lower().startswith(group.lower()) else f"{group}: {name}"


def _named_apart(items: list[Item]) -> list[Item]:
    taken, seen, found = {item.name for item in items}, Counter[str](), []
    for item in items:
        name = item.name
        while seen[item.name] and name in taken:
            seen[item.name] += 1
            name = f"{item.name} ({seen[item.name]})"
        seen[item.name] = max(1, seen[item.name])
        taken.add(name)
        found.append(item if name == item.name else replace(item, name=name))
    return found
