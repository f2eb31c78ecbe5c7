"""The measures by which a change is too destructive to go ahead unconfirmed, and the asking."""

from collections.abc import Callable
from dataclasses import dataclass, field

from docindex.analysis.analyzer import Analyzer
from docindex.documents import Batch, full_text
from docindex.errors import ConfirmationError
from docindex.store.documents import DocumentRow

Confirm = bool | Callable[[str], bool]
"""Whether a destructive change may go ahead, or a function that is asked the question."""

SMALL_LOSS = 20
"""Up to this many documents may go unasked, unless something suggests a mistake."""
FEW = 3
"""With any sign of a mistake, such as an emptied subfolder, losing this many documents needs confirmation."""

_SAMPLE_SIZE = 500


@dataclass
class Reuse:
    """What one input does to the documents whose ids it gives again."""

    reused: int = 0
    overwritten: int = 0
    """How many of them get another text."""
    unrelated: float = 0
    """How many of them get an unrelated text, estimated from a sample if there are many."""
    _unrelated_texts: set[int] = field(default_factory=set)

    def add(self, analyzer: Analyzer, batch: Batch, reused: list[tuple[int, DocumentRow]]) -> None:
        """Count these rows of the batch, each with the document that it replaces."""
        changed = [(row, old) for row, old in reused if old.text != batch.texts[row]]
        self.reused += len(reused)
        self.overwritten += len(changed)
        sample = changed[:: len(changed) // _SAMPLE_SIZE + 1]
        for row, old in sample:
            if is_unrelated(analyzer, full_text(old.title, old.text), full_text(batch.titles[row], batch.texts[row])):
                self.unrelated += len(changed) / len(sample)
                self._unrelated_texts.add(hash(batch.texts[row]))

    @property
    def is_mostly_unrelated(self) -> bool:
        return 2 * self.unrelated > self.reused

    @property
    def is_collision(self) -> bool:
        """Whether these look like other records with the same ids. Redactions that all read alike count as one."""
        return self.is_mostly_unrelated and (len(self._unrelated_texts) >= FEW or self.unrelated > SMALL_LOSS)


def is_unrelated(analyzer: Analyzer, old: str, new: str) -> bool:
    """Whether the texts share less than half of the words of the one that has fewer. Any text may fill an empty one."""
    before, after = _words(analyzer, old), _words(analyzer, new)
    return bool(before) and 2 * len(before & after) < max(1, min(len(before), len(after)))


def _words(analyzer: Analyzer, text: str) -> set[str]:
    """The stems, without stop words and numbers unless the text has nothing else.

    A script without spaces is cut into pairs of characters. Any two Thai texts share most of those, so each pair is
    joined with the next.
    """
    terms = analyzer.weighted_terms(text) or text.split()
    words = {
        term + next_ if analyzer.is_pair(term) else term for term, next_ in zip(terms, [*terms[1:], ""], strict=False)
    }
    return {word for word in words if not word.isdigit()} or words


def is_most(losing: int, total: int) -> bool:
    return losing > SMALL_LOSS and 2 * losing > total


def loss(verb: str, losing: int, total: int, source: str) -> str:
    return f'This would {verb} {losing:,} of the {total:,} documents in source "{source}".'


def require(confirm: Confirm, question: str, outcome: str = "nothing was changed") -> None:
    """Stop unless it is confirmed. It may ask a person, so it is not called under the write lock."""
    if callable(confirm) and not confirm(question):
        raise ConfirmationError(f"That was not confirmed, so {outcome}.")
    if not confirm:
        raise ConfirmationError(f"{question} To go ahead, give --yes (in Python, confirm=True).")
