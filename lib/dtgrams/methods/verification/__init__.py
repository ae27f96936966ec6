"""Authorship verification: did the writer of the known texts write the questioned one?"""
