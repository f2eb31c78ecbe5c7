"""Links, addresses, tags and entities: the parts of a text that say nothing of its subject."""

from collections.abc import Iterable

import regex

from docindex.analysis.scripts import UNSPACED, is_unspaced

_MARKUP = r"""
    <!--.{0,5000}?--> | <(?P<code>style|script)\b.{0,20000}?</(?P=code)>
  | (?:<|&lt;) [/!?]? [a-z][a-z0-9:-]*+ (?: \s++ [\w:-]++ \s*+ = [^<>]{0,2000}? | \s++ html )? \s*+ [/?]? (?:>|&gt;)
  | \[ /? (?: [biu] | url | img | quote | code | color | size | font | list ) (?: =[^\[\]]*+ )? \]
  | & (?: amp; )? (?: [a-z][a-z0-9]{1,9} | \#x?[0-9a-f]{1,6} ) ;
  | (?<![&\w]) \#\d{2,4}; | (?: quot | nbsp ) ;     # entities that have lost their ampersand
  | (?<![a-z0-9.+-]) (?:
        (?: [a-z][a-z0-9+.-]*+:// | www\. | (?: mailto | cid ): | data:[a-z]++/ ) LINK++
      | [a-z0-9][a-z0-9_.+-]*+ @ [a-z0-9-]++ (?: \.[a-z0-9-]++ )++
      | (?: [a-z0-9-]++ \. )++ [a-z]{2,}+ / LINK*+
    )
""".replace("LINK", rf"""[^\s<>"{UNSPACED}]""")
_FLAGS = regex.V1 | regex.VERBOSE | regex.IGNORECASE | regex.DOTALL
_MAY_HAVE_MARKUP = regex.compile(r"[<\[;@/]|www\.|cid:", regex.IGNORECASE)
_CUT = " | "
"""Stands where something was taken out, so that no phrase runs across the place."""


class MarkupRemover:
    """Takes markup out of texts, and keeps what it took.

    It also takes out the `ignored` words of scripts without spaces, which are no words of their own in a text.
    """

    def __init__(self, ignored: Iterable[str] = ()) -> None:
        self._markup = regex.compile(_MARKUP, _FLAGS)
        unspaced = "|".join(regex.escape(word) for word in sorted(ignored, key=len, reverse=True) if is_unspaced(word))
        self._unspaced = regex.compile(rf"(?:{unspaced})\p{{Hangul}}*") if unspaced else None
        self.removed: list[str] = []

    def clean(self, text: str) -> str:
        if _MAY_HAVE_MARKUP.search(text):
            text = self._markup.sub(self._take, text)
        return self._unspaced.sub(self._take, text) if self._unspaced else text

    def _take(self, match: regex.Match[str]) -> str:
        self.removed.append(match[0])
        return _CUT
