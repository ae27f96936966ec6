"""Running a multilingual encoder, a neural network from Hugging Face that gives each token of a text a vector.

Such a vector is called a state. The states at function words show how a text is written, in much the same way in every
language, and those at content words show what it is about.
"""

# On the development data it does as well as `FacebookAI/xlm-roberta-base`, in a third of the time.
DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
