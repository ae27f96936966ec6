"""All code that knows about older formats of a lake, the tables and files in which the pipeline keeps its results."""
