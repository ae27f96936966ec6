"""`dtgrams.attribute`, which says which candidate wrote each unknown text, and its result."""

from dtgrams.api.attribute.answering import attribute
from dtgrams.api.attribute.result import Attribution

__all__ = ["Attribution", "attribute"]
