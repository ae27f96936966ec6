"""Reddit accounts that are known not to be people.

They are listed by name, because many people also have a name that ends in `bot`.
"""

KNOWN_BOTS = frozenset(
    {
        "amputatorbot",
        "automoderator",
        "autotldr",
        "autowikibot",
        "coverageanalysisbot",
        "goodreads-bot",
        "helperbot_",
        "imguralbumbot",
        "mentioned_videos",
        "mtgcardfetcher",
        "remindmebot",
        "roboragi",
        "savevideo",
        "snapshillbot",
        "sneakpeekbot",
        "totesmessenger",
        "translator-bot",
        "tweetposter",
        "tweetsincommentsbot",
        "versebot",
        "wikisummarizerbot",
        "wikitextbot",
        "youtubefactsbot",
    }
)


def is_known_bot(author: str) -> bool:
    """Return whether an account is a listed bot, or the shared account of a subreddit's moderators."""
    return author.lower() in KNOWN_BOTS or author.lower().endswith("-modteam")
