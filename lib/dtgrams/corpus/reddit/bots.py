"""Accounts that are known not to be people. A name that merely ends in `bot` proves nothing."""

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
    return author.lower() in KNOWN_BOTS or author.lower().endswith("-modteam")
