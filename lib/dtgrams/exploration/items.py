"""The items that `dtgrams explore` draws as leaves or points, and how texts are joined or cut to make them.

An item is a text, a sample of a long text, or several short texts joined. It holds the text's grams, which are the
things that are counted. The feature says which kind: words, say, or runs of four characters. A group is the texts that
share a value in a column that the user chose, by default an author's texts. An unknown text has no group.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np

from dtgrams.corpus.files.formats import CONLLU_SUFFIXES, TEXT_SUFFIXES
from dtgrams.document import Document
from dtgrams.errors import InputError
from dtgrams.features.grams import DocumentGrams
from dtgrams.features.segments import sample_starts, word_count
from dtgrams.features.vectors.ids import Vector, count_ids, sum_vectors

# A tree with more leaves than this cannot be read, so texts are joined to stay within it.
MAX_READABLE_ITEMS = 200
# With fewer or more items than these, `items_to_draw` raises an error.
_MIN_ITEMS = 3
_MAX_ITEMS = 1_000


@dataclass(frozen=True, eq=False)
class Item:
    """A text, a sample of one, or several joined. Items are compared and hashed by identity.

    Attributes:
        name: The item's label in figures and tables.
        group: Its group's name, or None for an unknown text.
        work: The work that it belongs to, such as a novel, if the corpus says so.
        words: Its number of words.
        grams: The ids of its grams, in the order in which they occur.
        table_counts: The counts of a text from a table of frequencies, which has neither `words` nor `grams`.
    """

    name: str
    group: str | None
    language: str
    work: str | None
    words: int
    grams: np.ndarray
    table_counts: Vector | None = None

    @cached_property
    def counts(self) -> Vector:
        """How often each gram occurs."""
        return self.table_counts or count_ids(self.grams)

    def part(self, first_word: int, end_word: int) -> "Item":
        """Return the part from one word up to, but not including, another.

        Most features do not have one gram for each word, so the part gets the same share of the grams as of the words.
        """
        first_gram = first_word * len(self.grams) // self.words
        end_gram = end_word * len(self.grams) // self.words
        return replace(self, words=end_word - first_word, grams=self.grams[first_gram:end_gram])


def make_items(texts: Sequence[Document], groups: Sequence[str | None], feature: str) -> list[Item]:
    """Return an item for each text, in the same order and with unique names. Raise if a text has no grams."""
    items = []
    for text, group in zip(texts, groups, strict=True):
        name = _display_name(text, group)
        item = Item(name, group, str(text.language), text.work, word_count(text), DocumentGrams(text).ids(feature))
        if text.frequencies:
            item = replace(item, table_counts=DocumentGrams(text).counts(feature))
        elif not item.words or not len(item.grams):
            raise InputError(f"{text.source or name}: the text is too short to have any gram of '{feature}'")
        items.append(item)
    return _with_unique_names(items)


def items_to_draw(items: list[Item], sample_words: int, max_samples: int) -> tuple[list[Item], str]:
    """Join items if there are too many to read, and then cut long ones into samples unless `sample_words` is 0.

    Each item gives at most `max_samples` samples, where 0 means no limit. Return the new items, and sentences that say
    what was done to them, or an empty string if nothing was.
    """
    drawn = items
    sentences = []
    if len(drawn) > MAX_READABLE_ITEMS and any(item.work for item in items):
        drawn = _join_works(items)
        sentences = ["Texts of one work were joined."]
    if len(drawn) > MAX_READABLE_ITEMS:
        runs = _join_neighbours(items)
        if len(runs) < len(drawn):
            drawn = runs
            sentences = ["Each group's neighbouring texts were joined, since there were too many to draw."]
    if sample_words:
        drawn = [sample for item in drawn for sample in cut_item(item, sample_words, max_samples)]
        limit = f", up to {max_samples} each" if max_samples else ""
        sentences.append(f"Long texts were cut into samples of {sample_words:,} words{limit}.")

    problem = f"the pictures take from {_MIN_ITEMS} to {_MAX_ITEMS:,} texts, and there are {len(drawn):,}"
    if len(drawn) < _MIN_ITEMS:
        raise InputError(f"{problem}: cut long texts into samples with --sample")
    if len(drawn) > _MAX_ITEMS:
        advice = "give fewer texts, or take fewer samples with --max-samples" if sample_words else "give fewer texts"
        raise InputError(f"{problem}: {advice}")
    return _with_unique_names(drawn), " ".join(sentences)


def cut_item(item: Item, sample_words: int, max_samples: int = 0) -> list[Item]:
    """Cut an item into samples, named like `Emma#3`. An item that is too short for two samples is returned whole."""
    samples = []
    for start in sample_starts(item.words, sample_words, max_samples):
        sample = item.part(start, start + sample_words)
        samples.append(replace(sample, name=f"{item.name}#{start // sample_words + 1}"))
    return samples or [item]


def join_items(items: Sequence[Item], name: str = "") -> Item:
    """Join items end to end, with the first one's group, language and work. A single item keeps its name."""
    if len(items) == 1:
        return items[0]
    words = sum(item.words for item in items)
    grams = np.concatenate([item.grams for item in items])
    table_counts = sum_vectors([item.counts for item in items]) if items[0].table_counts else None
    return replace(items[0], name=name, words=words, grams=grams, table_counts=table_counts)


