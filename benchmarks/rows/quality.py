"""How good the rankings and the clusters are, by public collections' judgements and labels."""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from benchmarks.bench import Bench
from benchmarks.corpora import Corpus
from benchmarks.engines.base import Engine
from benchmarks.engines.docindex import Docindex
from benchmarks.engines.tantivy import Tantivy
from benchmarks.query_logs import misspelt, plain_words
from benchmarks.records import Record, read_records
from benchmarks.results import Bar, Result, alone, score
from benchmarks.timing import run
from docindex import Document, Index
from docindex.clusters.algorithm import fit

ENGLISH = ["cranfield", "cisi", "npl", "scifact"]
OTHER_LANGUAGES = {"xquad-de": "german", "xquad-zh": None, "xquad-th": None}
RANKINGS = {"cosine": Bar(0.45), "bm25": Bar(0.47), "bm25 --expand": Bar(0.49)}
LONG_RANKINGS = {"cosine": Bar(0.57, 0.62), "bm25": Bar(0.585, 0.62), "bm25 --expand": Bar()}
TOPICS = ["bbc-news", "ag-news-test", "stackoverflow", "klue-ynat-dev"]
SEEDS = range(3)


def ranking(bench: Bench) -> Iterator[Result]:
    """nDCG@10 on four English collections and three languages of XQuAD, beside tantivy and scikit-learn."""
    yield from _compared([bench.data / "ir" / name for name in ENGLISH], RANKINGS, "mean", bench)
    for name in OTHER_LANGUAGES:
        folder = bench.data / "ir" / name
        ndcg, peers = _our_ndcg(bench, folder, ["cosine"])["cosine"], _peers_ndcg(bench, folder)
        yield alone(f"nDCG@10, `cosine`, {name}", ndcg, Bar(0.92), score, _means([peers]))


def fuzzy_ranking(bench: Bench) -> Iterator[Result]:
    """Mean nDCG@10 with `fuzzy=True` on the English collections: with a slip in each query, and with none."""
    clean, with_slips, without = map(
        mean, zip(*(_fuzzy_ndcg(bench.data / "ir" / name) for name in ENGLISH), strict=True)
    )
    beside = f"{score(clean)} without slips or `--fuzzy`"
    yield alone("nDCG@10, `--fuzzy`, a slip in each query", with_slips, Bar(0.97 * clean), score, beside)
    yield alone("nDCG@10, `--fuzzy`, no slips", without, Bar(clean - 0.005), score, beside)


def _fuzzy_ndcg(folder: Path) -> list[float]:
    clean = {query["_id"]: query["text"] for query in read_records(folder / "queries.jsonl")}
    typed = {id_: misspelt(text) for id_, text in clean.items()}
    with Index(":memory:") as index:
        index.add_paths(folder / "corpus.jsonl")
        return [
            index.evaluate_ranking(queries, folder / "qrels.tsv", fuzzy=fuzzy)["ndcg@10"]
            for queries, fuzzy in [(clean, False), (typed, True), (clean, True)]
        ]


def ranking_long(bench: Bench) -> Iterator[Result]:
    """The same on the English collections, joined into documents of very mixed length."""
    yield from _compared(long_collections(bench), LONG_RANKINGS, "mean of mixed lengths", bench)


def long_collections(bench: Bench) -> list[Path]:
    folders = [bench.scratch() / f"{name}-long" for name in ENGLISH]
    for name, folder in zip(ENGLISH, folders, strict=True):
        run([sys.executable, bench.data.parent / "tools/make-long-documents", bench.data / "ir" / name, folder])
    return folders


def _compared(folders: list[Path], bars: dict[str, Bar], summary: str, bench: Bench) -> Iterator[Result]:
    ours = [_our_ndcg(bench, folder, list(bars)) for folder in folders]
    peers = [_peers_ndcg(bench, folder) for folder in folders]
    for rank, bar in bars.items():
        for folder, own, theirs in zip(folders, ours, peers, strict=True):
            yield alone(f"nDCG@10, `{rank}`, {folder.name}", own[rank], Bar(), score, _means([theirs]))
        yield alone(f"nDCG@10, `{rank}`, {summary}", mean(own[rank] for own in ours), bar, score, _means(peers))


def _our_ndcg(bench: Bench, folder: Path, rankings: list[str]) -> dict[str, float]:
    engine = Docindex(bench.scratch())
    if language := OTHER_LANGUAGES.get(folder.name):
        engine.json("init", "--language", language)
    engine.json("add", folder / "corpus.jsonl")
    command = ["evaluate", "ranking", "--queries", folder / "queries.jsonl", "--qrels", folder / "qrels.tsv", "--rank"]
    return {rank: engine.json(*command, *rank.split())["ndcg@10"] for rank in rankings}


def _peers_ndcg(bench: Bench, folder: Path) -> dict[str, float]:
    """Both peers keep their English settings for every language."""
    from benchmarks.engines.sklearn import PickledTfidf

    corpus: Corpus = bench.base.derive(folder.name, lambda: map(_titled, read_records(folder / "corpus.jsonl")))
    peers = {"tantivy": Tantivy, "scikit-learn": PickledTfidf}
    return {peer: _ndcg(bench.built(kind, corpus), folder) for peer, kind in peers.items()}


