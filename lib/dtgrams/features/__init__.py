"""What is counted in a document."""
