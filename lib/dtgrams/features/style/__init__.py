"""Style features that can be compared across languages."""
