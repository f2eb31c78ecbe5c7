"""Documents of every kind that the pages treat differently: stories, tickets, files, a mail and a manual with pages."""

import random

from docindex import Document, Heading, Outline

TOKEN = "newsroom-token"
PUBLIC_NAME = "search.test"

TOPICS = {
    "business": ["oil prices", "barrel", "finance", "financial", "markets"],
    "sport": ["rugby league", "arsenal", "match", "coach", "striker"],
    "politics": ["government", "minister", "election", "vote", "parliament"],
}
STRAYS = {"kind": "a kind coach", "arsene": "Arsene the coach", "governess": "a governess vote", "finan": "Finan vote"}
LONG_RECORD = "The parcel came three weeks late. " + "Nobody answered the telephone at the depot. " * 5
EXPENSES = [
    f"{what} for the whole team at the conference in Lisbon, paid by card on Monday" for what in ("Taxi", "Tea")
]
COMMANDS = ["rsync --archive --verbose --compress --delete /srv/www/html/ backup", "sudo reboot"]
PAGES = 60
OWL_PAGES = 3, 4, 58


def fill(index, folder):
    index.add(_stories())
    index.add(Document(id_, text, source="stories") for id_, text in STRAYS.items())
    index.cluster_fit(k=3)
    index.add([_manual(), *_tickets()])
    index.add_paths([_files(folder / "files")])


def _stories():
    """Twenty on each topic. The first of each is the least typical."""
    rng = random.Random(0)
    for desk, words in TOPICS.items():
        for n in range(20):
            fields = {"desk": desk, "region": ["north", "south", "east", "west"][n % 4], "day": f"2026-03-{n + 1:02}"}
            fields |= {f"tag{k}": n % 2 for k in range(6)}
            own = [f"{desk[0]}word{n}x{k}" for k in range(2 if n else 12)]
            text = " ".join(rng.sample(words + own, len(words + own)))
            yield Document(f"{desk}{n}", text, f"{desk} {n}", fields, "stories")


def _tickets():
    texts = {"9f86d081884c7d65": LONG_RECORD, "john.smith": "My kindle froze", "7": "Refund", "8": "Kindle refund"}
    for n, (id_, text) in enumerate(texts.items()):
        yield Document(id_, text, fields={"team": "ab"[n % 2], "url": f"https://desk.test/{id_}"}, source="tickets")


def _manual():
    """It is longer than one view."""
    lines = "Plain filler goes here.\n" * 50
    pages = [f"Chapter {n}\n\n{lines}{'Owls nest here.' * (n in OWL_PAGES)}\n\n{lines}" for n in range(1, PAGES + 1)]
    starts = [sum(map(len, pages[:n])) for n in range(PAGES)]
    headings = [Heading(at, at + len(f"Chapter {n}"), 1, f"Chapter {n}") for n, at in enumerate(starts, 1)]
    outline = Outline(starts, headings)
    return Document("birds.pdf", "".join(pages), "Birds", {}, "manuals", "https://docs.test/birds.pdf", outline)


def _files(folder):
    folder.mkdir()
    (folder / "expenses.eml").write_text("From: ann@mail.test\nSubject: Expenses\n\n" + "\n".join(EXPENSES))
    (folder / "backup.md").write_text("# Backups\n\n```sh\n{}\n{}\n```\n".format(*COMMANDS))
    (folder / "README").write_text("Read this first\n")
    return folder
