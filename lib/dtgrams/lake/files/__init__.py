"""The plain files beside the Delta tables of a lake, where the pipeline keeps its results.

They are its secret key, its state, its lock and the records of its runs. Nothing here needs Spark.
"""
