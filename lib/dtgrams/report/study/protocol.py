"""What a cross-validation did, and what it left out, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

from dtgrams.document import Document
from dtgrams.evaluation.folds import Direction, Split
from dtgrams.features.segments import short_text_remarks, word_count, word_samples
from dtgrams.language_codes import language_name
from dtgrams.report.citations import abbreviated_list, join_with_and


@dataclass(frozen=True)
class Protocol:
    """`texts` are the samples of `wholes`: up to `most` from each, of `words` words. `works` has each one's work."""

    wholes: Sequence[Document]
    left_out: Sequence[Document]
    texts: Sequence[Document]
    works: Sequence[str]
    splits: Sequence[Split]
    directions: Sequence[Direction]
    by: str
    words: int
    most: int

    def summary(self) -> str:
        is_cut = any(word_samples(text, self.words, self.most) != [text] for text in self.wholes)
        cut = f" Long texts were cut into samples of {self.words:,} words"
        cut += f", up to {self.most} from each." if self.most else "."
        kept = "Samples were dealt out at random" if self.by == "none" else f"Each {self._unit} stayed in one fold"
        names = (map(language_name, each) for each in self.directions)
        ways = join_with_and(f"from {train} to {test}" if train != test else f"in {train}" for train, test in names)
        authors, tested = len({text.author for text in self.wholes}), sum(len(each.tested) for each in self.splits)
        return (
            f"The corpus has {len(self.wholes):,} texts by {authors:,} authors.{cut * is_cut} In {len(self.splits)} "
            f"fold{'s' * (len(self.splits) > 1)}, {tested:,} {'samples' if is_cut else 'texts'} "
            f"were attributed {ways}. {kept}."
        )

    def remarks(self) -> list[str]:
        tested = {self.texts[at].author for split in self.splits for at in split.tested}
        untested = sorted(str(each) for each in {text.author for text in self.texts} - tested)
        lacking = f"another {self._unit}" if len(set(self.directions[0])) == 1 else "a text in the other language"
        keys = [(text.author, work) for text, work in zip(self.texts, self.works, strict=True)]
        leaks = any({keys[at] for at in each.known} & {keys[at] for at in each.tested} for each in self.splits)
        languages = abbreviated_list(sorted({language_name(text.language) for text in self.left_out}))
        found = {
            f"{len(self.left_out):,} texts in {languages} were left out: "
            "--train and --test choose the languages.": self.left_out,
            f"Not tested, for want of {lacking}: {abbreviated_list(untested)}.": untested,
            "Parts of one work are on both sides, so these scores flatter: a method can know a work by its names and "
            "subject. Folds by work show what to expect of a new one.": leaks,
        }
        return [remark for remark, holds in found.items() if holds] + short_text_remarks(
            list(map(word_count, self.texts))
        )

    @property
    def _unit(self) -> str:
        has_no_works = self.by == "work" and not any(text.work for text in self.wholes)
        return "text" if self.by == "none" or has_no_works else self.by
