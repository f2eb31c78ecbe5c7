"""The index's synonyms, as the lines of the file that gave them."""

from sqlalchemy import ClauseElement, delete, select

from docindex.store.database import Session
from docindex.store.statements import Prepared
from docindex.store.tables import synonyms


@Prepared
def _select_rules() -> ClauseElement:
    return select(synonyms.c.rule).order_by(synonyms.c.line)


def read_rules(session: Session) -> list[str]:
    return [rule for (rule,) in session.run(_select_rules)]


def replace_rules(session: Session, rules: list[str]) -> None:
    session.run(delete(synonyms))
    if rules:
        session.insert(synonyms, {"line": list(range(1, len(rules) + 1)), "rule": rules})
