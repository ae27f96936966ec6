"""One source's rows, cleaned and filtered. Nothing here looks beyond the row in hand."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from dtgrams.corpus.files.limits import MAX_COMMENT_CHARS, MAX_TEXT_CHARS
from dtgrams.corpus.files.opening import SourceFile, text_files
from dtgrams.corpus.parallel import in_processes
from dtgrams.corpus.reddit.bots import is_known_bot
from dtgrams.corpus.tables.rows import Row, SkipShortComments, file_row, prose_of, table_rows
from dtgrams.corpus.text.language import detect_quickly, language_code
from dtgrams.corpus.text.names import DELETED, author_name
from dtgrams.corpus.text.reddit_markdown import is_takedown
from dtgrams.corpus.text.words import text_length, word_list
from dtgrams.errors import InputError

BAD_ROWS = {"not_json", "not_utf8", "not_an_object", "wrong_type", "no_text", "no_author", "submission"}
BAD_ROWS |= {"too_long", "too_deep"}
MOST_BAD = 0.01
# A file that starts with this many bad rows is refused without being read to its end.
BAD_ROWS_AT_START = 1_000
_BATCH_ROWS, _BATCH_CHARS = 250, 1_000_000


@dataclass(frozen=True)
class Filters:
    """The `[ingest]` settings: what a comment needs to be kept."""

    min_chars: int = 1_000
    min_words: int = 50
    min_distinct_words: int = 20
    min_language_probability: float = 0.99


class Comment(NamedTuple):
    """`kind` is `reddit`, `corpus`, or `preselected` for the paper's corpora, which no length limit applies to."""

    id: str | None
    kind: str
    author: str
    subreddit: str | None
    created: int | None
    language: str
    length: int
    text: str


@dataclass
class RowCounts:
    written: int = 0
    dropped: Counter[str] = field(default_factory=Counter)

    @property
    def read(self) -> int:
        return self.written + self.dropped.total()


class _Batch(NamedTuple):
    """Rows of a file, which has `before` rows before them. Among them, `short` more were passed over."""

    path: str
    rows: list[Row]
    before: int
    short: int


