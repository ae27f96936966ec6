"""Helpers for the Delta tables that hold the pipeline's results: SQL fragments, file layout, and their URL in Spark."""
