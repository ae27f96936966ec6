"""The lake's tables. docs/lake.md explains the columns; changing one needs a new format version."""

from dataclasses import dataclass

TREES = (
    "words array<string>, lemmas array<string>, upos array<string>, feats array<string>, heads array<int>, "
    "deprels array<string>, sentence_lengths array<int>, cut_sentences int"
)
_FIT = "key string, pair string, train string, test string, feature string, model string, params string, draw int"


@dataclass(frozen=True)
class Table:
    """Delta copies values of `indexed` columns into its log, so they never hold names or text."""

    schema: str
    indexed: str
    partitions: tuple[str, ...] = ()

    @property
    def columns(self) -> list[str]:
        return [column.split()[0] for column in self.schema.split(", ")]


TABLES = {
    "sources": Table(
        "source string, path string, signature string, settings string, read long, written long, "
        "dropped map<string,long>",
        "source",
    ),
    "comments": Table(
        "key string, source string, id string, kind string, author string, subreddit string, created long, "
        "language string, length int, text string",
        "source",
    ),
    "documents": Table(
        "id string, author string, domain string, language string, pairs array<string>, comment_ids array<string>, "
        "length int, text string",
        "language",
    ),
    "translations": Table(
        "key string, id string, original string, author string, domain string, language string, pair string, "
        "translator string, text string",
        "pair",
    ),
    "parses": Table(
        f"key string, id string, author string, language string, parser string, models string, {TREES}", "language"
    ),
    "gram_counts": Table(
        "id string, author string, feature string, parser string, size int, grams array<long>, counts array<int>",
        "size",
        ("feature",),
    ),
    "idf": Table(
        "key string, pair string, feature string, train string, gram long, documents long, idf double",
        "pair,feature",
    ),
    "tfidf": Table(
        "key string, pair string, feature string, train string, id string, author string, grams array<long>, "
        "weights array<double>",
        "key",
        ("pair", "feature"),
    ),
    "predictions": Table(f"{_FIT}, id string, author string, predicted string", "pair"),
    "scores": Table(
        f"{_FIT}, statistics string, documents int, f1_macro double, accuracy double, chance double, "
        "authors array<string>, author_f1 array<double>",
        "pair",
    ),
    "runs": Table(
        "number long, stage string, status string, started timestamp, seconds double, basis string, read long, "
        "written long, dropped map<string,long>, totals string, versions map<string,long>, settings string, "
        "models string, packages map<string,string>",
        "number",
    ),
}
# Costly rows that today's settings don't ask for wait here, in case tomorrow's do.
SPARED = ("translations", "parses", "predictions", "scores")
TABLES |= {f"spare_{name}": Table(f"{TABLES[name].schema}, spared timestamp", "spared") for name in SPARED}
