"""Cleaning and filtering the rows of one source: a Reddit dump, another table's file, or a folder of texts.

This is how the Spark pipeline reads its input. Every text that is kept is called a comment, whether or not it is from
Reddit. Each row is judged by itself. What needs all of an author's comments, such as finding repeats, is in
`curation.py`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from dtgrams.corpus.files.limits import MAX_COMMENT_CHARS, MAX_TEXT_CHARS
from dtgrams.corpus.files.listing import text_files
from dtgrams.corpus.files.sources import SourceFile
from dtgrams.corpus.parallel import map_in_processes
from dtgrams.corpus.reddit.bots import is_known_bot
from dtgrams.corpus.reddit.row_counts import BAD_ROW_REASONS, NO_ACCOUNT, RowCounts, check_counts
from dtgrams.corpus.tables.row_type import Row, clean_row_text, is_of_deleted_account, row_lost_much
from dtgrams.corpus.tables.rows import file_row, table_rows
from dtgrams.corpus.tables.short_comments import SkipShortComments
from dtgrams.corpus.text.language import detect_quickly
from dtgrams.corpus.text.names import DELETED_AUTHOR, author_name
from dtgrams.corpus.text.reddit_markdown import is_takedown
from dtgrams.corpus.text.words import text_length, word_list
from dtgrams.errors import InputError
from dtgrams.language_codes import stated_language

# If this many rows at a file's start are all bad (malformed or beyond a limit), it is refused without reading on.
_MAX_BAD_ROWS_AT_START = 1_000
# A `_Batch` is complete when it reaches either size.
_BATCH_ROWS = 250
_BATCH_CHARS = 1_000_000
# A generous estimate of a word's length, including the space after it.
_CHARS_PER_WORD = 8
# Above this value a float no longer holds every whole number, so it cannot be a time in seconds.
_MAX_UNIX_SECONDS = 2**53


@dataclass(frozen=True)
class Filters:
    """What a comment needs in order to be kept. Users set these in the `[ingest]` section of the settings.

    Attributes:
        min_chars: The minimum length of the cleaned text.
        min_words: The minimum number of words.
        min_distinct_words: The minimum number of different words.
        min_language_probability: How sure the language detector must be, unless the row states its language.
    """

    min_chars: int = 1_000
    min_words: int = 50
    min_distinct_words: int = 20
    min_language_probability: float = 0.99


class Comment(NamedTuple):
    """A cleaned text that passed the filters.

    Attributes:
        kind: `reddit` for a Reddit comment, `corpus` for any other text, or `preselected` for a text from the corpora
            of Murauer and Specht (2021), to which no minimum length applies.
        created: When the text was posted, in seconds since 1970.
        length: The text's `text_length`: its characters, with more weight for Chinese, Japanese and Korean ones.
    """

    id: str | None
    kind: str
    author: str
    subreddit: str | None
    created: int | None
    language: str
    length: int
    text: str


class _Batch(NamedTuple):
    """Consecutive rows of a source, which one process cleans and filters together.

    Attributes:
        rows_before: The number of rows in earlier batches, including those that were skipped.
        skipped_short: The number of short comments that were skipped, undecoded, while these rows were read.
    """

    path: str
    rows: list[Row]
    rows_before: int
    skipped_short: int


@dataclass(frozen=True)
class CommentReader:
    """Reads a source, and keeps the comments that pass the filters.

    Attributes:
        filters: What a comment needs in order to be kept.
        not_bots: Lower-cased names of accounts that are kept although they are listed as bots.
        is_erased: Tells whether an author's data was erased on request, and so must not be stored again.
    """

    filters: Filters = field(default_factory=Filters)
    not_bots: frozenset[str] = frozenset()
    is_erased: Callable[[str], bool] | None = None

    def read(self, source: SourceFile, counts: RowCounts, helpers: int = 0) -> Iterator[Comment]:
        """Yield the comments that are kept, in order, and add every row to `counts`.

        `helpers` is the number of extra processes that share the cleaning and the language detection.

        A file that is unreadable, empty or has too many bad rows raises `InputError`, perhaps only at its end. So the
        caller must not treat any comment as final before the iterator is exhausted.
        """
        bad_rows = 0
        batches = self._read_batches(source, helpers)
        for skipped_short, shortened, outcomes in map_in_processes(self._judge_batch, batches, helpers):
            counts.shortened += shortened
            counts.dropped += Counter(too_short=skipped_short)
            for outcome in outcomes:
                if isinstance(outcome, Comment):
                    counts.written += 1
                    yield outcome
                    continue
                counts.dropped[outcome] += 1
                if outcome in BAD_ROW_REASONS:
                    bad_rows += 1
                    if bad_rows == _MAX_BAD_ROWS_AT_START and bad_rows == counts.read:
                        check_counts(source.path, counts)
        check_counts(source.path, counts)

    def filter_rows(self, rows: Sequence[Row], where: Callable[[int], str] = "row {}".format) -> list[Comment | str]:
        """Clean and filter rows. Return for each either its `Comment` or the reason for dropping it, such as `bot`.

        `where` turns a row's number, counted from 1, into the words that name the row in an error.
        """
        candidates: list[Comment | str] = []
        for row in rows:
            try:
                candidates.append(self._clean_and_filter(row))
            except InputError as error:
                raise InputError(f"{where(len(candidates) + 1)}: {error}") from error

        # The detector is much faster on many texts at once.
        min_probability = self.filters.min_language_probability
        unlabelled = [comment.text for comment in candidates if isinstance(comment, Comment) and not comment.language]
        detections = iter(detect_quickly(unlabelled, min_probability))

        outcomes: list[Comment | str] = []
        for row, candidate in zip(rows, candidates, strict=True):
            if isinstance(candidate, str):
                outcomes.append(candidate)
                continue
            language, probability = (candidate.language, 1.0) if candidate.language else next(detections)
            if probability < min_probability:
                outcomes.append("language_unsure")
            # The erasure may have been requested for the name as this file spells it, or for its normalised form.
            elif self.is_erased and any(map(self.is_erased, {candidate.author, str(row.author)})):
                outcomes.append("erased")
            else:
                outcomes.append(candidate._replace(language=language))
        return outcomes

    def _read_batches(self, source: SourceFile, helpers: int) -> Iterator[_Batch]:
        # The file's reader appends to this list whenever it skips short comments.
        skipped_counts: list[int] = []
        rows: Iterable[Row]
        if source.is_folder:
            rows = (file_row(source.path, text_file) for text_file in text_files(source.path))
        else:
            # Unless there are cores to spare, a thread for decompression would only cost time.
            skip_short = SkipShortComments(self.filters.min_chars, skipped_counts.append, read_in_thread=helpers > 1)
            rows = table_rows(source.path, skip_short)

        batch_rows = []
        batch_chars = 0
        rows_before = 0
        for row in rows:
            batch_rows.append(row)
            batch_chars += len(row.text or row.body or "")
            if len(batch_rows) == _BATCH_ROWS or batch_chars >= _BATCH_CHARS:
                yield _Batch(source.path, batch_rows, rows_before, sum(skipped_counts))
                rows_before += len(batch_rows) + sum(skipped_counts)
                batch_rows = []
                batch_chars = 0
                skipped_counts.clear()
        yield _Batch(source.path, batch_rows, rows_before, sum(skipped_counts))

    def _judge_batch(self, batch: _Batch) -> tuple[int, int, list[Comment | str]]:
        """Return the batch's `skipped_short`, its number of `shortened` texts, and `filter_rows` of its rows.

        This may run in another process.
        """
        outcomes = self.filter_rows(batch.rows, lambda number: f"{batch.path}, row {batch.rows_before + number}")
        shortened = sum(
            isinstance(outcome, Comment) and outcome.kind != "reddit" and row_lost_much(row, outcome.text)
            for row, outcome in zip(batch.rows, outcomes, strict=True)
        )
        return batch.skipped_short, shortened, outcomes

    def _clean_and_filter(self, row: Row) -> Comment | str:
        """Return the row's comment, or the reason for dropping it. The language is empty unless the row states it."""
        is_reddit = row.text is None
        raw_text = row.body if is_reddit else row.text
        if is_of_deleted_account(row):
            return "deleted" if row.author else NO_ACCOUNT
        if raw_text is None or not row.author or not (author := author_name(row.author)):
            return row.fault or "no_author"
        # Cleaning could lengthen a comment just enough, but nearly all are short, and cleaning them is too costly.
        if is_reddit and text_length(raw_text) < self.filters.min_chars:
            return "too_short"
        if len(raw_text) > (MAX_COMMENT_CHARS if is_reddit else MAX_TEXT_CHARS):
            return "too_long"
        if author == DELETED_AUTHOR or (row.meta and row.meta.was_deleted_later):
            return "deleted"
        if is_known_bot(author) and author.lower() not in self.not_bots:
            return "bot"

        try:
            text = clean_row_text(row)
        except InputError:
            # Cleaning fails only on markup that cannot be parsed to its end, such as tags that nest too deeply.
            return "too_deep"
        if is_takedown(text):
            return "deleted"
        length = text_length(text)
        if length == 0 or (length < self.filters.min_chars and not row.preselected):
            return "too_short"
        if not row.preselected and not self._has_enough_words(text):
            return "too_few_words"

        if is_reddit:
            kind = "reddit"
            language = ""
        else:
            kind = "preselected" if row.preselected else "corpus"
            language = stated_language(row.language) or ""
        # A profile page's subreddit, `u_NAME`, is not stored, because it gives away a user's name.
        subreddit = row.subreddit if row.subreddit and not row.subreddit.startswith("u_") else None
        comment_id = None if row.id is None else str(row.id)
        return Comment(comment_id, kind, author, subreddit, _unix_seconds(row.created_utc), language, length, text)

    def _has_enough_words(self, text: str) -> bool:
        def are_enough(words: list[str]) -> bool:
            return len(words) >= self.filters.min_words and len(set(words)) >= self.filters.min_distinct_words

        # The text's opening is nearly always enough. Its last word may be cut off, and so is not counted.
        opening = text[: _CHARS_PER_WORD * self.filters.min_words]
        return are_enough(word_list(opening)[:-1]) or are_enough(word_list(text))


def _unix_seconds(created: str | float | None) -> int | None:
    """Return a time in whole seconds since 1970, or None if it is missing or invalid.

    `created` is such a number of seconds, or an ISO 8601 date and time. One without a time zone is taken to be in UTC.
    """
    if created is None:
        return None
    try:
        seconds = float(created)
    except ValueError:
        try:
            # BigQuery exports times with this suffix.
            moment = datetime.fromisoformat(str(created).removesuffix(" UTC"))
        except ValueError:
            return None
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return int(seconds) if 0 <= seconds < _MAX_UNIX_SECONDS else None
