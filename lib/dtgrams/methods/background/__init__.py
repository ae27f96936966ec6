"""Statistics of what is usual in a language, which make texts in different languages comparable."""
