"""Presenting grams, the short patterns that methods count, to people: descriptions, example sentences and drawings."""
