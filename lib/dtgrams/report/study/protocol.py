"""Describe in sentences how a cross-validation was set up, and what it left out.

Long texts are cut into samples, and the samples are divided into folds. A work is a unit such as a novel, which may
consist of several texts. By default all samples of one work stay in the same fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from dtgrams.document import Document
from dtgrams.evaluation.folds import Direction, Split
from dtgrams.features.segments import short_text_remarks, word_count, word_samples
from dtgrams.language_codes import language_name
from dtgrams.report.citations import abbreviated_list, join_with_and


@dataclass(frozen=True)
class Protocol:
    """The design of one cross-validation.

    Attributes:
        whole_texts: The texts in the chosen languages, before they were cut.
        left_out: The texts in other languages.
        samples: The samples that were cut from `whole_texts`. A short text is one sample.
        works: The work that each sample belongs to.
        splits: For each round, the indices of the known (training) samples and of the tested samples.
        directions: Pairs of the known samples' language and the tested samples' language.
        by: What stays together in one fold: `work`, `text`, the name of another column, or `none`.
        sample_words: The number of words in a sample, or 0 if texts are kept whole.
        max_samples: The most samples from one text, or 0 for no limit.
    """

    whole_texts: Sequence[Document]
    left_out: Sequence[Document]
    samples: Sequence[Document]
    works: Sequence[str]
    splits: Sequence[Split]
    directions: Sequence[Direction]
    by: str
    sample_words: int
    max_samples: int

    def summary(self) -> str:
        """Return a paragraph on the corpus, the samples and the folds."""
        author_count = len({text.author for text in self.whole_texts})
        sentences = [f"The corpus has {len(self.whole_texts):,} texts by {author_count:,} authors."]

        # `word_samples` returns a text whole if it is too short to cut.
        is_cut = any(word_samples(text, self.sample_words, self.max_samples) != [text] for text in self.whole_texts)
        if is_cut:
            limit = f", up to {self.max_samples} from each" if self.max_samples else ""
            sentences.append(f"Long texts were cut into samples of {self.sample_words:,} words{limit}.")

        folds = "folds" if len(self.splits) > 1 else "fold"
        tested_count = sum(len(split.tested) for split in self.splits)
        tested_things = "samples" if is_cut else "texts"
        languages = join_with_and(_describe_direction(direction) for direction in self.directions)
        sentences.append(
            f"In {len(self.splits)} {folds}, {tested_count:,} {tested_things} were attributed {languages}."
        )

        if self.by == "none":
            sentences.append("Samples were assigned to the folds at random.")
        else:
            sentences.append(f"Each {self._unit_name()} stayed in one fold.")
        return " ".join(sentences)

    def remarks(self) -> list[str]:
        """Return warnings about texts and authors that were left out, and about anything that distorts the scores."""
        remarks = []
        if self.left_out:
            languages = abbreviated_list(sorted({language_name(text.language) for text in self.left_out}))
            remarks.append(
                f"{len(self.left_out):,} texts in {languages} were left out: --train and --test choose the languages."
            )
        if untested := self._untested_authors():
            train_language, test_language = self.directions[0]
            if train_language == test_language:
                missing = f"another {self._unit_name()}"
            else:
                missing = "a text in the other language"
            remarks.append(f"These authors were not tested, because they lack {missing}: {abbreviated_list(untested)}.")
        if self.splits_a_work():
            remarks.append(
                "Parts of one work are among both the known and the tested texts, so these scores overestimate "
                "accuracy: a method can recognise a work by its names and subject. Use --by work to see what to expect "
                "on a new work."
            )
        if self.samples[0].frequencies:
            return remarks
        # `short_text_remarks` adds a warning if most samples are too short for reliable frequencies.
        return remarks + short_text_remarks([word_count(sample) for sample in self.samples])

    def splits_a_work(self) -> bool:
        """Return whether any split has samples of one work among both its known and its tested samples."""
        # Two authors may have works of the same name.
        work_keys = [(sample.author, work) for sample, work in zip(self.samples, self.works, strict=True)]
        for split in self.splits:
            known_works = {work_keys[index] for index in split.known}
            if any(work_keys[index] in known_works for index in split.tested):
                return True
        return False

    def _untested_authors(self) -> list[str]:
        """Return the authors who have no tested sample in any split."""
        untested = {sample.author for sample in self.samples}
        for split in self.splits:
            untested -= {self.samples[index].author for index in split.tested}
        return sorted(str(author) for author in untested)

    def _unit_name(self) -> str:
        """Return the word for what stays together in one fold. It is `text` for `none`, or if no work is named."""
        has_no_works = self.by == "work" and not any(text.work for text in self.whole_texts)
        return "text" if self.by == "none" or has_no_works else self.by


def _describe_direction(direction: Direction) -> str:
    """Return a phrase such as `in English` or `from English to German`."""
    train_language, test_language = (language_name(code) for code in direction)
    if train_language == test_language:
        return f"in {train_language}"
    return f"from {train_language} to {test_language}"
