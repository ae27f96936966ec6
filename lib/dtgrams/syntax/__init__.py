"""Dependency trees, the Stanza parser that makes them from texts, and the models that the parser loads."""
