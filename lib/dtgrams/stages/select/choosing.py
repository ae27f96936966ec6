"""Choose the pairs, the background authors, and the documents that each author contributes.

A pair is two domains (languages or subreddits) that are compared. A candidate is an author who may have enough
documents for some pair. Background authors are other people, whose documents show what is usual in a domain.

To curate an author is to read their comments and make documents of them. The functions take rows of the `authors`
table. For each domain, its column `totals` sums up an author's comments, `curated` the documents made of them, and
`selected` those that are stored. The rows have three more columns: `is_changed` (in this run), `is_candidate`, and the
`domains` in which the author is a candidate.
"""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.lake.store import Materialiser
from dtgrams.progress import log
from dtgrams.stages.select.curating import Curator
from dtgrams.stages.select.eligibility import curated_pairs, estimated_documents
from dtgrams.stages.select.totals import domains_of


def choose_pairs(candidates: DataFrame, settings: Settings) -> list[str]:
    """Return the sorted pairs that have at least `select.min_authors` of these curated candidates, and log them."""
    authors_by_pair = (
        candidates.select(F.explode(curated_pairs(settings)["pair"]).alias("pair")).groupBy("pair").count()
    )
    large_enough = authors_by_pair.where(F.col("count") >= settings.select.min_authors)
    author_counts: dict[str, int] = dict(sorted(large_enough.collect()))
    if author_counts:
        log.info("select: " + ", ".join(f"{pair} has {count:,} authors" for pair, count in author_counts.items()))
        for pair in sorted(set(settings.pairs) - author_counts.keys()):
            log.warning(f"select: {pair} has too few authors and is left out; `dtgrams status` shows how near it came")
    return list(author_counts)


def draw_background(authors: DataFrame, pairs: list[str], curator: Curator, keep: Materialiser) -> DataFrame:
    """Draw background authors for each domain of the pairs, curate them if need be, and return their rows.

    The column `domains` says which domains each author was drawn for. Authors are drawn in the order of a hash of their
    name, so that the sample is random, but changes little as the corpus grows. `keep` computes a DataFrame once, into
    temporary files.
    """
    settings = curator.run.settings
    by_domain = authors.where("NOT is_candidate").select("*", F.inline(estimated_documents(settings)))
    eligible = by_domain.where(F.col("domain").isin(domains_of(pairs)) & (F.col("documents") > 0))
    rank = F.row_number().over(Window.partitionBy("domain").orderBy(F.sha2("author", 256)))
    drawn = eligible.withColumn("rank", rank).where(F.col("rank") <= settings.select.background)

    domains = F.sort_array(F.collect_list("domain")).alias("domains")
    other_columns = [F.first(name).alias(name) for name in authors.columns if name not in ("author", "domains")]
    background = keep(drawn.groupBy("author").agg(domains, *other_columns))
    # An author whose stored curation covers exactly these domains need not be curated again. `<=>` allows for nulls.
    curator.curate(background.where("NOT (curated.domain <=> domains)"))
    return background


def updated_authors(authors: DataFrame, background: DataFrame, pairs: list[str], curator: Curator) -> DataFrame:
    """Return the new rows of the authors whose totals, curation or selection differ from what is stored."""
    settings = curator.run.settings
    others = authors.where("is_changed OR is_curated").join(background, "author", "left_anti")
    others = curator.with_new_summaries(others).withColumn("stays_curated", F.col("is_candidate"))
    drawn = _with_quotas(curator.with_new_summaries(background), settings).withColumn("stays_curated", F.lit(True))
    rows = others.unionByName(drawn, allowMissingColumns=True)

    author_pairs = F.filter(curated_pairs(settings), lambda pair: F.col("is_candidate") & pair["pair"].isin(pairs))
    rows = rows.withColumn("author_pairs", author_pairs)
    rows = rows.withColumn("new_selected", F.transform("curated", _selection_in_domain))
    # An author who is no longer a candidate or background loses the columns that curation made.
    cleared = {name: F.when(F.col("stays_curated"), F.col(name)) for name in ("curated", "dropped", "new_selected")}
    rows = rows.withColumns(cleared)
    return rows.where("is_changed OR NOT (new_selected <=> selected)").select(
        "author",
        "sources",
        "totals",
        "curated",
        "dropped",
        "domains",
        "is_candidate",
        F.col("new_selected").alias("selected"),
        F.col("stays_curated").alias("is_curated"),
    )


def selected_documents(updated: DataFrame, curator: Curator) -> DataFrame:
    """Return all rows that the `documents` table should have for the authors of `updated_authors`."""
    contributing = updated.where("exists(selected, side -> side.documents > 0)")
    # Some have not been curated in this run: their selection changed only because of other authors, as when a newcomer
    # completes their pair.
    curator.curate(contributing.join(curator.summaries(), "author", "left_anti"))
    selections = contributing.select("author", F.inline("selected"))
    # `ordinal` numbers an author's documents in a domain from 0, and `documents` says how many are selected.
    return curator.documents().join(selections, ["author", "domain"], "inner").where("ordinal < documents")


def _with_quotas(background: DataFrame, settings: Settings) -> DataFrame:
    """Add `quotas`, an array of (domain, count) that says how many documents each background author contributes.

    Every author's first document is taken, then every author's second, until the domain has `select.background` of
    them.
    """
    by_domain = background.select("author", F.inline("curated"))
    documents = by_domain.select("author", "domain", F.posexplode("first_ids").alias("ordinal", "id"))
    rank = F.row_number().over(Window.partitionBy("domain").orderBy("ordinal", "id"))
    taken = documents.withColumn("rank", rank).where(F.col("rank") <= settings.select.background)
    counts = taken.groupBy("author", "domain").count()
    quotas = counts.groupBy("author").agg(F.collect_list(F.struct("domain", "count")).alias("quotas"))
    return background.join(quotas, "author", "left")


def _selection_in_domain(curated: Column) -> Column:
    """Turn an entry of `curated` into the entry of `selected` for the same domain: (domain, pairs, documents).

    An author contributes all of their documents if the domain is in one of their `author_pairs`. Otherwise they
    contribute as many as their background `quotas` say, or none.
    """
    domain = curated["domain"]
    pair_names = F.filter("author_pairs", lambda pair: F.array_contains(pair["domains"], domain))["pair"]
    quota = F.get(F.filter("quotas", lambda entry: entry["domain"] == domain), 0)["count"]
    # `sizes` has one entry for each curated document.
    documents = F.when(F.size(pair_names) > 0, F.size(curated["sizes"])).otherwise(F.coalesce(quota, F.lit(0)))
    return F.struct(
        domain.alias("domain"), F.sort_array(pair_names).alias("pairs"), documents.cast("int").alias("documents")
    )
