"""The fits that a lake should have: every configuration on every trial of every pair."""

import json
from collections import defaultdict

from pyspark.sql import Window
from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.engine.run import Run
from dtgrams.evaluation.fits import Fit, entries_of, uses_weights
from dtgrams.evaluation.grid import configurations
from dtgrams.evaluation.trials import BACKGROUND_AUTHORS, Entry, Trial, draw_trials
from dtgrams.features.names import feature_named
from dtgrams.hashing import digest
from dtgrams.lake.pairs import Pair, members, pairs_in, parsers_in, studied

# Raise this when a method's results change, so that lakes evaluate again.
REVISION = 1


def wanted_fits(run: Run) -> list[Fit]:
    """Their number follows from the settings, however large the corpus is."""
    pairs, parsers, settings = pairs_in(run.store), parsers_in(run.store), run.settings
    trials, fits = _trials(run), []
    for pair in pairs:
        configured = list(configurations(settings, len(pair.languages)))
        for trial in trials[pair.name]:
            drawn = {model: digest(entries_of(model, trial)) for model in {model for model, _, _ in configured}}
            for model, feature, params in configured:
                data = _data_key(settings, pair, model, feature, parsers)
                key = digest(REVISION, settings.seed, pair.name, trial.draw, drawn[model], data, model, feature, params)
                fits.append(Fit(key, pair.name, feature, model, json.dumps(params), trial))
    return fits


def _data_key(settings: Settings, pair: Pair, model: str, feature: str, parsers: dict[str, str]) -> object:
    """What a fit depends on beyond its trial's documents."""
    if uses_weights(model, feature):
        return pair.weights_key(feature, settings.weight.idf, parsers)
    reads_trees = model in ("adapted", "isg") or (model != "blend" and feature_named(feature).needs_parse)
    return [parsers[language] for language in pair.languages] if reads_trees else None


def _trials(run: Run) -> dict[str, list[Trial]]:
    """Spark narrows each pair to the authors that some draw reaches, so the driver sees a bounded number of ids."""
    protocol, seed, documents = run.settings.evaluate, run.settings.seed, members(run.store)
    draws = documents.select("pair", "author").distinct().crossJoin(run.spark.range(protocol.draws).toDF("draw"))
    order = F.sha2(F.concat_ws("|", F.lit(str(seed)), "draw", "author"), 256)
    places = draws.withColumn("place", F.row_number().over(Window.partitionBy("pair", "draw").orderBy(order)))
    reached = places.where(F.col("place") <= protocol.authors + BACKGROUND_AUTHORS)
    entries = defaultdict(list)
    for row in documents.join(reached, ["pair", "author"], "left_semi").collect():
        entries[row.pair].append(Entry(row.id, row.author, row.domain))
    others = [Entry(*row) for row in studied(run.store).where(F.size("pairs") == 0).select(*Entry._fields).collect()]
    sizes = {"draws": protocol.draws, "authors": protocol.authors, "documents": protocol.documents}
    return {pair: draw_trials(own, others, seed=seed, **sizes) for pair, own in entries.items()}
