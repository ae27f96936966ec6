"""Figures for a paper. Each is drawn from the table that is written beside it."""
