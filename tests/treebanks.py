"""Small treebanks in CoNLL-U, made from the parses of synthetic texts."""

# A sentence with a multiword token: `im` is two words in German treebanks.
MULTIWORD = (
    "1\tEr\ter\tPRON\tPRON1\tCase=Nom\t2\tnsubj\t_\t_\n"
    "2\twohnt\twohnen\tVERB\tVERB1\t_\t0\troot\t_\t_\n"
    "3-4\tim\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "3\tin\tin\tADP\tADP1\t_\t5\tcase\t_\t_\n"
    "4\tdem\tder\tDET\tDET1\t_\t5\tdet\t_\t_\n"
    "5\tHaus\tHaus\tNOUN\tNOUN1\t_\t2\tobl\t_\tSpaceAfter=No\n"
    "6\t.\t.\tPUNCT\tPUNCT1\t_\t2\tpunct\t_\t_\n"
    "\n"
)
FEATS_BY_TAG = {"PRON": "Case=Nom", "NOUN": "Gender=Fem|Number=Sing"}


def treebank(documents):
    """Return the parsed documents as CoNLL-U, with the `MULTIWORD` sentence after each."""
    text = ""
    for document in documents:
        for sentence in document.trees.sentences():
            text += _format_sentence(sentence)
        text += MULTIWORD
    return text


def _format_sentence(sentence):
    """Return a sentence's lines with made-up XPOS tags and features, which official models also predict and read."""
    text = ""
    for number, word in enumerate(sentence, start=1):
        is_before_punctuation = number < len(sentence) and sentence[number].upos == "PUNCT"
        spacing = "SpaceAfter=No" if is_before_punctuation else "_"
        xpos = f"{word.upos}{len(word.form) % 2}"
        feats = FEATS_BY_TAG.get(word.upos, "_")
        cells = (number, word.form, word.lemma, word.upos, xpos, feats, word.head, word.deprel, "_", spacing)
        text += "\t".join(str(cell) for cell in cells) + "\n"
    return text + "\n"
