"""The readable word for each term. A term's row goes when a merge drops its last posting."""

from functools import partial

from sqlalchemy import ClauseElement, Text, bindparam, delete, func, select

from docindex.analysis.analyzer import STOP_MARK
from docindex.fields import LAST_TERM
from docindex.store.database import Session
from docindex.store.paging import pages
from docindex.store.statements import Prepared, each, listed
from docindex.store.tables import terms


@Prepared
def _select_words() -> ClauseElement:
    return select(terms).where(terms.c.term.in_(listed("terms", Text)))


def words_of(session: Session, wanted: list[str]) -> dict[str, str]:
    return dict(session.run(_select_words, terms=wanted))


@Prepared
def _select_starting() -> ClauseElement:
    start = each("starts", Text)
    return select(terms).where(terms.c.term.between(start, start.concat(bindparam("last", type_=Text))))


def words_starting(session: Session, starts: list[str]) -> dict[str, str]:
    """The terms that start in one of these ways, with their words."""
    return dict(session.run(_select_starting, starts=starts, last=LAST_TERM))


def all_words(session: Session) -> dict[str, str]:
    return {term: word for rows in pages(session, select(terms), [terms.c.term]) for term, word in rows}


def count_content_terms(session: Session) -> int:
    is_content = (terms.c.term < STOP_MARK) | (terms.c.term > STOP_MARK + LAST_TERM)
    return int(session.run(select(func.count()).where(is_content))[0][0])


def add_terms(session: Session, new: list[str], words: list[str], expect_new: bool = False) -> None:
    """A term that is there already keeps its word. `expect_new` is a guess that none is, which saves looking."""
    insert = partial(session.insert, terms, {"term": new, "word": words})
    if not (expect_new and session.attempt(insert)):
        insert(skip_existing=True)


def delete_terms(session: Session, gone: list[str]) -> None:
    session.run(delete(terms).where(terms.c.term.in_(listed("terms", Text))), terms=gone)


def replace_words(session: Session, words: dict[str, str]) -> None:
    """Give new words to those of these terms that have a row."""
    stored = list(words_of(session, list(words)))
    delete_terms(session, stored)
    add_terms(session, stored, [words[term] for term in stored])


def delete_all_terms(session: Session) -> None:
    session.run(delete(terms))
