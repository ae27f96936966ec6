"""Write large dumps for the benchmarks, from made-up rows or from real ones.

A dump is a zstd-compressed file of Reddit comments, with one JSON object on each line.
"""

import json
import random
import shutil
import string
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import orjson

from dtgrams.corpus.files.opening import open_bytes, zstd

# Ingest keeps only comments of this length, and about this share of real ones have it.
LONG_CHARS = 1_000
LONG_SHARE = 0.015
# The mean length of a short comment, and the mean number of characters by which a long one exceeds `LONG_CHARS`.
MEAN_SHORT_CHARS = 160
MEAN_EXCESS_CHARS = 700
# Rows have had at least this many fields since 2023.
MIN_RECENT_FIELDS = 60
# The fields that only make a made-up row as wide as a real one.
_FLAG_FIELDS = (
    "approved_at_utc approved_by archived associated_award author_flair_background_color author_flair_css_class "
    "author_flair_template_id author_flair_text author_flair_text_color author_is_blocked author_patreon_flair "
    "author_premium banned_at_utc banned_by can_gild can_mod_post collapsed collapsed_because_crowd_control "
    "collapsed_reason collapsed_reason_code comment_type distinguished edited is_submitter likes locked mod_note "
    "mod_reason_by mod_reason_title no_follow num_reports removal_reason report_reasons saved score_hidden "
    "send_replies stickied top_awarded_type unrepliable_reason"
)
_LIST_FIELDS = "all_awardings author_flair_richtext awarders mod_reports treatment_tags user_reports"
_NUMBER_FIELDS = (
    "controversiality downs gilded score total_awards_received ups retrieved_on updated_on created created_utc"
)


def synthetic_rows(prose: str, seed: int) -> Iterator[dict[str, Any]]:
    """Yield endless rows with Reddit's fields of 2023, of about 1.8 kB each. Their bodies are cut from `prose`."""
    generator = random.Random(seed)
    constant_fields: dict[str, Any] = {name: False if len(name) % 3 == 0 else None for name in _FLAG_FIELDS.split()}
    constant_fields |= {name: [] for name in _LIST_FIELDS.split()}
    while True:
        comment_id, post_id, parent_id, author_id = (_random_id(generator) for _ in range(4))
        if generator.random() < LONG_SHARE:
            length = LONG_CHARS + generator.expovariate(1 / MEAN_EXCESS_CHARS)
        else:
            length = min(LONG_CHARS - 10, generator.expovariate(1 / MEAN_SHORT_CHARS))
        start = generator.randrange(len(prose))
        subreddit = f"sub{int(generator.paretovariate(0.4))}"
        timestamp = 1_700_000_000 + start
        numbers = {
            name: timestamp if "_on" in name or "created" in name else start % 7 for name in _NUMBER_FIELDS.split()
        }
        yield {
            "_meta": {"retrieved_2nd_on": timestamp},
            "gildings": {},
            "subreddit_type": "public",
            **constant_fields,
            **numbers,
            "id": comment_id,
            "name": f"t1_{comment_id}",
            "link_id": f"t3_{post_id}",
            "parent_id": f"t1_{parent_id}",
            "author": f"user_{author_id}",
            "author_fullname": f"t2_{author_id}",
            "author_flair_type": "text",
            "subreddit": subreddit,
            "subreddit_id": f"t5_{subreddit}",
            "subreddit_name_prefixed": f"r/{subreddit}",
            "permalink": f"/r/{subreddit}/comments/{post_id}/{prose[start : start + 45]}/{comment_id}/",
            "body": prose[start : start + int(length)],
        }


def real_comments(folder: Path) -> list[dict[str, Any]]:
    """Return every comment in a folder of dumps once. A file may also be one JSON array."""
    comments_by_id = {}
    for path in sorted(folder.iterdir()):
        with open_bytes(str(path)) as file:
            content = file.read()
        is_array = content.startswith(b"[")
        rows = json.loads(content) if is_array else [json.loads(line) for line in content.splitlines()]
        for row in rows:
            if "body" in row:
                comments_by_id[row["id"]] = row
    return list(comments_by_id.values())


def real_rows(folder: Path) -> Iterator[dict[str, Any]]:
    """Yield a folder's recent comments over and over.

    Few of them are long, so the long ones take their bodies in turn from the long comments of all years.
    """
    comments = real_comments(folder)
    long_bodies = cycle([row["body"] for row in comments if len(row["body"]) >= LONG_CHARS])
    for row in cycle([row for row in comments if len(row) >= MIN_RECENT_FIELDS]):
        if len(row["body"]) >= LONG_CHARS:
            yield row | {"body": next(long_bodies)}
        else:
            yield row


def write_dump(path: Path, rows: Iterable[dict[str, Any]], size: int, window_log: int) -> None:
    """Write a dump of at least `size` bytes before compression, with a zstd window of 2 ** `window_log` bytes."""
    remaining_rows = iter(rows)
    with _open_compressed(path, window_log) as file:
        written = 0
        while written < size:
            written += file.write(b"".join(orjson.dumps(row) + b"\n" for row in islice(remaining_rows, 500)))


def write_repeated(source: Path, times: int, window_log: int) -> Path:
    """Write a dump that repeats the rows of another, unless it exists, and return its path.

    This is far quicker than making that many rows. Like a real dump, the file is a single zstd frame.
    """
    path = source.with_name(f"{source.stem}-{times}.zst")
    if not path.exists():
        with _open_compressed(path, window_log) as file:
            for _ in range(times):
                with open_bytes(str(source)) as rows:
                    shutil.copyfileobj(rows, file)
    return path


def _random_id(generator: random.Random) -> str:
    return "".join(generator.choices(string.ascii_lowercase + string.digits, k=7))


def _open_compressed(path: Path, window_log: int) -> Any:
    return zstd.open(path, "wb", options={zstd.CompressionParameter.window_log: window_log})
