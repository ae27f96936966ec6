"""What the parse stage must know about lakes that older releases wrote.

A lake (the pipeline's set of Delta tables and files) pins the downloaded models that parse each language: it records
them in its state and keeps a copy. Formats 1 and 2 had no pins, but every row of `parses` has the label (in `models`)
and the fingerprint (a hash, in `parser`) of the models that made it.
"""

from pyspark.sql import functions as F

from dtgrams.lake.store import Store


def fingerprint_of_earlier_parses(store: Store, language: str, models_label: str) -> str | None:
    """Return the fingerprint under which models with this label have parsed the language, or None if none have."""
    is_match = (F.col("language") == language) & F.col("models").startswith(models_label)
    rows = store.read("parses").where(is_match).select("parser").limit(1).collect()
    return rows[0].parser if rows else None
