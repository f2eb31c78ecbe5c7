"""The terms that `prefix*` stands for."""

import sys
from string import ascii_lowercase

from docindex.analysis.analyzer import STOP_MARK
from docindex.analysis.english import ENDINGS
from docindex.engine.snapshot import Snapshot
from docindex.fields import LAST_TERM
from docindex.search.query import Prefix
from docindex.store import terms

_TAILS = sorted({"", *ascii_lowercase, *(ending[start:] for ending in ENDINGS for start in range(len(ending)))})


def expand_prefix(snapshot: Snapshot, prefix: Prefix) -> list[str]:
    """The stems that start with the letters, and those that the stemmer has cut or changed within them.

    `runni*` must find `running`, whose stem is `run`. Finishing the word with likely endings and stemming it finds
    such stems, and unlike the words in the `terms` table, it does not depend on which document came first.
    """
    cache = snapshot.view.masks
    if (found := cache.get(prefix)) is None:
        analyzer = snapshot.view.analysis.analyzer
        # A word that starts with the stop mark is escaped in its stem.
        letters = analyzer.stems([prefix.letters])[0] if prefix.letters.startswith(STOP_MARK) else prefix.letters
        finished = analyzer.stems([prefix.letters + tail for tail in _TAILS])
        starting = terms.words_between(snapshot.session, letters, letters + LAST_TERM)
        stems = sorted({letters, *starting, *(stem for stem in finished if not stem.startswith(letters))})
        found = cache.put(prefix, stems, len(letters) + sum(map(sys.getsizeof, stems)))
    return found  # type: ignore[no-any-return]
