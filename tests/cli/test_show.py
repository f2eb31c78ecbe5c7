import pandas as pd

from docindex import Document


def test_show(filled):
    assert (
        filled("show", "b.md").out
        == "id:      b.md\nsource:  reviews\nstars:   2\n\nAn old battery, and a dim screen.\n"
    )
    assert filled("show", "some/folder/notes/c.md", "--json").json["text"] == "Buy a screen."


def test_an_unclear_name_lists_the_candidates(filled):
    assert filled("show", "c.md") == (
        2,
        "",
        'Error: 2 documents are named "c.md". Choose one: notes/c.md, reviews/c.md.\n',
    )
    assert "Nearest: reviews/b.md" in filled("similar", "b.mdd").err


def test_list(filled):
    assert filled("list", "-n", 2, "--offset", 1).out == "reviews  b.md\nreviews  c.md  Hôtel\n"
    assert filled("list", "--where", "stars>=4", "--ids").out.split() == ["a.md", "c.md"]
    assert filled("list", "--source", "notes", "--full", "--json").json[0]["text"] == "Buy a screen."
    assert filled("list", "--where", "stars=1") == (0, "", "No documents.\n")


def test_sources_terms_and_stats_count_only_live_documents(filled):
    assert filled("terms", "-n", 2).out == "documents  word\n        2  battery\n        2  screen\n"
    filled("remove", "b.md")
    assert filled("sources").out.split() == ["source", "documents", "place", "notes", "1", "reviews", "2"]
    assert filled("terms", "BAT", "--json").json == [{"term": "battery", "stem": "batteri", "documents": 1}]
    assert filled("terms", "hôt", "--ids").out == "hôtel\n"
    assert "unembedded" not in filled("stats").out
    stats = filled("stats", "--json").json
    assert (stats["documents"], stats["terms"], stats["fields"]) == (3, 9, ["stars"])
    assert len(filled("terms", "--json").json) == 9


def test_results_go_straight_into_a_data_frame(filled, index):
    hits = index.query("battery", details=True, explain=True, expand=True, facets="stars")
    results = {
        "snippet": hits,
        "score": index.similar("b.md"),
        "query_weight": hits[0].explanation,
        "weight": hits.expansion,
        "count": hits.facets["stars"],
        "title": index.list(),
        "name": index.sources(),
        "term": index.terms(),
        "documents": [index.stats()],
    }
    index.close()
    for column, values in results.items():
        assert pd.DataFrame(values)[column].iloc[0] == getattr(values[0], column)


def test_one_long_cell_does_not_pad_every_row(docindex, index):
    index.add(Document(id_, "owl", title="Owls") for id_ in ["a", "b" * 1_000, "ccc"])
    assert docindex("list").out.splitlines()[::2] == ["default  a    Owls", "default  ccc  Owls"]
