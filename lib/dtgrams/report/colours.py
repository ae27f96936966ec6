"""One colour for each method, family of features and shape, on every page and in every figure."""

_METHODS = {
    "adapted": "#2563a8",
    "blend": "#00897b",
    "svm": "#d9730d",
    "delta": "#b2396b",
    "burrows": "#7a5cc0",
    "eder": "#c77cb8",
    "argamon": "#4b3b8f",
    "simple": "#8d6e63",
    "minmax": "#5d4037",
    "isg": "#6b8e23",
    "xgboost": "#b8860b",
    "doc2vec": "#3fa7d6",
    "cnn": "#37474f",
}
# Apart from the methods', since the report shows both.
_FEATURES = {
    "DT-grams": "#111827",
    "char": "#9ca3af",
    "word": "#f2c14e",
    "words": "#f7e1a0",
    "upos": "#7fd1ae",
    "life": "#f4a6a0",
    "path": "#b9a7f0",
    "anc": "#e6194b",
    "sib": "#3cb44b",
    "pq": "#4338f0",
    "inv": "#800000",
}
# For authors and groups. The first six follow Okabe and Ito's, which the colour-blind can tell apart.
GROUPS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b87d00", "#3a9bd1", "#7b3294", "#8c510a", "#5c7a00", "#666666")


def colour_of(name: str) -> str:
    """Of a method, which may have a feature after a colon, or of a family or shape."""
    name = name.partition(":")[0]
    return (_METHODS | _FEATURES).get("svm" if name == "paper" else name, "#77818f")
