"""Authorship verification: did the author of the known texts write the questioned one?"""
