"""Made-up documents whose right clusters are known."""

import random

from docindex import Document

WORDS = {
    "birds": ["owl", "nest", "egg", "feather", "wing", "beak", "sparrow", "perch"],
    "baking": ["flour", "oven", "dough", "yeast", "crust", "butter", "loaf", "sugar"],
    "sailing": ["mast", "anchor", "harbour", "keel", "rudder", "deck", "tide", "rope"],
    "chess": ["pawn", "rook", "bishop", "gambit", "knight", "endgame", "castle", "board"],
}
PHRASES = {"birds": "dawn chorus", "baking": "rye bread", "sailing": "trade winds", "chess": "time control"}
SIZES = {"birds": 12, "baking": 9, "sailing": 6}


def about(topic, count=1, prefix="", source="default", **fields):
    """Each has some of the topic's words, its phrase, a word that all share and one of its own."""
    choose = random.Random(topic + prefix).choices
    texts = (
        f"{' and '.join(choose(WORDS[topic], k=7))}. The {PHRASES[topic]}, today: x{topic}{prefix}{n}"
        for n in range(count)
    )
    return [
        Document(f"{topic}{prefix}{n}", text, None, {"topic": topic, **fields}, source) for n, text in enumerate(texts)
    ]


def collection(scale=1):
    return [document for topic, size in SIZES.items() for document in about(topic, size * scale)]


def clusters_by_id(index, name="default"):
    return {member.id: member.cluster for member in index.cluster_members(name=name)}


def right_clusters(documents):
    return {document.id: list(SIZES).index(document.fields["topic"]) for document in documents}