def partition(items: Sequence[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Return a list of items for each value of `key`, in the order in which the values first occur."""
    items_by_key = defaultdict(list)
    for item in items:
        items_by_key[key(item)].append(item)
    return list(items_by_key.values())


def _join_works(items: list[Item]) -> list[Item]:
    """Join the items that share a group, a language and a work."""
    joined = []
    # An item without a work is its own key, and so stays alone.
    for work_items in partition(items, lambda item: (item.group, item.language, item.work or item)):
        first = work_items[0]
        name = f"{first.group}: {first.work}" if first.group else str(first.work)
        joined.append(join_items(work_items, name))
    return joined


def _join_neighbours(items: list[Item]) -> list[Item]:
    """Join runs of consecutive items within each group and language, so that few enough remain to be read."""
    # An unknown text may be anyone's, so it is its own key and stays alone.
    groups = partition(items, lambda item: (item.group or item, item.language))
    # Rounding `run_count` up can give each group one more run, so the limit is lowered by the number of groups.
    run_length = math.ceil(len(items) / max(1, MAX_READABLE_ITEMS - len(groups)))
    joined = []
    for group_items in groups:
        first = group_items[0]
        run_count = math.ceil(len(group_items) / run_length)
        for number, indices in enumerate(np.array_split(range(len(group_items)), run_count), start=1):
            run = [group_items[index] for index in indices]
            joined.append(join_items(run, f"{first.group} ({first.language}) {number}"))
    return joined


def _display_name(text: Document, group: str | None) -> str:
    """Return a name like `Austen: Emma`: the group, unless the id starts with it, and the id without a file suffix."""
    name = text.id
    suffix = PurePosixPath(name).suffix
    if suffix.lower() in TEXT_SUFFIXES | CONLLU_SUFFIXES:
        name = name.removesuffix(suffix)
    name = name or "text"
    if group and not name.lower().startswith(group.lower()):
        return f"{group}: {name}"
    return name


def _with_unique_names(items: list[Item]) -> list[Item]:
    """Number the repeats of a name, as in `Emma`, `Emma (2)`, skipping any such name that another item has."""
    taken_names = {item.name for item in items}
    last_number: dict[str, int] = {}
    renamed = []
    for item in items:
        if item.name not in last_number:
            last_number[item.name] = 1
            renamed.append(item)
            continue
        name = item.name
        while name in taken_names:
            last_number[item.name] += 1
            name = f"{item.name} ({last_number[item.name]})"
        taken_names.add(name)
        renamed.append(replace(item, name=name))
    return renamed
