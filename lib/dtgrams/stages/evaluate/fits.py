"""The fits that a lake should have: every configuration on every trial of every pair."""

import json
from collections import defaultdict

from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.engine.run import Run
from dtgrams.evaluation.fits import Fit, entries_of
from dtgrams.evaluation.trials import Entry, Trial, draw_trials
from dtgrams.hashing import digest
from dtgrams.lake.queries.pairs import Pair, members, pairs_in, parsers_in, studied
from dtgrams.lake.queries.samples import of_drawn_authors
from dtgrams.methods.background.statistics import has_enough_authors, shipped_statistics
from dtgrams.methods.catalog import Method
from dtgrams.progress import log

# Raise this when all methods' results change, so that lakes evaluate again. Each method has its own too.
REVISION = 1


def evaluated_pairs(run: Run) -> list[Pair]:
    return pairs_in(members(run.store))


def used_parsers(run: Run) -> dict[str, str]:
    return parsers_in(run.store)


def wanted_fits(run: Run) -> list[Fit]:
    """Their number follows from the settings, however large the corpus is."""
    pairs, parsers, settings = run.once(evaluated_pairs), run.once(used_parsers), run.settings
    trials, fits = _trials(run), []
    for pair in pairs:
        configured = settings.configurations(across_languages=len(pair.languages) > 1)
        methods = {method.name: method for method, _, _ in configured}
        if any(method.background for method in methods.values()):
            _check_statistics(pair, trials[pair.name][0], parsers)
        for trial in trials[pair.name]:
            drawn = {name: digest(entries_of(method, trial)) for name, method in methods.items()}
            for method, feature, params in configured:
                data, name = _data_key(settings, pair, method, feature, parsers), method.name
                revision = REVISION + method.revision
                key = digest(revision, settings.seed, pair.name, trial.draw, drawn[name], data, name, feature, params)
                fits.append(Fit(key, pair.name, feature, name, json.dumps(params), trial))
    return fits


def _check_statistics(pair: Pair, trial: Trial, parsers: dict[str, str]) -> None:
    sides = ([entry.author for entry in trial.background if entry.domain == domain] for domain in pair.sizes)
    if (
        len(pair.languages) > 1
        and not all(map(has_enough_authors, sides))
        and not shipped_statistics().covers({code: parsers[code] for code in pair.languages})
    ):
        log.warning(
            f"{pair.name} has too few other authors to show what is usual in each language, so the adapted method "
            "will do worse. Add input by other authors, lower evaluate.authors, or use --models compact"
        )


def _data_key(settings: Settings, pair: Pair, method: Method, feature: str, parsers: dict[str, str]) -> object:
    """What a fit depends on beyond its trial's documents."""
    if method.needs_counts(feature):
        return pair.weights_key(feature, settings.weight.idf, parsers)
    return [parsers[language] for language in pair.languages] if method.needs_trees(feature) else None


def _trials(run: Run) -> dict[str, list[Trial]]:
    """Spark narrows each pair to the authors that some draw reaches, so the driver sees a bounded number of ids."""
    protocol, seed, entries = run.settings.evaluate, run.settings.seed, defaultdict(list)
    for row in of_drawn_authors(members(run.store), run.settings).collect():
        entries[row.pair].append(Entry(row.id, row.author, row.domain))
    others = [Entry(*row) for row in studied(run.store).where(F.size("pairs") == 0).select(*Entry._fields).collect()]
    sizes = {"draws": protocol.draws, "authors": protocol.authors, "documents": protocol.documents}
    return {pair: draw_trials(own, others, seed=seed, **sizes) for pair, own in entries.items()}
