"""Integrated syntactic graphs and their shortest paths."""
