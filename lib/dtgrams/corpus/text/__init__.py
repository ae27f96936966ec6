"""Functions from strings to strings: cleaning, words, author names and language detection."""
