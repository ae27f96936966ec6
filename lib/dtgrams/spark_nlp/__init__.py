"""Spark NLP as an alternative to Stanza: the jars it needs, its saved models, and training and parsing with it."""
