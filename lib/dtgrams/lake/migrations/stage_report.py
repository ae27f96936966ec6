"""What the report stage must know about lakes that older releases wrote.

A lake (the pipeline's set of Delta tables and files) has one current report, and archives it when the settings change.
"""

from dtgrams.lake.files.state import State


def report_origin(state: State) -> dict[str, str]:
    """Return when the lake's report was `made`, and the hash of its `settings`.

    Lake format 1 recorded neither. Its report gets a hash that no settings have, so that the report is archived.
    """
    return state.report or {"settings": "", "made": "format-1"}
