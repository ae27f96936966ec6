"""Spark queries that several stages and exports share, on the tables in which the pipeline keeps its results."""
