"""Large dumps for the benchmarks: of made-up rows, and of real ones."""

import json
import random
import shutil
import string
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import BinaryIO

import orjson

from dtgrams.corpus.files.opening import open_bytes, zstd

LONG_SHARE, LONG_CHARS = 0.015, 1_000
# Rows have had at least this many fields since 2023.
RECENT_FIELDS = 60
_FLAGS = (
    "approved_at_utc approved_by archived associated_award author_flair_background_color author_flair_css_class "
    "author_flair_template_id author_flair_text author_flair_text_color author_is_blocked author_patreon_flair "
    "author_premium banned_at_utc banned_by can_gild can_mod_post collapsed collapsed_because_crowd_control "
    "collapsed_reason collapsed_reason_code comment_type distinguished edited is_submitter likes locked mod_note "
    "mod_reason_by mod_reason_title no_follow num_reports removal_reason report_reasons saved score_hidden "
    "send_replies stickied top_awarded_type unrepliable_reason"
)
_LISTS = "all_awardings author_flair_richtext awarders mod_reports treatment_tags user_reports"
_NUMBERS = "controversiality downs gilded score total_awards_received ups retrieved_on updated_on created created_utc"


def dump_rows(prose: str, seed: int) -> Iterator[dict]:
    """Rows with the fields of 2023, about 1.8 kB each, of which 1.5% have 1,000 characters."""
    chance = random.Random(seed)
    fixed = {name: (None, False)[len(name) % 3 == 0] for name in _FLAGS.split()} | {name: [] for name in _LISTS.split()}
    while True:
        names = ["".join(chance.choices(string.ascii_lowercase + string.digits, k=7)) for _ in range(4)]
        length = (
            1_000 + chance.expovariate(1 / 700)
            if chance.random() < LONG_SHARE
            else min(990, chance.expovariate(1 / 160))
        )
        start, subreddit = chance.randrange(len(prose)), f"sub{int(chance.paretovariate(0.4))}"
        yield (
            {"_meta": {"retrieved_2nd_on": 1_700_000_000 + start}, "gildings": {}, "subreddit_type": "public"}
            | fixed
            | {
                name: 1_700_000_000 + start if "_on" in name or "created" in name else start % 7
                for name in _NUMBERS.split()
            }
            | {"id": names[0], "name": f"t1_{names[0]}", "link_id": f"t3_{names[1]}", "parent_id": f"t1_{names[2]}"}
            | {"author": f"user_{names[3]}", "author_fullname": f"t2_{names[3]}", "author_flair_type": "text"}
            | {"subreddit": subreddit, "subreddit_id": f"t5_{subreddit}", "subreddit_name_prefixed": f"r/{subreddit}"}
            | {"permalink": f"/r/{subreddit}/comments/{names[1]}/{prose[start : start + 45]}/{names[0]}/"}
            | {"body": prose[start : start + int(length)]}
        )


def real_comments(folder: Path) -> list[dict]:
    """The comments in a folder of dumps, once each."""
    found = {}
    for path in sorted(folder.iterdir()):
        with open_bytes(str(path)) as file:
            content = file.read()
        rows = json.loads(content) if content.startswith(b"[") else map(json.loads, content.splitlines())
        found |= {row["id"]: row for row in rows if "body" in row}
    return list(found.values())


def real_rows(folder: Path) -> Iterator[dict]:
    """Its rows of recent width, again and again. A long comment gives its place to each of the others in turn."""
    comments = real_comments(folder)
    bodies = cycle([row["body"] for row in comments if len(row["body"]) >= LONG_CHARS])
    for row in cycle([row for row in comments if len(row) >= RECENT_FIELDS]):
        yield row | {"body": next(bodies)} if len(row["body"]) >= LONG_CHARS else row


def write_frame(path: Path, rows: Iterable[dict], size: int, window_log: int) -> None:
    """At least `size` bytes of rows."""
    remaining = iter(rows)
    with _packing(path, window_log) as file:
        while size > 0:
            size -= file.write(b"".join(orjson.dumps(row) + b"\n" for row in islice(remaining, 500)))


def repeated(source: Path, times: int, window_log: int) -> Path:
    """Writing rows is slow, so a large file repeats those of another. Like a real dump, it is one frame."""
    path = source.with_name(f"{source.stem}-{times}.zst")
    if not path.exists():
        with _packing(path, window_log) as file:
            for _ in range(times):
                with open_bytes(str(source)) as rows:
                    shutil.copyfileobj(rows, file)
    return path


def _packing(path: Path, window_log: int) -> BinaryIO:
    return zstd.open(path, "wb", options={zstd.CompressionParameter.window_log: window_log})
