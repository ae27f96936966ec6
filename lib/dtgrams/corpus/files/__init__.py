"""Finding and opening input files, on a disk or in an object store."""
