"""Turning the comments of a Reddit dump, or other texts, into the documents that the Spark pipeline analyses."""
