"""Links, markup, boilerplate and ignored words neither form themes nor reach labels."""

import json
import random
import re

import pytest

from docindex import Document, InputError
from docindex.clusters.labels.markup import MarkupRemover
from tests.clusters.topics import PHRASES, WORDS, clusters_by_id, collection

TOPICS = ["birds", "baking", "sailing"]
DISCLAIMER = """This message and any attachments are confidential and intended solely for the named recipient.
If you received it in error, notify the sender and delete all copies. Acme Limited accepts no liability for viruses."""
SIGNATURES = ["Best regards,\nAlpha Desk\nSales", "Kind wishes,\nBeta Group\nLegal", "Cheers,\nGamma Office"]
NOISE = {
    "link": lambda n: n % 2 and f"https://www.shop.example/view.html?utm_source=mail&ref={n}",
    "bare link and address": lambda n: n % 2 and f"shop.example/item/{n}/view help.desk@shop.example",
    "tags": lambda n: n % 2 and '<div class="note"><span style="color: red">&nbsp;</span><br/></div>',
    "escaped tags": lambda n: n % 2 and f'&lt;A HREF="http://x.example/q?t={n} target=/full/quote"&gt;&lt;/A&gt; #39;',
    "entities without semicolons": lambda n: n % 5 == 0 and ["&quot", "&amp", "&nbsp"][n % 3],
    "disclaimer": lambda n: n % 2 and DISCLAIMER,
    "disclaimer of a few": lambda n: n < 6 and DISCLAIMER,
    "disclaimer of one topic": lambda n: n % 3 == 0 and DISCLAIMER,
    "short signature": lambda n: n % 2 and "Sent from my iPhone",
    "signatures": lambda n: n % 4 and SIGNATURES[n % 4 - 1] + "\n\nThink before printing",
    "form": lambda n: n % 2 and f"\n\nTicket number: {n}\nPriority level: {n % 5}\nAssigned queue: {n % 7}",
}


def texts_of(noise, count=120):
    choose = random.Random(0).sample
    return [f"{' '.join(choose(WORDS[TOPICS[n % 3]], 4))} {noise(n) or ''}" for n in range(count)]


def fit(index, texts, **options):
    """All the words of the labels and top terms, and each text's cluster."""
    index.add(Document(str(n), text) for n, text in enumerate(texts))
    found = index.cluster_fit(terms=50, **options)
    shown = " ".join(f"{one.label} {' '.join(term.term for term in one.terms)}" for one in found)
    return set(re.findall(r"\w+", shown)), list(clusters_by_id(index).values())


