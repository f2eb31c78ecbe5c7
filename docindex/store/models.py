"""The models whose vectors an index holds: the one in use, and at most one that `embed` has not finished."""

from typing import NamedTuple

from sqlalchemy import delete, select

from docindex.store.database import Session
from docindex.store.statements import Prepared
from docindex.store.tables import models, vectors


class Model(NamedTuple):
    id: int
    """Random, because a model that is dropped and embedded again is another."""
    kind: str
    """`hub`, `folder` or `function`."""
    name: str
    revision: str | None
    digest: str | None
    """Of its files. A function has none."""
    dimensions: int
    probe: bytes
    """Its vector for a fixed text, by which a function is recognised."""
    baseline: float
    """The cosine that it gives to texts that have nothing in common."""
    knows_language: int
    is_finished: int

    @property
    def min_similarity(self) -> float:
        """The cosine that a hit by meaning alone must reach: 23% of the way from the baseline to 1."""
        return round(0.23 + 0.77 * self.baseline, 2)


_select = Prepared(lambda: select(models).order_by(models.c.is_finished.desc()))


def read_models(session: Session) -> tuple[Model, ...]:
    """The finished one first."""
    return tuple(map(Model._make, session.run(_select)))


def write_model(session: Session, model: Model) -> None:
    session.run(delete(models).where(models.c.id == model.id))
    session.insert(models, {name: [value] for name, value in model._asdict().items()})


def delete_model(session: Session, model: Model) -> None:
    """With its vectors."""
    session.run(delete(vectors).where(vectors.c.model_id == model.id))
    session.run(delete(models).where(models.c.id == model.id))