def _titled(record: Record) -> Record:
    return {"id": record["_id"], "source": "", "text": f"{record.get('title', '')} {record['text']}"}


def _ndcg(engine: Engine, folder: Path) -> float:
    import ir_measures

    with (folder / "qrels.tsv").open() as lines:
        judgements = list(csv.reader(lines, delimiter="\t"))[1:]
    qrels = [ir_measures.Qrel(query, document, int(grade)) for query, document, grade in judgements]
    with engine:
        queries = read_records(folder / "queries.jsonl")
        hits = {query["_id"]: _search(engine, query["text"]) for query in queries}
    ranks = {query: {document: -float(rank) for rank, document in enumerate(ids)} for query, ids in hits.items()}
    return (ir_measures.nDCG @ 10).calc_aggregate(qrels, ranks)


def _search(engine: Engine, text: str) -> list[str]:
    try:
        return engine.search(plain_words(text))
    except ValueError:  # tantivy drops long tokens, such as Chinese sentences, and refuses a query with none left.
        return []


def clustering(bench: Bench) -> Iterator[Result]:
    """NMI against the labels of five collections, mean of three seeds, beside scikit-learn."""
    collections = {"opinosis": _opinosis(bench.data)}
    collections |= {name: list(read_records(bench.data / f"topics/{name}.jsonl")) for name in TOPICS}
    given, automatic, losses, peers = [], [], [], []
    for name, records in collections.items():
        with Index(":memory:", create=True) as index:
            index.add(Document(id=str(row), text=record["text"]) for row, record in enumerate(records))
            labels = [record["label"] for record in records]
            given.append(mean(_nmi(labels, _our_clusters(index, len(set(labels)), seed)) for seed in SEEDS))
            losses.append(given[-1] - mean(_nmi(labels, _sampled(index, len(set(labels)), seed)) for seed in SEEDS))
            chosen = [_our_clusters(index, "auto", seed) for seed in SEEDS]
        automatic.append(mean(_nmi(labels, clusters) for clusters in chosen))
        counts = "/".join(str(max(clusters) + 1) for clusters in chosen)
        peers.append(_peers_nmi([record["text"] for record in records], labels))
        yield alone(f"NMI, k given, {name}", given[-1], Bar(), score, _means(peers[-1:]))
        yield alone(f"NMI, `-k auto` chose {counts}, {name}", automatic[-1], Bar(), score)
        yield alone(f"NMI lost by a sampled fit, {name}", losses[-1], Bar(), score)
    yield alone("NMI, k given, mean", mean(given), Bar(0.7, 0.75), score, _means(peers))
    yield alone("NMI, `-k auto`, mean", mean(automatic), Bar(0.67, 0.72), score)
    yield alone("NMI lost by a sampled fit, mean", mean(losses), Bar(0.02, 0, at_most=True), score)


def _opinosis(data: Path) -> list[Record]:
    with (data / "opinosis-labels.csv").open() as lines:
        return [row | {"text": (data / "opinosis" / row["id"]).read_text("cp1252")} for row in csv.DictReader(lines)]


def _our_clusters(index: Index, k: int | str, seed: int) -> list[int]:
    """The cluster of each document in turn. The unassigned count as one more cluster."""
    index.cluster_fit(k=k, seed=seed)
    cluster_of = {int(member.id): member.cluster for member in index.cluster_members() if member.cluster is not None}
    return [cluster_of.get(row, -1) for row in range(index.stats().documents)]


def _sampled(index: Index, k: int, seed: int) -> list[int]:
    """The fit of a large collection, with the shares of sample and batch that the smallest such collection gets."""
    scale = len(index) / fit._WHOLE_DOCUMENTS
    names = "_SAMPLE_DOCUMENTS", "_BATCH_DOCUMENTS"
    sizes = {name: int(scale * getattr(fit, name)) for name in names}
    with patch.multiple(fit, _WHOLE_DOCUMENTS=0, **sizes):
        return _our_clusters(index, k, seed)


def _peers_nmi(texts: list[str], labels: list[str]) -> dict[str, float]:
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    tfidf = TfidfVectorizer(stop_words="english", min_df=2).fit_transform(texts)
    spaces = {"KMeans": tfidf, "with LSA": normalize(TruncatedSVD(100, random_state=0).fit_transform(tfidf))}
    models = [KMeans(len(set(labels)), random_state=seed) for seed in SEEDS]
    return {name: mean(_nmi(labels, model.fit_predict(space)) for model in models) for name, space in spaces.items()}


def _nmi(labels: list[str], clusters: list[int]) -> float:
    from sklearn.metrics import normalized_mutual_info_score

    return normalized_mutual_info_score(labels, clusters)


def _means(scores: list[dict[str, float]]) -> str:
    return ", ".join(f"{peer} {score(mean(each[peer] for each in scores))}" for peer in scores[0])
