"""The lake: the Delta tables and small files in which the pipeline keeps its results.

This package reads and writes those tables and files, and knows where in a lake each of them is kept.
"""
