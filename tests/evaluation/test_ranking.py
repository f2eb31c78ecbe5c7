import gzip
import random
from statistics import fmean

import ir_measures
import pytest
from ir_measures import AP, RR, R, nDCG

from docindex import Document, Index, InputError
from docindex.evaluation.files import read_qrels, read_queries
from tests.search import trees

MEASURES = {"ndcg@10": nDCG @ 10, "map": AP, "mrr": RR, "recall@100": R @ 100}
QUERIES = {"1": "red fox", "2": "blue, or green"}
QRELS = {"1": {"a": 2, "b": 0}, "2": {"a": 1}}


@pytest.mark.parametrize(("rank", "expand"), [("cosine", False), ("bm25", True)])
def test_the_measures_are_those_of_trec_eval(index, rank, expand):
    rng = random.Random(0)
    index.add(Document(str(n), " ".join(trees.random_words(rng, rng.randrange(2, 8)))) for n in range(400))
    queries = {str(n): " ".join(trees.random_words(rng, 3)) for n in range(20)} | {"none": "zzz"}
    qrels = {id_: {str(n): rng.choice([-1, 0, 1, 1, 2, 3]) for n in rng.sample(range(420), 60)} for id_ in queries}
    answers = index.query_many(queries.values(), 1_000, rank=rank, expand=expand)
    run = {id_: {hit.id: hit.score for hit in hits} for id_, hits in zip(queries, answers, strict=True)}
    theirs = ir_measures.calc_aggregate(MEASURES.values(), qrels, run)
    expected = {name: theirs[measure] for name, measure in MEASURES.items()} | {"queries": 21}
    assert index.evaluate_ranking(queries, qrels, rank=rank, expand=expand) == pytest.approx(expected)


@pytest.mark.parametrize(
    "content",
    [
        b'{"_id": "1", "text": "red fox"}\n{"_id": 2, "text": "blue, or green", "metadata": {}}\n',
        b"1\tred fox\r\n\r\n2\tblue, or green\r\n",
        "1 red fox\n2 blue, or green".encode("utf-16"),
        b"<top>\n<num> Number: 1\n<title> red\nfox\n<desc> x\n</top>\n"
        b"<top><num>2</num><title>blue, or green</title></top>",
    ],
    ids=["beir", "tabs", "utf-16", "trec"],
)
def test_queries_read_alike_in_every_format(tmp_path, content):
    (tmp_path / "queries").write_bytes(content)
    (tmp_path / "queries.gz").write_bytes(gzip.compress(content))
    assert read_queries(tmp_path / "queries") == read_queries(tmp_path / "queries.gz") == QUERIES


@pytest.mark.parametrize(
    "content",
    [
        "query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t0\n2\ta\t1\n",
        "1 0 a 2\n1  0  b  0\n2 Q0 a 1\n",
        '\ufeffQuery;Document;Grade\r\n1;"a";2,0\r\n1;b;0\r\n;;\r\n2;a;1\r\n',
    ],
    ids=["beir", "trec", "spreadsheet"],
)
def test_judgements_read_alike_in_every_format(tmp_path, content):
    (tmp_path / "qrels").write_bytes(content.encode())
    assert read_qrels(tmp_path / "qrels") == QRELS


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_queries, "", "is empty"),
        (read_queries, '{"_id": 1, "text": "a"}\n{"_id"', "Line 2 .* not a JSON object"),
        (read_queries, "1\ta\n1\tb", "two queries"),
        (read_qrels, "1 0 a 1\n1 0 b high", "Line 2 .* not a judgement"),
    ],
)
def test_a_broken_file_is_named_with_its_line(tmp_path, read, content, message):
    (tmp_path / "file").write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "file")


def test_files_that_do_not_belong_together_are_refused_or_noted(index):
    index.add([Document("a", "red fox")])
    with pytest.raises(InputError, match="No query has judgements"):
        index.evaluate_ranking(QUERIES, {"9": {"a": 1}})
    with pytest.raises(InputError, match="none of the relevant documents"):
        index.evaluate_ranking(QUERIES, {"1": {"z": 1}})
    notes = []
    scores = index.evaluate_ranking({"051": "-fox"}, {"51": {"a": 1, "z": 1}, "9": {"a": 1}}, on_note=notes.append)
    assert (scores["recall@100"], scores["queries"]) == (0.5, 1)
    assert [note.split(" are ")[-1] for note in notes] == ["left out.", "not in the index."]


def test_ranking_is_good_on_public_collections_and_expanding_helps(data):
    scores = {("cosine", False): [], ("bm25", False): [], ("bm25", True): []}
    for folder in data / "ir/cisi", data / "ir/npl":
        with Index(":memory:") as index:
            index.add_paths([folder / "corpus.jsonl"], jobs=1)
            for (rank, expand), own in scores.items():
                files = folder / "queries.jsonl", folder / "qrels.tsv"
                own.append(index.evaluate_ranking(*files, rank=rank, expand=expand)["ndcg@10"])
    cosine, bm25, expanded = map(fmean, scores.values())
    assert cosine > 0.37
    assert bm25 > 0.41
    assert expanded > bm25 + 0.015


ARGUMENTS = {"1": "cars ruin old towns", "2": "towns need cars", "3": "tea is good", "4": "tea is dull and bitter"}


@pytest.mark.parametrize(
    ("queries", "qrels", "mrr", "is_left_out"),
    [
        ({"1": "cars ruin  old towns", "3": "tea is good", "9": "dull"}, {"1": "2", "3": "4", "9": "4"}, 1, True),
        ({"1": "old cars", "3": "good tea"}, {"1": "2", "3": "4"}, 0.5, False),
        ({"1": "cars ruin old towns", "3": "tea is good"}, {"1": "1", "3": "3"}, 1, False),
    ],
    ids=["queries are documents", "ids coincide", "known items"],
)
def test_a_query_that_is_a_document_does_not_find_itself(index, queries, qrels, mrr, is_left_out):
    index.add(Document(id_, text, "A debate") for id_, text in ARGUMENTS.items())
    notes = []
    scores = index.evaluate_ranking(queries, {id_: {own: 1} for id_, own in qrels.items()}, on_note=notes.append)
    assert (scores["mrr"], bool(notes)) == (mrr, is_left_out)
