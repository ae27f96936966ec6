"""Trials, measures and significance."""
