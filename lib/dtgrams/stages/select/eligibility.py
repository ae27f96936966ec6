"""Column expressions that tell which pairs an author has written enough for, from a row of the `authors` table.

A domain is a language or a subreddit, and a pair is two domains that are compared, such as `en-de`. An author's number
of documents in a domain is first estimated from the column `totals`, which sums up the lengths of their comments. The
column `curated` has the exact number, but only for the authors whose texts were read and made into documents. A side is
one of a pair's domains, with the author's number of documents in it.
"""

from itertools import combinations
from typing import NamedTuple

from pyspark.sql import Column
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.corpus.text.language import RELATIVES
from dtgrams.stages.select.totals import NO_DOMAIN, length_thresholds

# Without this limit, an author of many subreddits would be in thousands of pairs.
MAX_DOMAINS_PER_AUTHOR = 10


class LengthRule(NamedTuple):
    """Values for the settings `select.min_chars` and `select.join_short`, which say what makes a document."""

    min_chars: int
    join_short: bool


def usable_totals() -> Column:
    """Return the entries of `totals`, less the one for comments that no pair can use, such as a listed bot's."""
    return F.filter("totals", lambda total: total["domain"] != NO_DOMAIN)


def estimated_documents(settings: Settings, rule: LengthRule | None = None) -> Column:
    """Return an array of (domain, documents), estimated from `totals` under `rule` or else under the settings.

    The numbers are upper bounds, since repeated texts and bots are found only when the texts are read.
    """
    min_chars, join_short = rule or LengthRule(settings.select.min_chars, settings.select.join_short)
    # For each of several minimum lengths, `long` counts the comments that reach it, and `short_chars` sums the lengths
    # of those that do not.
    index = length_thresholds(settings).index(min_chars)

    def estimate(total: Column) -> Column:
        from_short_comments = F.floor(total["short_chars"][index] / min_chars) if join_short else F.lit(0)
        return _domain_count(total["domain"], total["long"][index] + from_short_comments)

    return F.transform(usable_totals(), estimate)


def curated_documents() -> Column:
    """Return an array of (domain, documents), with the exact numbers from `curated`."""
    return F.transform("curated", lambda curated: _domain_count(curated["domain"], curated["available"]))


def pairs_of(domain_counts: Column, settings: Settings, min_documents: int) -> Column:
    """Return an array of (pair, domains, documents) for the pairs in which an author has `min_documents` on each side.

    `domain_counts` is an array of (domain, documents). A pair's `documents` is the smaller of its two numbers. If the
    setting `pairs` is given, only those pairs are returned.
    """
    sides = F.filter(domain_counts, lambda side: side["documents"] >= min_documents)
    if settings.pairs:
        return F.filter(_all_pairs(sides), lambda pair: pair["pair"].isin(list(settings.pairs)))
    pairs = _all_pairs(_largest_sides(sides))
    if settings.select.domain == "language":
        # The language detector confuses closely related languages, which makes authors look bilingual who are not.
        return F.filter(pairs, lambda pair: ~pair["pair"].isin(_pairs_of_related_languages()))
    return pairs


def curated_pairs(settings: Settings) -> Column:
    """Return the pairs, as `pairs_of` gives them, for which an author has enough documents after curation."""
    return pairs_of(curated_documents(), settings, settings.select.min_documents)


def candidate_domains(settings: Settings) -> Column:
    """Return the sorted domains of the pairs for which an author may have enough documents, by the estimate.

    An author who has any such domain is a candidate, whose texts the select stage reads.
    """
    pairs = pairs_of(estimated_documents(settings), settings, settings.select.min_documents)
    return F.sort_array(F.array_distinct(F.flatten(pairs["domains"])))


def _largest_sides(sides: Column) -> Column:
    """Keep the `MAX_DOMAINS_PER_AUTHOR` entries with most documents in an array of (domain, documents)."""
    # Structs sort by their first field.
    largest_first = F.sort_array(F.transform(sides, lambda side: F.struct(-side["documents"], side.alias("side"))))
    return F.transform(F.slice(largest_first, 1, MAX_DOMAINS_PER_AUTHOR), lambda entry: entry["side"])


def _all_pairs(sides: Column) -> Column:
    """Turn an array of (domain, documents) into one of (pair, domains, documents), for every two of its domains."""

    def pairs_starting_with(first: Column) -> Column:
        def comes_second(other: Column) -> Column:
            # As in `config.pair_name`: English comes first, and otherwise the order is alphabetical.
            return (other["domain"] != "en") & ((first["domain"] == "en") | (first["domain"] < other["domain"]))

        def pair_with(second: Column) -> Column:
            return F.struct(
                F.concat_ws("-", first["domain"], second["domain"]).alias("pair"),
                F.array(first["domain"], second["domain"]).alias("domains"),
                F.least(first["documents"], second["documents"]).alias("documents"),
            )

        return F.transform(F.filter(sides, comes_second), pair_with)

    return F.flatten(F.transform(sides, pairs_starting_with))


def _pairs_of_related_languages() -> list[str]:
    pairs = []
    for family in RELATIVES:
        pairs += [f"{first}-{second}" for first, second in combinations(sorted(family), 2)]
    return pairs


def _domain_count(domain: Column, documents: Column) -> Column:
    return F.struct(domain.alias("domain"), documents.cast("long").alias("documents"))
