"""The readable word for each term. A term's row goes when a merge drops its last posting."""

from sqlalchemy import ClauseElement, Text, bindparam, delete, func, select

from docindex.analysis.analyzer import STOP_MARK
from docindex.fields import LAST_TERM
from docindex.store.session import Session
from docindex.store.statements import each, listed
from docindex.store.tables import terms


def _select_words() -> ClauseElement:
    return select(terms).where(terms.c.term.in_(listed("terms", Text)))


def _select_range() -> ClauseElement:
    return select(terms).where(terms.c.term > bindparam("after"), terms.c.term <= bindparam("through"))


def _select_alike() -> ClauseElement:
    start = each("starts", Text)
    return select(terms).where(terms.c.term.between(start, start.concat(bindparam("last", type_=Text))))


def _count_content() -> ClauseElement:
    return select(func.count()).where((terms.c.term < STOP_MARK) | (terms.c.term > STOP_MARK + LAST_TERM))


def _delete() -> ClauseElement:
    return delete(terms).where(terms.c.term.in_(listed("terms", Text)))


def _delete_all() -> ClauseElement:
    return delete(terms)


def words_of(session: Session, wanted: list[str]) -> dict[str, str]:
    return dict(session.run(_select_words, terms=wanted))


def words_between(session: Session, after: str, through: str) -> dict[str, str]:
    return dict(session.run(_select_range, after=after, through=through))


def words_starting(session: Session, starts: list[str]) -> dict[str, str]:
    """The terms that start in one of these ways, with their words."""
    return dict(session.run(_select_alike, starts=starts, last=LAST_TERM))


def count_content_terms(session: Session) -> int:
    return int(session.run(_count_content)[0][0])


def add_terms(session: Session, new: list[str], words: list[str]) -> None:
    """A term that is there already keeps its word."""
    session.insert(terms, {"term": new, "word": words}, skip_existing=True)


def delete_terms(session: Session, gone: list[str]) -> None:
    session.run(_delete, terms=gone)


def delete_all_terms(session: Session) -> None:
    session.run(_delete_all)