@dataclass(frozen=True)
class CommentReader:
    """Reads a source, and keeps the comments that pass the filters."""

    filters: Filters = field(default_factory=Filters)
    not_bots: frozenset[str] = frozenset()
    is_erased: Callable[[str], bool] | None = None

    def read(self, source: SourceFile, counts: RowCounts, helpers: int = 0) -> Iterator[Comment]:
        """The kept comments, in order. `helpers` is a number of further processes to clean and label them.

        A faulty file raises, perhaps only at its end: keep nothing until then.
        """
        bad = 0
        for short, results in in_processes(self._judge_batch, self._batches(source, helpers), helpers):
            counts.dropped += Counter(too_short=short)
            for result in results:
                if isinstance(result, Comment):
                    counts.written += 1
                    yield result
                    continue
                counts.dropped[result] += 1
                bad += result in BAD_ROWS
                if bad == BAD_ROWS_AT_START == counts.read:
                    check_counts(source.path, counts)
        check_counts(source.path, counts)

    def judge(self, rows: Sequence[Row], where: Callable[[int], str] = "row {}".format) -> list[Comment | str]:
        """For each row, the comment or the reason why it is dropped. `where` names a row by its number, in errors."""
        cleaned: list[Comment | str] = []
        for row in rows:
            try:
                cleaned.append(self._cleaned(row))
            except InputError as error:
                raise InputError(f"{where(len(cleaned) + 1)}: {error}") from error
        least = self.filters.min_language_probability
        unknown = [each.text for each in cleaned if isinstance(each, Comment) and not each.language]
        languages = iter(detect_quickly(unknown, least))

        def labelled(row: Row, comment: Comment | str) -> Comment | str:
            if isinstance(comment, str):
                return comment
            language, probability = (comment.language, 1.0) if comment.language else next(languages)
            if probability < least:
                return "language_unsure"
            # A lake may have been told to forget the name in the form that this file has.
            if self.is_erased and any(map(self.is_erased, {comment.author, str(row.author)})):
                return "erased"
            return comment._replace(language=language)

        return list(map(labelled, rows, cleaned))

    def _batches(self, source: SourceFile, helpers: int) -> Iterator[_Batch]:
        short: list[int] = []
        # Until there are cores to spare, a thread would only cost time.
        passed_over = SkipShortComments(self.filters.min_chars, short.append, ahead=helpers > 1)
        rows: Iterable[Row] = table_rows(source.path, passed_over)
        if source.is_folder:
            rows = (file_row(source.path, each) for each in text_files(source.path))
        batch, size, before = [], 0, 0
        for row in rows:
            batch.append(row)
            size += len(row.text or row.body or "")
            if len(batch) == _BATCH_ROWS or size >= _BATCH_CHARS:
                yield _Batch(source.path, batch, before, sum(short))
                batch, size, before = [], 0, before + len(batch) + sum(short)
                short.clear()
        yield _Batch(source.path, batch, before, sum(short))

    def _judge_batch(self, batch: _Batch) -> tuple[int, list[Comment | str]]:
        return batch.short, self.judge(batch.rows, lambda number: f"{batch.path}, row {batch.before + number}")

    def _cleaned(self, row: Row) -> Comment | str:
        """The comment has a language only if its row states one."""
        raw = row.body if row.text is None else row.text
        if raw is None or not row.author or not (author := author_name(row.author)):
            return row.fault or "no_author"
        # Nearly all comments are short, and are not worth cleaning to see if a few characters more come of it.
        if row.text is None and text_length(raw) < self.filters.min_chars:
            return "too_short"
        if len(raw) > (MAX_COMMENT_CHARS if row.text is None else MAX_TEXT_CHARS):
            return "too_long"
        if author == DELETED or (row.meta and row.meta.was_deleted_later):
            return "deleted"
        if is_known_bot(author) and author.lower() not in self.not_bots:
            return "bot"
        kind = "reddit" if row.text is None else "preselected" if row.preselected else "corpus"
        try:
            text = prose_of(row)
        except InputError:
            return "too_deep"
        if is_takedown(text):
            return "deleted"
        if (length := text_length(text)) < (1 if row.preselected else max(1, self.filters.min_chars)):
            return "too_short"
        if not row.preselected and not self._has_enough_words(text):
            return "too_few_words"
        language = language_code(row.language) if row.language and kind != "reddit" else ""
        # A profile's subreddit is its owner's user name.
        subreddit = None if (row.subreddit or "u_").startswith("u_") else row.subreddit
        comment_id = None if row.id is None else str(row.id)
        return Comment(comment_id, kind, author, subreddit, _seconds(row.created_utc), language, length, text)

    def _has_enough_words(self, text: str) -> bool:
        def enough(words: list[str]) -> bool:
            return len(words) >= self.filters.min_words and len(set(words)) >= self.filters.min_distinct_words

        # The start nearly always settles it. Its last word may be cut off.
        start = word_list(text[: 8 * self.filters.min_words])[:-1]
        return enough(start) or enough(word_list(text))


def _seconds(created: str | float | None) -> int | None:
    """From seconds since 1970, or from a date as tables have it. One without a zone is in UTC."""
    try:
        seconds = float(math.nan if created is None else created)
    except ValueError:
        try:
            moment = datetime.fromisoformat(str(created).removesuffix(" UTC"))
        except ValueError:
            return None
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return int(seconds) if 0 <= seconds < 2**53 else None


def check_counts(path: str, counts: RowCounts) -> None:
    """Refuse an input that has no rows, or too many bad ones."""
    bad = Counter({reason: count for reason, count in counts.dropped.items() if reason in BAD_ROWS})
    if not counts.read:
        raise InputError(f"{path}: the file has no rows")
    # One row alone never fails a file, however small the file is.
    if bad.total() == counts.read or bad.total() > max(1, MOST_BAD * counts.read):
        if bad["submission"] > bad.total() / 2:
            raise InputError(f"{path}: these are submissions, not comments; use the RC_* or *_comments files")
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in bad.most_common())
        raise InputError(
            f"{path}: {bad.total():,} of {counts.read:,} rows read are bad ({reasons}), more than {MOST_BAD:.0%}. "
            "A row needs an author, and a body or a text"
        )
