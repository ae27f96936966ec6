"""Helpers for working with a lake's Delta tables: SQL fragments, file layout, and the lake's URL in Spark."""
