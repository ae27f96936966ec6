"""Dependency trees, and the parsers and models that make them."""
