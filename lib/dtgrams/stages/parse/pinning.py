"""A lake keeps to the downloaded models that first parsed it.

Stanford replaces weights within a release of Stanza. Without the lake's own copy, a new machine would download other
weights, and everything would be parsed again.
"""

from pyspark.sql import functions as F

from dtgrams.engine.models import copy_from_lake, share
from dtgrams.engine.run import Run
from dtgrams.errors import DtgramsError, LanguageError
from dtgrams.lake.files.state import PinnedModels
from dtgrams.syntax.models import Models


def pinned_models(run: Run, chosen: Models, language: str) -> Models:
    """The models for one language, ready to parse with. Raises `LanguageError` if they cannot be had."""
    if not chosen.are_downloaded:
        return chosen.stage([language])
    folder = run.store.folder
    pin = folder.state().pinned.get(language)
    if run.update_models:
        try:
            models = chosen.stage([language], update=True)
        except LanguageError as error:
            if pin is None:
                raise
            # Leaving the language out would retire parses that the lake's own copy can go on with.
            raise DtgramsError(f"--update-models failed, and the lake keeps its models: {error}") from error
    elif pin and pin.name == chosen.name:
        models = _as_pinned(run, chosen, language, pin)
    else:
        models = _as_parsed_so_far(run, chosen, language)
    place = share(models, language, folder, to_other_machines=True).fingerprint
    pin = PinnedModels(chosen.name, place, models.weights(language))
    run.store.update_state(pinned=folder.state().pinned | {language: pin})
    return models


def _as_pinned(run: Run, chosen: Models, language: str, pin: PinnedModels) -> Models:
    def are_pinned(models: Models) -> bool:
        return models.has(language) and models.weights(language) == pin.weights

    if are_pinned(chosen):
        return chosen
    if are_pinned(copy := copy_from_lake(run.store.folder.url, chosen.name, pin.place)):
        return copy
    raise _other_weights(run, language, pin.place)


def _as_parsed_so_far(run: Run, chosen: Models, language: str) -> Models:
    """A lake of an older format has no pins, but its parses say which weights made them."""
    parses = run.store.read("parses").where((F.col("language") == language) & F.col("models").startswith(chosen.label))
    earlier = parses.select("parser").limit(1).collect()
    if not earlier:
        return chosen.stage([language])
    fingerprint = earlier[0].parser
    copy = copy_from_lake(run.store.folder.url, chosen.name, fingerprint)
    models = copy if copy.has(language) else chosen.stage([language])
    if models.fingerprint(language) != fingerprint:
        raise _other_weights(run, language, fingerprint)
    return models


def _other_weights(run: Run, language: str, place: str) -> DtgramsError:
    return DtgramsError(
        f"this machine lacks the weights that parsed the lake's '{language}' documents, and the lake's copy in "
        f"{run.store.folder.url}/models/{place} is missing or damaged. Restore it, run once on the machine that has "
        "them, or add --update-models to parse those documents again with Stanza's newest"
    )
