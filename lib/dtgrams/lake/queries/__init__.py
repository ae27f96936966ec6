"""Queries on a lake's tables that several stages share."""
