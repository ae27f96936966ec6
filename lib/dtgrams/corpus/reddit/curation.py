"""Curation: turning one author's comments into the documents that the Spark pipeline analyses.

Near-duplicates are dropped, and so is all that an account posted if it behaves like a bot. Short comments are joined
until they are long enough, and the number of documents is capped in each domain. A domain is the language or the
subreddit of a comment, whichever the pipeline compares authors across.

Duplicates are found by shingling: a text is reduced to its shingles, which are all its runs of a few consecutive words.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dtgrams.corpus.text.words import text_length, word_list
from dtgrams.hashing import digest

_SHINGLE_WORDS = 8
# An account with fewer comments is never taken for a bot.
_MIN_BOT_COMMENTS = 10
# A shingle that occurs in this share of an account's comments is taken for a bot's footer.
_MIN_FOOTER_SHARE = 0.9


class Post(NamedTuple):
    """One of an author's comments, as curation needs it.

    Attributes:
        key: The comment's `comment_key`.
        id: The id that the comment had in the input.
        kind: `reddit`, `corpus` for a text from elsewhere, or `preselected` for a text from the corpora of
            Murauer and Specht (2021), to which no minimum length applies.
        created: When the comment was posted, in seconds since 1970.
        copies: How many times the author posted exactly this text.
    """

    key: str
    id: str | None
    kind: str
    domain: str
    language: str
    created: int | None
    copies: int
    text: str


class Curated(NamedTuple):
    """The result of curating one author. A document is the list of the comments that it is made of.

    Attributes:
        documents: The documents that are kept in each domain, sorted by their ids.
        available: The number of documents in each domain before the cap was applied.
        dropped: The number of comments that were dropped for each reason.
    """

    documents: dict[str, list[list[Post]]]
    available: dict[str, int]
    dropped: Counter[str]


def curate(comments: Iterable[Post], *, min_chars: int, cap: int, may_be_bot: bool = True) -> Curated:
    """Turn one author's comments into documents.

    Comments are taken in order of time, so that adding the comments of a later month changes no earlier document.

    Args:
        comments: The author's comments, without exact duplicates.
        min_chars: The minimum length of a document.
        cap: The maximum number of documents in each domain. Those with the lowest ids are kept. Ids are hashes, so
            this is a random sample that is the same in every run.
        may_be_bot: Whether to drop everything if the account behaves like a bot. False for an exempted account.
    """
    ordered = sorted(comments, key=lambda comment: (comment.created or 0, comment.key))
    shingle_sets = [_shingles(comment.text) for comment in ordered]
    originals = _without_near_duplicates(ordered, shingle_sets)
    near_duplicates = len(ordered) - len(originals)
    if may_be_bot and _behaves_like_bot(ordered, shingle_sets, near_duplicates):
        return Curated({}, {}, Counter(bot=len(ordered)))

    comments_by_domain = defaultdict(list)
    for comment in originals:
        comments_by_domain[comment.domain].append(comment)
    result = Curated({}, {}, Counter(nearly_repeated=near_duplicates))
    for domain, domain_comments in comments_by_domain.items():
        documents = sorted(_join_into_documents(domain_comments, min_chars), key=document_id)
        result.documents[domain] = documents[:cap]
        result.available[domain] = len(documents)
        result.dropped["too_short"] += len(domain_comments) - sum(len(document) for document in documents)
        result.dropped["over_cap"] += sum(len(document) for document in documents[cap:])
    return result


def comment_key(author: str, language: str, text: str) -> str:
    """Return a hash that identifies a comment by its content, and so is equal for exact duplicates."""
    return digest(author, language, text)


def document_id(posts: Sequence[Post]) -> str:
    """Return the id of the document that is made of these comments. For a single comment, this is its key."""
    return posts[0].key if len(posts) == 1 else digest([post.key for post in posts])


def document_text(posts: Sequence[Post]) -> str:
    return "\n\n".join(post.text for post in posts)


def _shingles(text: str) -> set[int]:
    """Return the hashes of a text's shingles. A text with too few words for one has just the hash of the whole.

    Python's `hash` differs between processes, but these values are only compared within one.
    """
    words = word_list(text)
    # Zipping the list with shifted copies of itself gives every run of consecutive words.
    shifted_lists = [words[offset:] for offset in range(_SHINGLE_WORDS)]
    shingles = zip(*shifted_lists, strict=False)
    return set(map(hash, shingles)) or {hash(text)}


def _without_near_duplicates(comments: list[Post], shingle_sets: list[set[int]]) -> list[Post]:
    """Drop each comment that shares more than half of its shingles with the comments that were kept before it."""
    kept = []
    seen_shingles: set[int] = set()
    for comment, shingles in zip(comments, shingle_sets, strict=True):
        if len(shingles & seen_shingles) <= len(shingles) / 2:
            kept.append(comment)
            seen_shingles |= shingles
    return kept


def _behaves_like_bot(comments: list[Post], shingle_sets: list[set[int]], near_duplicates: int) -> bool:
    """Return whether most of what an account posted is repeated, or nearly all of it has the same footer."""
    total_posted = sum(comment.copies for comment in comments)
    # An author in a corpus that the user put together is never a bot.
    if total_posted < _MIN_BOT_COMMENTS or any(comment.kind != "reddit" for comment in comments):
        return False
    exact_duplicates = total_posted - len(comments)
    if exact_duplicates + near_duplicates > total_posted / 2:
        return True
    comments_per_shingle = Counter(shingle for shingles in shingle_sets for shingle in shingles)
    highest_count = max(comments_per_shingle.values(), default=0)
    return highest_count >= max(_MIN_BOT_COMMENTS, _MIN_FOOTER_SHARE * len(comments))


def _join_into_documents(comments: list[Post], min_chars: int) -> Iterator[list[Post]]:
    """Yield each long comment alone, and short ones in groups that reach `min_chars`. A short remainder is dropped."""
    short_comments: list[Post] = []
    for comment in comments:
        if text_length(comment.text) >= min_chars or comment.kind == "preselected":
            yield [comment]
            continue
        short_comments.append(comment)
        if text_length(document_text(short_comments)) >= min_chars:
            yield short_comments
            short_comments = []
