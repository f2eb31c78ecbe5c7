"""Links, addresses, tags and entities: the parts of a text that say nothing of its subject."""

import re
from collections.abc import Iterable

from docindex.analysis.scripts import is_unspaced

_FLAGS = re.VERBOSE | re.IGNORECASE | re.DOTALL
_TAG = re.compile(
    r"""(?=[<&\[]) (?:
        <!-- (?: (?!<!--) . )*? -->     # Each search ends at the next opening, so unclosed ones take linear time.
      | <(?P<code>style|script)\b (?: (?!<(?P=code)) . ){0,20000}? </(?P=code)>
      | (?:<|&lt;) [/!?]? [a-z][a-z0-9:-]*+ (?: \s++ [\w:-]++ \s*+ = (?: (?!&lt;) [^<>] )*? | \s++ html )?
        \s*+ [/?]? (?:>|&gt;)
      | \[ /? (?: [biu] | url | img | quote | code | color | size | font | list ) (?: =[^\[\]]*+ )? \]
    )""",
    _FLAGS,
)
_ENTITY = re.compile(
    r"&(?:amp;)?(?:[a-zA-Z][a-zA-Z0-9]{1,9};|(?:quot|apos|nbsp|amp|[lg]t)\b)|&?#(?:\d{2,6}|x[0-9a-fA-F]{2,6});|quot;|nbsp;"
)
"""Feeds often lose an entity's ampersand or its semicolon."""
_IN_LINK = r"""[^\s<>"\u0e00-\u0eff\u3000-\ud7ff\uff00-\uffef]"""
"""Thai, Chinese, Japanese and Korean text may follow a link with no space."""
_LINK = re.compile(
    rf"""(?<![a-z0-9_+-]) (?<![a-z0-9_+-]\.) (?= [a-z0-9_+-]++ [.:@] \S ) (?:
        (?: [a-z][a-z0-9+.-]*+:// | www\. | (?: mailto | cid ): | data:[a-z]++/ ) {_IN_LINK}++
      | [a-z0-9_.+-]++ @ [a-z0-9-]++ (?: \.[a-z0-9-]++ )++
      | (?: [a-z0-9-]++ \. )++ [a-z]{{2,}}+ / {_IN_LINK}*+
    )""",
    _FLAGS,
)
_SIGNS = {_TAG: (">", "&gt;", "[/"), _LINK: ("/", "@", "www.", "cid:"), _ENTITY: (";", "&")}
"""Each pattern, in the order of use, with the strings of which a text must have one for it to be worth trying."""
_CUT = " | "
"""Stands where something was taken out, so that no phrase runs across the place."""


class MarkupRemover:
    """Takes markup out of texts, and keeps what it took.

    It also takes out the `ignored` words of scripts without spaces, which are no words of their own in a text.
    """

    def __init__(self, ignored: Iterable[str] = ()) -> None:
        unspaced = "|".join(re.escape(word) for word in sorted(ignored, key=len, reverse=True) if is_unspaced(word))
        self._unspaced = re.compile(f"(?:{unspaced})[가-힣]*") if unspaced else None
        self.removed: list[str] = []

    def clean(self, text: str) -> str:
        for pattern, signs in _SIGNS.items():
            if any(map(text.__contains__, signs)):
                text = pattern.sub(self._take, text)
        return self._unspaced.sub(self._take, text) if self._unspaced else text

    def _take(self, match: re.Match[str]) -> str:
        self.removed.append(match[0])
        return _CUT
