"""Scores in, HTML and CSV out."""
