"""The settings that a lake stores: a run starts from them, and replaces them only if it ends well."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from dtgrams.config import Settings, load_settings
from dtgrams.engine.run import Run
from dtgrams.engine.stage import Stage
from dtgrams.errors import DtgramsError
from dtgrams.lake.files.folder import Folder

# These put names, or sentences that lead to names, into the report. They hold only for the run that asks for them.
_NEVER_INHERITED = ("names", "examples")


def stored_settings(folder: Folder, config: str | None = None, assignments: Iterable[str] = ()) -> Settings:
    """The lake's settings, changed by a TOML file and then by assignments."""
    stored = folder.settings()
    if stored:
        # Format 1 had no such setting and parsed everything. Its lakes keep their parses and their draws.
        stored.setdefault("parse", {}).setdefault("all", True)
    for name in _NEVER_INHERITED:
        stored.get("report", {}).pop(name, None)
    return load_settings(config, assignments, stored)


def replaced_settings(folder: Folder, config: str, assignments: Iterable[str] = ()) -> Settings:
    """A TOML file in place of the lake's settings. Its parser and models stay unless the file names others."""
    stored = folder.settings()
    return load_settings(config, assignments, {name: stored[name] for name in ("parser", "models") if name in stored})


def describe_changes(run: Run, stages: Sequence[Stage]) -> list[str]:
    """A line for each setting that differs from the lake's, with the stages that it sends back to work."""
    if not run.store.folder.settings():
        return []
    old, new = (each.named(each.public()) for each in (stored_settings(run.store.folder), run.settings))
    lines = []
    for key in (key for key in new if new[key] != old[key]):
        # The bot lists are user names, and logs get shared.
        change = "changes" if key.startswith("bots.") else f"changes from {_shown(old[key])} to {_shown(new[key])}"
        lines.append(
            f"settings: {key} {change}; this redoes what depends on it in {', '.join(_affected(key, run, stages))}"
        )
    return lines


@contextmanager
def storing_if_usable(run: Run, stages: Sequence[Stage]) -> Iterator[None]:
    """Store the run's settings if the block ends well.

    A new lake has nothing to lose, and stores them at once so that a run that crashes can be resumed. If a stage then
    refuses to work, those of its settings that no earlier stage has used go back to their defaults.
    """
    folder, settings = run.store.folder, run.settings.public()
    if is_new := not folder.settings():
        run.store.update_state(settings=settings)
    try:
        yield
    except DtgramsError:
        if is_new and (failed := next((stage for stage in stages if stage.name not in run.finished), None)):
            used = run.settings.named(name for stage in stages[: stages.index(failed)] for name in stage.settings)
            usable = load_settings(base=settings | Settings().named(failed.settings) | used)
            run.store.update_state(settings=usable.public())
        raise
    run.store.update_state(settings=settings)


def _affected(key: str, run: Run, stages: Sequence[Stage]) -> Iterator[str]:
    changed: set[str] = set()
    for stage in stages:
        if key in run.settings.named(stage.settings) or changed.intersection(stage.reads):
            changed.update(stage.writes)
            yield stage.name


def _shown(value: object) -> str:
    text = json.dumps(value)
    return f"{len(value)} values" if isinstance(value, tuple | list) and len(text) > 100 else text
