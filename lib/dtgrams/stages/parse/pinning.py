"""Pin downloaded Stanza models, so that a lake goes on using the weights that first parsed it.

Stanza's makers replace the weights that it downloads even within one release. A new machine would download other
weights, and every document would be parsed again. So the lake (the pipeline's set of Delta tables and files) records a
pin for each language, with a hash of the weights, and keeps a copy of them in its `models` folder. Only
`--update-models` moves a pin to newer weights.

A fingerprint is a hash of the weights and of Stanza's version. It names the copy's folder, which is a pin's `place`.
"""

from dtgrams.engine.models import copy_from_lake, share_through_lake
from dtgrams.engine.run import Run
from dtgrams.errors import DtgramsError, LanguageError
from dtgrams.lake.files.state import PinnedModels
from dtgrams.lake.migrations.stage_parse import fingerprint_of_earlier_parses
from dtgrams.syntax.models import Models


def pinned_models(run: Run, chosen: Models, language: str) -> Models:
    """Return a language's models with the weights that the lake has pinned, and update the pin.

    `chosen` is the kind of models that the settings name. Raise `LanguageError` if there are no such models for the
    language.
    """
    if not chosen.are_official:
        # Only Stanza's official models are downloaded. Those that come with dtgrams, or from a user's own folder, do
        # not change behind the user's back, and so need no pin.
        return chosen.ensure_available([language])
    folder = run.store.folder
    pin = folder.state().pinned.get(language)
    if run.update_models:
        models = _download_newest(chosen, language, is_pinned=pin is not None)
    elif pin and pin.name == chosen.name:
        models = _find_pinned(run, chosen, language, pin)
    else:
        models = _find_unpinned(run, chosen, language)
    # This copies the models into the lake, under their fingerprint, unless they are there already.
    shared = share_through_lake(models, language, folder, to_other_machines=True)
    new_pin = PinnedModels(chosen.name, shared.fingerprint, models.weights(language))
    run.store.update_state(pinned=folder.state().pinned | {language: new_pin})
    return models


def _download_newest(chosen: Models, language: str, is_pinned: bool) -> Models:
    try:
        return chosen.ensure_available([language], update=True)
    except LanguageError as error:
        if not is_pinned:
            raise
        # After a `LanguageError` the language would be left out and its parses taken out of use, although the lake's
        # copy of the models still works. So this error stops the run instead.
        raise DtgramsError(f"--update-models failed, and the lake keeps its models: {error}") from error


def _find_pinned(run: Run, chosen: Models, language: str, pin: PinnedModels) -> Models:
    """Return this machine's models if they have the pinned weights, or else the lake's copy. Raise if neither has."""

    def has_pinned_weights(models: Models) -> bool:
        return models.has(language) and models.weights(language) == pin.weights

    if has_pinned_weights(chosen):
        return chosen
    lake_copy = copy_from_lake(run.store.folder.url, chosen.name, pin.place)
    if has_pinned_weights(lake_copy):
        return lake_copy
    raise _missing_weights_error(run, language, pin.place)


def _find_unpinned(run: Run, chosen: Models, language: str) -> Models:
    """Return the models for a language without a pin.

    Older lakes have parses but no pins. If the `chosen` kind of models made those parses, raise unless models with the
    same fingerprint can be found.
    """
    fingerprint = fingerprint_of_earlier_parses(run.store, language, chosen.label)
    if fingerprint is None:
        return chosen.ensure_available([language])
    lake_copy = copy_from_lake(run.store.folder.url, chosen.name, fingerprint)
    models = lake_copy if lake_copy.has(language) else chosen.ensure_available([language])
    if models.fingerprint(language) != fingerprint:
        raise _missing_weights_error(run, language, fingerprint)
    return models


def _missing_weights_error(run: Run, language: str, fingerprint: str) -> DtgramsError:
    return DtgramsError(
        f"this machine lacks the weights that parsed the lake's '{language}' documents, and the lake's copy in "
        f"{run.store.folder.url}/models/{fingerprint} is missing or damaged. Restore that copy, run once on a machine "
        "that has the weights, or add --update-models to parse those documents again with Stanza's newest models"
    )
