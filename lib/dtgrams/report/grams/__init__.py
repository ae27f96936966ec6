"""Presenting grams to people: descriptions, example sentences and drawings."""
