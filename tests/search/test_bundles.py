"""A prefix with many stems is scored as one list, with the results of scoring each stem apart."""

import pytest

from docindex import Document
from docindex.search import bundles

QUERIES = ["sa*", "sa* salt", "sa* sal*", "+sa* -salt", "sa* sand sand", "pepper -sal*", "sa* peper"]


@pytest.mark.parametrize("rank", ["cosine", "bm25"])
def test_bundled_stems_give_the_same_scores_snippets_and_explanations(index, monkeypatch, rank):
    index.add(Document(str(n), f"sa{n % 7}x pepper " + "salt " * (n % 3) + "sand" * (n % 2)) for n in range(30))
    index.add([Document("named", "loadSalary(sample_rate) salute", "Salmon"), Document("gone", "salvia")])
    index.remove(["gone"])

    def answers():
        hits = [
            hit for text in QUERIES for hit in index.query(text, 50, rank=rank, details=True, explain=True, fuzzy=True)
        ]
        shown = [(hit.id, hit.snippet, sorted((part.term, part.count) for part in hit.explanation)) for hit in hits]
        return shown, [score for hit in hits for score in (hit.score, sum(part.score for part in hit.explanation))]

    shown, scores = answers()
    monkeypatch.setattr(bundles, "MOST_APART", 0)
    assert answers() == (shown, pytest.approx(scores, rel=1e-5))
    assert len(shown) > 100
