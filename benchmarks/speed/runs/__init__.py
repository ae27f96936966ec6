"""The cost of whole runs of the pipeline, as a lake (the folder of its tables) grows."""
