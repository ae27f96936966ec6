"""Turning the comments of a Reddit dump into documents."""
