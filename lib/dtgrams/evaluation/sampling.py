"""Cut a corpus into the samples that a cross-validation attributes, and label each with its work and its group.

A sample is a run of a fixed number of words from a long text, or the whole of a short text. A work is what the sample
belongs to, such as a novel. A group is a set of samples that must stay together in one fold.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from dtgrams.corpus.reader import column_values
from dtgrams.document import Document
from dtgrams.evaluation.folds import Split
from dtgrams.features.segments import text_hash, word_samples


class Samples(NamedTuple):
    """Four lists with an entry for each sample. `origins` has the index of the text that the sample was cut from."""

    documents: list[Document]
    works: list[str]
    groups: list[str]
    origins: list[int]


def cut_into_samples(texts: Sequence[Document], by: str, sample_words: int, max_samples: int) -> Samples:
    """Cut the texts into samples. A text that names no work counts as a work by itself.

    Args:
        texts: The whole texts.
        by: What makes a group: `text`, `none` for each sample alone, or the name of a column such as `work`. A text
            with no value in that column is a group by itself.
        sample_words: The number of words in a sample, or 0 to keep texts whole.
        max_samples: The most samples from one text, or 0 for no limit.
    """
    titles = column_values(texts, "work")
    group_names: Sequence[str | None] = [None] * len(texts) if by in ("text", "none") else column_values(texts, by)
    texts_per_id = Counter(text.id for text in texts)

    samples = Samples(documents=[], works=[], groups=[], origins=[])
    for index, text in enumerate(texts):
        # `text_hash` is a hash of the content, so exact copies of a text get the same name and group.
        unique_name = text.id if texts_per_id[text.id] == 1 else text_hash(text)
        text_group = group_names[index] or text_hash(text)
        for sample in word_samples(text, sample_words, max_samples):
            samples.documents.append(sample)
            samples.works.append(titles[index] or unique_name)
            samples.groups.append(text_hash(sample) if by == "none" else text_group)
            samples.origins.append(index)
    return samples


def unused_texts(texts: Sequence[Document], samples: Samples, splits: Sequence[Split]) -> list[Document]:
    """Return the whole texts of which no sample is trained on (`known`) or `tested` in any split."""
    used: set[int] = set()
    for split in splits:
        used.update(samples.origins[index] for index in split.known + split.tested)
    return [text for index, text in enumerate(texts) if index not in used]
