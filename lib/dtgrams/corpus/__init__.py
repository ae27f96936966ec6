"""Readers for dumps and corpora, cleaning, and language detection."""
