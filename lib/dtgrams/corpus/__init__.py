"""Readers for Reddit dumps and corpora, cleaning, and language detection."""
