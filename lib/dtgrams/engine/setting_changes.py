"""Announcing how a run's settings differ from those that its lake has stored, and storing them if the run succeeds.

A lake is the set of tables and files that the pipeline writes.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dtgrams.config import Settings, load_settings
from dtgrams.engine.run import Run
from dtgrams.engine.settings import stored_settings
from dtgrams.engine.stage import Stage
from dtgrams.errors import DtgramsError

# A list that takes more characters than this is shown only by its number of values.
_MAX_SHOWN_LIST_CHARS = 100


def describe_changes(run: Run, stages: Sequence[Stage]) -> list[str]:
    """Return a line for each setting that differs from the lake's, naming the stages that must work again."""
    if not run.store.folder.settings():
        return []
    old_values = _values_by_full_name(stored_settings(run.store.folder))
    new_values = _values_by_full_name(run.settings)
    lines = []
    for key, new_value in new_values.items():
        if new_value == old_values[key]:
            continue
        if key.startswith("bots."):
            # These values are user names, and logs get shared.
            change = "changes"
        else:
            change = f"changes from {_format_value(old_values[key])} to {_format_value(new_value)}"
        affected = ", ".join(_affected_stages(key, run, stages))
        lines.append(f"settings: {key} {change}; this redoes what depends on it in {affected}")
    return lines


@contextmanager
def storing_settings_on_success(run: Run, stages: Sequence[Stage]) -> Iterator[None]:
    """Store the run's settings in the lake if the block, which runs the stages, raises no error.

    A new lake has no settings to lose, so it stores the run's settings at once, which lets a crashed first run be
    resumed. If a stage then raises a `DtgramsError`, that stage's settings may be the cause, so they are reset to their
    defaults.
    """
    settings = run.settings.recordable_values()
    is_new_lake = not run.store.folder.settings()
    if is_new_lake:
        run.store.update_state(settings=settings)
    try:
        yield
    except DtgramsError:
        if is_new_lake:
            _reset_settings_of_failed_stage(run, stages)
        raise
    run.store.update_state(settings=settings)


def _reset_settings_of_failed_stage(run: Run, stages: Sequence[Stage]) -> None:
    """Store the defaults for the first unfinished stage's settings, except those that an earlier stage has used."""
    used_names: list[str] = []
    for stage in stages:
        if stage.name not in run.finished:
            defaults = Settings().values_of(stage.settings)
            usable = load_settings(
                base=run.settings.recordable_values() | defaults | run.settings.values_of(used_names)
            )
            run.store.update_state(settings=usable.recordable_values())
            return
        used_names.extend(stage.settings)


def _values_by_full_name(settings: Settings) -> dict[str, object]:
    all_sections = settings.recordable_values().keys()
    return settings.values_of(all_sections)


def _affected_stages(key: str, run: Run, stages: Sequence[Stage]) -> Iterator[str]:
    """Yield the names of the stages that depend on a setting, directly or through an earlier stage's tables."""
    changed_tables: set[str] = set()
    for stage in stages:
        if key in run.settings.values_of(stage.settings) or changed_tables.intersection(stage.reads):
            changed_tables.update(stage.writes)
            yield stage.name


def _format_value(value: object) -> str:
    text = json.dumps(value)
    if isinstance(value, tuple | list) and len(text) > _MAX_SHOWN_LIST_CHARS:
        return f"{len(value)} values"
    return text
