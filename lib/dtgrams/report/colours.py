"""Fixed colours, so that a method or a kind of feature looks the same on every page and in every figure."""

# The keys are the names in methods/catalog.py.
_METHOD_COLOURS = {
    "adapted": "#2563a8",
    "adapted+encoder": "#173f6e",
    "adapted+encoder+subject": "#7fa8d9",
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
# A feature is what a method counts, and features/names.py explains these names. First come the families of features,
# and then, from `anc` on, the four shapes of DT-grams (patterns in dependency trees). These colours differ from those
# of the methods, because the pipeline's report shows both.
_FEATURE_COLOURS = {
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
# For authors and other groups of texts. The first six follow Okabe and Ito's palette for colour-blind readers.
GROUP_COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#b87d00",
    "#3a9bd1",
    "#7b3294",
    "#8c510a",
    "#5c7a00",
    "#666666",
)
_DEFAULT_GREY = "#77818f"


def colour_of(name: str) -> str:
    """Return the colour of a method, a family of features or a shape of DT-grams, or grey for any other name.

    A feature after a method's name, as in `delta:char-3`, is ignored.
    """
    name = name.partition(":")[0]
    if name == "paper":
        # The method `paper`, that of Murauer and Specht 2021, is `svm` with its default settings.
        name = "svm"
    return (_METHOD_COLOURS | _FEATURE_COLOURS).get(name, _DEFAULT_GREY)
