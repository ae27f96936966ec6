"""All code that knows about older lake formats."""
