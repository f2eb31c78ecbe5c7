"""`evaluate neighbours` and `evaluate clusters`."""

import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from docindex import Document, InputError

pytestmark = pytest.mark.parametrize("backend", ["sqlite"])

LABELLED = [("a", "owl egg", "x"), ("b", "owl egg nest", "x"), ("c, d", "owl nest", "y"), ("é", "jam fig", "y")]


@pytest.fixture
def labelled(index):
    index.add(Document(id_, text, fields={"kind": kind, "tags": [1, 2]}) for id_, text, kind in LABELLED)
    index.add(Document("unlabelled", "owl egg"))
    return index


def test_accuracy_is_among_the_labelled_and_a_missing_neighbour_is_wrong(labelled):
    assert labelled.evaluate_neighbours(2, label="kind") == {"accuracy": 2 / 8, "documents": 4}
    assert labelled.evaluate_neighbours(99, label="kind")["accuracy"] == 2 / 12


def test_clusters_are_measured_as_scikit_learn_does(labelled):
    labelled.cluster_fit(k=2)
    pair = list("xxyy"), [0, 0, 0, 1]
    expected = {"nmi": normalized_mutual_info_score(*pair), "ari": adjusted_rand_score(*pair), "purity": 0.75}
    assert labelled.evaluate_clusters(label="kind") == pytest.approx(expected | {"documents": 4})


@pytest.mark.parametrize(
    "content",
    [
        b'a,x\nb,x\n"c, d",y\ndefault/e\xcc\x81,y',
        "My labels;\r\n;\r\nLabel;ID\r\nx;a\r\nx;b\r\ny;c, d\r\ny;é\r\n;unlabelled\r\n".encode("utf-8-sig"),
        "id\tsport\na\tx\nb\tx\nc, d\ty\né\ty\n".encode("utf-16"),
    ],
)
def test_a_label_file_may_be_as_a_spreadsheet_saves_it(labelled, tmp_path, content):
    (file := tmp_path / "labels.csv").write_bytes(content)
    assert labelled.evaluate_neighbours(2, label_file=file) == labelled.evaluate_neighbours(2, label="kind")


def test_unusable_labels_are_explained(labelled, tmp_path):
    labelled.add(Document("b", "owl", source="other"))
    for content, message in {
        "id,label\na,x\nz,y": 'Line 3 .* names "z", but there is no such',
        "a,x\nb,y": "several sources",
        "a,x\na,y": "second label",
        "a,x,1": "needs columns",
        "id,label": "has no labels",
        "a,x": "two labelled documents",
    }.items():
        (file := tmp_path / "labels.csv").write_text(content)
        with pytest.raises(InputError, match=message):
            labelled.evaluate_neighbours(label_file=file)
    for label, message in {None: "Give either", "tags": "several values", "colour": "The fields are"}.items():
        with pytest.raises(InputError, match=message):
            labelled.evaluate_neighbours(label=label)
