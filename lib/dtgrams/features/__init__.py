"""Features: what is counted in a document. Most count grams, which are short patterns of characters, words or tags."""