def are_the_topics(clusters):
    return len(set(clusters)) == 3 and clusters == clusters[:3] * (len(clusters) // 3)


@pytest.mark.parametrize("kind", NOISE)
def test_noise_forms_no_theme_and_reaches_no_label(memory, kind):
    shown, clusters = fit(memory, texts_of(NOISE[kind]))
    assert are_the_topics(clusters)
    assert shown == {word for topic in TOPICS for word in WORDS[topic]}


def test_noise_does_not_count_in_a_later_document(memory):
    fit(memory, texts_of(NOISE["disclaimer"]), k=3, ngrams=2)
    assert memory.cluster_assign(f"owl nest. {DISCLAIMER}") == memory.cluster_assign("owl nest")
    assert memory.cluster_assign(DISCLAIMER).cluster is None


def test_a_word_of_a_signature_still_names_the_theme_that_is_about_it(memory):
    shown, clusters = fit(memory, texts_of(lambda n: n % 2 and "\n\nThe Owl Press, Fleet Street"), k=3)
    assert are_the_topics(clusters) and shown & {"owl", "press", "fleet"} == {"owl"}


@pytest.mark.parametrize("sentences", [1, 2])
@pytest.mark.parametrize("signature", ["", "Sent from my iPhone"])
def test_sentences_that_recur_within_a_subject_are_no_boilerplate(memory, sentences, signature):
    generator, shape = random.Random(0), "I think that the {} and the {} are as good as any {} with a {}."
    pools = [[shape.format(*generator.sample(WORDS[topic], 4)) for _ in range(5)] for topic in TOPICS]
    texts = [" ".join([*generator.sample(pools[n % 3], sentences), signature * (n % 2)]) for n in range(120)]
    shown, clusters = fit(memory, texts, k=3)
    assert are_the_topics(clusters) and "iphone" not in shown and len(shown) > 18


def test_revisions_of_a_document_are_no_boilerplate(memory):
    texts = [" ".join(f"{TOPICS[n % 3]}{word}" for word in range(100)) + f" draft{n} by{n}" for n in range(18)]
    assert are_the_topics(fit(memory, texts, k=3)[1])


@pytest.mark.parametrize(
    "text", ["if a < b and c > d", "R&D; Q&A", "C# and ASP.NET", "and/or 24/7", "Amazon.com", "see [1] @home", "x<3"]
)
def test_ordinary_text_is_no_markup(text):
    assert MarkupRemover().clean(text) == text


def test_news_has_no_label_of_markup(memory, data):
    texts = [json.loads(line)["text"] for line in (data / "topics/ag-news-test.jsonl").read_text().splitlines()]
    shown, _ = fit(memory, texts[::4], k=12)
    assert not shown & {"fullquote", "gt", "lt", "http", "www", "href", "quot", "aspx", "quickinfo"}


def test_ignored_words_are_remembered_until_others_are_given(index):
    def shown(**options):
        found = index.cluster_fit(k=3, terms=50, ngrams=2, **options)
        words = {word for one in found for term in one.terms for word in term.term.split()}
        return found.clustering.ignore, {"owl", "dawn", "flour"} - words

    index.add(collection())
    assert shown(ignore=["Owls", "dawn, absent"]) == shown() == (["Owls", "dawn", "absent"], {"owl", "dawn"})
    index.reindex(stop_words=["and"])
    assert index.cluster_assign("owl").cluster is None
    assert index.cluster_assign(f"owl {PHRASES['baking']}") == index.cluster_assign(PHRASES["baking"])
    assert shown(name="other") == (None, set())
    assert shown(ignore="flour") == (["flour"], {"flour"})
    assert shown(ignore="") == shown() == (None, set())


@pytest.mark.parametrize("backend", ["sqlite"])
def test_the_command_says_what_a_refit_still_ignores(index, docindex):
    index.add(collection())
    assert "owl" not in docindex("cluster", "fit", "-k", 3, "--ignore", "owl", "--ignore", "rye").out
    again = docindex("cluster", "fit", "-k", 3)
    assert "Still ignoring owl, rye" in again.err and "rye" not in again.out
    assert "rye" in docindex("cluster", "fit", "-k", 3, "--ignore", "").out


def test_an_ignored_word_forms_no_theme(memory):
    texts = texts_of(lambda n: "acme " * 40 if n % 2 else "globex " * 40, 60)
    assert are_the_topics(fit(memory, texts, ignore=["acme", "globex"])[1])


@pytest.mark.parametrize(
    ("texts", "word"),
    [
        (["배터리가 빨리 닳아요", "배터리 충전 문제", "호텔 객실"], "배터리"),
        (["锂电池充电", "锂电池没电", "酒店房间"], "锂电池"),
    ],
)
def test_a_word_of_a_script_without_spaces_can_be_ignored(memory, texts, word):
    shown, _ = fit(memory, texts * 3, k=3, ignore=word)
    assert shown and not any(word[:2] in one or word[1:] in one for one in shown)


def test_what_cannot_be_ignored_is_explained(memory):
    memory.add([Document("a", "owl"), Document("b", "egg https://shop.example/view")])
    for ignore in 7, [None], "a\x00", "\ud800", b"owl":
        with pytest.raises(InputError, match="Give a word"):
            memory.cluster_fit(k=2, ignore=ignore)
    with pytest.raises(InputError, match="apart from links, markup and ignored words"):
        memory.cluster_fit(k=2, ignore="owl egg")


@pytest.mark.parametrize(
    "markup",
    ["<!-- a <b> -->", "<style>p { top: 0 }</style>", "[url=x][/url]", "&amp;eacute;", "cid:a.png@01D", "www.a.b"],
)
def test_markup_is_taken_out_whole(markup):
    assert re.findall(r"\w+", MarkupRemover().clean(f"owl {markup} egg")) == ["owl", "egg"]
