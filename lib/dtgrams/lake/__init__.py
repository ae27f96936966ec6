"""The lake: the Delta tables and small files in which the pipeline keeps its results.

This is the only package that knows Delta Lake, and where a lake keeps things.
"""
