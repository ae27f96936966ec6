"""Tell the user how many authors other thresholds would select, from rows of the `authors` table.

The lake is the pipeline's set of Delta tables and files. A length rule says which comments make a document: those of
`min_chars` characters, and with `join_short` also shorter ones joined together. A pair is two domains (languages or
subreddits) that are compared. An author is in a pair if they have `select.min_documents` documents in both domains, and
a pair is used if it has `select.min_authors` authors.
"""

from typing import Any

from pyspark.sql import DataFrame, Row
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.config.schema import SelectSettings
from dtgrams.stages.select.eligibility import LengthRule, curated_documents, estimated_documents, pairs_of
from dtgrams.stages.select.totals import length_thresholds

# The values of `select.min_documents` that `dtgrams status` compares.
COMPARED_MIN_DOCUMENTS = (5, 10, 20)
_MAX_PAIRS_COMPARED = 10
# An error names this many of the pairs that came nearest to enough authors, or more if the setting `pairs` has more.
_NEAR_MISSES_NAMED = 5
# The lowest value that `select.min_authors` accepts.
_MIN_AUTHORS = 2


def authors_by_threshold(authors: DataFrame, settings: Settings) -> list[dict[str, Any]]:
    """Return an upper bound on the authors of each of the largest pairs, under each combination of thresholds.

    `authors` needs only the column `totals`, which sums up the lengths of an author's comments. The numbers are upper
    bounds because repeated texts and bots are not yet dropped. The result is the `thresholds` list of
    `dtgrams status --json`.
    """
    rules = _length_rules(settings)
    minimums = sorted({*COMPARED_MIN_DOCUMENTS, settings.select.min_documents})

    counts_by_rule = F.array(*(estimated_documents(settings, rule) for rule in rules))
    of_several_domains = authors.where(F.size("totals") > 1)
    author_counts = of_several_domains.select(F.posexplode(counts_by_rule).alias("rule", "counts"))
    author_pairs = author_counts.select("rule", F.inline(pairs_of(F.col("counts"), settings, min_documents=1)))
    # In `authors`, each of the `minimums` has the number of authors who reach it.
    authors_by_minimum = F.array(*(F.count_if(F.col("documents") >= minimum) for minimum in minimums))
    by_pair_and_rule = author_pairs.groupBy("pair", "rule").agg(authors_by_minimum.alias("authors"))
    # `best` is the pair's `authors` under its most generous rule, and `best[0]` is for the lowest minimum.
    by_pair = by_pair_and_rule.groupBy("pair").agg(
        F.collect_list(F.struct("rule", "authors")).alias("by_rule"), F.max("authors").alias("best")
    )
    largest_pairs = by_pair.where("best[0] > 0").orderBy(F.desc("best"), "pair").limit(_MAX_PAIRS_COMPARED)

    table = []
    for row in largest_pairs.collect():
        for rule_index, author_numbers in sorted(row.by_rule):
            rule = rules[rule_index]
            for minimum, number in zip(minimums, author_numbers, strict=True):
                table.append(
                    {
                        "pair": row.pair,
                        "min_chars": rule.min_chars,
                        "join_short": rule.join_short,
                        "min_documents": minimum,
                        "authors": number,
                    }
                )
    return table


def explain_no_pair(authors: DataFrame, settings: Settings) -> str:
    """Return the error message for a run that found no pair: how near the best pairs came, and which settings would do.

    `authors` has rows of the `authors` table, with a column `is_candidate` that marks those whose texts were read.
    """
    select = settings.select
    near_misses = _near_misses(authors, settings)
    pairs_found = {row.pair for row in near_misses}
    details = [f"{pair}: no author has documents in both" for pair in settings.pairs if pair not in pairs_found]
    details += [_describe_near_miss(row, select) for row in near_misses]
    if not details:
        details.append(f"nobody has such a document in two {select.domain}s")
    problem = (
        f"no pair has {select.min_authors} authors with {select.min_documents} documents of {select.min_chars:,} "
        f"characters in each {select.domain}"
    )
    remedy = "A lower select.min_chars, or select.join_short=true, finds more; `dtgrams status` shows how many"
    return "\n  ".join([problem, *details, remedy])


def _length_rules(settings: Settings) -> list[LengthRule]:
    """Return the rules to compare. A minimum below `ingest.min_chars` is left out: the lake lacks such comments."""
    rules = []
    for min_chars in length_thresholds(settings):
        if min_chars >= settings.ingest.min_chars:
            rules += [LengthRule(min_chars, join_short=False), LengthRule(min_chars, join_short=True)]
    return rules


def _near_misses(authors: DataFrame, settings: Settings) -> list[Row]:
    """Return a row for each of the pairs that came nearest to having enough authors.

    `qualified` is the pair's number of authors with enough documents. `top_counts` has the numbers of documents of its
    most prolific authors, largest first, for as many authors as a pair needs.
    """
    select = settings.select
    # The numbers of documents are exact for the authors whose texts were read, and estimated from lengths otherwise.
    counts = F.when(F.col("is_candidate"), curated_documents()).otherwise(estimated_documents(settings))
    author_counts = authors.select(counts.alias("counts"))
    author_pairs = author_counts.select(F.inline(pairs_of(F.col("counts"), settings, min_documents=1)))
    qualified = F.count_if(F.col("documents") >= select.min_documents)
    top_counts = F.slice(F.sort_array(F.collect_list("documents"), asc=False), 1, select.min_authors)
    by_pair = author_pairs.groupBy("pair").agg(qualified.alias("qualified"), top_counts.alias("top_counts"))
    nearest_first = by_pair.orderBy(F.desc("qualified"), F.desc(F.size("top_counts")), "pair")
    return nearest_first.limit(max(_NEAR_MISSES_NAMED, len(settings.pairs))).collect()


def _describe_near_miss(row: Row, select: SelectSettings) -> str:
    """Return one line about a row of `_near_misses`, with the changes to the settings that would admit its pair."""
    suggestions = []
    if row.qualified >= _MIN_AUTHORS:
        suggestions.append(f"select.min_authors={row.qualified}")
    top_authors = len(row.top_counts)
    if top_authors >= _MIN_AUTHORS and row.top_counts[-1] < select.min_documents:
        suggestion = f"select.min_documents={row.top_counts[-1]}"
        if top_authors < select.min_authors:
            suggestion += f" with select.min_authors={top_authors}"
        suggestions.append(suggestion)
    line = f"{row.pair}: {row.qualified} of {select.min_authors} authors, the best with {row.top_counts[0]} documents"
    if suggestions:
        line += f"; try {' or '.join(suggestions)}"
    return line
