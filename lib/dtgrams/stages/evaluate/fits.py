"""List the fits that a lake should have: every configuration on every trial of every pair.

The lake is the pipeline's set of Delta tables and files. A pair is two domains (languages or subreddits) that are
compared. A draw is a random choice of some of its authors and documents, and a trial is a draw with one domain to train
on and the other to test on. Its background is other people's documents, which show what is usual in each domain. A
configuration is a method with parameters and a feature (a kind of pattern to count), and a fit trains and tests one
configuration on one trial. A fit's key is a hash of all that its result depends on, so no fit is ever made twice.
"""

import json
from collections import defaultdict

from pyspark.sql import functions as F

from dtgrams.config import Settings
from dtgrams.engine.run import Run
from dtgrams.evaluation.fits import Fit, entries_of
from dtgrams.evaluation.trials import Entry, Trial, draw_trials
from dtgrams.hashing import digest
from dtgrams.lake.queries.pairs import (
    Pair,
    pair_members,
    stored_encoder,
    stored_parsers,
    studied_documents,
    summarise_pairs,
)
from dtgrams.lake.queries.samples import of_drawn_authors
from dtgrams.methods.background.reference import shipped_encoder_statistics, shipped_statistics
from dtgrams.methods.background.statistics import has_enough_authors
from dtgrams.methods.catalog import Method
from dtgrams.progress import log

# Raise this when the results of all methods change, so that lakes evaluate again. Each method also has a revision.
REVISION = 2


def evaluated_pairs(run: Run) -> list[Pair]:
    """Return the pairs that have documents to be evaluated on. Call this through `run.once`, which caches it."""
    return summarise_pairs(pair_members(run.store))


def parser_fingerprints(run: Run) -> dict[str, str]:
    """Return a hash that identifies the parser of each language's parses. Call this through `run.once`."""
    return stored_parsers(run.store)


def encoder_fingerprint(run: Run) -> str | None:
    """Return a hash that identifies the encoder of the lake's states, if it has any. Call this through `run.once`."""
    return stored_encoder(run.store)


def wanted_fits(run: Run) -> list[Fit]:
    """Return the fits of all pairs. A pair's number of fits depends on the settings, and not on the corpus's size."""
    pairs = run.once(evaluated_pairs)
    parsers = run.once(parser_fingerprints)
    trials_by_pair = _draw_trials_by_pair(run)
    fits = []
    for pair in pairs:
        fits += _fits_of_pair(run.settings, pair, trials_by_pair[pair.name], parsers, run.once(encoder_fingerprint))
    return fits


def _fits_of_pair(
    settings: Settings, pair: Pair, trials: list[Trial], parsers: dict[str, str], encoder: str | None
) -> list[Fit]:
    configurations = settings.configurations(across_languages=len(pair.languages) > 1)
    methods = {method.name: method for method, _, _ in configurations}
    if any(method.takes_background for method in methods.values()):
        _warn_if_background_is_lacking(pair, trials[0], parsers, encoder)
    fits = []
    for trial in trials:
        # Methods differ in which of a trial's documents they see: only some take its background documents.
        documents_hashes = {name: digest(entries_of(method, trial)) for name, method in methods.items()}
        for method, feature, params in configurations:
            key = digest(
                REVISION + method.revision,
                settings.seed,
                pair.name,
                trial.draw,
                documents_hashes[method.name],
                _other_dependencies(settings, pair, trial, method, feature, parsers, encoder),
                method.name,
                feature,
                params,
            )
            fits.append(Fit(key, pair.name, feature, method.name, json.dumps(params), trial))
    return fits


def _warn_if_background_is_lacking(pair: Pair, trial: Trial, parsers: dict[str, str], encoder: str | None) -> None:
    """Warn if neither the background nor the statistics shipped with dtgrams show what is usual in both languages."""
    if len(pair.languages) < 2:
        return

    def has_enough_background(domain: str) -> bool:
        return has_enough_authors([entry.author for entry in trial.background if entry.domain == domain])

    # The keys of `sizes` are the pair's domains.
    if all(has_enough_background(domain) for domain in pair.sizes):
        return
    if not shipped_statistics().covers({language: parsers[language] for language in pair.languages}):
        log.warning(
            f"{pair.name} has too few other authors to show what is usual in each language, so the adapted method "
            "will do worse. Add input by other authors, lower evaluate.authors, or use --models compact"
        )
    elif encoder and not shipped_encoder_statistics().covers(encoder, pair.languages):
        log.warning(
            f"{pair.name} has too few other authors to show this encoder's usual states in each language, so it will "
            "do worse. Add input by other authors, lower evaluate.authors, or use the default encoder"
        )


def _other_dependencies(
    settings: Settings,
    pair: Pair,
    trial: Trial,
    method: Method,
    feature: str,
    parsers: dict[str, str],
    encoder: str | None,
) -> object:
    """Return what a fit depends on besides its trial's documents: TF-IDF weights, parsers, an encoder, or None."""
    if method.needs_counts(feature):
        return pair.weights_key(feature, settings.weight.idf, trial.train_domain, parsers)
    if method.needs_trees(feature):
        used_parsers = [parsers[language] for language in pair.languages]
        return [*used_parsers, encoder] if method.encoder else used_parsers
    return None


def _draw_trials_by_pair(run: Run) -> dict[str, list[Trial]]:
    """Draw each pair's trials on the driver.

    Spark first narrows each pair to the authors whom some draw picks, so the driver gets a bounded number of ids.
    """
    settings = run.settings
    entries_by_pair = defaultdict(list)
    for row in of_drawn_authors(pair_members(run.store), settings).collect():
        entries_by_pair[row.pair].append(Entry(row.id, row.author, row.domain))
    # Background documents are those in no pair.
    background_rows = studied_documents(run.store).where(F.size("pairs") == 0).select(*Entry._fields).collect()
    background = [Entry(*row) for row in background_rows]

    trials_by_pair = {}
    for pair, entries in entries_by_pair.items():
        trials_by_pair[pair] = draw_trials(
            entries,
            background,
            draws=settings.evaluate.draws,
            authors=settings.evaluate.authors,
            documents=settings.evaluate.documents,
            seed=settings.seed,
        )
    return trials_by_pair
